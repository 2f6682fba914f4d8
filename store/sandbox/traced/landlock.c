#include "store/sandbox/traced/landlock.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/util/file.h"

/* From <linux/landlock.h>, of which most systems have an old version or none. */
enum { CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446 };
enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1 };
enum { SCOPE_ABSTRACT_SOCKETS = 1, SCOPE_SIGNALS = 2 };
enum { REFER_VERSION = 2, TRUNCATE_VERSION = 3, SCOPE_VERSION = 6, CONNECT_VERSION = 9 };
enum {
    EXECUTE = 1 << 0,
    WRITE_FILE = 1 << 1,
    READ_FILE = 1 << 2,
    READ_DIRECTORY = 1 << 3,
    FIRST_RIGHTS = (1 << 13) - 1, /* these four, and to make and remove each type of file */
    REFER = 1 << 13,
    TRUNCATE = 1 << 14,
    CONNECT_TO_SOCKET = 1 << 16,
    FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE,
    READ_RIGHTS = EXECUTE | READ_FILE | READ_DIRECTORY,
};

struct ruleset {
    uint64_t files, network, scopes;
};

struct __attribute__((packed)) path_rule {
    uint64_t rights;
    int32_t descriptor;
};

static long version(void)
{
    return syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
}

bool landlock_is_available(void)
{
    return version() > 0;
}

void landlock_add_rules(struct call_rules *rules)
{
    /* Linux truncates a file even if it is opened for reading, or in mode 3 for neither. */
    enum { MASK = O_ACCMODE | O_TRUNC };
    static const struct call_rule against_truncation[] = {
        {SYS_open, .tests = {{1, MASK, O_TRUNC}}, .answer = EACCES},
        {SYS_open, .tests = {{1, MASK, MASK}}, .answer = EACCES},
        {SYS_openat, .tests = {{2, MASK, O_TRUNC}}, .answer = EACCES},
        {SYS_openat, .tests = {{2, MASK, MASK}}, .answer = EACCES},
    };
    if (landlock_is_available() && version() < TRUNCATE_VERSION)
        call_rules_add(rules, against_truncation, ARRAY_LENGTH(against_truncation), NULL);
}

static bool allow(int ruleset, const char *file, uint64_t rights, struct error *error)
{
    AUTO_CLOSE int descriptor = open(file, O_PATH | O_CLOEXEC);
    struct path_rule rule = {rights, descriptor};
    return syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0) == 0 ||
           error_system(error, "Landlock cannot allow '%s'", file);
}

static uint64_t rights_of(const struct mount *mount)
{
    uint64_t rights = mount->read_only ? READ_RIGHTS : UINT64_MAX;
    if (mount->has_devices || !(S_ISDIR(mount->type) || S_ISREG(mount->type)))
        rights |= WRITE_FILE | TRUNCATE;
    return S_ISDIR(mount->type) ? rights : rights & FILE_RIGHTS;
}

bool landlock_restrict(const struct mounts *mounts, const char *also_readable, bool network,
                       struct error *error)
{
    long known = version();
    struct ruleset handled = {.files = FIRST_RIGHTS | (known >= REFER_VERSION ? REFER : 0) |
                                       (known >= TRUNCATE_VERSION ? TRUNCATE : 0) |
                                       (known >= CONNECT_VERSION ? CONNECT_TO_SOCKET : 0)};
    if (known >= SCOPE_VERSION)
        handled.scopes = SCOPE_SIGNALS | (network ? 0 : SCOPE_ABSTRACT_SOCKETS);
    AUTO_CLOSE int ruleset = (int)syscall(CREATE_RULESET, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return error_system(error, "cannot create Landlock's rules");
    VECTOR_EACH (entry, &mounts->by_path) {
        const struct mount *mount = entry->value;
        if (!allow(ruleset, mount->source, rights_of(mount) & handled.files, error))
            return false;
    }
    return allow(ruleset, also_readable, READ_FILE, error) &&
           ((prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             syscall(RESTRICT_SELF, ruleset, 0) == 0) ||
            error_system(error, "cannot enforce Landlock's rules"));
}
