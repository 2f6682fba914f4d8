/* The JSON of a flake.lock. Its nodes are in one table, under keys that mean nothing. */
#include "lang/builtins/from_json.h"
#include "lang/builtins/to_json.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/word_map.h"
#include "lang/flake/lock.h"

enum { OLDEST_VERSION = 5, VERSION = 7 };

/* A node that several inputs share is read once for each, since each can be updated alone. */
struct reading {
    struct attrs *table;
    size_t count;
};

static value read_path(value path)
{
    for (size_t i = 0; i < force_list(path)->length; i++)
        force_string(as_list(path)->items[i]);
    return path;
}

static void read_input(struct lock_node *node, struct attrs *entry)
{
    /* Version 5 kept the hash and the dates apart. */
    value locked = force_tag(attrs_require(entry, SYMBOL("locked")), TAG_ATTRS);
    value details = attrs_get(entry, SYMBOL("info")) ?: attrs_empty();
    value parent = attrs_get(entry, SYMBOL("parent"));
    locked = attrs_update(locked, force_tag(details, TAG_ATTRS));
    node->locked = reference_from_set(reference_with(locked, "__final", NULL));
    node->original = reference_from_set(attrs_require(entry, SYMBOL("original")));
    node->parent = parent ? read_path(parent) : NULL;
    node->is_flake = force_bool(attrs_get(entry, SYMBOL("flake")) ?: VALUE_TRUE);
    if (!reference_is_locked(node->locked) && !reference_is_relative(node->locked) &&
        !reference_get(node->locked, "narHash"))
        fail("the input '%s' is not locked", reference_show(node->locked));
}

static struct lock_node *read_node(struct reading *reading, value key, unsigned depth)
{
    if (depth > LOCK_DEPTH_LIMIT)
        fail("its inputs form a circle, or nest more than %d deep", LOCK_DEPTH_LIMIT);
    if (reading->count++ > LOCK_NODE_LIMIT)
        fail("it has more than %d inputs", LOCK_NODE_LIMIT);
    struct attrs *entry =
        force_attrs(attrs_require(reading->table, string_symbol(force_string(key))));
    struct attrs *inputs = force_attrs(attrs_get(entry, SYMBOL("inputs")) ?: attrs_empty());
    struct lock_node *node = lock_node_new(attrs_count(inputs));
    if (depth > 0)
        read_input(node, entry);
    const uint32_t *order = attrs_order(inputs);
    for (size_t i = 0; i < node->count; i++) {
        value target = inputs->values[order[i]];
        node->edges[i].name = attrs_name(inputs, order[i]);
        if (value_tag(target) == TAG_LIST)
            node->edges[i].follows = read_path(target);
        else
            node->edges[i].node = read_node(reading, target, depth + 1);
    }
    return node;
}

struct parsing {
    const struct string *text;
    struct lock_node *root;
};

static void parse(void *data)
{
    struct parsing *parsing = data;
    struct attrs *lock = force_attrs(from_json(parsing->text));
    int64_t version = force_int(attrs_require(lock, SYMBOL("version")));
    if (version < OLDEST_VERSION || version > VERSION)
        fail("it has version %lld, and kiln reads %d to %d", (long long)version, OLDEST_VERSION,
             VERSION);
    struct reading reading = {force_attrs(attrs_require(lock, SYMBOL("nodes"))), 0};
    parsing->root = read_node(&reading, attrs_require(lock, SYMBOL("root")), 0);
}

struct lock_node *lock_parse(const struct string *text, const char *file)
{
    struct parsing parsing = {text, NULL};
    const struct failure *failure = failure_catch(parse, &parsing);
    if (failure)
        host_refuse(string_format("cannot read '%s': %s", file, failure->message),
                    strstr(text->bytes, "\n<<<<<<<") ? "it has the markers of a merge conflict"
                                                     : NULL);
    return parsing.root;
}

struct writing {
    struct attrs_builder table;
    struct word_map keys; /* from each that is taken to the last number that was put after it */
};

/* A node is keyed by the name of its input, with "_2", "_3" and so on if that is taken. */
static symbol choose_key(struct writing *writing, symbol name)
{
    value last = *word_map_slot(&writing->keys, name);
    int64_t number = last ? as_small_int(last) : 1;
    symbol key = name;
    while (*word_map_slot(&writing->keys, key))
        key = string_symbol(string_format("%s_%lld", symbol_text(name), (long long)++number));
    *word_map_slot(&writing->keys, key) = value_int(1);
    *word_map_slot(&writing->keys, name) = value_int(number);
    return key;
}

static value write_node(struct writing *writing, const struct lock_node *node, symbol name)
{
    symbol key = choose_key(writing, name);
    struct attrs_builder inputs, entry;
    attrs_begin(&inputs);
    attrs_begin(&entry);
    for (size_t i = 0; i < node->count; i++) {
        const struct lock_edge *edge = &node->edges[i];
        attrs_add(&inputs, edge->name,
                  edge->follows ?: write_node(writing, edge->node, edge->name));
    }
    if (node->count > 0)
        attrs_add(&entry, SYMBOL("inputs"), attrs_finish(&inputs));
    if (node->locked) {
        attrs_add(&entry, SYMBOL("locked"), node->locked);
        attrs_add(&entry, SYMBOL("original"), node->original);
    }
    if (node->parent)
        attrs_add(&entry, SYMBOL("parent"), node->parent);
    if (!node->is_flake)
        attrs_add(&entry, SYMBOL("flake"), VALUE_FALSE);
    attrs_add(&writing->table, key, attrs_finish(&entry));
    return symbol_value(key);
}

value lock_describe(const struct lock_node *root)
{
    struct writing writing = {0};
    struct attrs_builder lock;
    attrs_begin(&writing.table);
    attrs_begin(&lock);
    attrs_add(&lock, SYMBOL("root"), write_node(&writing, root, SYMBOL("root")));
    attrs_add(&lock, SYMBOL("nodes"), attrs_finish(&writing.table));
    attrs_add(&lock, SYMBOL("version"), value_int(VERSION));
    return attrs_finish(&lock);
}

const struct string *lock_print(const struct lock_node *root)
{
    struct text text;
    text_begin(&text);
    to_json(&text, lock_describe(root), TO_JSON_INDENT);
    text_append_char(&text, '\n');
    return as_string(text_finish(&text));
}
