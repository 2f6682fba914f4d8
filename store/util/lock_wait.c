#include "store/util/lock_wait.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "store/util/clock.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

enum { ANNOUNCE_AFTER_MS = 500, SHORTEST_PAUSE_US = 200, LONGEST_PAUSE_US = 50 * 1000 };

static uint64_t limit;

void lock_wait_set_limit(uint64_t seconds)
{
    limit = seconds;
}

bool lock_wait_pause(struct lock_wait *wait, struct error *error)
{
    if (!wait->started_at)
        wait->started_at = clock_milliseconds();
    int64_t waited = clock_milliseconds() - wait->started_at;
    if (limit && (uint64_t)waited / 1000 >= limit) {
        error_set(error, "gave up waiting for %s after %" PRIu64 " s", wait->subject, limit);
        error->system_code = ETIMEDOUT;
        return error_hint(error, "resume or end that process if it is stopped, or raise "
                                 "--lock-timeout");
    }
    if (waited >= ANNOUNCE_AFTER_MS && !wait->announced) {
        report(wait->reporter, REPORT_NOTICE, "waiting for %s", wait->subject);
        wait->announced = true;
    }
    /* A sixteenth of the wait so far, which is then the most that polling adds to it. */
    usleep(MIN(SHORTEST_PAUSE_US + waited * 1000 / 16, LONGEST_PAUSE_US));
    return interrupt_check(error);
}

bool lock_wait_for_file(int file, const char *name, struct reporter *reporter, struct error *error)
{
    AUTO_FREE char *subject = text_format("another kiln, which holds '%s'", name);
    struct lock_wait wait = {reporter, .subject = subject};
    while (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        if (!lock_wait_pause(&wait, error))
            return false;
    return true;
}
