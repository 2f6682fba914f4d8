#include "store/fetch/zip.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <sys/param.h>
#include <unistd.h>

#include "store/fetch/unpack.h"
#include "store/format/tree_writer.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/library.h"
#include "store/util/map.h"
#include "store/util/mapping.h"
#include "store/util/thread.h"
#include "store/util/vector.h"

#define ISAL_FUNCTIONS(F) F(crc32_gzip_refl) F(isal_inflate) F(isal_inflate_init)
LIBRARY_DECLARE(libisal, ISAL_FUNCTIONS);
LIBRARY_DEFINE(libisal, "libisal.so.2", ISAL_FUNCTIONS);

/* The sizes of the fixed parts of records, from PKWARE's APPNOTE.TXT. */
enum { LOCAL_HEADER = 30, CENTRAL_HEADER = 46, END_RECORD = 22, END64_RECORD = 56, LOCATOR = 20 };
enum { STORED = 0, DEFLATED = 8, ENCRYPTED = 1, MADE_ON_UNIX = 3, ZIP64_FIELD = 1 };
enum { CHUNK = 256 << 10, BATCH_BYTES = 8 << 20, BATCH_FILES = 256, THREAD_LIMIT = 8 };

struct zip_entry {
    const char *name;
    bool is_folder;
    bool executable;
    bool deflated;
    uint32_t crc;
    uint64_t header, packed_size, size;
};

/* A run of entries that one thread unpacks. */
struct zip_batch {
    size_t first, count;
    uint64_t bytes;
};

struct zip_file {
    int descriptor;
    int directory;
    struct map names;
    VECTOR(struct zip_entry) entries;
    VECTOR(struct zip_batch) batches;
};

struct zip_reader {
    struct inflate_state state;
    uint8_t packed[CHUNK];
    uint8_t unpacked[CHUNK];
};

static void zip_free(struct zip_file *zip)
{
    file_close(&zip->descriptor);
    map_free(&zip->names);
    free(zip->entries.items);
    free(zip->batches.items);
}

static uint64_t number(const void *record, size_t offset, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, (const char *)record + offset, size);
    return le64toh(value);
}

/* NULL unless a whole record with that signature is there. */
static const char *record_at(struct slice file, uint64_t offset, size_t size, const char *signature)
{
    bool fits = offset <= file.length && size <= file.length - offset;
    return fits && memcmp(file.data + offset, signature, 4) == 0 ? file.data + offset : NULL;
}

/* A number too large for its place stands in an extra field, in a fixed order. */
static bool widen(struct zip_entry *entry, struct slice extra)
{
    while (extra.length >= 4 && number(extra.data, 0, 2) != ZIP64_FIELD) {
        size_t skipped = MIN(extra.length, 4 + number(extra.data, 2, 2));
        extra = (struct slice){extra.data + skipped, extra.length - skipped};
    }
    uint64_t *numbers[] = {&entry->size, &entry->packed_size, &entry->header};
    for (size_t i = 0, at = 4; i < ARRAY_LENGTH(numbers); i++) {
        if (*numbers[i] != UINT32_MAX)
            continue;
        if (at + 8 > extra.length)
            return false;
        *numbers[i] = number(extra.data, at, 8);
        at += 8;
    }
    return true;
}

static bool is_plain_name(struct slice name)
{
    for (size_t i = 0; i < name.length; i++)
        if (name.data[i] < ' ' || name.data[i] > '~' || name.data[i] == '\\')
            return false;
    return name.length > 0;
}

static bool read_entry(struct zip_file *zip, struct slice file, uint64_t *offset)
{
    const char *record = record_at(file, *offset, CENTRAL_HEADER, "PK\1\2");
    if (!record)
        return false;
    struct slice name = {record + CENTRAL_HEADER, number(record, 28, 2)};
    struct slice extra = {name.data + name.length, number(record, 30, 2)};
    *offset += CENTRAL_HEADER + name.length + extra.length + number(record, 32, 2);
    if (*offset > file.length || !is_plain_name(name) || map_find(&zip->names, name))
        return false;
    mode_t mode = record[5] == MADE_ON_UNIX ? number(record, 40, 2) : 0;
    uint64_t method = number(record, 10, 2);
    struct zip_entry entry = {
        .name = map_insert(&zip->names, name)->key,
        .is_folder = name.data[name.length - 1] == '/' || S_ISDIR(mode),
        .executable = mode & S_IXUSR,
        .deflated = method == DEFLATED,
        .crc = number(record, 16, 4),
        .packed_size = number(record, 20, 4),
        .size = number(record, 24, 4),
        .header = number(record, 42, 4),
    };
    bool plain = widen(&entry, extra) && !(number(record, 8, 2) & ENCRYPTED) &&
                 (method == STORED || method == DEFLATED) &&
                 (!(mode & S_IFMT) || S_ISREG(mode) || S_ISDIR(mode));
    VECTOR_PUSH(&zip->entries, entry);
    return plain && entry.header < file.length;
}

static bool read_directory(struct zip_file *zip, struct slice file)
{
    const char *end = record_at(file, file.length - END_RECORD, END_RECORD, "PK\5\6");
    if (!end)
        return false;
    uint64_t count = number(end, 10, 2), offset = number(end, 16, 4), total = 0;
    const char *locator = record_at(file, file.length - END_RECORD - LOCATOR, LOCATOR, "PK\6\7");
    if (locator) {
        if (!(end = record_at(file, number(locator, 8, 8), END64_RECORD, "PK\6\6")))
            return false;
        count = number(end, 32, 8), offset = number(end, 48, 8);
    }
    for (uint64_t i = 0; i < count; i++) {
        if (i == UNPACK_ENTRY_LIMIT || !read_entry(zip, file, &offset) ||
            zip->entries.items[i].size > UNPACK_SIZE_LIMIT - total)
            return false;
        total += zip->entries.items[i].size;
    }
    return true;
}

static int largest_first(const void *first, const void *second)
{
    const struct zip_batch *a = first, *b = second;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static void make_batches(struct zip_file *zip)
{
    struct zip_batch batch = {0};
    for (size_t i = 0; i < zip->entries.count; i++) {
        batch.bytes += zip->entries.items[i].size;
        if (++batch.count == BATCH_FILES || batch.bytes >= BATCH_BYTES ||
            i + 1 == zip->entries.count) {
            VECTOR_PUSH(&zip->batches, batch);
            batch = (struct zip_batch){.first = i + 1};
        }
    }
    if (zip->batches.count)
        qsort(zip->batches.items, zip->batches.count, sizeof batch, largest_first);
}

static bool damaged(const struct zip_entry *entry, struct error *error)
{
    return error_set(error, "the archive is damaged, at '%s'", entry->name);
}

/* Gives the next piece of the file, which is empty only if that took no output. */
static bool next_piece(struct zip_reader *reader, const struct zip_entry *entry,
                       struct slice *piece)
{
    struct inflate_state *state = &reader->state;
    if (!entry->deflated) {
        *piece = (struct slice){(char *)state->next_in, TAKE(state->avail_in)};
        return true;
    }
    state->next_out = reader->unpacked;
    state->avail_out = CHUNK;
    bool valid = libisal.isal_inflate(state) == ISAL_DECOMP_OK;
    *piece = (struct slice){(char *)reader->unpacked, CHUNK - state->avail_out};
    return valid;
}

static bool read_contents(const struct zip_file *zip, const struct zip_entry *entry,
                          struct zip_reader *reader, struct sink *sink, struct error *error)
{
    char header[LOCAL_HEADER];
    if (pread(zip->descriptor, header, sizeof header, (off_t)entry->header) != sizeof header ||
        memcmp(header, "PK\3\4", 4) != 0)
        return damaged(entry, error);
    uint64_t at = entry->header + LOCAL_HEADER + number(header, 26, 2) + number(header, 28, 2);
    uint64_t unread = entry->packed_size, size = 0;
    uint32_t crc = 0;
    struct inflate_state *state = &reader->state;
    libisal.isal_inflate_init(state);
    while (state->block_state != ISAL_BLOCK_FINISH) {
        if (!state->avail_in && unread) {
            ssize_t got = pread(zip->descriptor, reader->packed, MIN(unread, CHUNK), (off_t)at);
            if (got <= 0)
                return damaged(entry, error);
            state->next_in = reader->packed;
            state->avail_in = got;
            at += got, unread -= got;
        }
        struct slice piece;
        if (!next_piece(reader, entry, &piece) || piece.length > entry->size - size)
            return damaged(entry, error);
        if (!piece.length && !state->avail_in && !unread)
            break;
        size += piece.length;
        crc = libisal.crc32_gzip_refl(crc, (const unsigned char *)piece.data, piece.length);
        if (!sink_write(sink, piece.data, piece.length, error) || !interrupt_check(error))
            return false;
    }
    return (size == entry->size && crc == entry->crc) || damaged(entry, error);
}

static bool unpack_batch(void *context, size_t index, struct error *error)
{
    const struct zip_file *zip = context;
    const struct zip_batch *batch = &zip->batches.items[index];
    AUTO_TREE_WRITER *writer = tree_writer_new(zip->directory, ".", TREE_REFUSE);
    AUTO_FREE struct zip_reader *reader = memory_allocate(sizeof *reader);
    for (size_t i = 0; i < batch->count; i++) {
        const struct zip_entry *entry = &zip->entries.items[batch->first + i];
        struct sink *sink = NULL;
        if (entry->is_folder
                ? !tree_writer_directory(writer, entry->name, error)
                : !tree_writer_open_file(writer, entry->name, entry->executable, &sink, error) ||
                      !read_contents(zip, entry, reader, sink, error) ||
                      !tree_writer_close_file(writer, error))
            return false;
    }
    return true;
}

bool zip_unpack(const char *path, int directory, bool *unpacked, struct error *error)
{
    CLEANUP(zip_free) struct zip_file zip = {.descriptor = -1, .directory = directory};
    AUTO_MAPPING file = {0};
    if (!mapping_open(AT_FDCWD, path, &file, error))
        return false;
    *unpacked = read_directory(&zip, file);
    if (!*unpacked)
        return true;
    make_batches(&zip);
    return library_load(&libisal.library, error) &&
           file_open(AT_FDCWD, path, O_RDONLY, &zip.descriptor, error) &&
           parallel_each(zip.batches.count, MIN(thread_processor_count(), THREAD_LIMIT),
                         unpack_batch, &zip, error);
}
