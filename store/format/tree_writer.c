#include "store/format/tree_writer.h"

#include <errno.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/text.h"

/* The disk works on a large file while we produce the rest, which leaves little for fsync. Small
 * ones are cheaper to write all together. */
enum { WRITEBACK_STEP = 8 << 20, WRITEBACK_LEAST = 256 << 10 };

struct open_directory {
    char *name;
    int descriptor;
};

struct tree_writer {
    int at;
    char *root;
    enum tree_conflict conflict;
    bool seals;
    /* From the root down to the directory last used. Archives list neighbours together, so most
     * entries cost no lookup. No directory is ever replaced, so these cannot go stale. */
    VECTOR(struct open_directory) chain;
    struct sink sink;
    int file;           /* -1 unless a file is open; also while a skipped one is being discarded */
    char *file_path;    /* for messages */
    uint64_t unflushed; /* bytes since writeback was last started */
};

/* Where an entry goes. */
struct entry_place {
    const char *path; /* as given, for messages */
    int parent;       /* belongs to the writer, and holds until the next lookup */
    const char *name; /* the root's, or `storage` */
    char storage[TREE_NAME_LIMIT + 1];
};

static bool next_name(struct slice *rest, struct slice *name)
{
    while (slice_next_field(rest, '/', name))
        if (name->length > 0 && !slice_is(*name, "."))
            return true;
    return false;
}

static bool check_path(const char *path, struct error *error)
{
    if (path[0] == '/')
        return error_set(error, "the entry '%.200s' has an absolute path", path);
    struct slice rest = slice_of(path);
    struct slice name;
    for (unsigned depth = 1; next_name(&rest, &name); depth++) {
        if (slice_is(name, ".."))
            return error_set(error, "the entry '%.200s' has '..' in its path", path);
        if (name.length > TREE_NAME_LIMIT)
            return error_set(error, "the entry '%.200s...' has a name of more than %d bytes", path,
                             TREE_NAME_LIMIT);
        if (depth > TREE_DEPTH_LIMIT)
            return error_set(error, "the entry '%.200s...' nests more than %d directories deep",
                             path, TREE_DEPTH_LIMIT);
    }
    return true;
}

static void shorten_chain(struct tree_writer *writer, size_t count)
{
    while (writer->chain.count > count) {
        struct open_directory *last = &writer->chain.items[--writer->chain.count];
        free(last->name);
        close(last->descriptor);
    }
}

/* Makes `place` a parent: it moves into the directory that it named, at `depth` in the chain. */
static bool enter(struct tree_writer *writer, size_t depth, struct entry_place *place,
                  struct error *error)
{
    if (depth >= writer->chain.count || !text_equal(writer->chain.items[depth].name, place->name)) {
        shorten_chain(writer, depth);
        int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
        int directory = openat(place->parent, place->name, flags);
        if (directory < 0 && errno == ENOENT &&
            (mkdirat(place->parent, place->name, 0755) == 0 || errno == EEXIST))
            directory = openat(place->parent, place->name, flags);
        if (directory < 0 && (errno == ENOTDIR || errno == ELOOP))
            return error_set(error, "the entry '%s' leads through '%s', which is a link or a file",
                             place->path, place->name);
        if (directory < 0)
            return error_system(error, "cannot create the directory for '%s'", place->path);
        VECTOR_PUSH(&writer->chain, (struct open_directory){text_copy(place->name), directory});
    }
    place->parent = writer->chain.items[depth].descriptor;
    return true;
}

static bool locate(struct tree_writer *writer, const char *path, struct entry_place *place,
                   struct error *error)
{
    place->path = path[0] ? path : writer->root;
    place->parent = writer->at;
    place->name = writer->root;
    if (!check_path(path, error))
        return false;
    struct slice rest = slice_of(path);
    struct slice name;
    for (size_t depth = 0; next_name(&rest, &name); depth++) {
        if (!enter(writer, depth, place, error))
            return false;
        memcpy(place->storage, name.data, name.length);
        place->storage[name.length] = '\0';
        place->name = place->storage;
    }
    return true;
}

enum write_outcome { OUTCOME_FAILED, OUTCOME_SKIPPED, OUTCOME_RETRY };

/* Decides what follows from `errno` after an exclusive creation has failed. */
static enum write_outcome settle(const struct tree_writer *writer, const struct entry_place *place,
                                 struct error *error)
{
    if (errno != EEXIST)
        error_system(error, "cannot create '%s'", place->path);
    else if (writer->conflict == TREE_KEEP_FIRST)
        return OUTCOME_SKIPPED;
    else if (writer->conflict != TREE_KEEP_LAST)
        error_set(error, "the entry '%s' already exists%s", place->path,
                  writer->conflict == TREE_REFUSE ? ""
                                                  : "; the file system may ignore letter case");
    else if (unlinkat(place->parent, place->name, 0) == 0)
        return OUTCOME_RETRY;
    else
        error_system(error, "cannot replace '%s'", place->path);
    return OUTCOME_FAILED;
}

static bool is_directory(const struct entry_place *place)
{
    int saved = errno;
    struct stat status;
    bool found = fstatat(place->parent, place->name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    errno = saved;
    return found && S_ISDIR(status.st_mode);
}

bool tree_writer_directory(struct tree_writer *writer, const char *path, struct error *error)
{
    struct entry_place place;
    if (!locate(writer, path, &place, error))
        return false;
    enum write_outcome outcome = OUTCOME_RETRY;
    while (outcome == OUTCOME_RETRY) {
        if (mkdirat(place.parent, place.name, 0755) == 0 ||
            (writer->conflict != TREE_REFUSE_MERGING && is_directory(&place)))
            return true;
        outcome = settle(writer, &place, error);
    }
    return outcome == OUTCOME_SKIPPED;
}

bool tree_writer_link(struct tree_writer *writer, const char *path, const char *target,
                      struct error *error)
{
    if (!target[0] || strlen(target) > TREE_TARGET_LIMIT)
        return error_set(error, "the target of the link '%s' is not 1 to %d bytes long", path,
                         TREE_TARGET_LIMIT);
    struct entry_place place;
    if (!locate(writer, path, &place, error))
        return false;
    enum write_outcome outcome = OUTCOME_RETRY;
    while (outcome == OUTCOME_RETRY) {
        if (symlinkat(target, place.parent, place.name) == 0)
            return true;
        outcome = settle(writer, &place, error);
    }
    return outcome == OUTCOME_SKIPPED;
}

bool tree_writer_hard_link(struct tree_writer *writer, const char *path, const char *existing,
                           struct error *error)
{
    struct entry_place from;
    struct stat original;
    if (!locate(writer, existing, &from, error))
        return error_context(error, "in the hard link '%s'", path);
    if (fstatat(from.parent, from.name, &original, AT_SYMLINK_NOFOLLOW) != 0 ||
        S_ISDIR(original.st_mode))
        return error_set(error, "the hard link '%s' names '%s', which is no earlier file", path,
                         existing);
    AUTO_CLOSE int parent = openat(from.parent, ".", O_PATH | O_CLOEXEC);
    if (parent < 0)
        return error_system(error, "cannot create '%s'", path);

    struct entry_place to;
    if (!locate(writer, path, &to, error))
        return false;
    /* tar stores a file that it was given twice as a link to itself. */
    struct stat present;
    if (fstatat(to.parent, to.name, &present, AT_SYMLINK_NOFOLLOW) == 0 &&
        present.st_dev == original.st_dev && present.st_ino == original.st_ino)
        return true;
    enum write_outcome outcome = OUTCOME_RETRY;
    while (outcome == OUTCOME_RETRY) {
        if (linkat(parent, from.name, to.parent, to.name, 0) == 0)
            return true;
        outcome = settle(writer, &to, error);
    }
    return outcome == OUTCOME_SKIPPED;
}

static void start_writeback(struct tree_writer *writer, uint64_t least)
{
    if (writer->unflushed < least)
        return;
    writer->unflushed = 0;
    sync_file_range(writer->file, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static bool write_contents(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct tree_writer *writer = CONTAINER_OF(sink, struct tree_writer, sink);
    if (writer->file < 0)
        return true;
    struct file_sink file = file_sink(writer->file, writer->file_path);
    if (!sink_write(&file.sink, data, length, error))
        return false;
    writer->unflushed += length;
    start_writeback(writer, WRITEBACK_STEP);
    return true;
}

bool tree_writer_open_file(struct tree_writer *writer, const char *path, bool executable,
                           struct sink **contents, struct error *error)
{
    struct entry_place place;
    if (!tree_writer_close_file(writer, error) || !locate(writer, path, &place, error))
        return false;
    free(writer->file_path);
    writer->file_path = text_copy(place.path);
    writer->unflushed = 0;
    *contents = &writer->sink;
    enum write_outcome outcome = OUTCOME_RETRY;
    while (outcome == OUTCOME_RETRY) {
        /* O_EXCL also refuses to follow a link. */
        writer->file = openat(place.parent, place.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                              (executable ? 0555 : 0444) | (writer->seals ? 0 : S_IWUSR));
        if (writer->file >= 0)
            return true;
        outcome = settle(writer, &place, error);
    }
    return outcome == OUTCOME_SKIPPED;
}

bool tree_writer_close_file(struct tree_writer *writer, struct error *error)
{
    if (writer->file < 0)
        return true;
    start_writeback(writer, WRITEBACK_LEAST);
    if (writer->seals && !tree_date(writer->file))
        return error_system(error, "cannot set the time of '%s'", writer->file_path);
    /* NFS reports a full disk only now. */
    return close(file_take(&writer->file)) == 0 ||
           error_system(error, "cannot write '%s'", writer->file_path);
}

bool tree_writer_file(struct tree_writer *writer, const char *path, bool executable,
                      struct slice contents, struct error *error)
{
    struct sink *sink = NULL;
    return tree_writer_open_file(writer, path, executable, &sink, error) &&
           sink_write(sink, contents.data, contents.length, error) &&
           tree_writer_close_file(writer, error);
}

struct tree_writer *tree_writer_new(int at, const char *name, enum tree_conflict conflict)
{
    struct tree_writer *writer = NEW(struct tree_writer);
    *writer = (struct tree_writer){
        .at = at,
        .root = text_copy(name),
        .conflict = conflict,
        .sink = {write_contents},
        .file = -1,
    };
    return writer;
}

void tree_writer_seal_files(struct tree_writer *writer)
{
    writer->seals = true;
}

void tree_writer_free(struct tree_writer **writer)
{
    AUTO_FREE struct tree_writer *freed = TAKE(*writer);
    if (!freed)
        return;
    shorten_chain(freed, 0);
    file_close(&freed->file);
    free(freed->chain.items);
    free(freed->file_path);
    free(freed->root);
}
