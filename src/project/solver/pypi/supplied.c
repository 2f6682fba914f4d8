#include "src/project/solver/pypi/supplied.h"

#include <errno.h>
#include <zstd.h>

#include "src/project/version.h"
#include "store/fetch/mirror.h"
#include "store/fetch/unpack.h"
#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

enum { LISTING_LIMIT = 256 << 20, DOWNLOAD_WIDTH = 8, ZIP_HEADER_SIZE = 30 };
#define ARCHIVE_LIMIT ((size_t)4 << 30)

json_t *supplied_in_listing(const char *listing)
{
    json_t *found = json_object();
    for (const char *at = listing; (at = strstr(at, "site-packages/"));) {
        at += strlen("site-packages/");
        struct slice folder = {at, strcspn(at, "/\"\r\n")}, version = SLICE(""), python;
        /* A later "site-packages" in the same path is some package's private copy. */
        at += strcspn(at, "\"\n");
        if (!slice_skip_suffix(&folder, ".dist-info") && !slice_skip_suffix(&folder, ".egg-info") &&
            !slice_skip_suffix(&folder, ".egg"))
            continue;
        slice_cut(folder, '-', &folder, &version);
        slice_cut(version, '-', &version, &python);
        AUTO_FREE char *spelled = slice_copy(folder);
        AUTO_FREE char *name = request_name(REGISTRY_PYPI, spelled);
        json_object_set_new(found, name, json_stringn(version.data, version.length));
    }
    return found;
}

/* A .conda file is a zip whose members are stored as they are. Empty unless `part` of one holds all
 * of its "info-" member. */
static struct slice find_info_member(struct slice part)
{
    const char *end = part.data + part.length;
    for (const char *at = part.data; (at = memmem(at, (size_t)(end - at), "PK\3\4", 4)); at++) {
        const unsigned char *header = (const unsigned char *)at;
        if (end - at < ZIP_HEADER_SIZE + 5 || memcmp(at + ZIP_HEADER_SIZE, "info-", 5) != 0)
            continue;
        ptrdiff_t skipped =
            ZIP_HEADER_SIZE + (header[26] | header[27] << 8) + (header[28] | header[29] << 8);
        size_t size = skipped < end - at
                          ? ZSTD_findFrameCompressedSize(at + skipped, (size_t)(end - at - skipped))
                          : 0;
        if (size && !ZSTD_isError(size))
            return (struct slice){at + skipped, size};
    }
    return SLICE("");
}

/* The list of files is a small part of a large archive, at one end of it. */
static bool fetch_info(const struct solver_run *run, const char *url, struct buffer *archive,
                       struct error *error)
{
    static const char *const ranges[] = {"-131072", "0-1048575", "-8388608"};
    bool is_zip = strstr(url, ".conda?") || text_ends_with(url, ".conda");
    for (size_t i = is_zip ? 0 : ARRAY_LENGTH(ranges); i <= ARRAY_LENGTH(ranges); i++) {
        AUTO_BUFFER part = {0};
        struct buffer_sink sink = buffer_sink(&part, ARCHIVE_LIMIT);
        const char *range = i < ARRAY_LENGTH(ranges) ? ranges[i] : NULL;
        if (!mirrors_fetch_part(fetcher_mirrors(run->fetcher), url, range, &sink.sink, error))
            return false;
        struct slice member = is_zip ? find_info_member(buffer_slice(&part)) : SLICE("");
        if (member.length || !range) {
            buffer_append_slice(archive, member.length ? member : buffer_slice(&part));
            break;
        }
    }
    return true;
}

static bool is_listing(void *context, struct unpack_entry *entry)
{
    (void)context;
    return entry->kind == UNPACK_FILE &&
           (text_equal(buffer_text(&entry->path), "info/paths.json") ||
            text_equal(buffer_text(&entry->path), "info/files"));
}

static bool read_listing(const struct solver_run *run, const char *url, size_t number,
                         struct buffer *listing, struct error *error)
{
    AUTO_FREE char *folder = text_format("%s/conda-%zu", run->scratch, number);
    AUTO_BUFFER archive = {0};
    AUTO_CLOSE int directory = -1;
    AUTO_ERROR absent = {0};
    return fetch_info(run, url, &archive, error) &&
           directory_create(AT_FDCWD, folder, 0700, error) &&
           file_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY, &directory, error) &&
           file_write(directory, "archive", buffer_slice(&archive), 0600, error) &&
           unpack_archive(directory, "archive", directory,
                          &(struct unpack_options){.name = url, .select = is_listing}, error) &&
           (file_read(directory, "info/paths.json", LISTING_LIMIT, listing, &absent) ||
            !file_exists(directory, "info/files") ||
            file_read(directory, "info/files", LISTING_LIMIT, listing, error));
}

struct python_packages {
    const struct solver_run *run;
    struct strings names; /* conda's */
    json_t **contents;    /* for each, what supplied_in_listing gave */
};

static bool examine(void *context, size_t index, struct error *error)
{
    const struct python_packages *all = context;
    const char *name = all->names.items[index];
    const json_t *package = json_object_get(all->run->solve->conda, name);
    AUTO_FREE char *memo =
        text_format("%s/supplied/%s-%s.json", all->run->cache, path_base_name(name),
                    path_base_name(json_text_at(package, "sha256") ?: ""));
    if ((all->contents[index] = json_load_file(memo, 0, NULL)))
        return true;
    AUTO_BUFFER listing = {0};
    if (!read_listing(all->run, json_text_at(package, "url") ?: "", index, &listing, error)) {
        if (error->system_code != ENOENT)
            return error_context(error, "cannot tell which Python package conda's %s is", name);
        error_clear(error); /* installing will say that it is gone */
        return true;
    }
    all->contents[index] = supplied_in_listing(buffer_text(&listing));
    AUTO_FREE char *text = json_dumps(all->contents[index], 0);
    return file_replace(AT_FDCWD, memo, slice_of(text), 0600, false, error);
}

static void append_number(struct buffer *zip, size_t number, int bytes)
{
    for (int i = 0; i < bytes; i++)
        buffer_append_char(zip, (char)(number >> 8 * i));
}

/* From "version needed" to "extra field length", which both of a member's headers have. */
static void append_member_fields(struct buffer *zip, const char *name, const char *contents)
{
    uint32_t checksum = UINT32_MAX;
    for (const char *byte = contents; *byte; byte++) {
        checksum ^= (unsigned char)*byte;
        for (int bit = 0; bit < 8; bit++)
            checksum = checksum >> 1 ^ (checksum & 1 ? 0xedb88320 : 0);
    }
    buffer_append(zip, "\x14\0\0\0\0\0\0\0\x21\0", 10);
    append_number(zip, ~checksum, 4);
    append_number(zip, strlen(contents), 4);
    append_number(zip, strlen(contents), 4);
    append_number(zip, strlen(name), 4);
}

static bool write_empty_wheel(const char *path, const char *stem, const char *name,
                              const char *version, struct error *error)
{
    AUTO_FREE char *metadata =
        text_format("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, version);
    const char *members[][2] = {{"METADATA", metadata}, {"RECORD", ""}};
    AUTO_BUFFER zip = {0}, directory = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(members); i++) {
        AUTO_FREE char *member = text_format("%s.dist-info/%s", stem, members[i][0]);
        buffer_append(&directory, "PK\1\2\x14\0", 6);
        append_member_fields(&directory, member, members[i][1]);
        buffer_append(&directory, (char[10]){0}, 10);
        append_number(&directory, zip.length, 4);
        buffer_append_text(&directory, member);
        buffer_append_text(&zip, "PK\3\4");
        append_member_fields(&zip, member, members[i][1]);
        buffer_format(&zip, "%s%s", member, members[i][1]);
    }
    size_t start = zip.length;
    buffer_append_slice(&zip, buffer_slice(&directory));
    buffer_append(&zip, "PK\5\6\0\0\0\0\2\0\2\0", 12);
    append_number(&zip, directory.length, 4);
    append_number(&zip, start, 6);
    return file_replace(AT_FDCWD, path, buffer_slice(&zip), 0600, false, error);
}

/* A build that did not know its own version says 0.0.0. */
static bool add_supplied(const struct solver_run *run, const char *package, const char *name,
                         const char *version, json_t *supplied, struct error *error)
{
    if (!version_is_python(version) || version_compare(version, "0") == 0)
        version = json_text_at(json_object_get(run->solve->conda, package), "version");
    if (!version_is_python(version) || !requests_name_is_plain(name) || text_ends_with(name, "-") ||
        json_object_get(supplied, name))
        return true;
    AUTO_FREE char *stem = text_format("%s-%s", name, version);
    for (char *letter = stem; *letter; letter++)
        *letter = *letter == '-' && letter != stem + strlen(name) ? '_' : *letter;
    AUTO_FREE char *wheel = text_format("%s/supplied/%s-py3-none-any.whl", run->cache, stem);
    json_object_set_new(
        supplied, name,
        json_pack("{ss ss ss}", "conda", package, "version", version, "wheel", wheel));
    return file_exists(AT_FDCWD, wheel) || write_empty_wheel(wheel, stem, name, version, error);
}

/* A package without metadata, such as one that only depends on others, goes by conda's name. */
static bool add_all_supplied(const struct python_packages *all, json_t *supplied,
                             struct error *error)
{
    for (size_t i = 0; i < all->names.count; i++)
        JSON_EACH_MEMBER (name, version, all->contents[i])
            if (!add_supplied(all->run, all->names.items[i], name, json_string_value(version) ?: "",
                              supplied, error))
                return false;
    for (size_t i = 0; i < all->names.count; i++) {
        AUTO_FREE char *name = request_name(REGISTRY_PYPI, all->names.items[i]);
        if (!json_object_size(all->contents[i]) &&
            !add_supplied(all->run, all->names.items[i], name, "", supplied, error))
            return false;
    }
    return true;
}

bool supplied_find(const struct solver_run *run, json_t *supplied, struct error *error)
{
    struct python_packages all = {.run = run};
    JSON_EACH_MEMBER (name, package, run->solve->conda) {
        AUTO_STRINGS depends = {0};
        json_to_strings(json_object_get(package, "depends"), &depends);
        if (strings_contain(&depends, "python") || strings_contain(&depends, "python_abi"))
            strings_add(&all.names, name);
    }
    strings_make_set(&all.names);
    all.contents = memory_zeroed(all.names.count + 1, sizeof(json_t *));
    AUTO_FREE char *folder = path_join(run->cache, "supplied");
    bool succeeded = directory_create(AT_FDCWD, folder, 0700, error) &&
                     parallel_each(all.names.count, DOWNLOAD_WIDTH, examine, &all, error) &&
                     add_all_supplied(&all, supplied, error);
    for (size_t i = 0; i < all.names.count; i++)
        json_decref(all.contents[i]);
    free(all.contents);
    strings_free(&all.names);
    return succeeded;
}
