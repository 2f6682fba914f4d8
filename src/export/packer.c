#include "src/export/packer.h"

#include <archive.h>
#include <archive_entry.h>

#include "store/util/interrupt.h"
#include "store/util/library.h"

/* clang-format off */
#define WRITING_FUNCTIONS(F) \
    F(archive_entry_free) F(archive_entry_new) F(archive_entry_set_mode) \
    F(archive_entry_set_mtime) F(archive_entry_set_pathname) F(archive_entry_set_size) \
    F(archive_entry_set_symlink) F(archive_error_string) F(archive_write_add_filter_gzip) \
    F(archive_write_close) F(archive_write_data) F(archive_write_free) F(archive_write_header) \
    F(archive_write_new) F(archive_write_open) F(archive_write_set_bytes_per_block) \
    F(archive_write_set_format_gnutar) F(archive_write_set_format_raw) \
    F(archive_write_set_format_zip) F(archive_write_set_options)
/* clang-format on */

LIBRARY_DECLARE(archiver, WRITING_FUNCTIONS);
LIBRARY_DEFINE(archiver, "libarchive.so.13", WRITING_FUNCTIONS);

struct packer {
    struct sink sink;
    struct archive *archive;
    struct sink *output;  /* NULL once the archive is abandoned */
    struct error failure; /* of the output */
};

static la_ssize_t pass_on(struct archive *archive, void *context, const void *data, size_t length)
{
    (void)archive;
    struct packer *packer = context;
    if (packer->output && !sink_write(packer->output, data, length, &packer->failure))
        packer->output = NULL;
    /* Reporting no failure lets libarchive close in order, and free everything. */
    return (la_ssize_t)length;
}

static bool check(struct packer *packer, bool succeeded, struct error *error)
{
    if (packer->failure.message)
        return error_move(error, &packer->failure);
    const char *reason = succeeded ? NULL : archiver.archive_error_string(packer->archive);
    return succeeded || error_set(error, "cannot write an archive: %s", reason ? reason : "failed");
}

static bool write_data(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct packer *packer = CONTAINER_OF(sink, struct packer, sink);
    for (size_t done = 0; done < length; done += STREAM_CHUNK_SIZE) {
        size_t count = length - done < STREAM_CHUNK_SIZE ? length - done : STREAM_CHUNK_SIZE;
        la_ssize_t taken =
            archiver.archive_write_data(packer->archive, (const char *)data + done, count);
        if (!check(packer, taken == (la_ssize_t)count, error) || !interrupt_check(error))
            return false;
    }
    return true;
}

/* GNU's tar format takes names as bytes, whatever the locale. */
static bool configure(struct archive *archive, enum packing packing)
{
    switch (packing) {
    case PACK_TAR: return archiver.archive_write_set_format_gnutar(archive) == ARCHIVE_OK;
    case PACK_ZIP:
        return archiver.archive_write_set_format_zip(archive) == ARCHIVE_OK &&
               archiver.archive_write_set_options(archive, "zip:compression=store") == ARCHIVE_OK;
    default:
        return archiver.archive_write_set_format_raw(archive) == ARCHIVE_OK &&
               archiver.archive_write_add_filter_gzip(archive) == ARCHIVE_OK &&
               archiver.archive_write_set_options(archive, "gzip:!timestamp") == ARCHIVE_OK;
    }
}

bool packer_open(enum packing packing, struct sink *output, struct packer **packer,
                 struct error *error)
{
    if (!library_load(&archiver.library, error))
        return false;
    struct archive *archive = archiver.archive_write_new();
    *packer = NEW(struct packer);
    **packer = (struct packer){{write_data}, archive, .output = output};
    bool opened = configure(archive, packing) &&
                  archiver.archive_write_set_bytes_per_block(archive, 0) == ARCHIVE_OK &&
                  archiver.archive_write_open(archive, *packer, NULL, pass_on, NULL) == ARCHIVE_OK;
    return check(*packer, opened, error) &&
           (packing != PACK_GZIP || packer_add(*packer, (struct packed_entry){.name = "-"}, error));
}

bool packer_add(struct packer *packer, struct packed_entry entry, struct error *error)
{
    static const mode_t kinds[] = {
        [TREE_FILE] = AE_IFREG, [TREE_DIRECTORY] = AE_IFDIR, [TREE_LINK] = AE_IFLNK};
    static const mode_t modes[] = {[TREE_FILE] = 0644, [TREE_DIRECTORY] = 0755, [TREE_LINK] = 0777};
    struct archive_entry *header = archiver.archive_entry_new();
    archiver.archive_entry_set_pathname(header, entry.name);
    archiver.archive_entry_set_mode(header, kinds[entry.type] |
                                                (entry.mode ? entry.mode : modes[entry.type]));
    archiver.archive_entry_set_size(header, (la_int64_t)entry.contents.length);
    archiver.archive_entry_set_symlink(header, entry.target);
    /* Zip's local times start in 1980, so this is the same in every time zone. */
    archiver.archive_entry_set_mtime(header, TREE_TIME, 0);
    int status = archiver.archive_write_header(packer->archive, header);
    archiver.archive_entry_free(header);
    return check(packer, status == ARCHIVE_OK, error) &&
           write_data(&packer->sink, entry.contents.data, entry.contents.length, error);
}

struct sink *packer_sink(struct packer *packer)
{
    return &packer->sink;
}

bool packer_finish(struct packer *packer, struct error *error)
{
    return check(packer, archiver.archive_write_close(packer->archive) == ARCHIVE_OK, error);
}

void packer_free(struct packer **packer)
{
    AUTO_FREE struct packer *freed = TAKE(*packer);
    if (!freed)
        return;
    freed->output = NULL;
    archiver.archive_write_free(freed->archive);
    error_clear(&freed->failure);
}
