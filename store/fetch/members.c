#include "store/fetch/members.h"

#include <errno.h>
#include <fnmatch.h>
#include <locale.h>
#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

#include "store/fetch/decompressor.h"
#include "store/fetch/libarchive.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

enum container { CONTAINER_TAR, CONTAINER_ZIP, CONTAINER_CONDA, CONTAINER_DEB };

/* libarchive recodes names for the thread's locale, which must not reach the result. In the C
 * locale it leaves a tar's names as they are, but loses a zip's that are marked as UTF-8. */
static locale_t tar_locale, zip_locale;

static void create_locales(void)
{
    tar_locale = newlocale(LC_CTYPE_MASK, "C", NULL);
    zip_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) ?: tar_locale;
}

static bool fail(struct archive *reader, struct error *error)
{
    return error_set(error, "the archive is damaged, or of a kind that kiln cannot read (%s)",
                     libarchive.archive_error_string(reader) ?: "no reason given");
}

static enum tree_type type_of(struct archive_entry *header)
{
    switch (libarchive.archive_entry_filetype(header)) {
    case AE_IFREG: return TREE_FILE;
    case AE_IFDIR: return TREE_DIRECTORY;
    case AE_IFLNK: return TREE_LINK;
    default: return libarchive.archive_entry_hardlink(header) ? TREE_FILE : TREE_SPECIAL;
    }
}

/* After the last member, `member->reader` is NULL. */
static bool next_member(struct archive *reader, locale_t locale, struct archive_member *member,
                        struct error *error)
{
    struct archive_entry *header = NULL;
    locale_t before = uselocale(locale);
    int status = libarchive.archive_read_next_header(reader, &header);
    *member = (struct archive_member){0};
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
        *member = (struct archive_member){
            .path = libarchive.archive_entry_pathname(header),
            .type = type_of(header),
            .target = libarchive.archive_entry_symlink(header) ?: "",
            .original = libarchive.archive_entry_hardlink(header),
            .executable = libarchive.archive_entry_perm(header) & S_IXUSR,
            .size = (uint64_t)MAX(libarchive.archive_entry_size(header), 0),
            .modified = libarchive.archive_entry_mtime(header),
            .reader = reader,
        };
    uselocale(before);
    return status == ARCHIVE_EOF || member->path || fail(reader, error);
}

static bool visit_all(struct archive *reader, locale_t locale, archive_visitor *visit,
                      void *context, struct error *error)
{
    for (struct archive_member member;;) {
        if (!interrupt_check(error) || !next_member(reader, locale, &member, error))
            return false;
        if (!member.reader)
            return true;
        if (!visit(context, &member, error))
            return false;
    }
}

static la_ssize_t read_unpacked(struct archive *reader, void *decompressor, const void **data)
{
    AUTO_ERROR error = {0};
    struct slice piece;
    if (!decompressor_next(decompressor, &piece, &error)) {
        libarchive.archive_set_error(reader, EIO, "%s", error.message);
        return ARCHIVE_FATAL;
    }
    *data = piece.data;
    return (la_ssize_t)piece.length;
}

static bool visit_tar(struct source *packed, archive_visitor *visit, void *context,
                      struct error *error)
{
    AUTO_DECOMPRESSOR *decompressor = decompressor_new(packed);
    AUTO_ARCHIVE *reader = libarchive_tar_reader();
    if (libarchive.archive_read_open(reader, decompressor, NULL, read_unpacked, NULL) != ARCHIVE_OK)
        return fail(reader, error);
    return visit_all(reader, tar_locale, visit, context, error) &&
           (decompressor_finish(decompressor, error) ||
            error_context(error, "the archive is damaged"));
}

static bool visit_file(int file, enum container container, archive_visitor *visit, void *context,
                       struct error *error)
{
    if (lseek(file, 0, SEEK_SET) != 0)
        return error_system(error, "cannot read it");
    struct file_source whole = file_source(file, "the archive");
    if (container == CONTAINER_TAR)
        return visit_tar(&whole.source, visit, context, error);
    AUTO_ARCHIVE *reader = libarchive.archive_read_new();
    if (container == CONTAINER_DEB)
        libarchive.archive_read_support_format_ar(reader);
    else
        libarchive.archive_read_support_format_zip(reader);
    if (libarchive.archive_read_open_fd(reader, file, STREAM_CHUNK_SIZE) != ARCHIVE_OK)
        return fail(reader, error);
    return visit_all(reader, container == CONTAINER_ZIP ? zip_locale : tar_locale, visit, context,
                     error);
}

/* A conda or Debian package, whose files are in tar archives among its members. */
struct wrapping {
    enum container container;
    archive_visitor *visit;
    void *context;
    const char *control_folder;
    size_t payloads; /* inner archives that hold the package's files */
    size_t others;   /* members that no conda package has */
};

static bool is_payload(enum container container, const char *name)
{
    return fnmatch(container == CONTAINER_DEB ? "data.tar*" : "pkg-*.tar.zst", name,
                   FNM_PATHNAME) == 0;
}

static bool is_conda_information(const char *name)
{
    return fnmatch("info-*.tar.zst", name, FNM_PATHNAME) == 0;
}

static bool count_conda_member(void *context, const struct archive_member *member,
                               struct error *error)
{
    (void)error;
    struct wrapping *wrapping = context;
    if (is_payload(CONTAINER_CONDA, member->path))
        wrapping->payloads++;
    else if (!is_conda_information(member->path) && !text_equal(member->path, "metadata.json"))
        wrapping->others++;
    return true;
}

/* The contents of one member of a package. */
struct member_source {
    struct source source;
    struct archive *outer;
    struct slice_source piece;
    bool ended;
};

static bool read_outer(struct source *source, void *data, size_t capacity, size_t *length,
                       struct error *error)
{
    struct member_source *member = CONTAINER_OF(source, struct member_source, source);
    if (member->piece.rest.length == 0 && !member->ended &&
        !libarchive_next_piece(member->outer, &member->piece.rest))
        return error_set(error, "%s",
                         libarchive.archive_error_string(member->outer) ?: "cut short");
    member->ended = member->piece.rest.length == 0;
    return source_read(&member->piece.source, data, capacity, length, error);
}

static bool visit_control(void *context, const struct archive_member *member, struct error *error)
{
    const struct wrapping *wrapping = context;
    AUTO_FREE char *path = text_format("%s/%s", wrapping->control_folder, member->path);
    struct archive_member moved = *member;
    moved.path = path;
    return member->original || wrapping->visit(wrapping->context, &moved, error);
}

static bool unwrap(void *context, const struct archive_member *member, struct error *error)
{
    struct wrapping *wrapping = context;
    bool debian = wrapping->container == CONTAINER_DEB;
    bool control =
        debian && wrapping->control_folder && text_starts_with(member->path, "control.tar");
    if (is_payload(wrapping->container, member->path))
        wrapping->payloads++;
    else if (debian ? !control : !is_conda_information(member->path))
        return true;
    struct member_source inner = {{read_outer}, member->reader, .piece = slice_source(SLICE(""))};
    return control ? visit_tar(&inner.source, visit_control, wrapping, error)
                   : visit_tar(&inner.source, wrapping->visit, wrapping->context, error);
}

static bool identify(int file, enum container *container, struct error *error)
{
    char magic[sizeof "!<arch>\n"] = {0};
    if (pread(file, magic, sizeof magic - 1, 0) < 0)
        return error_system(error, "cannot read it");
    *container = text_equal(magic, "!<arch>\n") ? CONTAINER_DEB : CONTAINER_TAR;
    if (!text_starts_with(magic, "PK\3\4") && !text_starts_with(magic, "PK\5\6"))
        return true;
    struct wrapping census = {0};
    if (!visit_file(file, CONTAINER_ZIP, count_conda_member, &census, error))
        return false;
    *container = census.payloads == 1 && census.others == 0 ? CONTAINER_CONDA : CONTAINER_ZIP;
    return true;
}

bool archive_each_member(int file, const char *control_folder, archive_visitor *visit,
                         void *context, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_locales);
    struct wrapping wrapping = {
        .visit = visit, .context = context, .control_folder = control_folder};
    if (!library_load(&libarchive.library, error) || !identify(file, &wrapping.container, error))
        return false;
    if (wrapping.container == CONTAINER_TAR || wrapping.container == CONTAINER_ZIP)
        return visit_file(file, wrapping.container, visit, context, error);
    return visit_file(file, wrapping.container, unwrap, &wrapping, error) &&
           (wrapping.payloads || error_set(error, "it is no Debian package: it has no data.tar"));
}

/* Fills a hole of a sparse file. */
static bool write_zeros(struct sink *sink, uint64_t *position, uint64_t end, struct error *error)
{
    static char zeros[STREAM_CHUNK_SIZE];
    for (size_t length; *position < end; *position += length) {
        length = MIN(end - *position, sizeof zeros);
        if (!interrupt_check(error) || !sink_write(sink, zeros, length, error))
            return false;
    }
    return true;
}

bool archive_member_read(const struct archive_member *member, struct sink *sink,
                         struct error *error)
{
    for (uint64_t position = 0;;) {
        const void *data = NULL;
        size_t length = 0;
        la_int64_t offset = 0;
        int status = libarchive.archive_read_data_block(member->reader, &data, &length, &offset);
        if (status == ARCHIVE_EOF)
            return write_zeros(sink, &position, member->size, error);
        if (status != ARCHIVE_OK) /* a wrong checksum is only a warning to libarchive */
            return fail(member->reader, error);
        if (length == 0)
            continue;
        if ((uint64_t)offset < position || (uint64_t)offset + length > member->size)
            return error_set(error, "the entry '%s' is not of the size that it states",
                             member->path);
        if (!interrupt_check(error) || !write_zeros(sink, &position, offset, error) ||
            !sink_write(sink, data, length, error))
            return false;
        position += length;
    }
}
