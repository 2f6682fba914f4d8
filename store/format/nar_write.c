#include <endian.h>

#include "store/format/nar.h"
#include "store/format/nar_outline.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"
#include "store/util/threaded_sink.h"

/* The framing and the files' bytes collect in one buffer, so that the sink sees few, large writes
 * however small the files are. */
struct archiver {
    struct tree_visitor visitor;
    struct nar_filter *filter;
    struct sink *sink;
    struct buffer pending;
    struct nar_outline *outline; /* if set, it notes each file, and the sink gets the rest */
};

static void put_length(struct buffer *buffer, uint64_t length)
{
    uint64_t encoded = htole64(length);
    buffer_append(buffer, &encoded, sizeof encoded);
}

static void put_padding(struct buffer *buffer, uint64_t length)
{
    static const char zeros[8];
    buffer_append(buffer, zeros, -length % 8);
}

static void put_words(struct buffer *buffer, const char *const *words)
{
    for (; *words; words++) {
        size_t length = strlen(*words);
        put_length(buffer, length);
        buffer_append(buffer, *words, length);
        put_padding(buffer, length);
    }
}

#define PUT(buffer, ...) put_words(buffer, (const char *const[]){__VA_ARGS__, NULL})

static bool flush(struct archiver *archiver, struct error *error)
{
    struct buffer *pending = &archiver->pending;
    bool written =
        interrupt_check(error) && sink_write(archiver->sink, pending->data, pending->length, error);
    buffer_truncate(pending, 0);
    return written;
}

static bool flush_if_full(struct archiver *archiver, struct error *error)
{
    return archiver->pending.length < STREAM_CHUNK_SIZE || flush(archiver, error);
}

static void put_extent(struct archiver *archiver, const struct tree_entry *entry)
{
    struct nar_outline *outline = archiver->outline;
    uint64_t size = (uint64_t)entry->status.st_size;
    put_length(&archiver->pending, size);
    size_t framing = outline->framing.length + archiver->pending.length;
    VECTOR_PUSH(&outline->files, (struct nar_extent){framing + outline->size, size, framing,
                                                     text_copy(entry->shown)});
    outline->size += size;
    put_padding(&archiver->pending, size);
}

static bool put_contents(struct archiver *archiver, const struct tree_entry *entry,
                         struct error *error)
{
    AUTO_CLOSE int file = -1;
    if (!tree_entry_open(entry, &file, error))
        return false;
    struct file_source source = file_source(file, entry->shown);
    uint64_t left = (uint64_t)entry->status.st_size;
    put_length(&archiver->pending, left);
    do {
        /* Asking for one byte too many shows a file that has grown, without another call. */
        size_t wanted = left <= STREAM_CHUNK_SIZE ? left + 1 : STREAM_CHUNK_SIZE;
        size_t got = 0;
        if (!source_read(&source.source, buffer_reserve(&archiver->pending, wanted), wanted, &got,
                         error))
            return false;
        if (got > left || (got == 0 && left > 0))
            return error_set(error, "'%s' changed size while it was being read", entry->shown);
        buffer_advance(&archiver->pending, got);
        left -= got;
        if (!flush_if_full(archiver, error))
            return false;
    } while (left > 0);
    put_padding(&archiver->pending, (uint64_t)entry->status.st_size);
    return true;
}

static bool put_node(struct archiver *archiver, const struct tree_entry *entry, struct error *error)
{
    struct buffer *pending = &archiver->pending;
    AUTO_FREE char *target = NULL;
    switch (entry->type) {
    case TREE_DIRECTORY: PUT(pending, "(", "type", "directory"); return true;
    case TREE_LINK:
        if (!file_read_link(entry->at, entry->name, &target, error))
            return false;
        PUT(pending, "(", "type", "symlink", "target", target);
        return true;
    case TREE_FILE:
        PUT(pending, "(", "type", "regular");
        if (entry->status.st_mode & S_IXUSR)
            PUT(pending, "executable", "");
        PUT(pending, "contents");
        if (archiver->outline)
            put_extent(archiver, entry);
        return archiver->outline || put_contents(archiver, entry, error);
    default:
        return error_set(error, "'%s' is a device, FIFO or socket, which the store cannot hold",
                         entry->shown);
    }
}

static bool enter(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    struct archiver *archiver = CONTAINER_OF(visitor, struct archiver, visitor);
    if (entry->path[0]) {
        struct nar_filter *filter = archiver->filter;
        bool keep = true;
        if (filter && !filter->choose(filter, entry->path, entry->type, &keep, error))
            return false;
        entry->skip = !keep;
        if (entry->skip)
            return true;
        PUT(&archiver->pending, "entry", "(", "name", entry->name, "node");
    }
    return put_node(archiver, entry, error);
}

static bool leave(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    struct archiver *archiver = CONTAINER_OF(visitor, struct archiver, visitor);
    PUT(&archiver->pending, ")");
    if (!entry->path[0])
        return flush(archiver, error);
    PUT(&archiver->pending, ")");
    return flush_if_full(archiver, error);
}

static bool archive(int at, const char *path, struct archiver archiver, struct error *error)
{
    archiver.visitor = (struct tree_visitor){.enter = enter, .leave = leave};
    PUT(&archiver.pending, NAR_MAGIC);
    bool written = tree_walk(at, path, &archiver.visitor, error);
    buffer_free(&archiver.pending);
    return written;
}

bool nar_write(int at, const char *path, struct nar_filter *filter, struct sink *sink,
               struct error *error)
{
    return archive(at, path, (struct archiver){.filter = filter, .sink = sink}, error);
}

bool nar_outline_make(const char *tree, struct nar_outline *outline, struct error *error)
{
    struct buffer_sink framing = buffer_sink(&outline->framing, SIZE_MAX);
    if (!archive(AT_FDCWD, tree, (struct archiver){.sink = &framing.sink, .outline = outline},
                 error))
        return false;
    outline->size += outline->framing.length;
    return true;
}

bool nar_hash(int at, const char *path, struct nar_filter *filter, enum hash_algorithm algorithm,
              struct hash *hash, uint64_t *size, struct error *error)
{
    struct hasher hasher = hasher_start(algorithm);
    AUTO_THREADED_SINK *threaded = threaded_sink_new(&hasher.sink);
    if (!nar_write(at, path, filter, threaded_sink_input(threaded), error) ||
        !threaded_sink_finish(threaded, error))
        return false;
    if (size)
        *size = hasher.length;
    *hash = hasher_finish(&hasher);
    return true;
}

struct hash nar_hash_contents(struct slice contents, uint64_t *size)
{
    struct hasher hasher = hasher_start(HASH_SHA256);
    AUTO_BUFFER framing = {0};
    PUT(&framing, NAR_MAGIC, "(", "type", "regular", "contents");
    put_length(&framing, contents.length);
    hasher_add(&hasher, framing.data, framing.length);
    hasher_add(&hasher, contents.data, contents.length);

    buffer_truncate(&framing, 0);
    put_padding(&framing, contents.length);
    PUT(&framing, ")");
    hasher_add(&hasher, framing.data, framing.length);
    *size = hasher.length;
    return hasher_finish(&hasher);
}
