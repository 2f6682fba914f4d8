/* `left // right`, without copying keys, and without copying a large set for a small change.
 *
 * Small sets are merged by a plan that is remembered for their pair of shapes. Larger ones are
 * stacked as layers, and merged only if someone needs the whole set or searches it often. Beyond
 * the first few, a layer is a quarter smaller than the one below or else merged into it, so there
 * are few to search, and a run of n updates takes n log n. */
#include "lang/eval/attrs.h"
#include "lang/eval/force.h"
#include "lang/eval/shape.h"

enum {
    LEAST_LAYERED = 12, /* attributes that are worth a layer rather than a copy */
    FREE_DEPTH = 6,     /* layers that may be of any size */
    LEAST_DEEP_LAYER = 8,
    SEARCHES_PER_ATTRIBUTE = 4, /* after which layers are merged */
    PLAN_COUNT = 4096,
};

struct layers {
    struct shape *none; /* NULL, where a flat set has its shape */
    struct attrs *top;
    value below; /* NULL once `top` is the whole set */
    uint32_t depth;
    uint32_t patience; /* searches to go until merging is worth its time and memory */
};

struct update_plan {
    const struct shape *left;
    const struct shape *right;
    struct shape *result;
    /* For each attribute of the result: twice its index, plus 1 if that is in the right set. */
    const uint32_t *sources;
};

static struct update_plan plans[PLAN_COUNT];

void updates_start(void)
{
    heap_register_cache(plans, sizeof plans);
}

static size_t merge_keys(const struct shape *left, const struct shape *right, uint32_t *sources)
{
    size_t count = 0;
    uint32_t in_left = 0;
    uint32_t in_right = 0;
    while (in_left < left->count && in_right < right->count) {
        symbol first = left->keys[in_left];
        symbol second = right->keys[in_right];
        sources[count++] = first < second ? 2 * in_left : 2 * in_right + 1;
        in_left += first <= second;
        in_right += first >= second;
    }
    while (in_left < left->count) {
        sources[count++] = 2 * in_left++;
    }
    while (in_right < right->count) {
        sources[count++] = 2 * in_right++ + 1;
    }
    return count;
}

static struct update_plan make_plan(const struct shape *left, const struct shape *right)
{
    uint32_t *sources = heap_allocate_bytes(((size_t)left->count + right->count) * sizeof *sources);
    size_t count = merge_keys(left, right, sources);
    struct shape *draft = shape_draft(count);
    for (size_t index = 0; index < count; index++) {
        const struct shape *from = sources[index] % 2 ? right : left;
        draft->keys[index] = from->keys[sources[index] / 2];
        draft->keys[count + index] = from->keys[from->count + sources[index] / 2];
    }
    return (struct update_plan){left, right, shape_finish(draft), sources};
}

static struct attrs *merge(const struct attrs *left, const struct attrs *right)
{
    uint64_t hash = ((uintptr_t)left->shape * 31 + (uintptr_t)right->shape) * 0x9e3779b97f4a7c15U;
    struct update_plan *remembered = &plans[(hash >> 40) % PLAN_COUNT];
    struct update_plan plan = *remembered;
    if (plan.left != left->shape || plan.right != right->shape) {
        plan = make_plan(left->shape, right->shape);
        *remembered = plan;
    }
    struct attrs *merged = attrs_allocate(plan.result);
    for (uint32_t index = 0, count = plan.result->count; index < count; index++) {
        uint32_t source = plan.sources[index];
        merged->values[index] = (source % 2 ? right : left)->values[source / 2];
    }
    return merged;
}

/* Its shape is NULL if the set is really a `struct layers`. */
static struct attrs *as_flat(value set)
{
    return value_object(set, TAG_ATTRS);
}

/* The top layer of a set, and in `*set` what lies below it, or NULL. */
static struct attrs *peel(value *set)
{
    struct attrs *flat = as_flat(*set);
    if (flat->shape) {
        *set = NULL;
        return flat;
    }
    const struct layers *layers = value_object(*set, TAG_ATTRS);
    *set = layers->below;
    return layers->top;
}

struct attrs *attrs_snapshot(value set)
{
    struct attrs *merged = peel(&set);
    while (set) {
        merged = merge(peel(&set), merged);
    }
    return merged;
}

struct attrs *attrs_flatten(value layered)
{
    struct layers *layers = value_object(layered, TAG_ATTRS);
    layers->top = attrs_snapshot(layered);
    layers->below = NULL;
    return layers->top;
}

void attrs_settle(value set)
{
    while (set) {
        struct attrs *layer = peel(&set);
        for (uint32_t index = 0; index < attrs_count(layer); index++) {
            if (value_tag(value_peek(layer->values[index])) != TAG_THUNK) {
                force_slot(&layer->values[index]);
            }
        }
    }
}

size_t attrs_size_bound(value set)
{
    size_t bound = 0;
    while (set) {
        bound += attrs_count(peel(&set));
    }
    return bound;
}

static value add_layer(value below, struct attrs *top)
{
    struct layers *layers = heap_allocate(sizeof *layers);
    *layers = (struct layers){.top = top, .below = below, .depth = 1};
    for (; below; layers->depth++) {
        layers->patience += attrs_count(peel(&below)) * SEARCHES_PER_ATTRIBUTE;
    }
    return value_tagged(layers, TAG_ATTRS);
}

static uint32_t depth_of(value set)
{
    const struct layers *layers = value_object(set, TAG_ATTRS);
    return as_flat(set)->shape || !layers->below ? 1 : layers->depth;
}

static value put_on(value below, struct attrs *top)
{
    while (below) {
        value rest = below;
        struct attrs *next = peel(&rest);
        size_t count = attrs_count(next);
        bool is_larger = count >= LEAST_DEEP_LAYER && count - count / 4 > attrs_count(top);
        if (count + attrs_count(top) >= LEAST_LAYERED &&
            (depth_of(below) < FREE_DEPTH || is_larger)) {
            return add_layer(rest ? below : attrs_value(next), top);
        }
        top = merge(next, top);
        below = rest;
    }
    return attrs_value(top);
}

static bool is_empty(value set)
{
    const struct shape *shape = as_flat(set)->shape;
    return shape && shape->count == 0;
}

value attrs_update(value left, value right)
{
    if (is_empty(left) || is_empty(right)) {
        return is_empty(left) ? right : left;
    }
    if (depth_of(right) > FREE_DEPTH) {
        return put_on(left, as_attrs(right));
    }
    struct attrs *top = peel(&right);
    return put_on(right ? attrs_update(left, right) : left, top);
}

/* The topmost layer that has the name, whose index is left in `*hint`. */
static inline struct attrs *find_layer(value set, symbol name, uint32_t *hint)
{
    if (!as_flat(set)->shape) {
        struct layers *layers = value_object(set, TAG_ATTRS);
        if (layers->below && layers->patience-- == 0) {
            attrs_flatten(set);
        }
    }
    while (set) {
        struct attrs *layer = peel(&set);
        const struct shape *shape = layer->shape;
        if (shape_may_have(shape, name) && ((*hint < shape->count && shape->keys[*hint] == name) ||
                                            shape_search(shape, name, hint))) {
            return layer;
        }
    }
    return NULL;
}

value *attrs_search(value set, symbol name, uint32_t *hint)
{
    struct attrs *layer = find_layer(set, name, hint);
    return layer ? &layer->values[*hint] : NULL;
}

struct attribute attrs_entry(value set, symbol name)
{
    uint32_t index = 0;
    const struct attrs *layer = find_layer(set, name, &index);
    return layer ? (struct attribute){name, attrs_position(layer, index), layer->values[index]}
                 : (struct attribute){0};
}
