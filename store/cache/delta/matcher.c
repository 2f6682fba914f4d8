/* A rolling hash picks *anchors*: the places where it is small, which are the same in both archives
 * wherever their bytes are. An anchor that the base has too seeds an exact match. Then each match
 * grows into the gaps beside it for as long as most bytes agree. */
#include "store/cache/delta/matcher.h"

#include <sys/param.h>

#include "store/util/interrupt.h"

enum {
    WINDOW = 32, /* the bytes that a hash depends on */
    SLOT_BITS_LIMIT = 24,
    CHECK_BITS = 20,      /* of the hash, kept in a slot below the place */
    CLOSEST_ANCHORS = 16, /* on average, in bytes */

    SWITCH_COST = 8,       /* the corrections that a new distance must spare */
    REVISION_LIMIT = 4096, /* bytes that a match may take back from earlier ones */
    MISMATCH_PENALTY = 2,  /* an equal byte scores 1 */
    GIVE_UP = 256,         /* growth ends this far below its best score */

    BLOCK_SIZE = 8192,
    BLOCK_COUNT = 256,
    CHUNK_SIZE = 256 << 10,
};

struct base_index {
    const struct nar_outline *base;
    uint64_t mixed[256]; /* a random number for each byte */
    uint64_t threshold;  /* below which a hash makes an anchor */
    unsigned slot_bits;
    uint64_t *slots; /* the place after a window, and the check; 0 if free */
};

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * 0xbf58476d1ce4e5b9U;
    return (value ^ value >> 29) * 0x94d049bb133111ebU;
}

static uint64_t roll(const struct base_index *index, uint64_t hash, uint8_t byte)
{
    return (hash << (64 / WINDOW)) + index->mixed[byte];
}

static uint64_t *slot_of(const struct base_index *index, uint64_t hash, uint64_t *check)
{
    uint64_t mixed = mix(hash);
    *check = mixed >> 16 & ((1U << CHECK_BITS) - 1);
    return &index->slots[mixed >> (64 - index->slot_bits)];
}

bool base_index_make(const struct nar_outline *base, struct base_index **made, struct error *error)
{
    AUTO_BASE_INDEX *index = NEW(struct base_index);
    index->base = base;
    for (size_t i = 0; i < ARRAY_LENGTH(index->mixed); i++)
        index->mixed[i] = mix((i + 1) * 0x9e3779b97f4a7c15U);
    index->slot_bits = 8;
    while (index->slot_bits < SLOT_BITS_LIMIT && base->size >> index->slot_bits > CLOSEST_ANCHORS)
        index->slot_bits++;
    index->threshold = UINT64_MAX / MAX(CLOSEST_ANCHORS, 2 * base->size >> index->slot_bits);
    index->slots = memory_zeroed((size_t)1 << index->slot_bits, sizeof *index->slots);

    AUTO_NAR_READER reader = {.outline = base};
    AUTO_FREE uint8_t *chunk = memory_allocate(CHUNK_SIZE);
    uint64_t hash = 0, threshold = index->threshold, check;
    for (uint64_t start = 0; start < base->size; start += CHUNK_SIZE) {
        size_t length = MIN(CHUNK_SIZE, base->size - start);
        if (!interrupt_check(error) || !nar_reader_read(&reader, start, chunk, length, error))
            return false;
        for (size_t i = 0; i < length; i++) {
            hash = roll(index, hash, chunk[i]);
            if (hash >= threshold)
                continue;
            uint64_t *slot = slot_of(index, hash, &check);
            *slot = (start + i + 1) << CHECK_BITS | check;
        }
    }
    *made = TAKE(index);
    return true;
}

void base_index_free(struct base_index **index)
{
    if (*index)
        free((*index)->slots);
    free(TAKE(*index));
}

struct search {
    const struct base_index *index;
    const uint8_t *target;
    size_t size;
    struct matches *matches;

    struct nar_reader reader;
    struct error failure;       /* after which the base seems to have ended */
    uint64_t held[BLOCK_COUNT]; /* the number of each block of the base that is here, plus 1 */
    uint8_t blocks[BLOCK_COUNT][BLOCK_SIZE];
};

/* Points at the base's byte at `place`, in a block that holds until the next call; NULL if none. */
static inline const uint8_t *base_at(struct search *search, uint64_t place)
{
    uint64_t size = search->index->base->size, number = place / BLOCK_SIZE;
    uint8_t *block = search->blocks[number % BLOCK_COUNT];
    if (place >= size)
        return NULL;
    if (search->held[number % BLOCK_COUNT] != number + 1) {
        uint64_t start = number * BLOCK_SIZE;
        if (search->failure.message ||
            !nar_reader_read(&search->reader, start, block, MIN(BLOCK_SIZE, size - start),
                             &search->failure))
            return NULL;
        search->held[number % BLOCK_COUNT] = number + 1;
    }
    return block + place % BLOCK_SIZE;
}

static bool agrees(struct search *search, size_t at, int64_t distance)
{
    const uint8_t *byte = base_at(search, at + distance);
    return byte && *byte == search->target[at];
}

static size_t exact_end(struct search *search, size_t at, int64_t distance)
{
    for (const uint8_t *base; at < search->size && (base = base_at(search, at + distance));) {
        uint64_t place = at + distance;
        size_t length = MIN(BLOCK_SIZE - place % BLOCK_SIZE, search->index->base->size - place);
        length = MIN(length, search->size - at);
        if (memcmp(base, search->target + at, length) != 0) {
            while (*base++ == search->target[at])
                at++;
            break;
        }
        at += length;
    }
    return at;
}

/* The exact match around `at`, which reaches back no further than `earliest`. */
static struct match exact_match(struct search *search, size_t at, size_t earliest, int64_t distance)
{
    size_t start = at;
    while (start > earliest && agrees(search, start - 1, distance))
        start--;
    return (struct match){start, exact_end(search, at, distance), distance};
}

/* Whether `distance` would do nearly as well as the match does. */
static bool serves_too(struct search *search, const struct match *match, int64_t distance)
{
    size_t at = match->start;
    for (unsigned misses = 0; misses < SWITCH_COST; misses++, at++)
        if ((at = exact_end(search, at, distance)) >= match->end)
            return true;
    return false;
}

/* A later anchor may show that bytes which occur often were taken from the wrong place. */
static void add_seed(struct matches *matches, struct match seed)
{
    while (matches->count && matches->items[matches->count - 1].start >= seed.start)
        matches->count--;
    struct match *last = matches->count ? &matches->items[matches->count - 1] : NULL;
    if (last && last->end > seed.start)
        seed.start = last->end;
    VECTOR_PUSH(matches, seed);
}

/* Tries the anchor that ends at `at`. Returns where to go on. */
static size_t try_anchor(struct search *search, size_t at, uint64_t hash)
{
    struct matches *matches = search->matches;
    const struct match *last = matches->count ? &matches->items[matches->count - 1] : NULL;
    struct match seed = {0};
    if (last)
        seed = exact_match(search, at, last->end, last->distance);
    if (seed.start + WINDOW > at || !last) {
        uint64_t check, slot = *slot_of(search->index, hash, &check);
        if (!slot || (slot & ((1U << CHECK_BITS) - 1)) != check)
            return at;
        size_t earliest = last && last->end > REVISION_LIMIT ? last->end - REVISION_LIMIT : 0;
        seed = exact_match(search, at, earliest, (int64_t)((slot >> CHECK_BITS) - at));
        if (seed.start + WINDOW > at)
            return at;
        if (last && serves_too(search, &seed, last->distance))
            return seed.end;
    }
    add_seed(matches, seed);
    return seed.end;
}

static void find_seeds(struct search *search)
{
    const struct base_index *index = search->index;
    uint64_t hash = 0;
    for (size_t at = 0, warm_at = WINDOW; at < search->size;) {
        hash = roll(index, hash, search->target[at++]);
        if (hash >= index->threshold || at < warm_at)
            continue;
        size_t next = try_anchor(search, at, hash);
        if (next > at) {
            warm_at = next + 1;
            at = next - WINDOW + 1;
        }
    }
}

/* How many of the `room` bytes from `at` on, in the direction `step`, are worth taking. */
static size_t growth(struct search *search, size_t at, int step, size_t room, int64_t distance)
{
    size_t best_length = 0;
    int64_t score = 0, best = 0;
    for (size_t length = 1; length <= room && score > best - GIVE_UP; length++, at += step) {
        const uint8_t *byte = base_at(search, at + distance);
        if (!byte)
            break;
        score += *byte == search->target[at] ? 1 : -MISMATCH_PENALTY;
        if (score > best) {
            best = score;
            best_length = length;
        }
    }
    return best_length;
}

/* Where two matches that overlap from `start` to `end` meet with the fewest corrections. */
static size_t best_border(struct search *search, size_t start, size_t end, int64_t before,
                          int64_t after)
{
    size_t border = start;
    int64_t lead = 0, best = 0;
    for (size_t at = start; at < end; at++) {
        lead += agrees(search, at, before) - agrees(search, at, after);
        if (lead > best) {
            best = lead;
            border = at + 1;
        }
    }
    return border;
}

static void grow_seeds(struct search *search)
{
    struct match *last = NULL;
    VECTOR_EACH (seed, search->matches) {
        struct match match = *seed;
        size_t gap_start = last ? last->end : 0, room = match.start - gap_start;
        bool aligned = last && last->distance == match.distance;
        if (last)
            last->end += growth(search, gap_start, 1, room, last->distance);
        if (!aligned || last->end < match.start)
            match.start -= growth(search, match.start - 1, -1, room, match.distance);
        if (aligned && match.start <= last->end + WINDOW) {
            last->end = match.end;
            continue;
        }
        if (last && last->end > match.start)
            last->end = match.start =
                best_border(search, match.start, last->end, last->distance, match.distance);
        last = last ? last + 1 : search->matches->items;
        *last = match;
    }
    if (!last)
        return;
    last->end += growth(search, last->end, 1, search->size - last->end, last->distance);
    search->matches->count = (size_t)(last - search->matches->items) + 1;
}

bool matches_find(const struct base_index *index, struct slice target, struct matches *matches,
                  struct error *error)
{
    AUTO_FREE struct search *search = NEW(struct search);
    search->index = index;
    search->target = (const uint8_t *)target.data;
    search->size = target.length;
    search->matches = matches;
    search->reader.outline = index->base;
    find_seeds(search);
    grow_seeds(search);
    nar_reader_close(&search->reader);
    return !search->failure.message || error_move(error, &search->failure);
}
