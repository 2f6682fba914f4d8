/* The part of libarchive that kiln calls. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "store/util/library.h"
#include "store/util/slice.h"

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(F) \
    F(archive_entry_filetype) F(archive_entry_hardlink) F(archive_entry_mtime) \
    F(archive_entry_mtime_nsec) F(archive_entry_pathname) F(archive_entry_perm) \
    F(archive_entry_size) F(archive_entry_symlink) F(archive_error_string) \
    F(archive_filter_count) F(archive_format) F(archive_read_data) F(archive_read_data_block) \
    F(archive_read_free) F(archive_read_new) F(archive_read_next_header) F(archive_read_open) \
    F(archive_read_open_fd) F(archive_read_open_memory) F(archive_read_support_filter_bzip2) \
    F(archive_read_support_filter_gzip) F(archive_read_support_filter_lzip) \
    F(archive_read_support_filter_lzma) F(archive_read_support_filter_xz) \
    F(archive_read_support_filter_zstd) F(archive_read_support_format_ar) \
    F(archive_read_support_format_raw) F(archive_read_support_format_tar) \
    F(archive_read_support_format_zip) F(archive_set_error)
/* clang-format on */

LIBRARY_DECLARE(libarchive, LIBARCHIVE_FUNCTIONS);

/* A reader, not yet open, of tar archives under any usual compression. The library must be loaded.
 */
struct archive *libarchive_tar_reader(void);

/* The same, of any bytes, as one entry. */
struct archive *libarchive_raw_reader(void);

/* Lends the next piece of an entry that has no holes; it is empty at the end. */
bool libarchive_next_piece(struct archive *reader, struct slice *piece);

void libarchive_free(struct archive **reader);
#define AUTO_ARCHIVE CLEANUP(libarchive_free) struct archive
