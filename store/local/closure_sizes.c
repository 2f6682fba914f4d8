/* Walking each path's closure afresh is quadratic on a chain. Here a path starts from the closure
 * of its deepest reference, which is still marked, and walks only what that lacks. */
#include "store/local/store.h"
#include "store/util/map.h"

struct sized_path {
    const struct path_info *info;
    size_t depth;
    struct sized_path *base;                   /* its deepest reference, or NULL */
    struct sized_path *first_user, *next_user; /* the paths whose base it is */
    bool marked;
    bool wanted;
    size_t marked_before; /* how many were, when its turn came */
    uint64_t closure_size;
};

struct size_walk {
    struct map by_path;
    VECTOR(struct sized_path *) marked;
};

static void size_walk_free(struct size_walk *walk)
{
    map_free(&walk->by_path);
    free(walk->marked.items);
}

static void mark(struct size_walk *walk, struct sized_path *path)
{
    if (!path->marked)
        VECTOR_PUSH(&walk->marked, path);
    path->marked = true;
}

/* What is marked is the closure of its base. */
static void enter(struct size_walk *walk, struct sized_path *path)
{
    path->marked_before = walk->marked.count;
    path->closure_size = path->base ? path->base->closure_size : 0;
    mark(walk, path);
    for (size_t i = path->marked_before; i < walk->marked.count; i++) {
        const struct path_info *info = walk->marked.items[i]->info;
        path->closure_size += info->nar_size;
        VECTOR_EACH (reference, &info->references)
            mark(walk, map_get(&walk->by_path, *reference));
    }
}

static void measure_users(struct size_walk *walk, struct sized_path *path)
{
    enter(walk, path);
    while (path) {
        struct sized_path *user = path->first_user;
        if (user) {
            path->first_user = user->next_user;
            enter(walk, path = user);
            continue;
        }
        while (walk->marked.count > path->marked_before)
            walk->marked.items[--walk->marked.count]->marked = false;
        path = path->base;
    }
}

bool store_closure_sizes(struct store *store, const struct strings *paths, uint64_t *sizes,
                         struct error *error)
{
    AUTO_STRINGS invalid = {0};
    AUTO_STRINGS valid = {0};
    AUTO_PATH_INFOS closure = {0};
    if (!store_select_invalid(store, paths, &invalid, error))
        return false;
    strings_make_set(&invalid);
    VECTOR_EACH (path, paths)
        if (!strings_set_has(&invalid, *path))
            strings_add(&valid, *path);
    if (!store_query_closure(store, &valid, &closure, error))
        return false;

    AUTO_FREE struct sized_path *all = memory_zeroed(closure.count + 1, sizeof *all);
    CLEANUP(size_walk_free) struct size_walk walk = {0};
    for (struct sized_path *path = all; path < all + closure.count; path++) {
        path->info = &closure.items[path - all];
        VECTOR_EACH (reference, &path->info->references) {
            struct sized_path *other = map_get(&walk.by_path, *reference);
            if (other && other->depth >= path->depth) {
                path->depth = other->depth + 1;
                path->base = other;
            }
        }
        map_put(&walk.by_path, path->info->path, path);
    }
    VECTOR_EACH (path, &valid)
        ((struct sized_path *)map_get(&walk.by_path, *path))->wanted = true;
    for (size_t i = closure.count; i-- > 0;) {
        struct sized_path *path = &all[i];
        if (!path->wanted || !path->base)
            continue;
        path->base->wanted = true;
        path->next_user = path->base->first_user;
        path->base->first_user = path;
    }
    for (struct sized_path *path = all; path < all + closure.count; path++)
        if (!path->base)
            measure_users(&walk, path);
    for (size_t i = 0; i < paths->count; i++) {
        const struct sized_path *path = map_get(&walk.by_path, paths->items[i]);
        sizes[i] = path ? path->closure_size : 0;
    }
    return true;
}
