#include "store/sandbox/vary/directory_order.h"

#include <dirent.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "store/sandbox/vary/interception.h"
#include "store/util/file.h"

enum { LISTING_SIZE = 32 * 1024 };

/* A request names a thread, but only the first thread of a process can be opened. */
static pid_t process_of(const struct seccomp_notif *request)
{
    AUTO_CLOSE int file = interception_open((pid_t)request->pid, "status", O_RDONLY);
    char text[256] = {0};
    const char *line = read(file, text, sizeof text - 1) > 0 ? strstr(text, "\nTgid:") : NULL;
    return line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : -1;
}

/* The same open directory as the caller's, so both see its position move. */
static int borrow_directory(const struct seccomp_notif *request)
{
    AUTO_CLOSE int process = (int)syscall(__NR_pidfd_open, process_of(request), 0);
    return (int)syscall(__NR_pidfd_getfd, process, (int)request->data.args[0], 0);
}

/* Each entry also holds the position that follows it. Those keep their order, so that a reader that
 * resumes from the last one misses nothing. */
static void reverse_entries(const char *entries, size_t length, char *reversed)
{
    for (size_t at = 0; at < length;) {
        size_t size = ((const struct dirent64 *)(entries + at))->d_reclen;
        memcpy(reversed + length - at - size, entries + at, size);
        at += size;
    }
    for (size_t from = 0, to = 0; from < length;) {
        const struct dirent64 *original = (const struct dirent64 *)(entries + from);
        struct dirent64 *moved = (struct dirent64 *)(reversed + to);
        moved->d_off = original->d_off;
        from += original->d_reclen;
        to += moved->d_reclen;
    }
}

/* Returns the length of the listing, or -1 to leave the call to the kernel. */
static ssize_t deliver_listing(const struct seccomp_notif *request, int directory)
{
    _Alignas(struct dirent64) char entries[LISTING_SIZE];
    _Alignas(struct dirent64) char reversed[LISTING_SIZE];
    size_t room = MIN((unsigned)request->data.args[2], sizeof entries);
    ssize_t length = call_directly(SYS_getdents64, directory, ADDRESS(entries), room, 0, 0);
    if (length <= 0)
        return length;
    reverse_entries(entries, length, reversed);
    struct iovec here = {reversed, length};
    struct iovec there = {(void *)(uintptr_t)request->data.args[1], length};
    return process_vm_writev((pid_t)request->pid, &here, 1, &there, 1, 0) == length ? length : -1;
}

void directory_order_answer(int listener, const struct seccomp_notif *request)
{
    AUTO_CLOSE int directory = borrow_directory(request);
    off_t position = lseek(directory, 0, SEEK_CUR);
    ssize_t length = position < 0 ? -1 : deliver_listing(request, directory);

    struct seccomp_notif_resp response = {.id = request->id, .val = MAX(length, 0)};
    if (length < 0) {
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        lseek(directory, position, SEEK_SET);
    }
    /* If a signal took the caller away meanwhile, it will ask for these entries again. */
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) != 0 && length > 0)
        lseek(directory, position, SEEK_SET);
}

/* Another thread of the builder may have written over it. */
static bool is_listing(const char *entries, size_t length)
{
    const size_t head = offsetof(struct dirent64, d_name);
    size_t at = 0;
    for (size_t size; at + head < length; at += size)
        if ((size = ((const struct dirent64 *)(entries + at))->d_reclen) <= head || size % 8)
            return false;
    return at == length;
}

static void reverse_in_place(struct system_call *call)
{
    if (call->result <= 0)
        return;
    size_t length = call->result;
    AUTO_FREE char *entries = memory_allocate(length);
    AUTO_FREE char *reversed = memory_allocate(length);
    if (call_read(call, call->arguments[1], entries, length) && is_listing(entries, length)) {
        reverse_entries(entries, length, reversed);
        call_write(call, call->arguments[1], reversed, length);
    }
}

void directory_order_handle(struct system_call *call)
{
    call->after = reverse_in_place;
}
