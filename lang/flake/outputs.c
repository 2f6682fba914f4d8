/* Calling a locked flake. Each node becomes a thunk, so an input that nothing uses is never
 * fetched.
 */
#include "lang/builtins/paths.h"
#include "lang/eval/call.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/flake/flake.h"

/* Nodes travel through thunks in place of values. Only `evaluate_node` looks at them. */
static value evaluate_node(value opaque_node, value opaque_root);

static value result_of(struct lock_node *node, struct lock_node *root)
{
    if (!node->result)
        node->result = thunk_defer(evaluate_node, (value)node, (value)root);
    return node->result;
}

static value extended(value string, const char *separator, const char *rest)
{
    struct text text;
    text_begin(&text);
    text_append_string(&text, force_string(string));
    if (rest && *rest)
        text_printf(&text, "%s%s", separator, rest);
    return text_finish(&text);
}

/* Gives the node's `outPath`, and the description of the tree that it is in. */
static value locate(struct lock_node *node, struct lock_node *root, value *tree)
{
    if (node->source.path) {
        *tree = source_describe(node->source);
        return extended(host_path_string(node->source.path), "",
                        symbol_text(node->directory) + symbol_string(node->source.path)->length);
    }
    value top = NULL;
    if (node->parent) {
        struct activation level;
        activation_enter(&level, ACTIVATION_NESTED, NULL, 0);
        top = extended(locate(lock_find(root, node->parent), root, tree), "/",
                       reference_text(node->locked, "path"));
        activation_leave(&level);
    } else {
        struct note note;
        note_push(&note, 0, "while fetching the input '%s'", reference_show(node->locked), NULL);
        struct flake_source source = source_fetch_locked(node->locked);
        note_pop(&note);
        *tree = source_describe(source);
        top = host_path_string(source.path);
    }
    return extended(top, "/", reference_text(node->locked, "dir"));
}

static value inputs_of(struct lock_node *node, struct lock_node *root)
{
    struct attrs_builder inputs;
    attrs_begin(&inputs);
    for (size_t i = 0; i < node->count; i++)
        attrs_add(&inputs, node->edges[i].name, result_of(node->edges[i].node, root));
    return attrs_finish(&inputs);
}

static value evaluate_node(value opaque_node, value opaque_root)
{
    struct lock_node *node = (struct lock_node *)opaque_node;
    struct lock_node *root = (struct lock_node *)opaque_root;
    value tree = NULL;
    value place = locate(node, root, &tree);
    value outputs = attrs_empty();
    struct attrs_builder fixed;
    attrs_begin(&fixed);
    attrs_add(&fixed, SYMBOL("outPath"), place);
    attrs_add(&fixed, SYMBOL("sourceInfo"), tree);
    if (node->is_flake) {
        value inputs = inputs_of(node, root);
        struct attrs_builder self;
        attrs_begin(&self);
        attrs_add(&self, SYMBOL("self"), node->result);
        outputs = force_tag(call(manifest_outputs(path_coerce(place).path),
                                 attrs_update(inputs, attrs_finish(&self))),
                            TAG_ATTRS);
        attrs_add(&fixed, SYMBOL("_type"), value_text("flake"));
        attrs_add(&fixed, SYMBOL("inputs"), inputs);
        attrs_add(&fixed, SYMBOL("outputs"), outputs);
    }
    return attrs_update(attrs_update(outputs, tree), attrs_finish(&fixed));
}

value flake_call(const struct flake *flake)
{
    return force(result_of(flake->lock, flake->lock));
}
