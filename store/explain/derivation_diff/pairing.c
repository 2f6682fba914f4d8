#include "store/explain/derivation_diff/pairing.h"

#include "store/format/store_path.h"

typedef struct slice key_of(const char *path);

static struct slice whole_name(const char *path)
{
    return slice_of(store_path_name(path));
}

static struct slice package_name(const char *path)
{
    return store_name_without_version(store_path_name(path));
}

static int compare(const void *a, const void *b, void *context)
{
    key_of *key = *(key_of **)context;
    const struct dependency *first = *(struct dependency *const *)a;
    const struct dependency *second = *(struct dependency *const *)b;
    int order = slice_compare(key(first->path), key(second->path));
    return order ? order : (first->mention > second->mention) - (first->mention < second->mention);
}

struct pairing_queue {
    struct dependency **items;
    size_t count;
    size_t capacity;
};

static struct pairing_queue unpaired(struct dependencies *all, key_of *key)
{
    struct pairing_queue queue = {0};
    VECTOR_EACH (dependency, all)
        if (!dependency->partner)
            VECTOR_PUSH(&queue, dependency);
    if (queue.count)
        qsort_r(queue.items, queue.count, sizeof *queue.items, compare, &key);
    return queue;
}

static void pair_by(struct dependencies *before, struct dependencies *after, key_of *key)
{
    AUTO_FREE struct pairing_queue old = unpaired(before, key);
    AUTO_FREE struct pairing_queue new = unpaired(after, key);
    for (size_t i = 0, j = 0; i < old.count && j < new.count;) {
        int order = slice_compare(key(old.items[i]->path), key(new.items[j]->path));
        if (order == 0) {
            old.items[i]->partner = new.items[j];
            new.items[j]->partner = old.items[i];
        }
        i += order <= 0;
        j += order >= 0;
    }
}

void dependencies_pair(struct dependencies *before, struct dependencies *after)
{
    pair_by(before, after, whole_name);
    pair_by(before, after, package_name);
}
