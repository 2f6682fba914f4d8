/* Each line of the list is "PROCESS INODE", the second being that of the process's namespace. */
#include "store/view/shared_namespace.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/file.h>
#include <unistd.h>

#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/stream.h"
#include "store/util/text.h"

enum { LIST_LIMIT = 1 << 20, PATIENCE_MILLISECONDS = 30 * 1000, JOIN_ATTEMPTS = 200 };

static uint64_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* Containers may share /dev/shm, and mean other users and processes by the same numbers. */
static char *list_path(void)
{
    AUTO_BUFFER place = {0};
    AUTO_ERROR absent = {0};
    file_read(AT_FDCWD, "/proc/self/uid_map", LIST_LIMIT, &place, &absent);
    buffer_format(&place, "%u %" PRIu64 " %" PRIu64, getegid(), inode_of("/proc/self/ns/user"),
                  inode_of("/proc/self/ns/pid"));
    struct hash hash = hash_of(HASH_SHA256, buffer_slice(&place));
    return text_format("/dev/shm/kiln-%u-%.12s", geteuid(), hash_text(&hash, HASH_BASE32).text);
}

/* The wait has an end, since the holder may have been stopped. */
static bool lock(int file)
{
    int64_t deadline = clock_milliseconds() + PATIENCE_MILLISECONDS;
    while (flock(file, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || clock_milliseconds() > deadline)
            return false;
        usleep(500);
    }
    return true;
}

static bool open_list(const char *path, int *list, struct buffer *lines, struct error *error)
{
    AUTO_CLOSE int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return error_system(error, "cannot open '%s'", path);
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || status.st_nlink != 1)
        return error_set(error, "'%s' is not a file of your own", path);
    if (!lock(file))
        return error_system(error, "cannot lock '%s'", path);
    *list = file_take(&file);
    return file_read(AT_FDCWD, path, LIST_LIMIT, lines, error);
}

/* Whether the file maps `id` to itself, and nothing else. */
static bool maps_only(int process, const char *file, unsigned id)
{
    AUTO_BUFFER text = {0};
    AUTO_STRINGS words = {0};
    AUTO_ERROR gone = {0};
    file_read(process, file, LIST_LIMIT, &text, &gone);
    strings_add_words(&words, buffer_slice(&text));
    AUTO_FREE char *actual = strings_join(&words, " ");
    AUTO_FREE char *expected = text_format("%u %u 1", id, id);
    return text_equal(actual, expected);
}

/* The numbers of both processes and namespaces are used again, so the maps have the last word. */
static int open_namespace(uint64_t member)
{
    AUTO_FREE char *path = text_format("/proc/%" PRIu64, member);
    AUTO_CLOSE int process = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return maps_only(process, "uid_map", geteuid()) && maps_only(process, "gid_map", getegid())
               ? openat(process, "ns/user", O_RDONLY | O_CLOEXEC)
               : -1;
}

/* Keeps the lines of living members, and returns the namespace of the first, or -1. */
static int survey(struct slice lines, struct buffer *members)
{
    int found = -1;
    for (struct slice line, left, right; slice_next_line(&lines, &line);) {
        uint64_t member, inode;
        if (!slice_cut(line, ' ', &left, &right) || !slice_to_unsigned(left, &member) ||
            !slice_to_unsigned(right, &inode))
            continue;
        AUTO_FREE char *path = text_format("/proc/%" PRIu64 "/ns/user", member);
        if (inode_of(path) == inode && (found >= 0 || (found = open_namespace(member)) >= 0))
            buffer_format(members, "%.*s\n", SLICE_PRINT(line));
    }
    return found;
}

/* A thread that was joined a moment ago can still count, which makes the call fail with EINVAL. */
static bool enter(int namespace)
{
    for (int attempt = 1; setns(namespace, CLONE_NEWUSER) != 0; attempt++) {
        if (errno != EINVAL || attempt == JOIN_ATTEMPTS)
            return false;
        usleep(attempt * 10);
    }
    return true;
}

void shared_namespace_join(struct shared_namespace *shared, struct reporter *reporter)
{
    AUTO_FREE char *path = list_path();
    AUTO_BUFFER lines = {0};
    AUTO_ERROR error = {0};
    if (open_list(path, &shared->list, &lines, &error)) {
        AUTO_CLOSE int namespace = survey(buffer_slice(&lines), &shared->members);
        if (namespace < 0)
            return;
        if (enter(namespace)) {
            shared_namespace_offer(shared);
            return;
        }
        error_system(&error, "cannot join their user namespace");
    }
    /* Without /dev/shm, ranks share no memory anyway. */
    bool usual = error.system_code == ENOENT || error.system_code == EROFS;
    report(reporter, usual ? REPORT_DETAIL : REPORT_WARNING,
           "this program will not reach the memory of others that kiln starts: %s", error.message);
}

void shared_namespace_offer(struct shared_namespace *shared)
{
    AUTO_CLOSE int list = file_take(&shared->list);
    if (list < 0)
        return;
    buffer_format(&shared->members, "%d %" PRIu64 "\n", getpid(), inode_of("/proc/self/ns/user"));
    struct file_sink sink = file_sink(list, "the list");
    AUTO_ERROR full = {0};
    if (ftruncate(list, 0) == 0)
        sink_write(&sink.sink, shared->members.data, shared->members.length, &full);
}

void shared_namespace_release(struct shared_namespace *shared)
{
    file_close(&shared->list);
    buffer_free(&shared->members);
}
