#include "store/cache/derivation_index.h"

#include "store/cache/cache.h"
#include "store/format/derivation.h"
#include "store/util/file.h"
#include "store/util/map.h"
#include "store/util/text.h"

enum { LIST_LIMIT = 32 };

static char *file_name(const char *path)
{
    return text_format("derivations/%.*s.drv", SLICE_PRINT(store_path_digest(path)));
}

static char *list_name(const char *name)
{
    struct hash hash = hash_of(HASH_SHA256, store_name_without_version(name));
    return text_format("derivations/%s.builds", hash_text(&hash, HASH_BASE32).text);
}

static void read_list(const struct cache_file *file, struct strings *derivations)
{
    struct slice rest = buffer_slice(&file->contents), word;
    for (size_t count = 0; count < LIST_LIMIT && slice_next_word(&rest, &word); count++) {
        AUTO_FREE char *path = slice_copy(word);
        if (store_path_is_well_formed(word) && store_path_is_derivation(path) &&
            !strings_contain(derivations, path))
            strings_add(derivations, path);
    }
}

bool derivation_index_earlier_builds(struct substituter *substituter, const char *name,
                                     struct strings *derivations, struct error *error)
{
    struct cache *cache = NULL;
    for (size_t i = 0; substituter_cache(substituter, i, &cache, error); i++) {
        if (!cache)
            return true;
        AUTO_CACHE_FILES files = {0};
        cache_files_add(&files, list_name(name));
        if (!cache_read_files(cache, &files, error))
            return false;
        read_list(files.items, derivations);
    }
    return false;
}

static bool is_genuine(const char *path, struct slice text)
{
    AUTO_ERROR damage = {0};
    AUTO_DERIVATION derivation = {0};
    if (!derivation_parse(text, path, &derivation, &damage))
        return false;
    AUTO_STRINGS paths = {0};
    VECTOR_EACH (input, &derivation.inputs)
        strings_add(&paths, input->path);
    VECTOR_EACH (source, &derivation.sources)
        strings_add(&paths, *source);
    strings_make_set(&paths);
    struct content_address address = {CONTENT_TEXT, hash_of(HASH_SHA256, text)};
    struct content_references references = {(const char *const *)paths.items, paths.count, false};
    struct store_path computed;
    return content_address_path(&address, store_path_name(path), references, &computed, &damage) &&
           text_equal(computed.text, path);
}

bool derivation_index_read(struct substituter *substituter, const char *path, struct buffer *text,
                           bool *found, struct error *error)
{
    struct cache *cache = NULL;
    *found = false;
    for (size_t i = 0; substituter_cache(substituter, i, &cache, error); i++) {
        if (!cache)
            return true;
        AUTO_CACHE_FILES files = {0};
        struct cache_file *file = cache_files_add(&files, file_name(path));
        if (!cache_read_files(cache, &files, error))
            return false;
        *found = file->found && is_genuine(path, buffer_slice(&file->contents));
        if (*found) {
            buffer_append_slice(text, buffer_slice(&file->contents));
            return true;
        }
        if (file->found)
            report(cache->reporter, REPORT_WARNING, "refusing '%s' from '%s': it was altered", path,
                   cache->address.shown);
    }
    return false;
}

static bool publish_files(struct cache *cache, struct store *store,
                          const struct strings *derivations, struct error *error)
{
    AUTO_STRINGS closure = {0};
    AUTO_CACHE_FILES present = {0}, absent = {0};
    if (!store_closure(store, derivations, &closure, error))
        return false;
    VECTOR_EACH (path, &closure) {
        if (store_path_is_derivation(*path))
            cache_files_add(&present, file_name(*path))->path = *path;
    }
    if (!cache_read_files(cache, &present, error))
        return false;
    VECTOR_EACH (file, &present) {
        if (file->found && is_genuine(file->path, buffer_slice(&file->contents)))
            continue;
        AUTO_FREE char *physical = store_physical_path(store, file->path);
        if (!file_read(AT_FDCWD, physical, CACHE_FILE_LIMIT,
                       &cache_files_add(&absent, TAKE(file->name))->contents, error))
            return false;
    }
    return cache_write_files(cache, &absent, error);
}

static void put_first(struct cache_file *list, const char *path)
{
    AUTO_STRINGS paths = {0};
    strings_add(&paths, path);
    read_list(list, &paths);
    buffer_truncate(&list->contents, 0);
    for (size_t i = 0; i < paths.count && i < LIST_LIMIT; i++)
        buffer_format(&list->contents, "%s\n", paths.items[i]);
}

static bool publish_lists(struct cache *cache, const struct strings *derivations,
                          struct error *error)
{
    AUTO_MAP by_name = {0};
    AUTO_CACHE_FILES lists = {0};
    VECTOR_EACH (path, derivations) {
        AUTO_FREE char *name = list_name(store_path_name(*path));
        if (map_add(&by_name, name))
            cache_files_add(&lists, TAKE(name));
    }
    if (!cache_read_files(cache, &lists, error))
        return false;
    VECTOR_EACH (list, &lists)
        map_put(&by_name, list->name, list);
    VECTOR_EACH (path, derivations) {
        AUTO_FREE char *name = list_name(store_path_name(*path));
        put_first(map_get(&by_name, name), *path);
    }
    return cache_write_files(cache, &lists, error);
}

bool derivation_index_publish(struct cache *cache, struct store *store,
                              const struct strings *derivations, struct error *error)
{
    return publish_files(cache, store, derivations, error) &&
           publish_lists(cache, derivations, error);
}
