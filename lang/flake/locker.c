/* The walk goes down from the root. At each input it takes, in this order, what the command line
 * says, what the outermost flake above says, or what its own flake declares. If the earlier lock
 * has a node for that very reference, the node is kept; otherwise the input is fetched.
 *
 * A kept node's flake.nix is not read, since that would fetch every input of every input. Its edges
 * stand in for its declarations, except where they cannot: see must_read. */
#include "lang/flake/locker.h"

#include "lang/builtins/paths.h"
#include "lang/eval/failure.h"
#include "lang/eval/operators.h"
#include "lang/eval/word_map.h"
#include "lang/flake/input_path.h"
#include "lang/flake/registry.h"
#include "store/util/path.h"

/* A flake on the way down from the root. */
struct level {
    const struct level *above;
    const struct level *author; /* the flake that gave its reference */
    value path;
    bool is_fresh;                   /* it is being locked anew */
    symbol directory;                /* 0 if it has not been read */
    const struct lock_node *earlier; /* its node in an earlier lock, or NULL */
    value earlier_root;              /* the input path of the flake whose lock that is */
};

/* What is wanted of one input, with paths taken from the root. */
struct wish {
    value reference;
    value follows;
    const struct level *author; /* NULL for the command line */
    bool is_used;
};

struct locker {
    const struct lock_options *options;
    struct word_map overrides; /* from the symbol of an input path to a `struct wish` */
    struct word_map updates;   /* the input paths to lock anew */
    struct word_map above_updates;
    size_t count;
};

static bool has(struct word_map *map, value path)
{
    return *word_map_slot(map, input_path_symbol(path));
}

static void mark(struct word_map *map, value path)
{
    *word_map_slot(map, input_path_symbol(path)) = VALUE_TRUE;
}

static struct wish wish_of(const struct flake_input *input, const struct level *level)
{
    value follows = input->follows ? input_path_join(level->path, input->follows) : NULL;
    return (struct wish){input->reference, follows, .author = level};
}

/* The first to speak of an input decides. */
static void add_override(struct locker *locker, value path, struct wish wish)
{
    struct wish *copy = heap_allocate(sizeof *copy);
    *copy = wish;
    void **slot = word_map_slot(&locker->overrides, input_path_symbol(path));
    *slot = *slot ?: copy;
}

static void add_overrides(struct locker *locker, const struct flake_inputs *inputs, value path,
                          const struct level *level)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct flake_input *input = &inputs->items[i];
        value below = input_path_below(path, input->name);
        if (input->reference || input->follows)
            add_override(locker, below, wish_of(input, level));
        add_overrides(locker, &input->inputs, below, level);
    }
}

static struct lock_node *node_for(const struct flake_inputs *inputs, struct locker *locker,
                                  const struct level *level);

static struct lock_node *node_of_flake(const struct flake *flake, struct locker *locker,
                                       struct level level)
{
    level.directory = flake->directory;
    struct lock_node *node = node_for(&flake->manifest.inputs, locker, &level);
    node->source = flake->source;
    node->directory = flake->directory;
    return node;
}

/* An edge that follows may be an override that the flake above has dropped since, and then only the
 * flake itself knows what the input was. Below a flake that was not read, nothing has been dropped.
 */
static bool must_read(struct locker *locker, const struct level *level)
{
    if (has(&locker->above_updates, level->path))
        return true;
    for (size_t i = 0; level->above->directory && i < level->earlier->count; i++) {
        const struct lock_edge *edge = &level->earlier->edges[i];
        if (edge->follows && !has(&locker->overrides, input_path_below(level->path, edge->name)))
            return true;
    }
    return false;
}

static struct flake open_input(const struct level *author, value reference, bool is_locked);

/* Fetches a kept flake after all, if need be. */
static const char *directory_of(const struct level *level)
{
    return symbol_text(level->directory
                           ?: open_input(level->author, level->earlier->locked, true).directory);
}

static struct flake open_input(const struct level *author, value reference, bool is_locked)
{
    return reference_is_relative(reference) ? flake_open_within(reference, directory_of(author))
                                            : flake_open(reference, is_locked);
}

static struct lock_node *keep(struct locker *locker, struct level level)
{
    const struct lock_node *earlier = level.earlier;
    struct lock_node *node = NULL;
    if (must_read(locker, &level)) {
        struct flake flake = open_input(level.author, earlier->locked, true);
        node = node_of_flake(&flake, locker, level);
    } else {
        node = node_for(NULL, locker, &level);
    }
    node->original = earlier->original;
    node->locked = earlier->locked;
    node->is_flake = earlier->is_flake;
    return node;
}

static struct lock_node *fetch_files(const struct wish *wish)
{
    struct lock_node *node = lock_node_new(0);
    node->is_flake = false;
    if (reference_is_relative(wish->reference)) {
        struct store_path tree;
        const char *base = directory_of(wish->author);
        const char *path = path_below(base, reference_text(wish->reference, "path"));
        if (!store_path_containing(base, &tree) || !path_is_within(path, tree.text))
            fail("'%s' leads out of the flake's tree", reference_show(wish->reference));
        node->source = (struct flake_source){wish->reference, symbol_from(tree.text)};
        node->directory = symbol_from(path);
    } else {
        node->source = source_fetch(registry_resolve(wish->reference));
        node->directory = node->source.path;
    }
    node->locked = node->source.locked;
    return node;
}

static struct lock_node *fetch_flake(struct locker *locker, const struct wish *wish,
                                     struct level level)
{
    struct flake flake = open_input(wish->author, wish->reference, false);
    for (const struct level *outer = level.above; outer->above; outer = outer->above)
        if (outer->is_fresh && outer->directory == flake.directory)
            fail("'%s' is among its own inputs", reference_show(wish->reference));
    level.is_fresh = true;
    level.earlier = flake_read_lock(&flake);
    level.earlier_root = level.path;
    struct lock_node *node = node_of_flake(&flake, locker, level);
    node->locked = flake.source.locked;
    return node;
}

static bool same_parent(value left, value right)
{
    return left && right ? values_equal(left, right) : left == right;
}

static struct lock_edge edge_for(struct locker *locker, const struct level *above, symbol name,
                                 struct wish own, bool is_flake)
{
    struct level level = {.above = above,
                          .path = input_path_below(above->path, name),
                          .earlier_root = above->earlier_root};
    struct wish *override = *word_map_slot(&locker->overrides, input_path_symbol(level.path));
    if (override)
        override->is_used = true;
    struct wish wish = override ? *override : own;
    if (wish.follows)
        return (struct lock_edge){name, wish.follows, NULL};
    if (!wish.reference)
        wish.reference = reference_parse(symbol_text(name), true);

    if (locker->count++ == LOCK_NODE_LIMIT || as_list(level.path)->length > LOCK_DEPTH_LIMIT)
        fail("a flake may have %d inputs in all, nested %d deep", LOCK_NODE_LIMIT,
             LOCK_DEPTH_LIMIT);
    struct note note;
    note_push(&note, 0, "while locking the input '%s'", input_path_text(level.path), NULL);
    const struct lock_edge *earlier = lock_edge_find(above->earlier, name);
    bool is_updated = has(&locker->updates, level.path);
    level.earlier = earlier && !earlier->follows && !is_updated ? earlier->node : NULL;
    level.author = wish.author;
    value parent = reference_is_relative(wish.reference) ? wish.author->path : NULL;
    struct lock_node *node = NULL;
    if (level.earlier && wish.author && same_parent(level.earlier->parent, parent) &&
        reference_equal(level.earlier->original, wish.reference)) {
        node = keep(locker, level);
    } else {
        if (locker->options->locked_only && !parent && !reference_is_locked(wish.reference))
            fail("the input '%s' is not in the flake's lock, which pure evaluation needs",
                 input_path_text(level.path));
        node = is_flake ? fetch_flake(locker, &wish, level) : fetch_files(&wish);
        /* So an override on the command line lasts until the next update, if it is written. */
        node->original = !wish.author && own.reference ? own.reference : wish.reference;
    }
    node->parent = parent;
    note_pop(&note);
    return (struct lock_edge){name, NULL, node};
}

/* With no `inputs`, the edges of the earlier node stand in. */
static struct lock_node *node_for(const struct flake_inputs *inputs, struct locker *locker,
                                  const struct level *level)
{
    struct lock_node *node = lock_node_new(inputs ? inputs->count : level->earlier->count);
    for (size_t i = 0; inputs && i < inputs->count; i++) {
        const struct flake_input *input = &inputs->items[i];
        add_overrides(locker, &input->inputs, input_path_below(level->path, input->name), level);
        node->edges[i] =
            edge_for(locker, level, input->name, wish_of(input, level), input->is_flake);
    }
    for (size_t i = 0; !inputs && i < node->count; i++) {
        const struct lock_edge *edge = &level->earlier->edges[i];
        struct wish wish = {.author = level};
        if (edge->follows)
            wish.follows = input_path_join(level->earlier_root, edge->follows);
        else
            wish.reference = edge->node->original;
        node->edges[i] =
            edge_for(locker, level, edge->name, wish, edge->follows || edge->node->is_flake);
    }
    return node;
}

static void warn_of_unused(struct locker *locker, const struct flake_inputs *inputs, value path)
{
    for (size_t i = 0; i < inputs->count; i++) {
        value below = input_path_below(path, inputs->items[i].name);
        const struct wish *wish = *word_map_slot(&locker->overrides, input_path_symbol(below));
        if (wish && !wish->is_used)
            host_warn("there is no input '%s' to override", input_path_text(below));
        warn_of_unused(locker, &inputs->items[i].inputs, below);
    }
}

struct lock_node *locker_run(const struct flake *flake, const struct lock_node *earlier,
                             const struct lock_options *options)
{
    struct locker locker = {.options = options};
    const struct attrs *overrides = as_attrs(options->overrides ?: attrs_empty());
    for (uint32_t i = 0; i < attrs_count(overrides); i++)
        add_override(&locker, input_path_parse(symbol_text(attrs_name(overrides, i))),
                     (struct wish){.reference = overrides->values[i]});
    const struct list *updates = options->updates ? as_list(options->updates) : &list_empty;
    for (size_t i = 0; i < updates->length; i++) {
        const struct list *names = as_list(updates->items[i]);
        mark(&locker.updates, updates->items[i]);
        for (size_t length = 1; length < names->length; length++)
            mark(&locker.above_updates, list_from(names->items, length));
    }

    struct level top = {.path = INPUT_PATH_ROOT,
                        .directory = flake->directory,
                        .earlier = options->update_all ? NULL : earlier,
                        .earlier_root = INPUT_PATH_ROOT};
    struct lock_node *root = node_for(&flake->manifest.inputs, &locker, &top);

    warn_of_unused(&locker, &flake->manifest.inputs, INPUT_PATH_ROOT);
    for (uint32_t i = 0; i < attrs_count(overrides); i++) {
        value path = input_path_parse(symbol_text(attrs_name(overrides, i)));
        const struct wish *wish = *word_map_slot(&locker.overrides, input_path_symbol(path));
        if (!wish->is_used)
            host_warn("there is no input '%s' to override", input_path_text(path));
    }
    for (size_t i = 0; i < updates->length; i++)
        if (!lock_find(root, updates->items[i]))
            host_warn("there is no input '%s' to update", input_path_text(updates->items[i]));
    return root;
}
