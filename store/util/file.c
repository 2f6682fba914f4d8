#include "store/util/file.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/util/path.h"
#include "store/util/stream.h"
#include "store/util/text.h"

void file_close(int *descriptor)
{
    if (*descriptor < 0)
        return;
    int saved = errno;
    close(file_take(descriptor));
    errno = saved;
}

void file_close_from(int lowest)
{
    if (syscall(__NR_close_range, lowest, ~0U, 0) == 0)
        return;
    for (long descriptor = sysconf(_SC_OPEN_MAX); descriptor-- > lowest;)
        close((int)descriptor);
}

bool file_open(int at, const char *path, int flags, int *descriptor, struct error *error)
{
    *descriptor = openat(at, path, flags | O_CLOEXEC, 0666);
    return *descriptor >= 0 || error_system(error, "cannot open '%s'", path);
}

bool file_exists(int at, const char *path)
{
    struct stat status;
    return fstatat(at, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool file_read(int at, const char *path, size_t limit, struct buffer *contents, struct error *error)
{
    AUTO_CLOSE int file = -1;
    struct stat status;
    if (!file_open(at, path, O_RDONLY, &file, error))
        return false;
    if (fstat(file, &status) != 0)
        return error_system(error, "cannot read '%s'", path);

    /* The size is only a guess: pipes and /proc report none. */
    struct file_source source = file_source(file, path);
    size_t start = contents->length;
    size_t wanted = (size_t)status.st_size + 1;
    while ((size_t)status.st_size <= limit && contents->length - start <= limit) {
        char *end = buffer_reserve(contents, wanted);
        size_t got = 0;
        if (!source_read(&source.source, end, contents->capacity - contents->length - 1, &got,
                         error))
            return false;
        if (got == 0)
            return true;
        buffer_advance(contents, got);
        wanted = 1;
    }
    return error_set(error, "'%s' is larger than the limit of %s", path, text_size(limit).text);
}

static bool write_whole(int at, const char *path, struct slice contents, mode_t mode, int flags,
                        struct error *error)
{
    AUTO_CLOSE int file = openat(at, path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode);
    if (file < 0)
        return error_system(error, "cannot create '%s'", path);
    struct file_sink sink = file_sink(file, path);
    if (!sink_write(&sink.sink, contents.data, contents.length, error))
        return false;
    /* NFS reports a full disk only now. */
    return close(file_take(&file)) == 0 || error_system(error, "cannot write '%s'", path);
}

bool file_write(int at, const char *path, struct slice contents, mode_t mode, struct error *error)
{
    return write_whole(at, path, contents, mode, O_TRUNC, error);
}

static bool sync_parent(int at, const char *path, struct error *error)
{
    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int directory = -1;
    return file_open(at, parent, O_RDONLY | O_DIRECTORY, &directory, error) &&
           (fsync(directory) == 0 || error_system(error, "cannot write '%s'", parent));
}

static bool rename_over(int at, const char *temporary, const char *path, struct error *error)
{
    if (renameat(at, temporary, at, path) == 0)
        return true;
    error_system(error, "cannot replace '%s'", path);
    unlinkat(at, temporary, 0);
    return false;
}

bool file_replace(int at, const char *path, struct slice contents, mode_t mode, bool durable,
                  struct error *error)
{
    AUTO_FREE char *temporary = file_temporary_name(path);
    if (!write_whole(at, temporary, contents, mode, O_EXCL | (durable ? O_DSYNC : 0), error)) {
        unlinkat(at, temporary, 0);
        errno = error->system_code;
        return error_system(error, "cannot write '%s'", path);
    }
    return rename_over(at, temporary, path, error) && (!durable || sync_parent(at, path, error));
}

/* Links are made in users' folders. With one name for the temporary, what a kill leaves is cleared
 * by the next try; a rival that takes it costs only another turn. */
bool file_replace_link(int at, const char *path, const char *target, struct error *error)
{
    enum { TURN_LIMIT = 1000 };
    AUTO_FREE char *temporary = text_format("%s.tmp-link", path);
    for (unsigned turn = 1;; turn++) {
        bool made = symlinkat(target, at, temporary) == 0;
        if (made && renameat(at, temporary, at, path) == 0)
            return true;
        bool is_contended = errno == (made ? ENOENT : EEXIST);
        error_system(error, "cannot create the link '%s'", path);
        unlinkat(at, temporary, 0);
        if (!is_contended || turn == TURN_LIMIT)
            return false;
        error_clear(error);
    }
}

void file_remove_temporaries(int at, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *pattern = file_temporary_name(path_base_name(path));
    AUTO_STRINGS names = {0};
    AUTO_ERROR ignored = {0};
    directory_list(at, folder, &names, &ignored);
    size_t stem = (size_t)(strrchr(pattern, '-') + 1 - pattern);
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *file = path_join(folder, *name);
        if (strlen(*name) == strlen(pattern) && strncmp(*name, pattern, stem) == 0)
            unlinkat(at, file, 0);
    }
}

bool file_read_link(int at, const char *path, char **target, struct error *error)
{
    char text[PATH_MAX];
    ssize_t length = readlinkat(at, path, text, sizeof text);
    if (length < 0)
        return error_system(error, "cannot read the link '%s'", path);
    *target = slice_copy((struct slice){text, (size_t)length});
    return true;
}

char *file_temporary_name(const char *prefix)
{
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        abort();
    return text_format("%s.tmp-%016" PRIx64, prefix, random);
}

bool directory_create(int at, const char *path, mode_t mode, struct error *error)
{
    if (mkdirat(at, path, mode) == 0 || errno == EEXIST)
        return true;
    if (errno == ENOENT && strchr(path, '/')) {
        AUTO_FREE char *parent = path_parent(path);
        if (!directory_create(at, parent, mode, error))
            return false;
        if (mkdirat(at, path, mode) == 0 || errno == EEXIST)
            return true;
    }
    return error_system(error, "cannot create the directory '%s'", path);
}

bool directory_claim(const char *path, struct error *error)
{
    struct stat status;
    if (!directory_create(AT_FDCWD, path, S_IRWXU, error))
        return false;
    return (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            !(status.st_mode & (S_IWGRP | S_IWOTH))) ||
           error_set(error, "'%s' is not a folder of your own that only you can write to", path);
}

bool directory_list(int at, const char *path, struct strings *names, struct error *error)
{
    AUTO_CLOSE int directory = -1;
    if (!file_open(at, path, O_RDONLY | O_DIRECTORY, &directory, error))
        return false;
    DIR *stream = fdopendir(directory);
    if (!stream)
        return error_system(error, "cannot list '%s'", path);
    file_take(&directory);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            break;
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strings_add(names, entry->d_name);
    }
    bool listed = errno == 0 || error_system(error, "cannot list '%s'", path);
    closedir(stream);
    strings_make_set(names);
    return listed;
}
