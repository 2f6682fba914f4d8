/* inject FOLDER DEVICE IMAGE FAULT NUMBER COMMAND...
 *
 * Runs the command, and brings about the fault at the NUMBERth system call by which any of its
 * threads changes files. Children are followed, but their calls do not count. The last line printed
 * is "CALLS STRUCK-CALL-OR-none STATUS".
 *
 * Faults that fill the disk or cut its power would wreck any other file system than a test's own.
 * So nothing is run unless FOLDER is on the loop DEVICE, and that is backed by the file IMAGE. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/loop.h>
#include <linux/major.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

/* From the kernel's fs/ext4/ext4.h. */
#define EXT4_IOC_SHUTDOWN _IOR('X', 125, uint32_t)
enum { KEEP_JOURNAL = 1, DROP_JOURNAL = 2 };

enum { REFUSED = 125, LARGEST_IMAGE = 256 << 20, PATIENCE_SECONDS = 120 };

enum kind { BY_NAME, BY_DESCRIPTOR, WRITING, OPENING };

#define CALL(name, kind)        \
    {                           \
        SYS_##name, #name, kind \
    }
static const struct call {
    unsigned number;
    const char *name;
    enum kind kind;
} calls[] = {
    CALL(write, WRITING),           CALL(pwrite64, WRITING),
    CALL(openat, OPENING),          CALL(fsync, BY_DESCRIPTOR),
    CALL(fdatasync, BY_DESCRIPTOR), CALL(syncfs, BY_DESCRIPTOR),
    CALL(ftruncate, BY_DESCRIPTOR), CALL(fallocate, BY_DESCRIPTOR),
    CALL(fchmod, BY_DESCRIPTOR),    CALL(sendfile, BY_DESCRIPTOR),
    CALL(copy_file_range, BY_NAME), CALL(mkdir, BY_NAME),
    CALL(mkdirat, BY_NAME),         CALL(rename, BY_NAME),
    CALL(renameat, BY_NAME),        CALL(renameat2, BY_NAME),
    CALL(unlink, BY_NAME),          CALL(unlinkat, BY_NAME),
    CALL(rmdir, BY_NAME),           CALL(symlink, BY_NAME),
    CALL(symlinkat, BY_NAME),       CALL(link, BY_NAME),
    CALL(linkat, BY_NAME),          CALL(chmod, BY_NAME),
    CALL(fchmodat, BY_NAME),        CALL(utimensat, BY_NAME),
};
enum { CALL_COUNT = sizeof calls / sizeof *calls };

/* The folder, once it has passed the test above. All that is dangerous goes through it. */
static int disk = -1;
static dev_t disk_device;

static void open_disk(const char *folder, const char *device, const char *image)
{
    struct stat mounted, loop, backing, root;
    struct loop_info64 attached;
    int candidate = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int control = open(device, O_RDONLY | O_CLOEXEC);
    if (fstat(candidate, &mounted) != 0 || fstat(control, &loop) != 0 ||
        stat(image, &backing) != 0 || stat("/", &root) != 0 || !S_ISBLK(loop.st_mode) ||
        major(loop.st_rdev) != LOOP_MAJOR || mounted.st_dev != loop.st_rdev ||
        mounted.st_dev == root.st_dev || backing.st_size > LARGEST_IMAGE ||
        ioctl(control, LOOP_GET_STATUS64, &attached) != 0 || attached.lo_inode != backing.st_ino ||
        attached.lo_device != backing.st_dev)
        errx(REFUSED, "refusing: '%s' is not on the small image '%s'", folder, image);
    close(control);
    disk = candidate;
    disk_device = mounted.st_dev;
}

static void cut_power(uint32_t manner)
{
    if (ioctl(disk, EXT4_IOC_SHUTDOWN, &manner) != 0)
        err(REFUSED, "cannot shut the file system down");
}

static void use_up(bool inodes)
{
    mkdirat(disk, "filler", 0700);
    for (unsigned number = 0; inodes; number++) {
        char name[32];
        snprintf(name, sizeof name, "filler/%u", number);
        if (mknodat(disk, name, S_IFREG | 0600, 0) != 0)
            return;
    }
    int file = openat(disk, "filler/blocks", O_WRONLY | O_CREAT, 0600);
    off_t size = 0;
    for (off_t step = LARGEST_IMAGE; step >= 1024; step /= 2)
        while (fallocate(file, 0, size, step) == 0)
            size += step;
    close(file);
}

static void watch_calls(void)
{
    struct sock_filter program[2 * CALL_COUNT + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    for (unsigned i = 0; i < CALL_COUNT; i++) {
        program[2 * i + 1] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, 0, 1);
        program[2 * i + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | i);
    }
    program[2 * CALL_COUNT + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){2 * CALL_COUNT + 2, program}) != 0)
        err(REFUSED, "cannot install the filter");
}

static bool changes_disk(pid_t thread, const struct call *call,
                         const struct user_regs_struct *state)
{
    if (call->kind == OPENING)
        return state->rdx & O_CREAT;
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", thread, (int)state->rdi);
    return call->kind == BY_NAME || (stat(path, &status) == 0 && status.st_dev == disk_device);
}

struct trial {
    const char *fault;
    unsigned long number;
    pid_t command;
    unsigned long seen;
    const char *struck; /* the name of the call, once the fault has come */
    bool is_torn;       /* a write was cut short, and the next is to fail */
};

static bool is(const struct trial *trial, const char *fault)
{
    return strcmp(trial->fault, fault) == 0;
}

static void fail_call(pid_t thread, struct user_regs_struct *state, int code)
{
    state->orig_rax = -1ULL;
    state->rax = -(unsigned long long)code;
    ptrace(PTRACE_SETREGS, thread, 0, state);
}

/* Returns false if the fault must wait for a call that suits it. */
static bool strike(struct trial *trial, pid_t thread, const struct call *call,
                   struct user_regs_struct *state)
{
    if (is(trial, "short") || is(trial, "torn")) {
        if (call->kind != WRITING || state->rdx < 2)
            return false;
        state->rdx = 1 + trial->number * 7919 % (state->rdx - 1);
        ptrace(PTRACE_SETREGS, thread, 0, state);
        trial->is_torn = is(trial, "torn");
    } else if (is(trial, "error") || is(trial, "quota")) {
        fail_call(thread, state, is(trial, "error") ? EIO : EDQUOT);
    } else if (is(trial, "blocks") || is(trial, "inodes")) {
        use_up(is(trial, "inodes"));
    } else {
        if (!is(trial, "kill"))
            cut_power(is(trial, "power") ? DROP_JOURNAL : KEEP_JOURNAL);
        kill(trial->command, SIGKILL);
    }
    return true;
}

static void on_call(struct trial *trial, pid_t thread)
{
    struct user_regs_struct state;
    unsigned long index = 0;
    if (syscall(SYS_tgkill, trial->command, thread, 0) != 0 ||
        ptrace(PTRACE_GETEVENTMSG, thread, 0, &index) != 0 || index >= CALL_COUNT ||
        ptrace(PTRACE_GETREGS, thread, 0, &state) != 0 ||
        !changes_disk(thread, &calls[index], &state))
        return;
    if (trial->is_torn && calls[index].kind == WRITING) {
        trial->is_torn = false;
        fail_call(thread, &state, EIO);
    }
    if (++trial->seen >= trial->number && !trial->struck && !is(trial, "none") &&
        strike(trial, thread, &calls[index], &state))
        trial->struck = calls[index].name;
}

/* Until every process has ended. Gives the command's status as a shell would. */
static int follow(struct trial *trial)
{
    int status = 0, result = REFUSED;
    for (pid_t thread; (thread = waitpid(-1, &status, __WALL)) > 0;) {
        if (!WIFSTOPPED(status)) {
            if (thread == trial->command)
                result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            continue;
        }
        if (status >> 16 == PTRACE_EVENT_SECCOMP)
            on_call(trial, thread);
        ptrace(PTRACE_CONT, thread, 0, status >> 16 ? 0 : WSTOPSIG(status));
    }
    return result;
}

int main(int count, char **arguments)
{
    if (count < 7)
        errx(REFUSED, "usage: inject FOLDER DEVICE IMAGE FAULT NUMBER COMMAND...");
    open_disk(arguments[1], arguments[2], arguments[3]);
    struct trial trial = {arguments[4], strtoul(arguments[5], NULL, 10), .command = fork()};
    if (trial.command == 0) {
        raise(SIGSTOP);
        watch_calls();
        execv(arguments[6], arguments + 6);
        err(REFUSED, "cannot run '%s'", arguments[6]);
    }
    if (trial.command < 0 || waitpid(trial.command, NULL, WUNTRACED) < 0 ||
        ptrace(PTRACE_SEIZE, trial.command, 0,
               PTRACE_O_TRACESECCOMP | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                   PTRACE_O_TRACEVFORK | PTRACE_O_EXITKILL) != 0)
        err(REFUSED, "cannot trace the command");
    kill(trial.command, SIGCONT);
    alarm(PATIENCE_SECONDS);
    int status = follow(&trial);
    /* What a finished command has promised must outlast a power cut too. */
    if (!trial.struck && strncmp(trial.fault, "power", strlen("power")) == 0) {
        cut_power(is(&trial, "power") ? DROP_JOURNAL : KEEP_JOURNAL);
        trial.struck = "exit";
    }
    printf("\n%lu %s %d\n", trial.seen, trial.struck ?: "none", status);
    return 0;
}
