/* The outputs are described as JSON first, from which the tree is drawn. What is left out is `{}`.
 */
#include <stdio.h>

#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "src/output/terminal.h"
#include "src/resolve/flake/schema.h"
#include "src/resolve/flake/subject.h"
#include "src/resolve/selection.h"
#include "store/util/json.h"
#include "store/util/text.h"

struct show_flags {
    struct evaluation_flags evaluation;
    bool json;
    bool legacy;
    bool all_systems;
};

struct listing {
    const struct show_flags *flags;
    char *title;
    json_t *outputs;
};

static const struct {
    const char *type; /* in JSON */
    const char *noun;
} kinds[] = {
    [OUTPUT_APP] = {"app", "app"},
    [OUTPUT_CHECK] = {"derivation", "check"},
    [OUTPUT_CONFIGURATION] = {"nixos-configuration", "NixOS configuration"},
    [OUTPUT_JOBS] = {"derivation", "job"},
    [OUTPUT_MODULE] = {"nixos-module", "NixOS module"},
    [OUTPUT_OVERLAY] = {"nixpkgs-overlay", "overlay"},
    [OUTPUT_PACKAGE] = {"derivation", "package"},
    [OUTPUT_PACKAGE_SET] = {"derivation", "package"},
    [OUTPUT_SHELL] = {"derivation", "shell"},
    [OUTPUT_TEMPLATE] = {"template", "template"},
    [OUTPUT_OTHER] = {"unknown", "unknown"},
};

static const struct output_schema *schema_of(const char *name)
{
    static const struct output_schema unknown = {.kind = OUTPUT_OTHER};
    return output_schema_find(name) ?: &unknown;
}

/* One value within an output. */
struct item {
    const struct show_flags *flags;
    const struct output_schema *schema;
    value content;
    unsigned depth;
    bool is_foreign; /* it is for another system, and not asked for */
    json_t *description;
};

static bool is_derivation(value any)
{
    return value_tag(force(any)) == TAG_ATTRS && attrs_is_derivation(force_attrs(any));
}

static void set_text(json_t *object, const char *key, value text)
{
    if (text)
        json_object_set_new(object, key, json_string(force_string(text)->bytes));
}

static void describe_leaf(void *data)
{
    const struct item *item = data;
    enum output_kind kind = item->schema->kind;
    value name = NULL, summary = NULL;
    if (text_equal(kinds[kind].type, "derivation")) {
        if (item->is_foreign || !is_derivation(item->content))
            return;
        name = attrs_require(force_attrs(item->content), SYMBOL("name"));
        summary = value_text("");
    }
    if (name || kind == OUTPUT_APP)
        summary =
            selection_member(selection_member(item->content, SYMBOL("meta")), SYMBOL("description"))
                ?: summary;
    else if (kind == OUTPUT_TEMPLATE)
        summary = selection_member(item->content, SYMBOL("description"));
    set_text(item->description, "name", name);
    set_text(item->description, "description", summary);
    json_object_set_new(item->description, "type", json_string(kinds[kind].type));
}

/* Returns false for a set with nothing in it to show, of which flake-parts makes many. */
static bool describe(struct item item)
{
    const struct output_schema *schema = item.schema;
    bool is_package_set = schema->kind == OUTPUT_PACKAGE_SET;
    if (schema->kind == OUTPUT_JOBS ? is_derivation(item.content)
                                    : item.depth == (unsigned)schema->by_system + schema->by_name) {
        /* Any package set has attributes that only throw. */
        if (is_package_set)
            failure_catch(describe_leaf, &item);
        else
            describe_leaf(&item);
        return true;
    }
    struct attrs *members = force_attrs(item.content);
    if (is_package_set && item.depth == 1 && (!item.flags->legacy || item.is_foreign))
        return attrs_count(members) > 0;
    const uint32_t *order = attrs_order(members);
    for (uint32_t i = 0; i < attrs_count(members); i++) {
        const char *name = symbol_text(attrs_name(members, order[i]));
        struct item member = item;
        member.content = members->values[order[i]];
        member.description = json_object();
        if (member.depth++ == 0 && schema->by_system)
            member.is_foreign = !item.flags->all_systems && !text_equal(name, host_system());
        json_object_set_new_nocheck(item.description, name, member.description);
        struct activation attribute;
        activation_enter(&attribute, ACTIVATION_ATTRIBUTE, name, attrs_position(members, order[i]));
        if (!describe(member))
            json_object_del(item.description, name);
        activation_leave(&attribute);
    }
    return json_object_size(item.description) > 0 || schema->kind == OUTPUT_JOBS ||
           schema->kind == OUTPUT_TEMPLATE;
}

static void list_outputs(const struct flake *flake, void *data)
{
    struct listing *listing = data;
    listing->title = text_copy(reference_show(flake->source.locked));
    struct attrs *outputs = as_attrs(flake_outputs(flake));
    const uint32_t *order = attrs_order(outputs);
    for (uint32_t i = 0; i < attrs_count(outputs); i++) {
        const char *name = symbol_text(attrs_name(outputs, order[i]));
        struct item item = {listing->flags, schema_of(name), outputs->values[order[i]],
                            .description = json_object()};
        json_object_set_new_nocheck(listing->outputs, name, item.description);
        struct activation attribute;
        activation_enter(&attribute, ACTIVATION_ATTRIBUTE, name, attrs_position(outputs, order[i]));
        if (!describe(item))
            json_object_del(listing->outputs, name);
        activation_leave(&attribute);
    }
}

/* `schema` is NULL at the top. */
static void draw(struct buffer *text, const json_t *set, const struct output_schema *schema,
                 const char *margin)
{
    size_t left = json_object_size(set);
    JSON_EACH_MEMBER (name, member, set) {
        const struct output_schema *own = schema ?: schema_of(name);
        buffer_format(text, "%s%s%s", margin, --left ? "├── " : "└── ", name);
        const char *summary = json_text_at(member, "description");
        if (!json_text_at(member, "type")) {
            buffer_append_text(text, json_object_size(member) ? "\n" : ": not shown\n");
            AUTO_FREE char *deeper = text_format("%s%s", margin, left ? "│   " : "    ");
            draw(text, member, own, deeper);
            continue;
        }
        buffer_format(text, ": %s", kinds[own->kind].noun);
        if (json_text_at(member, "name"))
            buffer_format(text, " '%s'", json_text_at(member, "name"));
        if (summary && *summary)
            buffer_format(text, " - %.*s", (int)strcspn(summary, "\n"), summary);
        buffer_append_char(text, '\n');
    }
}

static void listing_free(struct listing *listing)
{
    free(listing->title);
    json_decref(listing->outputs);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct show_flags *flags = invocation->flags;
    CLEANUP(listing_free) struct listing listing = {flags, NULL, json_object()};
    if (!flake_command_run(invocation, &flags->evaluation, list_outputs, &listing, error))
        return false;
    if (flags->json) {
        json_print(listing.outputs);
        return true;
    }
    AUTO_BUFFER tree = {0};
    AUTO_BUFFER printable = {0};
    buffer_format(&tree, "%s\n", listing.title);
    draw(&tree, listing.outputs, NULL, "");
    terminal_append_printable(&printable, buffer_slice(&tree), SIZE_MAX);
    fputs(buffer_text(&printable), stdout);
    return true;
}

#define FIELD(name) offsetof(struct show_flags, name)

static const struct flag flags[] = {
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print JSON"},
    {"legacy", 0, FLAG_SWITCH, FIELD(legacy), .help = "show what is in legacyPackages too"},
    {"all-systems", 0, FLAG_SWITCH, FIELD(all_systems),
     .help = "show the packages of other systems too"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = flake_command_flags_table},
    {0},
};

const struct command command_flake_show = {
    .name = "flake show",
    .operands = "[FLAKE]",
    .summary = "list a flake's packages, apps, shells and other outputs",
    .examples = "kiln flake show\n"
                "kiln flake show github:numtide/treefmt-nix --json",
    .flags = flags,
    .flags_size = sizeof(struct show_flags),
    .run = run,
};
