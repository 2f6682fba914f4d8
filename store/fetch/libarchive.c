#include "store/fetch/libarchive.h"

LIBRARY_DEFINE(libarchive, "libarchive.so.13", LIBARCHIVE_FUNCTIONS);

/* Named one by one, since libarchive's "all" includes filters that run host programs. */
static struct archive *new_reader(void)
{
    struct archive *reader = libarchive.archive_read_new();
    libarchive.archive_read_support_filter_bzip2(reader);
    libarchive.archive_read_support_filter_gzip(reader);
    libarchive.archive_read_support_filter_lzip(reader);
    libarchive.archive_read_support_filter_lzma(reader);
    libarchive.archive_read_support_filter_xz(reader);
    libarchive.archive_read_support_filter_zstd(reader);
    return reader;
}

struct archive *libarchive_tar_reader(void)
{
    struct archive *reader = new_reader();
    libarchive.archive_read_support_format_tar(reader);
    return reader;
}

struct archive *libarchive_raw_reader(void)
{
    struct archive *reader = new_reader();
    libarchive.archive_read_support_format_raw(reader);
    return reader;
}

bool libarchive_next_piece(struct archive *reader, struct slice *piece)
{
    const void *data = NULL;
    size_t length = 0;
    la_int64_t offset = 0;
    int status = ARCHIVE_OK;
    while (status == ARCHIVE_OK && length == 0)
        status = libarchive.archive_read_data_block(reader, &data, &length, &offset);
    *piece = status == ARCHIVE_OK ? (struct slice){data, length} : SLICE("");
    return status == ARCHIVE_OK || status == ARCHIVE_EOF;
}

void libarchive_free(struct archive **reader)
{
    if (*reader)
        libarchive.archive_read_free(TAKE(*reader));
}
