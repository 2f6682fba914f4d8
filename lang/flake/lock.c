#include "lang/flake/lock.h"

#include <time.h>

#include "lang/eval/failure.h"
#include "lang/eval/word_map.h"
#include "lang/flake/input_path.h"
#include "store/util/text.h"

struct lock_node *lock_node_new(size_t count)
{
    struct lock_node *node = heap_allocate(sizeof *node);
    node->is_flake = true;
    node->edges = heap_allocate((count + 1) * sizeof *node->edges);
    node->count = count;
    return node;
}

static int compare_edges(const void *left, const void *right)
{
    return string_compare(symbol_string(((const struct lock_edge *)left)->name),
                          symbol_string(((const struct lock_edge *)right)->name));
}

struct lock_edge *lock_edge_find(const struct lock_node *node, symbol name)
{
    struct lock_edge wanted = {.name = name};
    return node ? bsearch(&wanted, node->edges, node->count, sizeof wanted, compare_edges) : NULL;
}

static struct lock_node *find(struct lock_node *root, value path, unsigned depth)
{
    if (depth > LOCK_DEPTH_LIMIT)
        fail("inputs follow each other in a circle, through '%s'", input_path_text(path));
    struct lock_node *node = root;
    for (size_t i = 0; node && i < as_list(path)->length; i++) {
        symbol name = string_symbol(as_string(as_list(path)->items[i]));
        struct lock_edge *edge = lock_edge_find(node, name);
        if (edge && !edge->node)
            edge->node = find(root, edge->follows, depth + 1);
        node = edge ? edge->node : NULL;
    }
    return node;
}

struct lock_node *lock_find(struct lock_node *root, value path)
{
    return find(root, path, 0);
}

static void walk(const struct lock_node *node, value path, lock_visitor *visit, void *data)
{
    for (size_t i = 0; i < node->count; i++) {
        struct lock_edge *edge = &node->edges[i];
        value below = input_path_below(path, edge->name);
        visit(edge, below, data);
        if (!edge->follows)
            walk(edge->node, below, visit, data);
    }
}

void lock_walk(const struct lock_node *root, lock_visitor *visit, void *data)
{
    walk(root, INPUT_PATH_ROOT, visit, data);
}

static void connect_edge(struct lock_edge *edge, value path, void *root)
{
    if (!edge->node && !(edge->node = lock_find(root, edge->follows)))
        fail("input '%s' follows '%s', and there is no such input", input_path_text(path),
             input_path_text(edge->follows));
}

void lock_connect(struct lock_node *root)
{
    lock_walk(root, connect_edge, root);
}

const char *lock_edge_show(const struct lock_edge *edge)
{
    if (edge->follows)
        return string_format("follows '%s'", input_path_text(edge->follows))->bytes;
    value modified = reference_get(edge->node->locked, "lastModified");
    char date[32] = "";
    struct tm parts;
    if (modified && gmtime_r(&(time_t){as_int(modified)}, &parts))
        strftime(date, sizeof date, " (%Y-%m-%d)", &parts);
    return string_format("'%s'%s", reference_show(edge->node->locked), date)->bytes;
}

struct comparison {
    struct word_map before; /* from the symbol of an input path to how it is shown */
    struct word_map after;
    struct text lines;
};

static void note_before(struct lock_edge *edge, value path, void *data)
{
    value shown = value_text(lock_edge_show(edge));
    *word_map_slot(&((struct comparison *)data)->before, input_path_symbol(path)) = shown;
}

static void note_after(struct lock_edge *edge, value path, void *data)
{
    struct comparison *comparison = data;
    const char *now = lock_edge_show(edge);
    value old = *word_map_slot(&comparison->before, input_path_symbol(path));
    word_map_add(&comparison->after, input_path_symbol(path));
    if (!old)
        text_printf(&comparison->lines, "\n  added %s: %s", input_path_text(path), now);
    else if (!text_equal(as_string(old)->bytes, now))
        text_printf(&comparison->lines, "\n  updated %s: %s\n    was %s", input_path_text(path),
                    now, as_string(old)->bytes);
}

static void note_removed(struct lock_edge *edge __attribute__((unused)), value path, void *data)
{
    struct comparison *comparison = data;
    if (word_map_add(&comparison->after, input_path_symbol(path)))
        text_printf(&comparison->lines, "\n  removed %s", input_path_text(path));
}

const char *lock_differences(const struct lock_node *before, const struct lock_node *after)
{
    struct comparison comparison = {0};
    text_begin(&comparison.lines);
    lock_walk(before, note_before, &comparison);
    lock_walk(after, note_after, &comparison);
    lock_walk(before, note_removed, &comparison);
    return as_string(text_finish(&comparison.lines))->bytes;
}
