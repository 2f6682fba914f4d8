/* An archive is a run of strings, each a 64-bit length, its bytes, and zeros up to a multiple of 8:
 *
 *     archive = "nix-archive-1" node
 *     node    = "(" "type" ( "regular" [ "executable" "" ] "contents" BYTES
 *                          | "symlink" "target" TARGET
 *                          | "directory" { "entry" "(" "name" NAME "node" node ")" } ) ")"
 *
 * Bytes are pushed in, so the grammar is a state machine: one layer cuts the stream into strings,
 * and another steps through the states below. */
#include <endian.h>
#include <inttypes.h>

#include "store/format/nar.h"
#include "store/format/small_files.h"
#include "store/format/tree_writer.h"

/* What the next string must be. */
enum state {
    AT_MAGIC,
    AT_NODE_OPEN,
    AT_TYPE_KEY,
    AT_TYPE,
    AT_FILE_KEY,
    AT_EXECUTABLE_VALUE,
    AT_CONTENTS_KEY,
    AT_CONTENTS,
    AT_TARGET_KEY,
    AT_TARGET,
    AT_NODE_CLOSE,
    AT_ENTRY_OR_CLOSE,
    AT_ENTRY_OPEN,
    AT_NAME_KEY,
    AT_NAME,
    AT_NODE_KEY,
    AT_ENTRY_CLOSE,
    AT_END,
};

/* The states that admit one word only. */
static const struct {
    const char *word;
    enum state next;
} fixed[AT_END] = {
    [AT_MAGIC] = {NAR_MAGIC, AT_NODE_OPEN},
    [AT_NODE_OPEN] = {"(", AT_TYPE_KEY},
    [AT_TYPE_KEY] = {"type", AT_TYPE},
    [AT_EXECUTABLE_VALUE] = {"", AT_CONTENTS_KEY},
    [AT_CONTENTS_KEY] = {"contents", AT_CONTENTS},
    [AT_TARGET_KEY] = {"target", AT_TARGET},
    [AT_ENTRY_OPEN] = {"(", AT_NAME_KEY},
    [AT_NAME_KEY] = {"name", AT_NAME},
    [AT_NODE_KEY] = {"node", AT_NODE_OPEN},
    [AT_ENTRY_CLOSE] = {")", AT_ENTRY_OR_CLOSE},
};

enum part { IN_LENGTH, IN_BYTES, IN_PADDING };

struct nar_unpacker {
    struct sink sink;
    struct tree_writer *writer;
    struct small_files *small_files;
    uint64_t offset; /* bytes taken so far */

    enum part part;
    uint64_t left;        /* bytes that `part` still lacks */
    uint64_t length;      /* of the current string */
    struct buffer string; /* the length's bytes, then the string unless it is a file's contents */

    enum state state;
    bool executable;
    struct sink *contents;
    /* The latest entry's path. Where its name starts is kept for each open directory, so the name
     * is still there to compare with the next one. */
    struct buffer path;
    size_t name_starts[TREE_DEPTH_LIMIT + 1];
    unsigned depth; /* open directories */
};

static bool malformed(const struct nar_unpacker *unpacker, const char *problem, struct error *error)
{
    if (unpacker->state == AT_MAGIC)
        return error_set(error, "this is not a NAR archive");
    return error_set(error, "malformed NAR archive before byte %" PRIu64 ": %s", unpacker->offset,
                     problem);
}

static bool take_type(struct nar_unpacker *unpacker, struct slice type, struct error *error)
{
    if (slice_is(type, "regular")) {
        unpacker->state = AT_FILE_KEY;
        return true;
    }
    if (slice_is(type, "symlink")) {
        unpacker->state = AT_TARGET_KEY;
        return true;
    }
    if (!slice_is(type, "directory"))
        return malformed(unpacker, "unknown type of file", error);
    /* This refuses a path that is too deep, which also bounds `depth`. */
    if (!tree_writer_directory(unpacker->writer, buffer_text(&unpacker->path), error))
        return false;
    if (unpacker->depth > 0)
        buffer_append_char(&unpacker->path, '/');
    unpacker->name_starts[unpacker->depth++] = unpacker->path.length;
    unpacker->state = AT_ENTRY_OR_CLOSE;
    return true;
}

static bool take_name(struct nar_unpacker *unpacker, struct slice name, struct error *error)
{
    if (name.length == 0 || slice_is(name, ".") || slice_is(name, "..") ||
        memchr(name.data, '/', name.length) || memchr(name.data, '\0', name.length))
        return malformed(unpacker, "a name is empty, '.' or '..', or holds a slash or NUL", error);
    size_t start = unpacker->name_starts[unpacker->depth - 1];
    struct slice previous = {buffer_text(&unpacker->path) + start, unpacker->path.length - start};
    if (slice_compare(previous, name) >= 0)
        return malformed(unpacker, "names are repeated or out of order", error);
    buffer_truncate(&unpacker->path, start);
    buffer_append_slice(&unpacker->path, name);
    unpacker->state = AT_NODE_KEY;
    return true;
}

static bool close_node(struct nar_unpacker *unpacker, struct slice word, struct error *error)
{
    if (!slice_is(word, ")"))
        return malformed(unpacker, "expected ')'", error);
    if (unpacker->state == AT_ENTRY_OR_CLOSE && --unpacker->depth > 0)
        buffer_truncate(&unpacker->path, unpacker->name_starts[unpacker->depth] - 1);
    unpacker->state = unpacker->depth > 0 ? AT_ENTRY_CLOSE : AT_END;
    return true;
}

static bool take_string(struct nar_unpacker *unpacker, struct error *error)
{
    struct slice string = buffer_slice(&unpacker->string);
    switch (unpacker->state) {
    case AT_TYPE: return take_type(unpacker, string, error);
    case AT_FILE_KEY:
        unpacker->executable = slice_is(string, "executable");
        unpacker->state = unpacker->executable ? AT_EXECUTABLE_VALUE : AT_CONTENTS;
        return unpacker->executable || slice_is(string, "contents") ||
               malformed(unpacker, "expected 'contents'", error);
    case AT_CONTENTS:
        unpacker->state = AT_NODE_CLOSE;
        return small_files_submit(unpacker->small_files, error) &&
               tree_writer_close_file(unpacker->writer, error);
    case AT_TARGET:
        if (strlen(string.data) != string.length)
            return malformed(unpacker, "a link's target holds NUL", error);
        unpacker->state = AT_NODE_CLOSE;
        return tree_writer_link(unpacker->writer, buffer_text(&unpacker->path), string.data, error);
    case AT_NAME: return take_name(unpacker, string, error);
    case AT_ENTRY_OR_CLOSE:
        if (!slice_is(string, "entry"))
            return close_node(unpacker, string, error);
        unpacker->state = AT_ENTRY_OPEN;
        return true;
    case AT_NODE_CLOSE: return close_node(unpacker, string, error);
    default:
        if (!slice_is(string, fixed[unpacker->state].word))
            return malformed(unpacker, "a keyword is missing or misplaced", error);
        unpacker->state = fixed[unpacker->state].next;
        return true;
    }
}

static bool take_length(struct nar_unpacker *unpacker, struct error *error)
{
    memcpy(&unpacker->length, unpacker->string.data, sizeof unpacker->length);
    unpacker->length = le64toh(unpacker->length);
    buffer_truncate(&unpacker->string, 0);
    if (unpacker->state == AT_CONTENTS)
        return small_files_take(unpacker->small_files, buffer_text(&unpacker->path),
                                unpacker->executable, unpacker->length, &unpacker->contents) ||
               tree_writer_open_file(unpacker->writer, buffer_text(&unpacker->path),
                                     unpacker->executable, &unpacker->contents, error);
    return unpacker->length <= TREE_TARGET_LIMIT ||
           malformed(unpacker, "a name or a link's target is too long", error);
}

/* Moves on from a part that is complete. */
static bool next_part(struct nar_unpacker *unpacker, struct error *error)
{
    switch (unpacker->part) {
    case IN_LENGTH:
        if (!take_length(unpacker, error))
            return false;
        unpacker->part = IN_BYTES;
        unpacker->left = unpacker->length;
        return true;
    case IN_BYTES:
        unpacker->part = IN_PADDING;
        unpacker->left = -unpacker->length % 8;
        return true;
    default:
        if (!take_string(unpacker, error))
            return false;
        buffer_truncate(&unpacker->string, 0);
        unpacker->part = IN_LENGTH;
        unpacker->left = sizeof unpacker->length;
        return true;
    }
}

static bool take_bytes(struct nar_unpacker *unpacker, const char *bytes, size_t count,
                       struct error *error)
{
    static const char zeros[8];
    unpacker->offset += count;
    unpacker->left -= count;
    if (unpacker->part == IN_PADDING)
        return memcmp(bytes, zeros, count) == 0 ||
               malformed(unpacker, "padding is not zero", error);
    if (unpacker->part == IN_BYTES && unpacker->state == AT_CONTENTS)
        return sink_write(unpacker->contents, bytes, count, error);
    buffer_append(&unpacker->string, bytes, count);
    return true;
}

static bool unpack(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct nar_unpacker *unpacker = CONTAINER_OF(sink, struct nar_unpacker, sink);
    for (const char *bytes = data; length > 0;) {
        if (unpacker->state == AT_END)
            return malformed(unpacker, "data follows the end", error);
        size_t count = length < unpacker->left ? length : (size_t)unpacker->left;
        if (!take_bytes(unpacker, bytes, count, error))
            return false;
        bytes += count;
        length -= count;
        while (unpacker->left == 0)
            if (!next_part(unpacker, error))
                return false;
    }
    return true;
}

static struct nar_unpacker *create(int at, const char *name, bool seals)
{
    struct nar_unpacker *unpacker = NEW(struct nar_unpacker);
    unpacker->sink.write = unpack;
    unpacker->writer = tree_writer_new(at, name, TREE_REFUSE_MERGING);
    if (seals)
        tree_writer_seal_files(unpacker->writer);
    unpacker->small_files = small_files_new(at, name, seals);
    unpacker->left = sizeof unpacker->length;
    return unpacker;
}

struct nar_unpacker *nar_unpacker_new(int at, const char *name)
{
    return create(at, name, false);
}

struct nar_unpacker *nar_unpacker_new_sealed(int at, const char *name)
{
    return create(at, name, true);
}

struct sink *nar_unpacker_sink(struct nar_unpacker *unpacker)
{
    return &unpacker->sink;
}

bool nar_unpacker_finish(struct nar_unpacker *unpacker, struct error *error)
{
    if (unpacker->state == AT_END)
        return small_files_finish(unpacker->small_files, error);
    return error_set(error, "the NAR archive is cut short after %" PRIu64 " bytes",
                     unpacker->offset);
}

void nar_unpacker_free(struct nar_unpacker **unpacker)
{
    AUTO_FREE struct nar_unpacker *freed = TAKE(*unpacker);
    if (!freed)
        return;
    small_files_free(&freed->small_files);
    tree_writer_free(&freed->writer);
    buffer_free(&freed->string);
    buffer_free(&freed->path);
}
