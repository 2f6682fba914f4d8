/* Making shapes (attrs.h) and searching them. Private to lang/. */
#pragma once

#include "lang/eval/attrs.h"

#include <sys/param.h>

/* A shape with more keys would have every bit of `filter` set. After its positions it has a second
 * filter, of a byte for each key, so that passing over a large layer seldom takes a search. */
enum { SHAPE_SMALL_LIMIT = 256 };

static inline size_t shape_size(size_t count)
{
    return sizeof(struct shape) + count * (sizeof(symbol) + sizeof(position)) +
           (count > SHAPE_SMALL_LIMIT ? count : 0);
}

/* The number of the name's bit in that filter. */
static inline size_t shape_filter_bit(const struct shape *shape, symbol name)
{
    return (uint64_t)(name * 0x9e3779b1U) * shape->count >> (32 - 3);
}

static inline position *shape_positions(struct shape *shape)
{
    return shape->keys + shape->count;
}

/* A shape whose keys and positions the caller fills in and hands to shape_finish, with no
 * evaluation in between. That returns a shape with the same contents, if possible one in use. */
struct shape *shape_draft(size_t count);
struct shape *shape_finish(struct shape *draft);

/* Completes a shape that was not made by shape_draft. */
void shape_seal(struct shape *shape);

static inline bool shape_may_have(const struct shape *shape, symbol name)
{
    return shape->filter >> name % 64 & 1;
}

/* Whether the shape has the key. If so, its index is left in `*index`. */
static inline bool shape_search(const struct shape *shape, symbol name, uint32_t *index)
{
    if (!shape_may_have(shape, name)) {
        return false;
    }
    const symbol *low = shape->keys;
    uint32_t count = shape->count;
    if (count > SHAPE_SMALL_LIMIT) {
        const uint8_t *filter = (const uint8_t *)(low + 2UL * count);
        size_t bit = shape_filter_bit(shape, name);
        if (!(filter[bit / 8] >> bit % 8 & 1) || name < low[0] || name > low[count - 1]) {
            return false;
        }
        /* Keys are distinct, so one is no more places from an end than it differs from the key
         * there. That says much about a large set, whose names were mostly interned in one run. */
        uint32_t first = count - 1 - MIN(low[count - 1] - name, count - 1);
        count = MIN(name - low[0], count - 1) + 1 - first;
        low += first;
    }
    for (; count > 1; count -= count / 2) {
        low = low[count / 2] <= name ? low + count / 2 : low;
    }
    if (*low == name) {
        *index = (uint32_t)(low - shape->keys);
    }
    return *low == name;
}

/* Each empties its cache, and must be called at the start of an evaluation. */
void shapes_start(void);
void updates_start(void);
