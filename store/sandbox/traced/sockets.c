#include "store/sandbox/traced/sockets.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { TYPE_MASK = 0xf, INTERFACE_REQUESTS = 0x8900 };

/* Where a call leaves a name, and where the program wants it. */
struct name_transfer {
    uint64_t name, length;               /* lent */
    uint64_t wanted_name, wanted_length; /* the program's own */
    uint64_t message;                    /* of a recvmsg: lent */
};

static struct map_entry *entry_of(struct system_call *call, int descriptor)
{
    struct sockets *sockets = call->context;
    struct stat status = {0};
    call_directly(SYS_stat, ADDRESS(call_descriptor_link(call, descriptor).text), ADDRESS(&status),
                  0, 0, 0);
    return map_insert(&sockets->unbound,
                      (struct slice){(const char *)&status.st_ino, sizeof status.st_ino});
}

static bool lacks_port(struct system_call *call)
{
    const struct sockets *sockets = call->context;
    return sockets->unbound.count && entry_of(call, (int)call->arguments[0])->value;
}

static void record_socket(struct system_call *call)
{
    if (call->result >= 0)
        entry_of(call, (int)call->result)->value = call->context;
}

static void make_socket(struct system_call *call)
{
    int type = (int)call->arguments[1] & TYPE_MASK, protocol = (int)call->arguments[2];
    if ((type != SOCK_STREAM && type != SOCK_DGRAM) ||
        (protocol && protocol != (type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP))) {
        call_answer(call, -EPROTONOSUPPORT);
        return;
    }
    call->arguments[0] = AF_UNIX;
    call->arguments[2] = 0;
    call->after = record_socket;
}

static bool read_name(struct system_call *call, uint64_t address, uint64_t length,
                      struct socket_name *name)
{
    *name = (struct socket_name){.length = (socklen_t)length};
    if (name->length > sizeof name->any || !call_read(call, address, &name->any, name->length))
        call_answer(call, name->length > sizeof name->any ? -EINVAL : -EFAULT);
    return !call->answered;
}

/* Translates a name, and returns where the kernel finds it, or 0 as call_lend does. */
static uint64_t lend_name(struct system_call *call, struct socket_name *name)
{
    struct sockets *sockets = call->context;
    int result = socket_name_to_kernel(&sockets->names, call, call->number == SYS_bind, name);
    if (result < 0)
        call_answer(call, result);
    return result < 0 ? 0 : call_lend(call, &name->any, sizeof name->any);
}

static void record_port(struct system_call *call)
{
    if (call->result == 0)
        entry_of(call, (int)call->arguments[0])->value = NULL;
}

static void record_any_port(struct system_call *call)
{
    record_port(call);
    call->again =
        call->result == -EADDRINUSE || (call->result == 0 && call->registers.orig_rax != SYS_bind);
}

static void bind_to(struct system_call *call, struct socket_name name)
{
    const struct sockets *sockets = call->context;
    if (name.family == AF_INET && !sockets->names.network)
        call->after = name.internet.sin_port ? record_port : record_any_port;
    call->number = SYS_bind;
    call->arguments[1] = lend_name(call, &name);
    call->arguments[2] = name.length;
}

static void handle_bind(struct system_call *call)
{
    struct socket_name name;
    if (read_name(call, call->arguments[1], call->arguments[2], &name))
        bind_to(call, name);
}

/* The kernel gives an Internet socket a port when it is first used. Returns whether that is to be
 * done now, before the call itself. */
static bool give_port_first(struct system_call *call)
{
    if (!lacks_port(call))
        return false;
    bind_to(call, (struct socket_name){.family = AF_INET, .length = sizeof(struct sockaddr_in)});
    return true;
}

static void handle_listen(struct system_call *call)
{
    give_port_first(call);
}

static void ignore_closed_port(struct system_call *call)
{
    if (call->result == -ECONNREFUSED)
        call->result = (long)call->arguments[2];
}

/* For connect and sendto. */
static void handle_destination(struct system_call *call)
{
    uint64_t *given = &call->arguments[call->number == SYS_connect ? 1 : 4];
    struct socket_name name;
    if (!given[0] || !read_name(call, given[0], given[1], &name) || give_port_first(call))
        return;
    const struct sockets *sockets = call->context;
    if (call->number == SYS_sendto && name.family == AF_INET && !sockets->names.network)
        call->after = ignore_closed_port;
    given[0] = lend_name(call, &name);
    given[1] = name.length;
}

static void handle_sendmsg(struct system_call *call)
{
    struct msghdr message;
    struct socket_name name;
    if (!call_read(call, call->arguments[1], &message, sizeof message) || !message.msg_name ||
        !read_name(call, ADDRESS(message.msg_name), message.msg_namelen, &name) ||
        give_port_first(call))
        return;
    message.msg_name = (void *)(uintptr_t)lend_name(call, &name);
    message.msg_namelen = name.length;
    if (message.msg_name)
        call->arguments[1] = call_lend(call, &message, sizeof message);
}

static void deliver_name(struct system_call *call)
{
    const struct sockets *sockets = call->context;
    const struct name_transfer *transfer = call->state;
    struct socket_name name = {0};
    socklen_t room = 0;
    if (call->result < 0 || !call_read(call, transfer->name, &name.any, sizeof name.any) ||
        !call_read(call, transfer->length, &name.length, sizeof name.length))
        return;
    socket_name_to_program(&sockets->names, &name);
    if (call->number == SYS_getsockname && lacks_port(call))
        name = (struct socket_name){.family = AF_INET, .length = sizeof name.internet};
    if (!call_read(call, transfer->wanted_length, &room, sizeof room) ||
        !call_write(call, transfer->wanted_name, &name.any, MIN(room, name.length)) ||
        !call_write(call, transfer->wanted_length, &name.length, sizeof name.length))
        call->result = -EFAULT;

    /* The kernel also fills in the last two fields of a message. */
    struct msghdr message;
    size_t tail = offsetof(struct msghdr, msg_controllen);
    if (transfer->message && call_read(call, transfer->message, &message, sizeof message))
        call_write(call, call_original(call, 1) + tail, &message.msg_controllen,
                   sizeof message - tail);
}

static struct name_transfer *start_transfer(struct system_call *call, uint64_t name,
                                            uint64_t length)
{
    struct socket_name blank = {.length = sizeof blank.any};
    struct name_transfer *transfer = call->state = NEW(struct name_transfer);
    transfer->name = call_lend(call, &blank, sizeof blank);
    transfer->length = transfer->name + offsetof(struct socket_name, length);
    transfer->wanted_name = name;
    transfer->wanted_length = length;
    call->after = deliver_name;
    return transfer;
}

/* For the calls that return a name in two arguments. */
static void handle_source(struct system_call *call)
{
    uint64_t *wanted = &call->arguments[call->number == SYS_recvfrom ? 4 : 1];
    if (!wanted[0])
        return;
    const struct name_transfer *transfer = start_transfer(call, wanted[0], wanted[1]);
    wanted[0] = transfer->name;
    wanted[1] = transfer->length;
}

static void handle_recvmsg(struct system_call *call)
{
    struct msghdr message;
    size_t length_at = offsetof(struct msghdr, msg_namelen);
    if (!call_read(call, call->arguments[1], &message, sizeof message) || !message.msg_name)
        return;
    struct name_transfer *transfer =
        start_transfer(call, ADDRESS(message.msg_name), call->arguments[1] + length_at);
    message.msg_name = (void *)(uintptr_t)transfer->name;
    message.msg_namelen = sizeof(struct sockaddr_storage);
    call->arguments[1] = transfer->message = call_lend(call, &message, sizeof message);
    transfer->length = transfer->message + length_at;
}

static const struct call_rule name_rules[] = {
    {SYS_bind, .handler = handle_bind},
    {SYS_connect, .handler = handle_destination},
    {SYS_sendto, .handler = handle_destination, {ARGUMENT_IS_NOT(5, 0)}},
    {SYS_sendmsg, .handler = handle_sendmsg},
    {SYS_accept, .handler = handle_source},
    {SYS_accept4, .handler = handle_source},
    {SYS_getsockname, .handler = handle_source},
    {SYS_getpeername, .handler = handle_source},
    {SYS_recvfrom, .handler = handle_source, {ARGUMENT_IS_NOT(4, 0)}},
    {SYS_recvmsg, .handler = handle_recvmsg},
    {SYS_sendmmsg, .answer = ENOSYS},
    {SYS_recvmmsg, .answer = ENOSYS},
    /* They tell of the host's interfaces, or send signals, through a socket of any kind. */
    {SYS_ioctl, .tests = {{1, ~0xffU, INTERFACE_REQUESTS}}, .answer = ENODEV},
};

static const struct call_rule loopback_rules[] = {
    {SYS_socket, .handler = make_socket, {ARGUMENT_IS(0, AF_INET)}},
    {SYS_socket, .tests = {ARGUMENT_IS_NOT(0, AF_UNIX)}, .answer = EAFNOSUPPORT},
    {SYS_socketpair, .tests = {ARGUMENT_IS_NOT(0, AF_UNIX)}, .answer = EAFNOSUPPORT},
    {SYS_listen, .handler = handle_listen},
    /* Options of TCP and IP, such as TCP_NODELAY, have nothing to act on. */
    {SYS_setsockopt, .tests = {ARGUMENT_IS_NOT(1, SOL_SOCKET)}, .answer = 0},
    {SYS_setsockopt, .tests = {ARGUMENT_IS(2, SO_REUSEPORT)}, .answer = 0},
};

void sockets_add_rules(struct sockets *sockets, struct tracer *tracer, bool network)
{
    socket_names_start(&sockets->names, network);
    call_rules_add(&tracer->rules, name_rules, ARRAY_LENGTH(name_rules), sockets);
    if (!network)
        call_rules_add(&tracer->rules, loopback_rules, ARRAY_LENGTH(loopback_rules), sockets);
}

void sockets_release(struct sockets *sockets)
{
    socket_names_release(&sockets->names);
    map_free(&sockets->unbound);
}
