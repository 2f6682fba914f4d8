/* A backtracking matcher with its own stack.
 *
 * Nearly every real search needs little backtracking, so a search starts with no bookkeeping and an
 * allowance of steps proportional to the text. If that runs out it starts again, now remembering
 * the outcome of each branch at each position, which visits every such pair once.
 *
 * An outcome depends on the pair alone, except inside a loop that can go round without consuming:
 * there it also depends on how often the loops were entered at this position, so it is remembered
 * only while none was. Such loops nested in each other are the one way to reach the hard limit. */
#include "lang/builtins/regex/program.h"
#include "lang/builtins/regex/regex.h"
#include "store/util/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUICK_STEPS_PER_BYTE = 32,
    QUICK_STEPS = 1024,
    STEPS_PER_OUTCOME = 256,
    STEPS = 50 * 1000 * 1000,
    MAX_MEMORY = 1 << 30, /* for the outcomes, and again for the stack */
};

enum outcome { VISITED = 1, MATCHED = 2 };

/* What to do on backtracking. */
enum frame_kind {
    FRAME_RESUME,        /* continue at `index`, `position` */
    FRAME_RESUME_FAILED, /* the same, unless a match was found since */
    FRAME_SHORTEN,       /* continue at `index` one byte before `position`, down to `extra` */
    FRAME_CAPTURE,       /* put `position` back into the slot `index` */
    FRAME_ENTRIES,       /* put `position` and `extra` back as the entries of the loop `index` */
    FRAME_LAST_ENTRY,    /* put `position` back as `last_entry` */
    FRAME_OUTCOME,       /* record whether the branch `index` led to a match from `position` */
};

struct search_frame {
    uint32_t kind : 4;
    uint32_t index : 28;
    uint32_t position;
    uint32_t extra;
    uint32_t matches; /* the count of matches when it was pushed */
};

struct loop_entries {
    uint32_t position;
    uint32_t count;
};

/* Which matches an attempt accepts. */
enum goal { GOAL_WHOLE, GOAL_LONGEST, GOAL_LONGEST_NOT_EMPTY };

struct regex_search {
    const struct regex *regex;
    const unsigned char *text;
    size_t length;
    bool has_match;           /* `spans` holds a match, after which the next one is sought */
    struct regex_span *spans; /* the best match so far */
    uint32_t *slots;          /* the captures along the path being tried */
    size_t group_capacity;
    struct search_frame *stack;
    size_t depth;
    size_t stack_capacity;
    struct loop_entries *entries; /* for each branch, if the expression has an empty loop */
    uint32_t last_entry;          /* where such a loop was last entered on this path */
    uint8_t *outcomes;            /* two bits for each position and branch; NULL while quick */
    int64_t steps_left;
    uint32_t matches; /* counts the times that a path reached the end of the program */
    enum goal goal;
};

/* A place in the program and in the text. */
struct thread {
    const struct regex_instruction *next;
    uint32_t position;
};

static void grow_stack(struct regex_search *search)
{
    size_t limit = MAX_MEMORY / sizeof *search->stack;
    if (search->stack_capacity >= limit) {
        search->steps_left = 0;
    }
    search->stack_capacity += search->stack_capacity >= limit ? 1024 : search->stack_capacity + 256;
    search->stack = memory_resize(search->stack, search->stack_capacity, sizeof *search->stack);
}

static inline void push(struct regex_search *search, enum frame_kind kind, size_t index,
                        uint32_t position, uint32_t extra)
{
    if (search->depth == search->stack_capacity) {
        grow_stack(search);
    }
    search->stack[search->depth++] =
        (struct search_frame){kind, (uint32_t)index, position, extra, search->matches};
}

static size_t index_of(const struct regex_search *search, const struct regex_instruction *code)
{
    return (size_t)(code - search->regex->code);
}

static size_t row_size(const struct regex_search *search)
{
    return (search->regex->branch_count + 3) / 4;
}

static uint8_t *outcome_byte(const struct regex_search *search, uint32_t branch, uint32_t position)
{
    return search->outcomes + position * row_size(search) + branch / 4;
}

/* Outcomes at the place where a search starts may stem from another goal or an unfinished path. */
static void forget_outcomes(struct regex_search *search, uint32_t position)
{
    if (search->outcomes) {
        memset(outcome_byte(search, 0, position), 0, row_size(search));
    }
}

/* A second visit cannot give a longer match than the first, so it only has to be counted. */
static bool already_visited(struct regex_search *search, const struct thread *thread)
{
    if (thread->next->in_empty_loop && search->last_entry == thread->position) {
        return false;
    }
    uint32_t branch = thread->next->argument;
    uint8_t *byte = outcome_byte(search, branch, thread->position);
    unsigned outcome = *byte >> (branch % 4 * 2);
    if (outcome & VISITED) {
        search->matches += (outcome & MATCHED) != 0;
        return true;
    }
    *byte |= (uint8_t)(VISITED << (branch % 4 * 2));
    if (search->goal != GOAL_WHOLE && search->regex->has_alternatives) {
        push(search, FRAME_OUTCOME, branch, thread->position, 0);
    }
    return false;
}

/* A body that can be empty is entered at most twice at one position. */
static bool enter_empty_body(struct regex_search *search, const struct thread *thread)
{
    struct loop_entries *entries = &search->entries[thread->next->argument];
    uint32_t count = entries->position == thread->position ? entries->count : 0;
    if (count == 2) {
        return false;
    }
    push(search, FRAME_ENTRIES, thread->next->argument, entries->position, entries->count);
    push(search, FRAME_LAST_ENTRY, 0, search->last_entry, 0);
    *entries = (struct loop_entries){thread->position, count + 1};
    search->last_entry = thread->position;
    return true;
}

static inline bool accepts(const struct regex *regex, const struct regex_instruction *instruction,
                           unsigned char byte)
{
    if (instruction->operation == REGEX_BYTE) {
        return byte == instruction->argument;
    }
    return instruction->operation == REGEX_ANY ||
           byte_set_has(&regex->sets[instruction->argument], byte);
}

/* Takes all the bytes of a run at once, and leaves one frame that gives them back. */
static void take_run(struct regex_search *search, struct thread *thread)
{
    const struct regex_instruction *body = thread->next + 1;
    uint32_t end = body->operation == REGEX_ANY ? (uint32_t)search->length : thread->position;
    while (end < search->length && accepts(search->regex, body, search->text[end])) {
        end++;
    }
    thread->next += thread->next->second;
    if (end > thread->position) {
        search->steps_left -= end - thread->position;
        push(search, FRAME_SHORTEN, index_of(search, thread->next), end, thread->position);
    }
    thread->position = end;
}

static bool take_branch(struct regex_search *search, struct thread *thread)
{
    const struct regex_instruction *branch = thread->next;
    if (--search->steps_left < 0 || (search->outcomes && already_visited(search, thread))) {
        return false;
    }
    if (branch->operation == REGEX_CHECKPOINT) {
        thread->next++;
    } else if (branch->operation == REGEX_RUN && !search->outcomes) {
        take_run(search, thread);
    } else {
        push(search, branch->operation == REGEX_EITHER ? FRAME_RESUME : FRAME_RESUME_FAILED,
             index_of(search, branch + branch->second), thread->position, 0);
        if (branch->empty_body && branch->in_empty_loop && !enter_empty_body(search, thread)) {
            return false;
        }
        thread->next += branch->first;
    }
    return true;
}

/* Follows one path until it fails or reaches the end of the program. */
static bool advance(struct regex_search *search, struct thread *thread)
{
    for (;;) {
        const struct regex_instruction *instruction = thread->next;
        switch (instruction->operation) {
        case REGEX_BYTE:
        case REGEX_SET:
        case REGEX_ANY:
            if (thread->position == search->length ||
                !accepts(search->regex, instruction, search->text[thread->position++])) {
                return false;
            }
            thread->next++;
            break;
        case REGEX_AT_START:
        case REGEX_AT_END:
            if (thread->position != (instruction->operation == REGEX_AT_END ? search->length : 0)) {
                return false;
            }
            thread->next++;
            break;
        case REGEX_SAVE:
            push(search, FRAME_CAPTURE, instruction->argument, search->slots[instruction->argument],
                 0);
            search->slots[instruction->argument] = thread->position;
            thread->next++;
            break;
        case REGEX_JUMP: thread->next += instruction->first; break;
        case REGEX_ACCEPT: return true;
        default:
            if (!take_branch(search, thread)) {
                return false;
            }
        }
    }
}

/* Gives back bytes of a run up to the next place where what follows it could go on. */
static bool shorten_run(struct regex_search *search, struct search_frame *frame)
{
    const struct regex_instruction *next = search->regex->code + frame->index;
    while (next->operation == REGEX_SAVE) {
        next++;
    }
    while (frame->position > frame->extra) {
        frame->position--;
        if (next->operation > REGEX_ANY ||
            accepts(search->regex, next, search->text[frame->position])) {
            return true;
        }
    }
    return false;
}

/* Undoes a frame that was just popped. Returns whether it offers another path. */
static bool undo(struct regex_search *search, struct search_frame *frame)
{
    switch (frame->kind) {
    case FRAME_RESUME: return true;
    case FRAME_RESUME_FAILED: return frame->matches == search->matches;
    case FRAME_SHORTEN:
        if (frame->matches != search->matches || !shorten_run(search, frame)) {
            return false;
        }
        search->depth++;
        return true;
    case FRAME_CAPTURE: search->slots[frame->index] = frame->position; return false;
    case FRAME_ENTRIES:
        search->entries[frame->index] = (struct loop_entries){frame->position, frame->extra};
        return false;
    case FRAME_LAST_ENTRY: search->last_entry = frame->position; return false;
    default:
        if (frame->matches != search->matches) {
            *outcome_byte(search, frame->index, frame->position) |=
                (uint8_t)(MATCHED << (frame->index % 4 * 2));
        }
        return false;
    }
}

static bool backtrack(struct regex_search *search, struct thread *thread)
{
    while (search->depth > 0 && search->steps_left >= 0) {
        struct search_frame *frame = &search->stack[--search->depth];
        if (undo(search, frame)) {
            *thread = (struct thread){search->regex->code + frame->index, frame->position};
            return true;
        }
    }
    return false;
}

static void keep_match(struct regex_search *search, uint32_t start, uint32_t end)
{
    search->spans[0] = (struct regex_span){start, end};
    for (size_t i = 1; i <= search->regex->group_count; i++) {
        search->spans[i] = (struct regex_span){search->slots[2 * i], search->slots[2 * i + 1]};
    }
}

static bool meets_goal(const struct regex_search *search, uint32_t start, uint32_t end)
{
    return search->goal == GOAL_WHOLE ? end == search->length
                                      : search->goal == GOAL_LONGEST || end > start;
}

/* Seeks the best match that starts at one position. A failure leaves the captures and counts as
 * they were, unless the steps ran out. */
static bool attempt(struct regex_search *search, uint32_t start)
{
    struct thread thread = {search->regex->code, start};
    bool found = false;
    do {
        if (!advance(search, &thread) || !meets_goal(search, start, thread.position)) {
            continue;
        }
        search->matches++;
        if (!found || thread.position > search->spans[0].end) {
            keep_match(search, start, thread.position);
        }
        found = true;
        if (thread.position == search->length || !search->regex->has_alternatives) {
            break;
        }
    } while (backtrack(search, &thread));
    return found;
}

static bool scan(struct regex_search *search, uint32_t first, uint32_t last)
{
    const struct regex *regex = search->regex;
    search->depth = 0;
    search->last_entry = REGEX_UNSET;
    for (size_t i = 2; i < 2 * (regex->group_count + 1); i++) {
        search->slots[i] = REGEX_UNSET;
    }
    if (regex->has_empty_loop) {
        memset(search->entries, 0, regex->branch_count * sizeof *search->entries);
    }
    forget_outcomes(search, first);
    for (uint32_t start = first; start <= last && search->steps_left >= 0; start++) {
        bool can_open =
            regex->can_be_empty ||
            (start < search->length && byte_set_has(&regex->openings, search->text[start]));
        if (can_open && attempt(search, start)) {
            return true;
        }
    }
    return false;
}

static bool start_remembering(struct regex_search *search)
{
    size_t size = (search->length + 1) * row_size(search);
    if (search->outcomes || size > MAX_MEMORY) {
        return false;
    }
    search->outcomes = memory_zeroed(size, 1);
    search->steps_left = STEPS + (int64_t)size * 4 * STEPS_PER_OUTCOME;
    return true;
}

/* Finds the leftmost match that starts between `first` and `last`. */
static enum regex_result find(struct regex_search *search, enum goal goal, size_t first,
                              size_t last)
{
    if (search->length > INT32_MAX) {
        return REGEX_TOO_COSTLY;
    }
    search->goal = goal;
    do {
        search->has_match = scan(search, (uint32_t)first, (uint32_t)last);
        if (search->steps_left >= 0) {
            return search->has_match ? REGEX_FOUND : REGEX_NOT_FOUND;
        }
    } while (start_remembering(search));
    return REGEX_TOO_COSTLY;
}

enum regex_result regex_search_whole(struct regex_search *search)
{
    return find(search, GOAL_WHOLE, 0, 0);
}

enum regex_result regex_search_next(struct regex_search *search)
{
    size_t from = search->has_match ? search->spans[0].end : 0;
    if (search->has_match && search->spans[0].start == from) {
        if (from == search->length) {
            return REGEX_NOT_FOUND;
        }
        enum regex_result result = find(search, GOAL_LONGEST_NOT_EMPTY, from, from);
        if (result != REGEX_NOT_FOUND) {
            return result;
        }
        from++;
    }
    return find(search, GOAL_LONGEST, from, search->length);
}

const struct regex_span *regex_search_spans(const struct regex_search *search)
{
    return search->spans;
}

void regex_search_begin(struct regex_search *search, const struct regex *regex, const char *text,
                        size_t length)
{
    if (regex->group_count >= search->group_capacity) {
        search->group_capacity = regex->group_count + 16;
        search->spans = memory_resize(search->spans, search->group_capacity, sizeof *search->spans);
        search->slots =
            memory_resize(search->slots, 2 * search->group_capacity, sizeof *search->slots);
    }
    if (regex->has_empty_loop) {
        search->entries =
            memory_resize(search->entries, regex->branch_count + 1, sizeof *search->entries);
    }
    free(search->outcomes);
    search->outcomes = NULL;
    search->regex = regex;
    search->text = (const unsigned char *)text;
    search->length = length;
    search->has_match = false;
    search->steps_left = QUICK_STEPS + QUICK_STEPS_PER_BYTE * (int64_t)length;
}

struct regex_search *regex_search_new(void)
{
    return memory_zeroed(1, sizeof(struct regex_search));
}

void regex_search_free(struct regex_search *search)
{
    if (search) {
        free(search->spans);
        free(search->slots);
        free(search->stack);
        free(search->entries);
        free(search->outcomes);
        free(search);
    }
}
