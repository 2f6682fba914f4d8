#include "store/sandbox/traced/terminals.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/trace/lookup.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define TERMINALS "/dev/pts"

static bool hides(const struct mount *mount, const char *path)
{
    const struct traced_terminals *terminals = mount->context;
    return !map_has(&terminals->own, path);
}

static void opening(struct system_call *call, struct lookup *lookup)
{
    (void)call;
    const struct traced_terminals *terminals = lookup->mount->context;
    if (lookup_is_mount_point(lookup)) {
        strcpy(lookup->file, terminals->listing);
        lookup->moved = true;
    }
}

static void record(struct system_call *call)
{
    struct traced_terminals *terminals = call->context;
    char path[PATH_MAX];
    unsigned number;
    if (call->result < 0)
        return;
    if ((uint32_t)call->arguments[1] == TIOCGPTPEER)
        call_read_link(call_descriptor_link(call, (int)call->result).text, path);
    else if (call_read(call, call->arguments[2], &number, sizeof number))
        snprintf(path, sizeof path, TERMINALS "/%u", number);
    else
        return;
    map_add(&terminals->own, path);
}

static void watch(struct system_call *call)
{
    call->after = record;
}

/* The first two are the ways from a new terminal's master to its other end. */
static const struct call_rule rules[] = {
    {SYS_ioctl, .handler = watch, {ARGUMENT_IS(1, TIOCGPTN)}},
    {SYS_ioctl, .handler = watch, {ARGUMENT_IS(1, TIOCGPTPEER)}},
    {SYS_ioctl, .tests = {ARGUMENT_IS(1, TIOCSTI)}, .answer = EPERM},
};

void traced_terminals_mount(struct traced_terminals *terminals, struct tracer *tracer,
                            const char *listing)
{
    AUTO_FREE char *master = realpath("/dev/ptmx", NULL);
    AUTO_FREE char *entry = path_join(listing, "ptmx");
    AUTO_ERROR ignored = {0};
    if (!master || !file_exists(AT_FDCWD, TERMINALS))
        return;
    /* A shell that kiln has given a terminal reaches it again through /dev/stderr. */
    char given[PATH_MAX];
    if (ttyname_r(STDERR_FILENO, given, sizeof given) == 0)
        map_add(&terminals->own, given);
    snprintf(terminals->listing, PATH_MAX, "%s", listing);
    file_write(AT_FDCWD, entry, SLICE(""), 0644, &ignored);
    struct mount *mount = mounts_add(&tracer->mounts, TERMINALS, TERMINALS, S_IFDIR);
    mount->read_only = mount->has_devices = true;
    mount->hides = hides;
    mount->opening = opening;
    mount->context = terminals;
    mounts_add(&tracer->mounts, TERMINALS "/ptmx", master, S_IFCHR)->read_only = true;
    call_rules_add(&tracer->rules, rules, ARRAY_LENGTH(rules), terminals);
}
