#include "store/local/add.h"

#include <sys/param.h>

#include "store/format/tree_writer.h"
#include "store/local/gc/roots.h"
#include "store/local/path_lock.h"
#include "store/util/file.h"
#include "store/util/map.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/threaded_sink.h"

#define STAGED "source"

/* A source may be read twice, to hash it and to copy it, but its filter is asked only once. */
struct remembering_filter {
    struct nar_filter filter;
    struct nar_filter *inner;
    struct map answers; /* non-NULL for what is kept */
};

static bool choose(struct nar_filter *filter, const char *path, enum tree_type type, bool *keep,
                   struct error *error)
{
    struct remembering_filter *memory = CONTAINER_OF(filter, struct remembering_filter, filter);
    const struct map_entry *answer = map_find(&memory->answers, slice_of(path));
    if (answer)
        *keep = answer->value != NULL;
    else if (memory->inner->choose(memory->inner, path, type, keep, error))
        map_put(&memory->answers, path, *keep ? memory : NULL);
    else
        return false;
    return true;
}

static bool read_flat(const char *file, struct sink *sink, struct error *error)
{
    AUTO_CLOSE int descriptor = -1;
    struct stat status;
    if (!file_open(AT_FDCWD, file, O_RDONLY | O_NONBLOCK, &descriptor, error))
        return false;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return error_set(error, "'%s' is not a regular file, so it has no flat hash", file);
    struct file_source source = file_source(descriptor, file);
    return source_drain(&source.source, sink, error);
}

static struct content_address blank_address(const struct store_source *source)
{
    return (struct content_address){
        .method = source->flat ? CONTENT_FLAT : CONTENT_NAR,
        .hash.algorithm = source->algorithm == HASH_UNKNOWN ? HASH_SHA256 : source->algorithm,
    };
}

/* Hashes the source, and gives the same bytes to `copy` unless that is NULL. */
static bool read_source(const struct store_source *source, struct sink *copy,
                        struct content_address *address, uint64_t *size, struct error *error)
{
    *address = blank_address(source);
    struct hasher hasher = hasher_start(address->hash.algorithm);
    AUTO_THREADED_SINK *threaded = threaded_sink_new(&hasher.sink);
    struct tee_sink both = tee_sink(threaded_sink_input(threaded), copy);
    struct sink *sink = copy ? &both.sink : threaded_sink_input(threaded);
    if (!(source->flat ? read_flat(source->file, sink, error)
                       : nar_write(AT_FDCWD, source->file, source->filter, sink, error)) ||
        !threaded_sink_finish(threaded, error))
        return false;
    *size = hasher.length;
    address->hash = hasher_finish(&hasher);
    if (!source->expected || hash_equal(source->expected, &address->hash))
        return true;
    return error_set(error, "hash mismatch in '%s':\n  specified: %s\n        got: %s",
                     source->file, hash_text(source->expected, HASH_SRI).text,
                     hash_text(&address->hash, HASH_SRI).text);
}

static bool path_at(const struct store_source *source, const struct content_address *address,
                    char **path, struct error *error)
{
    struct store_path computed;
    if (!content_address_path(address, source->name, source->references, &computed, error))
        return false;
    *path = text_copy(computed.text);
    return true;
}

bool store_source_hash(const struct store_source *source, struct hash *hash, struct error *error)
{
    struct content_address address;
    uint64_t size = 0;
    if (!read_source(source, NULL, &address, &size, error))
        return false;
    *hash = address.hash;
    return true;
}

bool store_tree_hash(const char *tree, const struct hash *nar_hash,
                     const struct content_address *address, struct hash *hash, struct error *error)
{
    struct store_source source = {tree, .flat = address->method != CONTENT_NAR,
                                  .algorithm = address->hash.algorithm};
    struct stat status;
    if (source.flat &&
        (lstat(tree, &status) != 0 || !S_ISREG(status.st_mode) || status.st_mode & S_IXUSR))
        return error_set(error, "a flat hash needs one plain file that is not executable");
    *hash = *nar_hash;
    return (!source.flat && source.algorithm == hash->algorithm) ||
           store_source_hash(&source, hash, error);
}

bool store_source_path(const struct store_source *source, char **path, struct error *error)
{
    struct content_address address = blank_address(source);
    return store_name_check(slice_of(source->name), error) &&
           store_source_hash(source, &address.hash, error) &&
           path_at(source, &address, path, error);
}

static bool stage(const struct store_source *source, const struct staging *staging,
                  struct content_address *address, uint64_t *size, struct error *error)
{
    if (!source->flat) {
        AUTO_NAR_UNPACKER *unpacker = nar_unpacker_new_sealed(staging->descriptor, STAGED);
        return read_source(source, nar_unpacker_sink(unpacker), address, size, error) &&
               nar_unpacker_finish(unpacker, error);
    }
    AUTO_TREE_WRITER *writer = tree_writer_new(staging->descriptor, STAGED, TREE_REFUSE);
    struct sink *contents = NULL;
    return tree_writer_open_file(writer, "", false, &contents, error) &&
           read_source(source, contents, address, size, error) &&
           tree_writer_close_file(writer, error);
}

/* The path follows from what was copied, so it is right even if the files change meanwhile. */
static bool copy_source(struct store *store, const struct store_source *source, char **path,
                        struct error *error)
{
    AUTO_STAGING staging = {0};
    AUTO_PATH_INFO info = {0};
    struct content_address address;
    if (!staging_create(store, &staging, error) ||
        !stage(source, &staging, &address, &info.nar_size, error) ||
        !path_at(source, &address, &info.path, error))
        return false;
    info.content_address = text_copy(content_address_text(&address).text);
    for (size_t i = 0; i < source->references.count; i++)
        strings_add(&info.references, source->references.paths[i]);
    info.nar_hash = address.hash;
    AUTO_FREE char *tree = path_join(staging.path, STAGED);
    if ((source->flat || address.hash.algorithm != HASH_SHA256) &&
        !nar_hash(AT_FDCWD, tree, NULL, HASH_SHA256, &info.nar_hash, &info.nar_size, error))
        return false;
    /* A build without the sandbox may be writing this very path in its final place. */
    AUTO_PATH_LOCK lock = {0};
    const struct strings paths = {&info.path, .count = 1};
    if (!path_lock_wait(store, &paths, &lock, error))
        return false;
    bool replace = source->repair || !store_has_files(store, &paths);
    if (!store_commit(store, &(struct store_entry){&info, tree, replace, .unpacked = true}, 1,
                      error))
        return false;
    *path = TAKE(info.path);
    return true;
}

static bool add_source(struct store *store, const struct store_source *source, char **path,
                       struct error *error)
{
    if (source->repair || (source->likely_new && !source->expected))
        return copy_source(store, source, path, error);
    struct content_address address = blank_address(source);
    if (source->expected)
        address.hash = *source->expected;
    else if (!store_source_hash(source, &address.hash, error))
        return false;
    AUTO_FREE char *predicted = NULL;
    bool valid = false;
    if (!path_at(source, &address, &predicted, error) ||
        !store_add_temporary_root(store, predicted, error) ||
        !store_is_valid(store, predicted, &valid, error))
        return false;
    if (!valid || !store_has_files(store, &(struct strings){&predicted, .count = 1}))
        return copy_source(store, source, path, error);
    *path = TAKE(predicted);
    return true;
}

bool store_add_source(struct store *store, const struct store_source *source, char **path,
                      struct error *error)
{
    struct remembering_filter memory = {.filter = {choose}, .inner = source->filter};
    struct store_source remembered = *source;
    remembered.filter = source->filter ? &memory.filter : NULL;
    bool added = store_name_check(slice_of(source->name), error) &&
                 add_source(store, &remembered, path, error);
    map_free(&memory.answers);
    return added;
}

/* The kernel keeps locks in a list. */
enum { ARCHIVES_AT_ONCE = 1024 };

static bool unpack_archive(const struct staging *staging, const char *name, struct slice archive,
                           struct error *error)
{
    AUTO_NAR_UNPACKER *unpacker = nar_unpacker_new_sealed(staging->descriptor, name);
    return sink_write(nar_unpacker_sink(unpacker), archive.data, archive.length, error) &&
           nar_unpacker_finish(unpacker, error);
}

static bool add_archives(struct store *store, const struct store_text *archives, size_t count,
                         struct error *error)
{
    AUTO_STRINGS paths = {0}, invalid = {0}, trees = {0}, staged = {0};
    for (size_t i = 0; i < count; i++)
        strings_add(&paths, archives[i].path);
    strings_make_set(&paths);
    if (!store_add_temporary_roots(store, &paths, error) ||
        !store_select_invalid(store, &paths, &invalid, error))
        return false;

    AUTO_STAGING staging = {0};
    AUTO_FREE struct path_info *infos = memory_zeroed(count, sizeof *infos); /* they only borrow */
    AUTO_VECTOR(struct store_entry) entries = {0};
    for (size_t i = 0; i < count; i++) {
        const struct store_text *archive = &archives[i];
        char *path = (char *)archive->path;
        bool valid = !strings_set_has(&invalid, path);
        if (valid && store_has_files(store, &(struct strings){&path, .count = 1}))
            continue;
        const char *name = store_path_base_name(path);
        if ((!staging.path && !staging_create(store, &staging, error)) ||
            !unpack_archive(&staging, name, archive->contents, error))
            return error_context(error, "cannot add '%s'", path);
        infos[i] = (struct path_info){.path = path,
                                      .nar_hash = hash_of(HASH_SHA256, archive->contents),
                                      .nar_size = archive->contents.length,
                                      .content_address = (char *)archive->content_address};
        char *tree = path_join(staging.path, name);
        strings_add_owned(&trees, tree);
        strings_add(&staged, path);
        VECTOR_PUSH(&entries, (struct store_entry){&infos[i], tree, valid, .unpacked = true});
    }
    strings_make_set(&staged);
    AUTO_PATH_LOCK lock = {0};
    return entries.count == 0 || (path_lock_wait(store, &staged, &lock, error) &&
                                  store_commit(store, entries.items, entries.count, error));
}

bool store_add_archives(struct store *store, const struct store_text *archives, size_t count,
                        struct error *error)
{
    for (size_t first = 0; first < count; first += ARCHIVES_AT_ONCE)
        if (!add_archives(store, archives + first, MIN(count - first, ARCHIVES_AT_ONCE), error))
            return false;
    return true;
}
