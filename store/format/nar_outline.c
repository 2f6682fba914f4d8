/* nar_outline_make is in nar_write.c, beside the grammar. */
#include "store/format/nar_outline.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "store/util/file.h"

void nar_outline_free(struct nar_outline *outline)
{
    VECTOR_EACH (file, &outline->files)
        free(file->path);
    free(outline->files.items);
    buffer_free(&outline->framing);
    *outline = (struct nar_outline){0};
}

/* The first file that ends after `offset`, or NULL. */
static const struct nar_extent *next_file(const struct nar_outline *outline, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = outline->files.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct nar_extent *file = &outline->files.items[middle];
        if (file->start + file->size > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low < outline->files.count ? &outline->files.items[low] : NULL;
}

static bool read_file(struct nar_reader *reader, const struct nar_extent *file, uint64_t offset,
                      char *data, size_t *length, struct error *error)
{
    if (reader->open != file) {
        nar_reader_close(reader);
        if (!file_open(AT_FDCWD, file->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK,
                       &reader->descriptor, error))
            return false;
        reader->open = file;
    }
    ssize_t got = TEMP_FAILURE_RETRY(
        pread(reader->descriptor, data, MIN(*length, file->size - offset), (off_t)offset));
    if (got < 0)
        return error_system(error, "cannot read '%s'", file->path);
    *length = (size_t)got;
    return got > 0 || error_set(error, "'%s' changed size while it was being read", file->path);
}

bool nar_reader_read(struct nar_reader *reader, uint64_t offset, void *data, size_t length,
                     struct error *error)
{
    const struct nar_outline *outline = reader->outline;
    if (offset > outline->size || length > outline->size - offset)
        return error_set(error, "a range lies outside the archive");
    for (char *next = data; length > 0;) {
        const struct nar_extent *file = next_file(outline, offset);
        uint64_t framing_until = file ? file->start : outline->size;
        size_t count = length;
        if (offset < framing_until) {
            size_t end = file ? file->framing_end : outline->framing.length;
            count = MIN(length, framing_until - offset);
            memcpy(next, outline->framing.data + end - (framing_until - offset), count);
        } else if (file && !read_file(reader, file, offset - file->start, next, &count, error)) {
            return false;
        }
        next += count;
        offset += count;
        length -= count;
    }
    return true;
}

void nar_reader_close(struct nar_reader *reader)
{
    if (TAKE(reader->open))
        file_close(&reader->descriptor);
}
