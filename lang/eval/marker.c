/* The collector reports each scanned object that a root points to, and goes no further. When it is
 * done, the rest is traced here, and its marks are set in the order of addresses. As for the
 * collector, a word is a pointer if it is at most one word past the start of an object. */
#include "lang/eval/marker.h"

#include "lang/eval/heap.h"
#include "store/util/vector.h"

#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

enum {
    BLOCK_SIZE = 4096, /* the collector's: it holds objects of one size and kind, or starts one */
    BLOCK_GRANULES = BLOCK_SIZE / HEAP_GRANULE,
    BITMAP_WORDS = BLOCK_GRANULES / 64,
    REGION_BLOCKS = 1024,
    REGION_SIZE = REGION_BLOCKS * BLOCK_SIZE,
    RANGE_LIMIT = 128, /* words of a large object that are scanned in one go */
    LOOKAHEAD = 16,    /* objects on their way from memory */
};

/* Filled in when the first pointer to it is met. */
struct block {
    uint64_t unmarked[BITMAP_WORDS]; /* a bit for each granule that starts such an object */
    uint32_t pointer_words;          /* in each object */
    uint16_t granules;               /* of each object, at most BLOCK_GRANULES; 0 if it has none */
    bool known;
};

/* Words that are still to be scanned. */
struct range {
    const uintptr_t *start;
    size_t count;
};

static struct {
    struct marker_kinds kinds;
    uint64_t starts[BLOCK_GRANULES + 1][BITMAP_WORDS]; /* by `granules` */
    VECTOR(uintptr_t) roots;
} marker;

/* One trace. It has a table of blocks for each region of the heap that it comes to. */
struct trace {
    uintptr_t lowest;
    uintptr_t span;
    struct block **regions;
    VECTOR(struct range) stack;
};

static void *address(uintptr_t word)
{
    return (void *)word; /* NOLINT(performance-no-int-to-ptr): any word may be a pointer */
}

static __attribute__((noinline)) void examine_block(struct block *block, void *start)
{
    block->known = true;
    if (GC_base(start) != start) {
        return;
    }
    size_t size;
    int kind = GC_get_kind_and_size(start, &size);
    block->pointer_words =
        kind == marker.kinds.scanned ? size / sizeof(uintptr_t) : kind == marker.kinds.headed;
    block->granules = MIN(size / HEAP_GRANULE, BLOCK_GRANULES);
    uint64_t *starts = marker.starts[block->granules];
    for (size_t at = starts[0] ? BLOCK_GRANULES : 0; at + block->granules <= BLOCK_GRANULES;
         at += block->granules) {
        starts[at / 64] |= UINT64_C(1) << at % 64;
    }
    memcpy(block->unmarked, starts, sizeof block->unmarked);
}

static inline __attribute__((always_inline)) void mark(struct trace *trace, uintptr_t word)
{
    uintptr_t offset = word - trace->lowest;
    if (offset >= trace->span || word % HEAP_GRANULE > sizeof word) {
        return;
    }
    struct block **region = &trace->regions[offset / REGION_SIZE];
    if (!*region) {
        *region = memory_zeroed(REGION_BLOCKS, sizeof **region);
    }
    struct block *block = *region + offset / BLOCK_SIZE % REGION_BLOCKS;
    if (!block->known) {
        examine_block(block, address(word - word % BLOCK_SIZE));
    }
    size_t granule = word / HEAP_GRANULE % BLOCK_GRANULES;
    uint64_t *bits = &block->unmarked[granule / 64], bit = UINT64_C(1) << granule % 64;
    if (*bits & bit) {
        *bits &= ~bit;
        if (block->pointer_words) {
            VECTOR_PUSH(&trace->stack,
                        (struct range){address(word - word % HEAP_GRANULE), block->pointer_words});
        }
    }
}

/* An object waits in a ring between leaving the stack and being read, while memory delivers it. */
static void follow_pointers(struct trace *trace)
{
    struct range ring[LOOKAHEAD];
    for (size_t entered = 0, left = 0; left < entered || trace->stack.count; left++) {
        for (; entered - left < LOOKAHEAD && trace->stack.count; entered++) {
            struct range *top = &trace->stack.items[trace->stack.count - 1], taken = *top;
            if (taken.count > RANGE_LIMIT) {
                *top = (struct range){taken.start + RANGE_LIMIT, taken.count - RANGE_LIMIT};
                taken.count = RANGE_LIMIT;
            } else {
                trace->stack.count--;
            }
            __builtin_prefetch(taken.start);
            __builtin_prefetch(taken.start + taken.count - 1);
            ring[entered % LOOKAHEAD] = taken;
        }
        struct range range = ring[left % LOOKAHEAD];
        for (size_t index = 0; index < range.count; index++) {
            mark(trace, range.start[index]);
        }
    }
}

static void hand_over_marks(const struct block *region, uintptr_t start)
{
    for (const struct block *block = region; block < region + REGION_BLOCKS;
         block++, start += BLOCK_SIZE) {
        for (size_t word = 0; block->granules && word < BITMAP_WORDS; word++) {
            for (uint64_t bits = marker.starts[block->granules][word] & ~block->unmarked[word];
                 bits; bits &= bits - 1) {
                GC_set_mark_bit(
                    address(start + (64 * word + (size_t)__builtin_ctzll(bits)) * HEAP_GRANULE));
            }
        }
    }
}

static void on_event(GC_EventType event)
{
    if (event != GC_EVENT_MARK_END) {
        return;
    }
    struct trace trace = {
        .lowest = (uintptr_t)GC_least_plausible_heap_addr / BLOCK_SIZE * BLOCK_SIZE,
    };
    trace.span = (uintptr_t)GC_greatest_plausible_heap_addr - trace.lowest;
    size_t region_count = trace.span / REGION_SIZE + 1;
    trace.regions = memory_zeroed(region_count, sizeof *trace.regions);
    VECTOR_EACH (root, &marker.roots) {
        mark(&trace, *root);
    }
    follow_pointers(&trace);
    for (size_t index = 0; index < region_count; index++) {
        if (trace.regions[index]) {
            hand_over_marks(trace.regions[index], trace.lowest + index * REGION_SIZE);
            free(trace.regions[index]);
        }
    }
    free(trace.regions);
    free(trace.stack.items);
    free(TAKE(marker.roots).items);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the collector gives the type */
static struct GC_ms_entry *note_root(GC_word *object, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit, GC_word environment)
{
    (void)limit;
    (void)environment;
    VECTOR_PUSH(&marker.roots, (uintptr_t)object);
    return top;
}

struct marker_kinds marker_install(void)
{
    GC_set_on_collection_event(on_event);
    marker.kinds = (struct marker_kinds){
        .scanned =
            (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(note_root), 0), 0, 1),
        .headed = (int)GC_new_kind(GC_new_free_list(), sizeof(void *) | GC_DS_LENGTH, 0, 1),
    };
    return marker.kinds;
}
