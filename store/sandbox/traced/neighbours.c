#include "store/sandbox/traced/neighbours.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <sodium.h>
#include <sys/ioctl.h>
#include <sys/ipc.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { IOPRIO_WHO_PROCESS = 1 };

static bool has_group(const struct tracer *tracer, pid_t group)
{
    VECTOR_EACH (call, &tracer->threads)
        if (getpgid((*call)->thread) == group)
            return true;
    return false;
}

/* A negative number names a process group. */
static void check_target(struct system_call *call, pid_t target)
{
    if (target && !(target < 0 ? has_group(call->tracer, -target) : tracer_has(target)))
        call_answer(call, -ESRCH);
}

static void check_first(struct system_call *call)
{
    check_target(call, (pid_t)call->arguments[0]);
}

static void check_second(struct system_call *call)
{
    check_target(call, (pid_t)call->arguments[1]);
}

static void check_third(struct system_call *call)
{
    check_target(call, (pid_t)call->arguments[2]);
}

static void signal_all(struct system_call *call)
{
    long result = -ESRCH;
    VECTOR_EACH (other, &call->tracer->threads) {
        pid_t thread = (*other)->thread;
        if (thread == call_process(*other) && thread != call_process(call))
            result = kill(thread, (int)call->arguments[1]) == 0 ? 0 : -errno;
    }
    call_answer(call, result);
}

/* The builder's parent ignores signals, as process 1 does. */
static void check_signal(struct system_call *call)
{
    pid_t target = (pid_t)call->arguments[0];
    if (target == -1)
        signal_all(call);
    else if (target == getpid())
        call_answer(call, 0);
    else
        check_target(call, target);
}

static int control_of(long number)
{
    switch (number) {
    case SYS_shmget:
    case SYS_shmat:
    case SYS_shmctl: return SYS_shmctl;
    case SYS_semget:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_semctl: return SYS_semctl;
    default: return SYS_msgctl;
    }
}

static bool owns(const struct neighbours *neighbours, struct ipc_object sought)
{
    VECTOR_EACH (object, &neighbours->objects)
        if (object->control == sought.control && object->id == sought.id)
            return true;
    return false;
}

static void record_object(struct system_call *call)
{
    struct neighbours *neighbours = call->context;
    struct ipc_object object = {control_of(call->number), (int)call->result};
    if (call->result >= 0 && !owns(neighbours, object))
        VECTOR_PUSH(&neighbours->objects, object);
}

static void get_object(struct system_call *call)
{
    const struct neighbours *neighbours = call->context;
    if ((key_t)call->arguments[0] != IPC_PRIVATE)
        call->arguments[0] ^= neighbours->salt;
    call->after = record_object;
}

static void check_object(struct system_call *call)
{
    if (!owns(call->context,
              (struct ipc_object){control_of(call->number), (int)call->arguments[0]}))
        call_answer(call, -EINVAL);
}

static const struct call_rule rules[] = {
    {SYS_kill, .handler = check_signal},
    {SYS_tkill, .handler = check_first},
    {SYS_tgkill, .handler = check_second},
    {SYS_rt_sigqueueinfo, .handler = check_first},
    {SYS_rt_tgsigqueueinfo, .handler = check_second},
    {__NR_pidfd_open, .handler = check_first},
    {SYS_process_vm_readv, .handler = check_first},
    {SYS_process_vm_writev, .handler = check_first},
    {SYS_prlimit64, .handler = check_first, {ARGUMENT_IS_NOT(0, 0)}},
    {SYS_sched_setaffinity, .handler = check_first, {ARGUMENT_IS_NOT(0, 0)}},
    {SYS_sched_setscheduler, .handler = check_first},
    {SYS_sched_setparam, .handler = check_first},
    {SYS_sched_setattr, .handler = check_first},
    {SYS_migrate_pages, .handler = check_first},
    {SYS_move_pages, .handler = check_first},
    {SYS_setpriority, .handler = check_second, {ARGUMENT_IS(0, PRIO_PROCESS)}},
    {SYS_setpriority, .answer = EPERM},
    {SYS_ioprio_set, .handler = check_second, {ARGUMENT_IS(0, IOPRIO_WHO_PROCESS)}},
    {SYS_ioprio_set, .answer = EPERM},
    /* The owner of a descriptor gets its signals. */
    {SYS_fcntl, .handler = check_third, {ARGUMENT_IS(1, F_SETOWN)}},
    {SYS_fcntl, .tests = {ARGUMENT_IS(1, F_SETOWN_EX)}, .answer = EINVAL},

    {SYS_shmget, .handler = get_object},
    {SYS_semget, .handler = get_object},
    {SYS_msgget, .handler = get_object},
    {SYS_shmat, .handler = check_object},
    {SYS_shmctl, .handler = check_object},
    {SYS_semop, .handler = check_object},
    {SYS_semtimedop, .handler = check_object},
    {SYS_semctl, .handler = check_object},
    {SYS_msgsnd, .handler = check_object},
    {SYS_msgrcv, .handler = check_object},
    {SYS_msgctl, .handler = check_object},

    /* These reach the host by names that the tracer does not translate, or change a file that is
     * open only for reading. The rest of their kind take a privilege. */
    {SYS_mq_open, .answer = ENOSYS},
    {SYS_mq_unlink, .answer = ENOSYS},
    {SYS_name_to_handle_at, .answer = ENOSYS},
    {SYS_fanotify_init, .answer = ENOSYS},
    {__NR_open_tree, .answer = ENOSYS},
    {SYS_quotactl, .answer = ENOSYS},
    {SYS_uselib, .answer = ENOSYS},
    {__NR_pidfd_send_signal, .answer = ENOSYS},
    {SYS_kcmp, .answer = ENOSYS},
    {SYS_mount, .answer = EPERM},
    {SYS_umount2, .answer = EPERM},
    {SYS_ioctl, .tests = {ARGUMENT_IS(1, FS_IOC_SETFLAGS)}, .answer = EPERM},
    {SYS_ioctl, .tests = {ARGUMENT_IS(1, FS_IOC_FSSETXATTR)}, .answer = EPERM},
};

void neighbours_add_rules(struct neighbours *neighbours, struct tracer *tracer)
{
    randombytes_buf(&neighbours->salt, sizeof neighbours->salt);
    call_rules_add(&tracer->rules, rules, ARRAY_LENGTH(rules), neighbours);
    /* In the tracer's process group, a builder could stop the tracer with a signal to its own. */
    VECTOR_PUSH(&tracer->rules, (struct call_rule){SYS_setpgid, .answer = EPERM,
                                                   .tests = {ARGUMENT_IS(1, getpid())}});
}

void neighbours_release(struct neighbours *neighbours)
{
    VECTOR_EACH (object, &neighbours->objects)
        if (object->control == SYS_semctl)
            syscall(SYS_semctl, object->id, 0, IPC_RMID, 0);
        else
            syscall(object->control, object->id, IPC_RMID, NULL);
    free(neighbours->objects.items);
}
