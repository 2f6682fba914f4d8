#include "store/sandbox/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/thread.h"

/* From fchmodat2 on, calls have one number on every architecture. They answer as on an older
 * kernel, so that no future call can get around the rules; C libraries fall back. */
enum { FIRST_UNKNOWN_CALL = 452 };

static const struct sock_filter refuse_unknown[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_UNKNOWN_CALL, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
};

static const struct {
    int call;
    int answer; /* an errno; 0 makes the call return 0 */
} answered[] = {
    {SCMP_SYS(setxattr), ENOTSUP},
    {SCMP_SYS(lsetxattr), ENOTSUP},
    {SCMP_SYS(fsetxattr), ENOTSUP},
    {SCMP_SYS(removexattr), ENOTSUP},
    {SCMP_SYS(lremovexattr), ENOTSUP},
    {SCMP_SYS(fremovexattr), ENOTSUP},
    /* A filter cannot see the modes that these two pass in memory. */
    {SCMP_SYS(openat2), ENOSYS},
    {SCMP_SYS(io_uring_setup), ENOSYS},
    {SCMP_SYS(add_key), ENOSYS},
    {SCMP_SYS(keyctl), ENOSYS},
    {SCMP_SYS(request_key), ENOSYS},
    {SCMP_SYS(bpf), ENOSYS},
    {SCMP_SYS(perf_event_open), ENOSYS},
    {SCMP_SYS(syslog), ENOSYS},
    /* The user's other groups cannot be dropped, but they need not show. */
    {SCMP_SYS(getgroups), 0},
    {SCMP_SYS(getgroups32), 0},
};

static const struct {
    int call;
    unsigned mode; /* the position of that argument */
    bool opens;    /* the mode counts only if the flags before it create a file */
} mode_setters[] = {
    {SCMP_SYS(chmod), 1, false}, {SCMP_SYS(fchmod), 1, false}, {SCMP_SYS(fchmodat), 2, false},
    {SCMP_SYS(creat), 1, false}, {SCMP_SYS(mknod), 1, false},  {SCMP_SYS(mknodat), 2, false},
    {SCMP_SYS(open), 2, true},   {SCMP_SYS(openat), 3, true},
};

static struct scmp_arg_cmp has_bits(unsigned argument, uint32_t bits)
{
    return SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, bits, bits);
}

static bool refuse_mode(scmp_filter_ctx rules, mode_t bit)
{
    const uint32_t refuse = SCMP_ACT_ERRNO(EPERM);
    bool failed = false;
    for (size_t i = 0; i < ARRAY_LENGTH(mode_setters); i++) {
        int call = mode_setters[i].call;
        unsigned at = mode_setters[i].mode;
        struct scmp_arg_cmp mode = has_bits(at, bit);
        if (mode_setters[i].opens)
            failed |= seccomp_rule_add(rules, refuse, call, 2, has_bits(at - 1, O_CREAT), mode) ||
                      seccomp_rule_add(rules, refuse, call, 2, has_bits(at - 1, O_TMPFILE), mode);
        else
            failed |= seccomp_rule_add(rules, refuse, call, 1, mode) != 0;
    }
    return !failed;
}

static bool add_rules(scmp_filter_ctx rules)
{
    if (seccomp_arch_native() == SCMP_ARCH_X86_64 && seccomp_arch_add(rules, SCMP_ARCH_X86) != 0)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(answered); i++)
        if (seccomp_rule_add(rules, SCMP_ACT_ERRNO(answered[i].answer), answered[i].call, 0) != 0)
            return false;
    /* Sockets to a hypervisor belong to no network namespace. */
    return seccomp_rule_add(rules, SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), 1,
                            SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, AF_VSOCK)) == 0 &&
           refuse_mode(rules, S_ISUID) && refuse_mode(rules, S_ISGID);
}

static bool compile(struct buffer *code, struct error *error)
{
    AUTO_CLOSE int file = memfd_create("filter", MFD_CLOEXEC);
    if (file < 0)
        return error_system(error, "cannot compile the system-call filter");
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
    bool exported = rules && add_rules(rules) && seccomp_export_bpf(rules, file) == 0;
    seccomp_release(rules);
    if (!exported || lseek(file, 0, SEEK_SET) != 0)
        return error_set(error, "libseccomp cannot compile the system-call filter");

    buffer_append(code, refuse_unknown, sizeof refuse_unknown);
    size_t room = BPF_MAXINSNS * sizeof(struct sock_filter);
    ssize_t length = read(file, buffer_reserve(code, room), room);
    if (length <= 0)
        return error_system(error, "cannot read the system-call filter");
    buffer_advance(code, length);
    return true;
}

bool filter_compile(const struct sock_fprog **program, struct error *error)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct sock_fprog compiled;
    WITH_MUTEX(&mutex);
    if (!compiled.filter) {
        AUTO_BUFFER code = {0};
        if (!compile(&code, error))
            return false;
        compiled.len = code.length / sizeof(struct sock_filter);
        compiled.filter = (struct sock_filter *)buffer_take(&code);
    }
    *program = &compiled;
    return true;
}
