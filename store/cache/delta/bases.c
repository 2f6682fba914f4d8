#include "store/cache/delta/bases.h"

#include <ctype.h>

#include "store/local/gc/roots.h"
#include "store/util/text.h"

enum {
    SMALLEST_TARGET = 8 << 10, /* of its archive; below it, the request is the cost */
    LIST_LIMIT = 16,
    LOCAL_LIMIT = 16, /* this store's latest paths of a package, about which the cache is asked */
};

struct package {
    struct strings local; /* in this store, the oldest first */
    struct strings order; /* possible bases, the latest first */
};

/* "zlib" for "zlib-1.3", and "zlib-dev" for "zlib-1.3-dev": each output has a history of its own.
 */
static char *package_name(const char *path)
{
    const char *name = store_path_name(path), *suffix = strrchr(name, '-');
    struct slice package = store_name_without_version(name);
    bool is_output = suffix && suffix > name + package.length;
    for (size_t i = 1; is_output && suffix[i]; i++)
        is_output = isalpha((unsigned char)suffix[i]);
    return text_format("%.*s%s", SLICE_PRINT(package), is_output ? suffix : "");
}

static struct package *package_of(const struct delta_bases *bases, const char *path)
{
    AUTO_FREE char *name = package_name(path);
    return store_path_is_derivation(path) ? NULL : map_get(&bases->packages, name);
}

static bool is_worth_a_delta(const struct path_info *info)
{
    return info->nar_size >= SMALLEST_TARGET && !store_path_is_derivation(info->path);
}

static void add_target(struct delta_bases *bases, const struct compared_path *item)
{
    if (!package_of(bases, item->ours->path)) {
        AUTO_FREE char *name = package_name(item->ours->path);
        struct hash hash = hash_of(HASH_SHA256, slice_of(name));
        map_put(&bases->packages, name, NEW(struct package));
        cache_files_add(&bases->lists,
                        text_format("deltas/%s.paths", hash_text(&hash, HASH_BASE32).text));
    }
    const struct path_info *info = item->ours;
    struct narinfo *narinfo = NEW(struct narinfo);
    narinfo->info = (struct path_info){
        .path = text_copy(info->path), .nar_hash = info->nar_hash, .nar_size = info->nar_size};
    map_put(&bases->published, info->path, narinfo);
}

static bool find_local(struct store *store, struct delta_bases *bases, struct error *error)
{
    AUTO_STRINGS all = {0}, related = {0};
    if (!store_list(store, &all, error))
        return false;
    VECTOR_EACH (path, &all)
        if (package_of(bases, *path))
            strings_add(&related, *path);
    /* The collector may take one of them meanwhile. */
    AUTO_STRINGS gone = {0}, kept = {0};
    if (!store_add_temporary_roots(store, &related, error) ||
        !store_select_invalid(store, &related, &gone, error))
        return false;
    VECTOR_EACH (path, &related)
        if (!strings_set_has(&gone, *path))
            strings_add(&kept, *path);
    if (!store_sort_by_age(store, &kept, error))
        return false;
    VECTOR_EACH (path, &kept)
        strings_add(&package_of(bases, *path)->local, *path);
    return true;
}

/* What is new comes first, then what the list has, then the rest of this store's. */
static void order_package(const struct delta_bases *bases, struct package *package,
                          const struct cache_file *list)
{
    AUTO_STRINGS listed = {0};
    struct slice rest = buffer_slice(&list->contents), word;
    while (listed.count < LIST_LIMIT && slice_next_word(&rest, &word)) {
        AUTO_FREE char *path = slice_copy(word);
        if (store_path_is_well_formed(word) && package_of(bases, path) == package &&
            !strings_contain(&listed, path))
            strings_add(&listed, path);
    }
    AUTO_STRINGS unlisted = {0};
    for (size_t i = package->local.count; i-- > 0;) {
        const char *path = package->local.items[i];
        if (strings_contain(&listed, path))
            continue;
        if (map_get(&bases->published, path))
            strings_add(&package->order, path);
        else if (unlisted.count < LOCAL_LIMIT)
            strings_add(&unlisted, path);
    }
    strings_add_all(&package->order, &listed);
    strings_add_all(&package->order, &unlisted);
}

static bool find_published(struct cache *cache, struct delta_bases *bases, struct error *error)
{
    AUTO_CACHE_FILES files = {0};
    VECTOR_EACH (entry, &bases->packages) {
        struct package *package = entry->value;
        order_package(bases, package, &bases->lists.items[entry - bases->packages.items]);
        VECTOR_EACH (path, &package->order)
            if (!map_get(&bases->published, *path))
                cache_files_add_narinfo(&files, *path);
    }
    if (!cache_read_files(cache, &files, error))
        return false;
    VECTOR_EACH (file, &files) {
        AUTO_NARINFO narinfo = {0};
        AUTO_ERROR damage = {0};
        if (!file->found ||
            !narinfo_parse(buffer_slice(&file->contents), file->path, &narinfo, &damage))
            continue;
        struct narinfo *kept = NEW(struct narinfo);
        *kept = TAKE(narinfo);
        map_put(&bases->published, file->path, kept);
    }
    return true;
}

bool delta_bases_find(struct cache *cache, struct store *store, const struct comparison *comparison,
                      struct delta_bases *bases, struct error *error)
{
    VECTOR_EACH (item, comparison)
        if (item->standing != STANDING_DIFFERENT && is_worth_a_delta(item->ours))
            add_target(bases, item);
    return cache_read_files(cache, &bases->lists, error) && find_local(store, bases, error) &&
           find_published(cache, bases, error);
}

size_t delta_bases_for(const struct delta_bases *bases, const struct path_info *target,
                       const struct narinfo *chosen[DELTA_BASE_LIMIT])
{
    const struct package *package = package_of(bases, target->path);
    if (!package || !is_worth_a_delta(target))
        return 0;
    size_t count = 0;
    bool earlier = false;
    VECTOR_EACH (path, &package->order) {
        const struct narinfo *base = earlier ? map_get(&bases->published, *path) : NULL;
        if (base && count < DELTA_BASE_LIMIT)
            chosen[count++] = base;
        earlier = earlier || text_equal(*path, target->path);
    }
    return count;
}

bool delta_bases_record(struct cache *cache, const struct delta_bases *bases, struct error *error)
{
    AUTO_CACHE_FILES changed = {0};
    VECTOR_EACH (entry, &bases->packages) {
        const struct package *package = entry->value;
        const struct cache_file *list = &bases->lists.items[entry - bases->packages.items];
        AUTO_BUFFER text = {0};
        size_t count = 0;
        VECTOR_EACH (path, &package->order)
            if (map_get(&bases->published, *path) && count++ < LIST_LIMIT)
                buffer_format(&text, "%s\n", *path);
        if (!slice_equal(buffer_slice(&text), buffer_slice(&list->contents)))
            cache_files_add(&changed, text_copy(list->name))->contents = TAKE(text);
    }
    return cache_write_files(cache, &changed, error);
}

void delta_bases_free(struct delta_bases *bases)
{
    VECTOR_EACH (entry, &bases->packages) {
        struct package *package = entry->value;
        strings_free(&package->local);
        strings_free(&package->order);
        free(package);
    }
    VECTOR_EACH (entry, &bases->published) {
        narinfo_free(entry->value);
        free(entry->value);
    }
    map_free(&bases->packages);
    map_free(&bases->published);
    cache_files_free(&bases->lists);
}
