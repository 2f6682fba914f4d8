#include "store/explain/derivation_diff.h"
#include "store/explain/derivation_diff/attributes.h"
#include "store/explain/derivation_diff/pairing.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

struct diff_node {
    bool found;
    struct buffer text;
    struct derivation derivation;
};

struct diff_step {
    const char *before;
    const char *after;
    size_t parent; /* the step that led here; the first has none */
};

struct diff_walk {
    struct derivation_reader *reader;
    struct map nodes;               /* by path */
    struct map visited;             /* "BEFORE AFTER" of each step */
    VECTOR(struct diff_step) steps; /* breadth first */
    struct changes *changes;
};

/* One derivation of a pair, with the dependencies that the other lacks. */
struct side {
    const struct diff_node *node;
    struct dependencies inputs;
    struct dependencies sources;
};

static void walk_free(struct diff_walk *walk)
{
    VECTOR_EACH (entry, &walk->nodes) {
        struct diff_node *node = entry->value;
        buffer_free(&node->text);
        derivation_free(&node->derivation);
        free(node);
    }
    map_free(&walk->nodes);
    map_free(&walk->visited);
    free(walk->steps.items);
}

static void side_free(struct side *side)
{
    free(side->inputs.items);
    free(side->sources.items);
}

static bool load(struct diff_walk *walk, const char *path, const struct diff_node **loaded,
                 struct error *error)
{
    *loaded = map_get(&walk->nodes, path);
    if (*loaded)
        return true;
    struct diff_node *node = NEW(struct diff_node);
    map_put(&walk->nodes, path, node);
    *loaded = node;
    return walk->reader->read(walk->reader, path, &node->text, &node->found, error) &&
           (!node->found ||
            derivation_parse(buffer_slice(&node->text), path, &node->derivation, error));
}

static void schedule(struct diff_walk *walk, struct diff_step step)
{
    AUTO_FREE char *key = text_format("%s %s", step.before, step.after);
    if (map_add(&walk->visited, key))
        VECTOR_PUSH(&walk->steps, step);
}

static void add_change(struct diff_walk *walk, enum change_kind kind, const char *before,
                       const char *after)
{
    struct slice name = slice_of(store_path_name(after ? after : before));
    if (kind != CHANGE_SOURCE)
        slice_skip_suffix(&name, ".drv");
    VECTOR_PUSH(walk->changes,
                (struct change){kind, .subject = slice_copy(name), .before = text_copy(before),
                                .after = text_copy(after)});
}

/* Where each store path's digest last stands in the text: the lists of inputs and sources come
 * first and are sorted by digest, which says nothing about their roles. */
static struct map index_mentions(const struct diff_node *node)
{
    struct map mentions = {0};
    const char *text = buffer_text(&node->text);
    for (const char *path = text; (path = strstr(path, STORE_DIRECTORY "/")); path++)
        if (strnlen(path, STORE_NAME_OFFSET) == STORE_NAME_OFFSET)
            map_insert(&mentions, store_path_digest(path))->value = (void *)path;
    return mentions;
}

static size_t mention_of(const struct map *mentions, const char *path)
{
    const struct map_entry *entry = map_find(mentions, store_path_digest(path));
    return entry ? (size_t)entry->value : 0;
}

static bool list_own_dependencies(struct diff_walk *walk, struct side *side,
                                  const struct diff_node *other, struct error *error)
{
    AUTO_MAP shared = {0};
    VECTOR_EACH (input, &other->derivation.inputs)
        map_add(&shared, input->path);
    VECTOR_EACH (source, &other->derivation.sources)
        map_add(&shared, *source);

    AUTO_MAP mentions = index_mentions(side->node);
    VECTOR_EACH (source, &side->node->derivation.sources)
        if (!map_has(&shared, *source))
            VECTOR_PUSH(&side->sources,
                        (struct dependency){*source, mention_of(&mentions, *source), NULL});
    VECTOR_EACH (input, &side->node->derivation.inputs) {
        const struct diff_node *node = NULL;
        if (map_has(&shared, input->path))
            continue;
        if (!load(walk, input->path, &node, error))
            return false;
        const char *output =
            node->found && input->outputs.count
                ? derivation_output_path(&node->derivation, input->outputs.items[0])
                : NULL;
        size_t mention = output ? mention_of(&mentions, output) : 0;
        VECTOR_PUSH(&side->inputs, (struct dependency){input->path, mention, NULL});
    }
    return true;
}

static void move_outputs(struct map *moves, const struct diff_node *before,
                         const struct diff_node *after)
{
    VECTOR_EACH (output, &before->derivation.outputs) {
        const char *moved = derivation_output_path(&after->derivation, output->name);
        if (moved)
            moves_add(moves, output->path, moved);
    }
}

/* Schedules the paired inputs, and notes how their paths moved. Returns false if one of them
 * cannot be read, and so its move is unknown. */
static bool follow_pairs(struct diff_walk *walk, size_t index, const struct side *old,
                         struct map *moves)
{
    bool all_known = true;
    VECTOR_EACH (input, &old->inputs) {
        if (!input->partner)
            continue;
        const struct diff_node *before = map_get(&walk->nodes, input->path);
        const struct diff_node *after = map_get(&walk->nodes, input->partner->path);
        all_known &= before->found && after->found;
        moves_add(moves, input->path, input->partner->path);
        move_outputs(moves, before, after);
        schedule(walk, (struct diff_step){input->path, input->partner->path, index});
    }
    VECTOR_EACH (source, &old->sources) {
        if (!source->partner)
            continue;
        moves_add(moves, source->path, source->partner->path);
        add_change(walk, CHANGE_SOURCE, source->path, source->partner->path);
    }
    return all_known;
}

static void add_unpaired(struct diff_walk *walk, const struct dependencies *old,
                         const struct dependencies *new)
{
    VECTOR_EACH (dependency, old)
        if (!dependency->partner)
            add_change(walk, CHANGE_INPUT, dependency->path, NULL);
    VECTOR_EACH (dependency, new)
        if (!dependency->partner)
            add_change(walk, CHANGE_INPUT, NULL, dependency->path);
}

static bool take_step(struct diff_walk *walk, size_t index, struct error *error)
{
    struct diff_step step = walk->steps.items[index];
    CLEANUP(side_free) struct side old = {0};
    CLEANUP(side_free) struct side new = {0};
    if (!load(walk, step.before, &old.node, error) || !load(walk, step.after, &new.node, error))
        return false;
    if (!old.node->found || !new.node->found) {
        add_change(walk, CHANGE_UNKNOWN, step.before, step.after);
        return true;
    }
    /* As when only a download's address changed. */
    const struct derivation *before = &old.node->derivation;
    const struct derivation *after = &new.node->derivation;
    if (text_equal(before->outputs.items[0].path, after->outputs.items[0].path))
        return true;

    if (!list_own_dependencies(walk, &old, new.node, error) ||
        !list_own_dependencies(walk, &new, old.node, error))
        return false;
    dependencies_pair(&old.inputs, &new.inputs);
    dependencies_pair(&old.sources, &new.sources);
    CLEANUP(moves_free) struct map moves = {0};
    move_outputs(&moves, old.node, new.node);
    bool knows_all_moves = follow_pairs(walk, index, &old, &moves);
    add_unpaired(walk, &old.inputs, &new.inputs);
    add_unpaired(walk, &old.sources, &new.sources);
    attributes_compare(before, after, &moves, knows_all_moves, walk->changes);
    return true;
}

static struct strings chain_to(const struct diff_walk *walk, size_t index)
{
    AUTO_VECTOR(const char *) upwards = {0};
    for (;; index = walk->steps.items[index].parent) {
        VECTOR_PUSH(&upwards, walk->steps.items[index].after);
        if (index == 0)
            break;
    }
    struct strings chain = {0};
    while (upwards.count)
        strings_add(&chain, upwards.items[--upwards.count]);
    return chain;
}

bool changes_find(struct derivation_reader *reader, const char *before, const char *after,
                  struct changes *changes, struct error *error)
{
    CLEANUP(walk_free) struct diff_walk walk = {.reader = reader, .changes = changes};
    schedule(&walk, (struct diff_step){before, after, 0});
    for (size_t index = 0; index < walk.steps.count; index++) {
        size_t known = changes->count;
        if (!interrupt_check(error) || !take_step(&walk, index, error))
            return false;
        for (; known < changes->count; known++)
            changes->items[known].chain = chain_to(&walk, index);
    }
    return true;
}

void changes_free(struct changes *changes)
{
    VECTOR_EACH (change, changes) {
        strings_free(&change->chain);
        free(change->subject);
        free(change->before);
        free(change->after);
    }
    free(TAKE(*changes).items);
}
