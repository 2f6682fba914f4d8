#include "src/resolve/selection.h"

#include <alloca.h>
#include <ctype.h>

#include "lang/builtins/paths.h"
#include "lang/eval/call.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/word_map.h"
#include "lang/host/workers.h"
#include "src/resolve/evaluation.h"
#include "store/format/store_path.h"
#include "store/util/text.h"

value selection_call(value any)
{
    return call_automatically(any, as_attrs(evaluation_arguments()));
}

value selection_member(value any, symbol name)
{
    value member =
        any && value_tag(force(any)) == TAG_ATTRS ? attrs_get(force_attrs(any), name) : NULL;
    return member ? force(member) : NULL;
}

const char *selection_derivation_path(struct attrs *derivation)
{
    const char *path = path_coerce(attrs_require(derivation, SYMBOL("drvPath"))).path;
    if (!store_path_is_well_formed(slice_of(path)) || !store_path_is_derivation(path))
        fail("drvPath '%s' is not a .drv file in the store", path);
    return path;
}

/* Takes one name, and the dot after it, off the front of `rest`. */
static symbol take_name(const char **rest, const char *whole)
{
    struct text name;
    text_begin(&name);
    bool is_quoted = false;
    for (; **rest && (is_quoted || **rest != '.'); ++*rest) {
        if (**rest == '"')
            is_quoted = !is_quoted;
        else
            text_append_char(&name, **rest);
    }
    if (is_quoted || name.length == 0)
        fail("attribute path '%s' has %s", whole,
             is_quoted ? "a quote that is not closed" : "an empty name");
    *rest += **rest == '.';
    return symbol_intern(name.bytes, name.length);
}

/* A shell drops the quotes of cuda."12.4", which leaves the names 12 and 4. */
static const char *suggest_quotes(struct attrs *attrs, const char *name, const char *rest)
{
    const char *typed = string_format("%s.%s.", name, rest)->bytes;
    for (uint32_t i = 0; i < attrs_count(attrs); i++) {
        const char *candidate = symbol_text(attrs_name(attrs, i));
        if (text_starts_with(typed, candidate) && typed[strlen(candidate)] == '.')
            return string_format("write \"%s\" in double quotes, and the whole path in single ones",
                                 candidate)
                ->bytes;
    }
    return NULL;
}

static value step(value container, symbol name, const char *rest, const char *whole)
{
    uint64_t index = 0;
    if (value_tag(container) == TAG_LIST &&
        slice_to_unsigned(slice_of(symbol_text(name)), &index)) {
        if (index >= as_list(container)->length)
            fail("index %s in '%s' is past the end of a list of %zu", symbol_text(name), whole,
                 as_list(container)->length);
        return as_list(container)->items[index];
    }
    if (value_tag(container) != TAG_ATTRS)
        fail("cannot select '%s' of '%s' from %s", symbol_text(name), whole,
             type_phrase(value_type(container)));
    value member = attrs_get(as_attrs(container), name);
    if (member)
        return member;
    const char *text = symbol_text(name);
    const struct string *message =
        string_format("attribute '%s' in selection path '%s' not found", text, whole);
    const char *hint =
        suggest_quotes(as_attrs(container), text, rest) ?: attrs_suggest(as_attrs(container), text);
    fail_with(0, (struct failure){.message = message->bytes, .hint = hint});
}

static void follow(value current, const char *rest, const char *whole, void (*use)(value, void *),
                   void *data)
{
    if (!*rest) {
        use(current, data);
        return;
    }
    symbol name = take_name(&rest, whole);
    value container = selection_call(current);
    struct activation attribute;
    activation_enter(&attribute, ACTIVATION_ATTRIBUTE, symbol_text(name), 0);
    follow(step(container, name, rest, whole), rest, whole, use, data);
    activation_leave(&attribute);
}

void selection_follow(value root, const char *attribute_path, void (*use)(value found, void *data),
                      void *data)
{
    follow(root, attribute_path, attribute_path, use, data);
}

static void store_found(value found, void *slot)
{
    *(value *)slot = found;
}

value selection_find(value root, const char *attribute_path)
{
    value found = NULL;
    selection_follow(root, attribute_path, store_found, &found);
    return found;
}

bool selection_exists(value root, const char *attribute_path, const char **hint)
{
    for (const char *rest = attribute_path; *rest;) {
        symbol name = take_name(&rest, attribute_path);
        if (value_tag(force(root)) != TAG_ATTRS)
            return false;
        struct attrs *container = force_attrs(root);
        if (!(root = attrs_get(container, name))) {
            *hint = *rest ? NULL : attrs_suggest(container, symbol_text(name));
            return false;
        }
    }
    return true;
}

/* One attribute on the way to a derivation, for the trace of an error. */
struct selection_step {
    const struct selection_step *outer;
    const char *name;
    position where;
};

struct found_derivation {
    struct attrs *attrs;
    value label;
    const struct selection_step *step;
};

/* All are found first, so that their paths can be computed side by side. */
struct selection_walk {
    derivation_visitor *visit;
    void *data;
    struct word_map visited;
    const struct selection_step *step;
    struct found_derivation *found;
    size_t count;
    size_t capacity;
};

static void walk_inside(struct selection_walk *walk, value any, const char *label);

/* Returns whether the value is a derivation. */
static bool offer(struct selection_walk *walk, value forced, const char *label)
{
    if (value_tag(forced) != TAG_ATTRS || !attrs_is_derivation(as_attrs(forced)))
        return false;
    if (!word_map_add(&walk->visited, (uintptr_t)as_attrs(forced)))
        return true;
    if (walk->count == walk->capacity) {
        walk->capacity = 2 * walk->capacity + 1;
        walk->found = heap_grow(walk->found, walk->count * sizeof *walk->found,
                                walk->capacity * sizeof *walk->found);
    }
    walk->found[walk->count++] =
        (struct found_derivation){as_attrs(forced), value_text(label), walk->step};
    return true;
}

/* Stock Nix passes over other names, and package sets count on it. */
static bool is_package_name(const char *name)
{
    if (!isalpha((unsigned char)*name) && *name != '_')
        return false;
    while (isalnum((unsigned char)*name) || (*name && strchr("-_+", *name)))
        name++;
    return *name == '\0';
}

static void walk_set(struct selection_walk *walk, struct attrs *attrs, const char *label)
{
    const uint32_t *order = attrs_order(attrs);
    for (uint32_t i = 0; i < attrs_count(attrs); i++) {
        const char *name = symbol_text(attrs_name(attrs, order[i]));
        if (!is_package_name(name))
            continue;
        struct activation attribute;
        activation_enter(&attribute, ACTIVATION_ATTRIBUTE, name, attrs_position(attrs, order[i]));
        const char *path = string_format("%s%s%s", label, *label ? "." : "", name)->bytes;
        struct selection_step *step = heap_allocate(sizeof *step);
        *step = (struct selection_step){walk->step, name, attribute.where};
        walk->step = step;
        value member = force_slot(&attrs->values[order[i]]);
        if (!offer(walk, member, path)) {
            value recurse = selection_member(member, SYMBOL("recurseForDerivations"));
            if (recurse && force_bool(recurse))
                walk_inside(walk, member, path);
        }
        walk->step = step->outer;
        activation_leave(&attribute);
    }
}

static void walk_list(struct selection_walk *walk, struct list *list, const char *label)
{
    struct activation level;
    activation_enter(&level, ACTIVATION_NESTED, NULL, 0);
    for (size_t i = 0; i < list->length; i++)
        walk_inside(walk, list->items[i],
                    string_format("%s%s%zu", label, *label ? "." : "", i)->bytes);
    activation_leave(&level);
}

static void walk_inside(struct selection_walk *walk, value any, const char *label)
{
    value called = selection_call(any);
    if (offer(walk, called, label))
        return;
    if (value_tag(called) == TAG_ATTRS)
        walk_set(walk, as_attrs(called), label);
    else if (value_tag(called) == TAG_LIST)
        walk_list(walk, as_list(called), label);
    else
        fail_type("a derivation, or a set or list of derivations,", called);
}

/* Enters the attributes that led to a derivation again. Returns the activation to go back to. */
static const struct activation *retrace(const struct selection_step *step, struct activation *room)
{
    if (!step)
        return NULL;
    const struct activation *outermost = retrace(step->outer, room + 1);
    activation_push(room, ACTIVATION_ATTRIBUTE, step->name, step->where);
    return outermost ?: room;
}

/* Appends the path and a NUL to `paths` or, without those, visits. */
static void handle(const struct selection_walk *walk, size_t index, const char *path,
                   struct text *paths)
{
    const struct found_derivation *found = &walk->found[index];
    size_t depth = 0;
    for (const struct selection_step *step = found->step; step; step = step->outer)
        depth++;
    const struct activation *entered = retrace(found->step, alloca(depth * sizeof *entered));
    if (paths) {
        text_append_text(paths, selection_derivation_path(found->attrs));
        text_append_char(paths, '\0');
    } else {
        walk->visit(found->attrs, path, as_string(found->label)->bytes, walk->data);
    }
    if (entered)
        activation_pop(entered);
}

static void compute_path(size_t index, struct text *paths, void *walk)
{
    handle(walk, index, NULL, paths);
}

void selection_each_derivation(value any, const char *label, bool with_paths,
                               derivation_visitor *visit, void *data)
{
    struct selection_walk walk = {.visit = visit, .data = data};
    walk_inside(&walk, any, label);
    struct text paths;
    text_begin(&paths);
    workers_map(with_paths ? walk.count : 0, compute_path, &walk, &paths);
    for (size_t i = 0, offset = 0; i < walk.count; i++) {
        handle(&walk, i, with_paths ? paths.bytes + offset : NULL, NULL);
        offset += with_paths ? strlen(paths.bytes + offset) + 1 : 0;
    }
}
