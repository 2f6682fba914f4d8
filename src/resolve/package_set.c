#include "src/resolve/package_set.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "src/cli/invocation.h"
#include "src/resolve/lock_file.h"
#include "src/resolve/realise.h"
#include "store/fetch/unpack.h"
#include "store/format/content_address.h"
#include "store/format/derived_path.h"
#include "store/local/add.h"
#include "store/local/commit.h"
#include "store/local/gc/roots.h"
#include "store/util/compression.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

/* Two commands may do this at once, and the first to finish wins. */
static bool unpack_to_cache(const char *archive, char **directory, struct error *error)
{
    AUTO_MAPPING contents = {0};
    AUTO_FREE char *place = NULL;
    if (!mapping_open(AT_FDCWD, archive, &contents, error))
        return false;
    struct hash digest = hash_of(HASH_SHA256, contents);
    if (!user_cache_path("package-sets", hash_text(&digest, HASH_BASE32).text, &place, error))
        return false;
    if (!file_exists(AT_FDCWD, place)) {
        AUTO_FREE char *unfinished = file_temporary_name(place);
        AUTO_CLOSE int folder = -1;
        AUTO_ERROR ignored = {0};
        bool unpacked =
            directory_create(AT_FDCWD, unfinished, 0755, error) &&
            file_open(AT_FDCWD, unfinished, O_DIRECTORY, &folder, error) &&
            unpack_archive(AT_FDCWD, archive, folder, &(struct unpack_options){0}, error) &&
            ((syncfs(folder) == 0 && rename(unfinished, place) == 0) || errno == ENOTEMPTY ||
             error_system(error, "cannot write '%s'", place));
        tree_remove(AT_FDCWD, unfinished, &ignored);
        if (!unpacked)
            return error_context(error, "cannot unpack kiln's package set");
    }
    *directory = TAKE(place);
    return true;
}

bool package_set_installed(char **directory, struct error *error)
{
    static const char *const places[] = {"share/kiln/pkgs", "pkgs"};
    AUTO_FREE char *program = NULL;
    if (!file_read_link(AT_FDCWD, "/proc/self/exe", &program, error))
        return false;
    AUTO_FREE char *beside = path_parent(program);
    AUTO_FREE char *prefix = path_parent(beside);
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        AUTO_FREE char *candidate = path_join(prefix, places[i]);
        AUTO_FREE char *entry = path_join(candidate, "default.nix");
        if (file_exists(AT_FDCWD, entry)) {
            *directory = TAKE(candidate);
            return true;
        }
    }
    AUTO_FREE char *archive = path_join(prefix, "share/kiln/pkgs.tar.gz");
    if (file_exists(AT_FDCWD, archive))
        return unpack_to_cache(archive, directory, error);
    error_set(error, "cannot find kiln's package set in '%s/%s'", prefix, places[0]);
    return error_hint(error, "install kiln again, or pass '-I kiln=DIRECTORY'");
}

#define STORE_NAME "kiln-pkgs"

enum { SET_LIMIT = 256 << 20, COMPRESSION_LEVEL = 12 };

bool pin_is_present(const json_t *lock)
{
    return json_object_get(lock, "packageSet");
}

static bool pinned_hash(const json_t *lock, struct hash *hash, struct error *error)
{
    const char *text = json_text_at(json_object_get(lock, "packageSet"), "narHash") ?: "";
    return hash_parse(slice_of(text), HASH_SHA256, hash, error) ||
           error_context(error, "the packageSet of " PROJECT_LOCK " is damaged");
}

static bool archive_tree(const char *tree, struct buffer *nar, struct error *error)
{
    struct buffer_sink sink = buffer_sink(nar, SET_LIMIT);
    return nar_write(AT_FDCWD, tree, NULL, &sink.sink, error);
}

static bool archive_installed(struct buffer *nar, struct error *error)
{
    AUTO_FREE char *installed = NULL;
    return package_set_installed(&installed, error) && archive_tree(installed, nar, error);
}

static bool has_hash(const struct buffer *nar, const struct hash *expected)
{
    struct hash found = hash_of(HASH_SHA256, buffer_slice(nar));
    return hash_equal(&found, expected);
}

static char *archive_for(const char *lock_file)
{
    struct slice stem = slice_of(lock_file);
    slice_skip_suffix(&stem, ".lock");
    return text_format("%.*s-pkgs.nar.zst", SLICE_PRINT(stem));
}

/* Fails unless the lock's archive holds the set with this hash. */
static bool read_archive(const char *lock_file, const struct hash *hash, struct buffer *nar,
                         struct error *error)
{
    AUTO_FREE char *path = archive_for(lock_file);
    AUTO_BUFFER packed = {0};
    AUTO_CODEC *codec = NULL;
    struct buffer_sink sink = buffer_sink(nar, SET_LIMIT);
    if (!file_read(AT_FDCWD, path, SET_LIMIT, &packed, error))
        return false;
    if (!codec_decompressor(COMPRESSION_ZSTD, &sink.sink, &codec, error) ||
        !sink_write(codec_sink(codec), packed.data, packed.length, error) ||
        !codec_finish(codec, error))
        return error_context(error, "'%s' is damaged", path);
    return has_hash(nar, hash) || error_set(error, "'%s' holds another package set", path);
}

static bool write_archive(const char *lock_file, const struct buffer *nar, struct error *error)
{
    AUTO_FREE char *path = archive_for(lock_file);
    AUTO_BUFFER packed = {0};
    AUTO_CODEC *codec = NULL;
    struct buffer_sink sink = buffer_sink(&packed, SET_LIMIT);
    struct compression_options options = {COMPRESSION_ZSTD, COMPRESSION_LEVEL, nar->length};
    file_remove_temporaries(AT_FDCWD, path);
    return codec_compressor(options, &sink.sink, &codec, error) &&
           sink_write(codec_sink(codec), nar->data, nar->length, error) &&
           codec_finish(codec, error) &&
           file_replace(AT_FDCWD, path, buffer_slice(&packed), 0666, true, error);
}

static bool add_to_store(struct store *store, const struct buffer *nar, const struct hash *hash,
                         struct error *error)
{
    AUTO_STAGING staging = {0};
    if (!staging_create(store, &staging, error))
        return false;
    AUTO_FREE char *tree = path_join(staging.path, STORE_NAME);
    AUTO_FREE char *path = NULL;
    AUTO_NAR_UNPACKER *unpacker = nar_unpacker_new(AT_FDCWD, tree);
    struct store_source source = {.file = tree, .name = STORE_NAME, .expected = hash};
    return sink_write(nar_unpacker_sink(unpacker), nar->data, nar->length, error) &&
           nar_unpacker_finish(unpacker, error) && store_add_source(store, &source, &path, error);
}

/* From the project's archive, from this kiln if it has the same set, or from a binary cache. */
static bool fetch_set(struct invocation *invocation, struct store *store, const char *lock_file,
                      const struct hash *hash, char *path, struct error *error)
{
    AUTO_BUFFER archived = {0}, installed = {0};
    AUTO_ERROR ignored = {0};
    if (read_archive(lock_file, hash, &archived, error))
        return add_to_store(store, &archived, hash, error);
    AUTO_ERROR missing = TAKE(*error);
    if (archive_installed(&installed, &ignored) && has_hash(&installed, hash))
        return add_to_store(store, &installed, hash, error);
    struct derived_paths wanted = {.items = &(struct derived_path){.path = path}, .count = 1};
    if (invocation_realise(invocation, &wanted, &ignored))
        return true;
    AUTO_FREE char *archive = archive_for(lock_file);
    error_set(error, "cannot get the package set that %s pins, %s: %s", path_base_name(lock_file),
              hash_text(hash, HASH_SRI).text, missing.message);
    return error_hint(error,
                      "restore %s from version control, or move the project to this kiln's set "
                      "with 'kiln lock --update " PIN_NAME "'",
                      path_base_name(archive));
}

static bool obtain(struct invocation *invocation, const char *lock_file, const struct hash *hash,
                   struct store_path *path, struct error *error)
{
    struct store *store = NULL;
    bool valid = false;
    return content_address_path(&(struct content_address){CONTENT_NAR, *hash}, STORE_NAME,
                                (struct content_references){0}, path, error) &&
           invocation_store(invocation, &store, error) &&
           store_add_temporary_root(store, path->text, error) &&
           store_is_valid(store, path->text, &valid, error) &&
           (valid || fetch_set(invocation, store, lock_file, hash, path->text, error));
}

bool pin_obtain(struct invocation *invocation, const char *lock_file, char **path,
                struct error *error)
{
    AUTO_JSON *lock = NULL;
    struct hash hash;
    struct store_path obtained;
    *path = NULL;
    if (!lock_file_read(lock_file, &lock, error)) {
        /* Beside another file, NAME.lock may be another tool's. */
        if (text_equal(path_base_name(lock_file), PROJECT_LOCK))
            return false;
        error_clear(error);
    }
    if (!pin_is_present(lock))
        return true;
    if (!pinned_hash(lock, &hash, error) || !obtain(invocation, lock_file, &hash, &obtained, error))
        return false;
    *path = text_copy(obtained.text);
    return true;
}

bool pin_choose(json_t *lock, struct error *error)
{
    AUTO_BUFFER nar = {0};
    if (!archive_installed(&nar, error))
        return false;
    struct hash hash = hash_of(HASH_SHA256, buffer_slice(&nar)), before;
    AUTO_ERROR ignored = {0};
    if (!pinned_hash(lock, &before, &ignored) || !hash_equal(&before, &hash))
        json_object_set_new(lock, "packageSet",
                            json_pack("{ss ss}", "narHash", hash_text(&hash, HASH_SRI).text,
                                      "version", KILN_VERSION));
    return true;
}

bool pin_check_archive(const char *lock_file, const json_t *lock, struct error *error)
{
    struct hash hash;
    AUTO_BUFFER nar = {0};
    return pinned_hash(lock, &hash, error) && read_archive(lock_file, &hash, &nar, error);
}

bool pin_write_archive(struct invocation *invocation, const char *lock_file, const json_t *lock,
                       struct error *error)
{
    struct hash hash;
    struct store_path path;
    struct store *store = NULL;
    AUTO_BUFFER installed = {0}, nar = {0};
    AUTO_ERROR ignored = {0};
    if (!pinned_hash(lock, &hash, error))
        return false;
    if (pin_check_archive(lock_file, lock, &ignored))
        return true;
    if (archive_installed(&installed, &ignored) && has_hash(&installed, &hash))
        return write_archive(lock_file, &installed, error);
    if (!obtain(invocation, lock_file, &hash, &path, error) ||
        !invocation_store(invocation, &store, error))
        return false;
    AUTO_FREE char *tree = store_physical_path(store, path.text);
    return archive_tree(tree, &nar, error) && write_archive(lock_file, &nar, error);
}
