/* Boehm GC, set up for tagged pointers, and told when to collect rather than left to decide. */
#include "lang/eval/heap.h"

#include "lang/eval/failure.h"
#include "lang/eval/marker.h"
#include "store/util/text.h"
#include "store/util/vector.h"

#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    MIB = 1 << 20,
    BLOCK_SIZE = 4096,
    GROWTH = 8 * MIB,
    HUGE_PAGE = 2 * MIB,     /* the kernel aligns a mapping that is a whole number of them */
    SLACK = 64 * BLOCK_SIZE, /* free, so that the collector seldom grows the heap by itself */
    BALANCE = 30 * MIB,      /* when this much survives, as much garbage may pile up */
};

struct allocation_cache {
    void *memory;
    size_t size;
};

struct heap_free_lists heap_free_lists;

static struct {
    struct marker_kinds kinds;
    size_t reserved; /* by `grow` since the last collection, which counts it as allocated */
    size_t size;     /* before the last allocation */
    size_t allocated_earlier; /* than the last collection */
    unsigned stress;
    unsigned allocations; /* since the last collection, under stress */
    struct GC_stack_base outer_stack;
    void *outer_top;
    VECTOR(struct allocation_cache) caches;
} heap;

/* The bounds of the program's own static data, from the linker. */
extern char __data_start[], _end[];

static size_t allocated_lately(void)
{
    return GC_get_bytes_since_gc() - heap.reserved;
}

static void collect(void (*collector)(void))
{
    /* Unscanned cells are linked by pointers that the collector does not follow. */
    heap_free_lists = (struct heap_free_lists){0};
    VECTOR_EACH (cache, &heap.caches) {
        memset(cache->memory, 0, cache->size);
    }
    heap.allocated_earlier += allocated_lately();
    GC_enable();
    collector();
    GC_disable();
    heap.reserved = 0;
    heap.allocations = 0;
}

/* Asked when the heap is full, so what is in use and is not new survived the last collection. The
 * next will cost about as much as that, and is due when it should find enough garbage. The square
 * root gives the least time for the memory spent, and the half keeps the total time linear. */
static bool is_collection_due(void)
{
    double allocated = (double)allocated_lately();
    double survived = fmax((double)(GC_get_heap_size() - GC_get_free_bytes()) - allocated, 0);
    double mortality = fmax(1 - survived / (double)(heap.allocated_earlier + 8 * MIB), 0.25);
    return allocated * mortality >= fmax(sqrt(BALANCE * (survived + 8 * MIB)), survived / 2);
}

/* Huge pages spare most page faults and misses of the TLB. The collector cannot be asked for them,
 * so the heap is grown by way of an object that is advised and freed before anything touches it. */
static void grow(size_t size)
{
    char *reserved = GC_malloc_atomic_ignore_off_page(size);
    if (reserved) {
        madvise(reserved, size, MADV_HUGEPAGE);
        GC_free(reserved);
        heap.reserved += size;
    }
}

static bool has_room(size_t size)
{
    return GC_get_free_bytes() + GC_get_unmapped_bytes() >= size + SLACK;
}

static void make_room(size_t size)
{
    /* Each piece of the heap may end in a gap that is just too small. If the free blocks are more
     * scattered than that, the collector grows the heap by itself. */
    bool is_full = !has_room(size * (1 + heap.size / GROWTH)) || GC_get_heap_size() > heap.size;
    if (heap.stress ? ++heap.allocations >= heap.stress : is_full && is_collection_due()) {
        collect(GC_gcollect);
    }
    /* A short evaluation is quicker without clearing a huge page. */
    if (!has_room(size) && GC_get_heap_size() + size > MIB) {
        grow(roundup(size + GROWTH - MIB, HUGE_PAGE));
    }
    heap.size = GC_get_heap_size();
}

static void *allocate_one(size_t size, int kind)
{
    make_room(size);
    void *memory = GC_generic_malloc(size, kind);
    if (!memory) {
        collect(GC_gcollect_and_unmap);
        memory = GC_generic_malloc(size, kind);
    }
    if (!memory && size > BLOCK_SIZE) {
        fail("out of memory: cannot allocate %s", text_size(size).text);
    }
    if (!memory) {
        /* There is no room to build a report in. */
        (void)fputs("error: out of memory while evaluating\n", stderr);
        _Exit(1);
    }
    return memory;
}

static void *refill(void **lists, size_t size, int kind)
{
    if (size == 0 || size > HEAP_SMALL_LIMIT || heap.stress) {
        return allocate_one(size, kind);
    }
    size_t granules = (size + HEAP_GRANULE - 1) / HEAP_GRANULE;
    make_room(BLOCK_SIZE);
    GC_generic_malloc_many(granules * HEAP_GRANULE, kind, &lists[granules]);
    void **cell = lists[granules];
    if (!cell) {
        return allocate_one(size, kind);
    }
    lists[granules] = *cell;
    *cell = NULL;
    return cell;
}

void *heap_allocate_slowly(size_t size)
{
    return refill(heap_free_lists.scanned, size, heap.kinds.scanned);
}

void *heap_allocate_bytes_slowly(size_t size)
{
    return refill(heap_free_lists.unscanned, size, GC_I_PTRFREE);
}

void *heap_allocate_headed(size_t size)
{
    return size <= HEAP_SMALL_LIMIT ? heap_allocate(size) : allocate_one(size, heap.kinds.headed);
}

void *heap_grow(const void *old, size_t used, size_t size)
{
    void *grown = heap_allocate(size);
    return used ? memcpy(grown, old, used) : grown;
}

void heap_start(unsigned stress)
{
    heap.stress = stress;
    if (GC_is_init_called()) {
        return;
    }
    /* Otherwise every object would be padded by a byte, which doubles the commonest size. */
    GC_set_all_interior_pointers(0);
    GC_set_no_dls(1);
    GC_set_dont_precollect(1);
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_INIT();
    GC_disable();
    GC_add_roots(__data_start, _end);
    /* Tags, and a link to the slots of a closure. */
    for (size_t offset = 1; offset <= sizeof(value); offset++) {
        GC_register_displacement(offset);
    }
    heap.kinds = marker_install();
}

void heap_enter_stack(void *bottom)
{
    GC_get_my_stackbottom(&heap.outer_stack);
    heap.outer_top = __builtin_frame_address(0);
    GC_add_roots(heap.outer_top, heap.outer_stack.mem_base);
    GC_set_stackbottom(NULL, &(struct GC_stack_base){.mem_base = bottom});
}

void heap_leave_stack(void)
{
    GC_set_stackbottom(NULL, &heap.outer_stack);
    GC_remove_roots(heap.outer_top, heap.outer_stack.mem_base);
}

void heap_register_cache(void *cache, size_t size)
{
    memset(cache, 0, size);
    VECTOR_EACH (known, &heap.caches) {
        if (known->memory == cache) {
            return;
        }
    }
    VECTOR_PUSH(&heap.caches, (struct allocation_cache){cache, size});
}

void heap_release(void)
{
    /* A block is unmapped only once it has been free for two whole cycles. */
    for (int cycle = 0; cycle < 3 && GC_is_init_called(); cycle++) {
        collect(GC_gcollect_and_unmap);
    }
}
