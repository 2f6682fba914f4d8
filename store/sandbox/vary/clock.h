/* Moves a builder's clock into the future, for rebuilds: a date in an output would otherwise show
 * only if the two builds ran on different days.
 *
 * Time namespaces leave the date alone, and a preloaded library would miss static programs. But
 * programs read the clock through the vDSO, the code that the kernel maps into every process. So as
 * each one starts, those functions are redirected in that process's own copy. Deadlines that the
 * builder then hands to the kernel are moved back. The times of files stay true. */
#pragma once

#include <asm/prctl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Every C library sets up thread-local storage with this call, before any other code runs. */
#define CLOCK_SHIFT_START_CALL SYS_arch_prctl
#define CLOCK_SHIFT_START_REQUEST ARCH_SET_FS

/* Offsets into the vDSO, which is the same in every process. */
struct clock_shift {
    size_t functions[3];
    size_t spare; /* room for their replacements */
};

/* Returns false if this machine's vDSO does not allow it. Call it before init starts. */
bool clock_shift_prepare(struct clock_shift *shift);

/* Acts on one of the calls that interception.c names, before the kernel carries it out. */
bool clock_shift_apply(const struct clock_shift *shift, pid_t thread, long number,
                       const uint64_t *arguments);
