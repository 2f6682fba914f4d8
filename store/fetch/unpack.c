#include "store/fetch/unpack.h"

#include "store/fetch/members.h"
#include "store/format/tree_writer.h"
#include "store/util/file.h"
#include "store/util/map.h"
#include "store/util/text.h"

enum { TRANSFORM_LIMIT = 1 << 30 };

struct unpacking {
    const struct unpack_options *options;
    struct tree_writer *writer;
    struct tree_size size;
    /* Hard links that were kept while their file was dropped, which take a second reading: from
     * the file's name in the archive to a `struct strings` of the links' names there. */
    struct map orphans;
};

static void unpacking_free(struct unpacking *unpacking)
{
    tree_writer_free(&unpacking->writer);
    VECTOR_EACH (orphan, &unpacking->orphans) {
        strings_free(orphan->value);
        free(orphan->value);
    }
    map_free(&unpacking->orphans);
}

static void entry_free(struct unpack_entry *entry)
{
    buffer_free(&entry->path);
    buffer_free(&entry->target);
}

#define AUTO_ENTRY CLEANUP(entry_free) struct unpack_entry

/* The writer checks names too, but only after stripping and `select` may have disguised them. */
static bool clean_path(const char *name, unsigned strip, struct buffer *path, struct error *error)
{
    if (name[0] == '/')
        return error_set(error, "the entry '%.200s' has an absolute path", name);
    struct slice rest = slice_of(name), component;
    for (unsigned seen = 0; slice_next_field(&rest, '/', &component);) {
        if (slice_is(component, ".."))
            return error_set(error, "the entry '%.200s' has '..' in its path", name);
        if (component.length == 0 || slice_is(component, ".") || seen++ < strip)
            continue;
        if (path->length)
            buffer_append_char(path, '/');
        buffer_append_slice(path, component);
    }
    return true;
}

/* What becomes of `member` under the given name. Its path is left empty if it is dropped. */
static bool choose(const struct unpack_options *options, const struct archive_member *member,
                   const char *name, struct unpack_entry *entry, struct error *error)
{
    entry->kind = member->type == TREE_DIRECTORY ? UNPACK_DIRECTORY
                  : member->type == TREE_LINK    ? UNPACK_SYMLINK
                                                 : UNPACK_FILE;
    entry->executable = member->type == TREE_FILE && member->executable;
    buffer_append_text(&entry->target, member->target);
    if (!clean_path(name, options->strip_components, &entry->path, error))
        return false;
    if (entry->path.length && options->select && !options->select(options->context, entry))
        buffer_truncate(&entry->path, 0);
    return true;
}

static bool write_file(struct unpacking *unpacking, const struct archive_member *member,
                       const struct unpack_entry *entry, struct error *error)
{
    const struct unpack_options *options = unpacking->options;
    struct tree_writer *writer = unpacking->writer;
    if (member->size > UNPACK_SIZE_LIMIT - unpacking->size.bytes)
        return error_set(error, "it holds more than the limit of %s",
                         text_size(UNPACK_SIZE_LIMIT).text);
    unpacking->size.bytes += member->size;

    if (entry->transform && options->transform) {
        AUTO_BUFFER contents = {0};
        struct buffer_sink sink = buffer_sink(&contents, TRANSFORM_LIMIT);
        if (!archive_member_read(member, &sink.sink, error) ||
            !options->transform(options->context, entry, &contents, error))
            return error_context(error, "in '%s'", member->path);
        return tree_writer_file(writer, entry->path.data, entry->executable,
                                buffer_slice(&contents), error);
    }
    struct sink *sink = NULL;
    return tree_writer_open_file(writer, entry->path.data, entry->executable, &sink, error) &&
           archive_member_read(member, sink, error) && tree_writer_close_file(writer, error);
}

static bool write_hard_link(struct unpacking *unpacking, const struct archive_member *member,
                            const struct unpack_entry *entry, struct error *error)
{
    AUTO_ENTRY original = {0};
    if (!choose(unpacking->options, member, member->original, &original, error))
        return error_context(error, "in the hard link '%s'", member->path);
    if (original.path.length)
        return tree_writer_hard_link(unpacking->writer, entry->path.data, original.path.data,
                                     error);
    struct map_entry *orphan = map_insert(&unpacking->orphans, slice_of(member->original));
    if (!orphan->value)
        orphan->value = NEW(struct strings);
    strings_add(orphan->value, member->path);
    return true;
}

static bool write_entry(struct unpacking *unpacking, const struct archive_member *member,
                        const struct unpack_entry *entry, struct error *error)
{
    if (member->type == TREE_SPECIAL)
        return error_set(error, "the entry '%s' is a device, a pipe or a socket", member->path);
    if (entry->kind == UNPACK_DIRECTORY)
        return tree_writer_directory(unpacking->writer, entry->path.data, error);
    if (entry->kind == UNPACK_SYMLINK)
        return tree_writer_link(unpacking->writer, entry->path.data, buffer_text(&entry->target),
                                error);
    return member->original ? write_hard_link(unpacking, member, entry, error)
                            : write_file(unpacking, member, entry, error);
}

static bool unpack_member(void *context, const struct archive_member *member, struct error *error)
{
    struct unpacking *unpacking = context;
    if (++unpacking->size.entries > UNPACK_ENTRY_LIMIT)
        return error_set(error, "it holds more than the limit of %d entries", UNPACK_ENTRY_LIMIT);
    int64_t *newest = unpacking->options->newest;
    if (newest && member->modified > *newest)
        *newest = member->modified;
    AUTO_ENTRY entry = {0};
    return choose(unpacking->options, member, member->path, &entry, error) &&
           (entry.path.length == 0 || write_entry(unpacking, member, &entry, error));
}

/* The first link takes the dropped file's place, and the others name that. */
static bool adopt_orphans(void *context, const struct archive_member *member, struct error *error)
{
    struct unpacking *unpacking = context;
    struct strings *waiting = map_get(&unpacking->orphans, member->path);
    if (!waiting || member->original)
        return true;
    AUTO_STRINGS links = TAKE(*waiting);
    AUTO_BUFFER first = {0};
    VECTOR_EACH (link, &links) {
        AUTO_ENTRY entry = {0};
        if (!choose(unpacking->options, member, *link, &entry, error))
            return false;
        if (entry.path.length == 0)
            continue;
        if (first.length
                ? !tree_writer_hard_link(unpacking->writer, entry.path.data, first.data, error)
                : !write_entry(unpacking, member, &entry, error))
            return false;
        if (first.length == 0)
            first = TAKE(entry.path);
    }
    return true;
}

static bool unpack_all(struct unpacking *unpacking, int file, struct error *error)
{
    const char *control = unpacking->options->control_folder;
    if (!archive_each_member(file, control, unpack_member, unpacking, error) ||
        (unpacking->orphans.count &&
         !archive_each_member(file, control, adopt_orphans, unpacking, error)))
        return false;
    VECTOR_EACH (orphan, &unpacking->orphans) {
        const struct strings *links = orphan->value;
        if (links->count)
            return error_set(error, "the hard link '%s' names '%s', which is no file",
                             links->items[0], orphan->key);
    }
    return true;
}

bool unpack_archive(int at, const char *path, int directory, const struct unpack_options *options,
                    struct error *error)
{
    CLEANUP(unpacking_free)
    struct unpacking unpacking = {
        .options = options,
        .writer = tree_writer_new(directory, ".",
                                  options->keep_existing ? TREE_KEEP_FIRST : TREE_KEEP_LAST),
    };
    AUTO_CLOSE int file = -1;
    return (file_open(at, path, O_RDONLY, &file, error) && unpack_all(&unpacking, file, error)) ||
           error_context(error, "cannot unpack '%s'", options->name ?: path);
}
