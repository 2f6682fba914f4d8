#include "store/cache/closure_walk.h"

#include "store/local/gc/roots.h"
#include "store/util/text.h"

static struct closure_node *node_of(struct closure_walk *walk, const char *path)
{
    struct map_entry *entry = map_insert(&walk->nodes, slice_of(path));
    if (!entry->value) {
        struct closure_node *node = entry->value = NEW(struct closure_node);
        node->candidate = candidates_find(walk->candidates, path);
    }
    return entry->value;
}

static bool first_visit(const struct closure_walk *walk, struct closure_node *node)
{
    bool first = node->visit != walk->visit;
    node->visit = walk->visit;
    return first;
}

/* Fills in what each of `level` needs, and gathers in `next` those not seen before. */
static bool descend(struct closure_walk *walk, const struct candidate_list *level, bool hold,
                    struct candidate_list *next, struct error *error)
{
    AUTO_STRINGS references = {0}, invalid = {0};
    VECTOR_EACH (item, level) {
        node_of(walk, (*item)->path)->needs.count = 0;
        if ((*item)->chosen)
            strings_add_all(&references, &(*item)->chosen->narinfo.info.references);
    }
    if (references.count == 0)
        return true;
    strings_make_set(&references);
    if ((hold && !store_add_temporary_roots(walk->store, &references, error)) ||
        !store_select_invalid(walk->store, &references, &invalid, error))
        return false;
    VECTOR_EACH (item, level) {
        if (!(*item)->chosen)
            continue;
        struct closure_node *node = node_of(walk, (*item)->path);
        VECTOR_EACH (reference, &(*item)->chosen->narinfo.info.references) {
            if (!strings_set_has(&invalid, *reference) || text_equal(*reference, (*item)->path))
                continue;
            struct closure_node *need = node_of(walk, *reference);
            VECTOR_PUSH(&node->needs, need);
            if (first_visit(walk, need))
                VECTOR_PUSH(next, need->candidate);
        }
    }
    return true;
}

/* Appends `root` and all that it needs, references first, and finds out which are complete. One
 * that is met again while it is still open counts as incomplete, so no cycle is ever complete. */
static void append_closure(struct closure_walk *walk, struct closure_node *root,
                           struct closure_order *order)
{
    AUTO_VECTOR(struct closure_node *) stack = {0};
    for (struct closure_node *next = root; next || stack.count;) {
        if (next && first_visit(walk, next)) {
            next->complete = false;
            next->next_need = 0;
            VECTOR_PUSH(&stack, next);
        }
        if (stack.count == 0)
            return;
        struct closure_node *top = stack.items[stack.count - 1];
        next = top->next_need < top->needs.count ? top->needs.items[top->next_need++] : NULL;
        if (next)
            continue;
        bool complete = top->candidate->chosen;
        VECTOR_EACH (need, &top->needs)
            complete = complete && (*need)->complete;
        top->complete = complete;
        top->position = order->count;
        VECTOR_PUSH(order, top);
        stack.count--;
    }
}

struct closure_order closure_walk_order(struct closure_walk *walk, const struct strings *paths)
{
    struct closure_order order = {0};
    walk->visit++;
    VECTOR_EACH (path, paths)
        append_closure(walk, node_of(walk, *path), &order);
    return order;
}

bool closure_walk_explore(struct closure_walk *walk, const struct strings *paths, bool hold,
                          struct strings *offered, struct error *error)
{
    AUTO_FREE struct candidate_list next = {0};
    walk->visit++;
    VECTOR_EACH (path, paths) {
        struct closure_node *node = node_of(walk, *path);
        if (first_visit(walk, node))
            VECTOR_PUSH(&next, node->candidate);
    }
    while (next.count) {
        AUTO_FREE struct candidate_list level = TAKE(next);
        if (!candidates_choose(walk->candidates, &level, error) ||
            !descend(walk, &level, hold, &next, error))
            return false;
    }
    free(closure_walk_order(walk, paths).items); /* for `complete` */
    VECTOR_EACH (path, paths) {
        if (node_of(walk, *path)->complete)
            strings_add(offered, *path);
    }
    strings_make_set(offered);
    return true;
}

bool closure_walk_has_explored(const struct closure_walk *walk, const char *path)
{
    return map_has(&walk->nodes, path);
}

void closure_walk_free(struct closure_walk *walk)
{
    VECTOR_EACH (entry, &walk->nodes) {
        struct closure_node *node = entry->value;
        free(node->needs.items);
        free(node);
    }
    map_free(&walk->nodes);
}
