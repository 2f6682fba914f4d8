#include "lang/flake/manifest.h"

#include "lang/builtins/paths.h"
#include "lang/eval/call.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/flake/input_path.h"
#include "lang/flake/reference.h"
#include "lang/host/host.h"
#include "store/util/path.h"

static struct attrs *import_flake(const char *directory)
{
    return force_attrs(path_import(path_below(directory, FLAKE_FILE)));
}

value manifest_outputs(const char *directory)
{
    value outputs = attrs_get(import_flake(directory), SYMBOL("outputs"));
    if (!outputs)
        fail("'%s/" FLAKE_FILE "' has no attribute 'outputs'", directory);
    return force_tag(outputs, TAG_FUNCTION);
}

/* `url = ./sub;` has become absolute by now. */
static value relative_url(const char *directory, const char *path)
{
    struct store_path tree;
    if (!store_path_containing(directory, &tree) || !path_is_within(path, tree.text))
        fail("the input path '%s' is outside the flake's tree; write it as a string", path);
    char *relative = path_relative(directory, path);
    value url = string_value(string_format("path:%s", relative));
    free(relative);
    return url;
}

static value reference_in(value rest, const char *directory, bool is_flake)
{
    value url = reference_get(rest, "url");
    if (reference_get(rest, "type"))
        return reference_from_set(rest);
    struct attrs *unexpected = as_attrs(reference_with(rest, "url", NULL));
    if (attrs_count(unexpected) > 0)
        fail_at(attrs_position(unexpected, 0),
                "an input without a 'type' takes no attribute '%s'; put it in the URL, after '?'",
                symbol_text(attrs_name(unexpected, 0)));
    if (url && value_tag(force(url)) == TAG_PATH)
        url = relative_url(directory, as_path(force(url))->bytes);
    return url ? reference_parse(force_string(url)->bytes, is_flake) : NULL;
}

static struct flake_inputs read_inputs(value set, const char *directory);

static void read_input(struct flake_input *input, value declaration, const char *directory)
{
    struct attrs *given = force_attrs(declaration);
    struct attrs_builder rest;
    attrs_begin(&rest);
    for (uint32_t i = 0; i < attrs_count(given); i++) {
        symbol name = attrs_name(given, i);
        if (name == SYMBOL("flake"))
            input->is_flake = force_bool(given->values[i]);
        else if (name == SYMBOL("follows"))
            input->follows = input_path_parse(force_string(given->values[i])->bytes);
        else if (name == SYMBOL("inputs"))
            input->inputs = read_inputs(given->values[i], directory);
        else
            attrs_add(&rest, name, given->values[i]);
    }
    input->reference = reference_in(attrs_finish(&rest), directory, input->is_flake);
    if (input->reference && input->follows)
        fail("an input cannot both have an address and follow another");
}

static struct flake_inputs read_inputs(value set, const char *directory)
{
    struct attrs *given = force_attrs(set);
    const uint32_t *order = attrs_order(given);
    struct flake_inputs inputs = {heap_allocate((attrs_count(given) + 1) * sizeof *inputs.items),
                                  attrs_count(given)};
    for (size_t i = 0; i < inputs.count; i++) {
        symbol name = attrs_name(given, order[i]);
        struct activation attribute;
        activation_enter(&attribute, ACTIVATION_ATTRIBUTE, symbol_text(name),
                         attrs_position(given, order[i]));
        if (name == SYMBOL("self"))
            fail("only a flake's own inputs may include 'self'");
        inputs.items[i] = (struct flake_input){.name = name, .is_flake = true};
        read_input(&inputs.items[i], given->values[order[i]], directory);
        activation_leave(&attribute);
    }
    return inputs;
}

static value read_self(value declaration)
{
    struct attrs *given = force_attrs(declaration);
    for (uint32_t i = 0; i < attrs_count(given); i++) {
        symbol name = attrs_name(given, i);
        if (name != SYMBOL("submodules") && name != SYMBOL("lfs"))
            fail_at(attrs_position(given, i), "'inputs.self' takes no attribute '%s'",
                    symbol_text(name));
        force_bool(force_slot(&given->values[i]));
    }
    return attrs_value(given);
}

/* A parameter of `outputs` is an input even if nothing else is said about it. */
static value with_parameters(value declared, value outputs)
{
    struct attrs *formals = function_describe(outputs).formals;
    struct attrs_builder all;
    attrs_begin(&all);
    const struct attrs *sets[] = {as_attrs(declared), formals ?: as_attrs(attrs_empty())};
    for (size_t which = 0; which < ARRAY_LENGTH(sets); which++)
        for (uint32_t i = 0; i < attrs_count(sets[which]); i++)
            if (attrs_name(sets[which], i) != SYMBOL("self"))
                attrs_add_at(&all, attrs_name(sets[which], i),
                             which == 0 ? sets[which]->values[i] : attrs_empty(),
                             attrs_position(sets[which], i));
    return attrs_finish(&all);
}

struct manifest manifest_read(const char *directory)
{
    struct attrs *flake = import_flake(directory);
    struct manifest manifest = {0};
    value declared = attrs_empty();
    for (uint32_t i = 0; i < attrs_count(flake); i++) {
        symbol name = attrs_name(flake, i);
        if (name == SYMBOL("description"))
            manifest.description = force_tag(flake->values[i], TAG_STRING);
        else if (name == SYMBOL("nixConfig"))
            manifest.settings = force_tag(flake->values[i], TAG_ATTRS);
        else if (name == SYMBOL("inputs"))
            declared = force_tag(flake->values[i], TAG_ATTRS);
        else if (name != SYMBOL("outputs"))
            fail_at(attrs_position(flake, i),
                    "a flake has only 'description', 'inputs', 'outputs' and 'nixConfig', not '%s'",
                    symbol_text(name));
    }
    value self = attrs_get(as_attrs(declared), SYMBOL("self"));
    manifest.self = self ? read_self(self) : NULL;
    manifest.inputs =
        read_inputs(with_parameters(declared, manifest_outputs(directory)), directory);
    return manifest;
}
