#include "lang/eval/shape.h"

#include "lang/eval/code/code.h"
#include "lang/eval/failure.h"
#include "lang/eval/sort.h"

#include <endian.h>

/* Larger shapes are seldom made twice. */
enum { SHARED_LIMIT = SHAPE_SMALL_LIMIT, RECENT_COUNT = 4096 };

static struct shape *recent[RECENT_COUNT];

static union {
    struct shape shape;
    char room[sizeof(struct shape) + SHARED_LIMIT * (sizeof(symbol) + sizeof(position))];
} scratch;

void shapes_start(void)
{
    heap_register_cache(recent, sizeof recent);
}

struct shape *shape_draft(size_t count)
{
    if (count > COLLECTION_LIMIT) {
        fail("cannot make a set of %zu attributes: the limit is %d", count, COLLECTION_LIMIT);
    }
    struct shape *draft =
        count <= SHARED_LIMIT ? &scratch.shape : heap_allocate_headed(shape_size(count));
    draft->count = (uint32_t)count;
    return draft;
}

void shape_seal(struct shape *shape)
{
    uint64_t filter = 0;
    for (uint32_t index = 0; index < shape->count; index++) {
        filter |= UINT64_C(1) << shape->keys[index] % 64;
    }
    shape->filter = filter;
    if (shape->count <= SHAPE_SMALL_LIMIT) {
        return;
    }
    uint8_t *bits = memset(shape_positions(shape) + shape->count, 0, shape->count);
    for (uint32_t index = 0; index < shape->count; index++) {
        size_t bit = shape_filter_bit(shape, shape->keys[index]);
        bits[bit / 8] |= 1U << bit % 8;
    }
}

struct shape *shape_finish(struct shape *draft)
{
    if (draft != &scratch.shape) {
        shape_seal(draft);
        return draft;
    }
    uint64_t hash = 0;
    for (size_t index = 0, count = draft->count; index < count; index++) {
        uint64_t pair;
        memcpy(&pair, draft->keys + 2 * index, sizeof pair);
        hash = (hash << 5 | hash >> 59) + pair;
    }
    struct shape **slot = &recent[(hash * 0x9e3779b97f4a7c15U >> 40) % RECENT_COUNT];
    size_t size = shape_size(draft->count);
    if (!*slot || (*slot)->count != draft->count ||
        memcmp((*slot)->keys, draft->keys, size - sizeof *draft) != 0) {
        struct shape *copy = memcpy(heap_allocate_headed(size), draft, size);
        shape_seal(copy);
        *slot = copy;
    }
    return *slot;
}

/* Most comparisons are settled by the first bytes, without reading the names again. */
struct sort_key {
    uint64_t prefix;
    symbol name;
    uint32_t index;
};

static bool name_less(const void *first, const void *second, void *data)
{
    (void)data;
    const struct sort_key *left = first;
    const struct sort_key *right = second;
    if (left->prefix != right->prefix) {
        return left->prefix < right->prefix;
    }
    return string_compare(symbol_string(left->name), symbol_string(right->name)) < 0;
}

static uint32_t *sort_names(const struct shape *shape)
{
    struct sort_key nearby[SHARED_LIMIT];
    struct sort_key *keys =
        shape->count <= SHARED_LIMIT ? nearby : heap_allocate_bytes(shape->count * sizeof *keys);
    for (uint32_t index = 0; index < shape->count; index++) {
        const struct string *name = symbol_string(shape->keys[index]);
        /* Symbols are padded to whole words. */
        uint64_t prefix;
        memcpy(&prefix, name->bytes, sizeof prefix);
        prefix = be64toh(prefix) & (name->length < 8 ? ~(UINT64_MAX >> 8 * name->length) : ~0UL);
        keys[index] = (struct sort_key){prefix, shape->keys[index], index};
    }
    sort_items(keys, shape->count, (struct sorting){sizeof *keys, name_less, NULL});
    size_t size = shape->count * sizeof(uint32_t);
    uint32_t *order = shape->permanent ? code_allocate(size) : heap_allocate_bytes(size);
    for (uint32_t index = 0; index < shape->count; index++) {
        order[index] = keys[index].index;
    }
    return order;
}

const uint32_t *attrs_order(const struct attrs *attrs)
{
    static const uint32_t trivial[] = {0};
    struct shape *shape = attrs->shape;
    if (shape->count < 2) {
        return trivial;
    }
    if (!shape->order) {
        shape->order = sort_names(shape);
    }
    return shape->order;
}
