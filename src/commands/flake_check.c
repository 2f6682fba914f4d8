#include "lang/builtins/paths.h"
#include "lang/eval/call.h"
#include "lang/eval/coerce.h"
#include "lang/eval/evaluator.h"
#include "lang/eval/force.h"
#include "lang/eval/report.h"
#include "src/resolve/flake/schema.h"
#include "src/resolve/flake/subject.h"
#include "src/resolve/realise.h"
#include "src/resolve/selection.h"
#include "store/util/text.h"

struct check_flags {
    struct evaluation_flags evaluation;
    bool build;
    bool all_systems;
};

struct inspection {
    struct invocation *invocation;
    struct derived_paths checks; /* to build */
    struct strings skipped;      /* systems */
    size_t passed;
    size_t failed;
};

/* One value within an output. */
struct item {
    struct inspection *inspection;
    const struct output_schema *schema;
    value content;
    const char *path;
    unsigned depth;
    bool is_foreign; /* it is for a system that this machine does not build for */
};

static const char *check_derivation(value any)
{
    if (value_tag(force(any)) != TAG_ATTRS || !attrs_is_derivation(force_attrs(any)))
        fail_type("a derivation", force(any));
    return selection_derivation_path(force_attrs(any));
}

static void check_app(struct attrs *app)
{
    if (!text_equal(force_string(attrs_require(app, SYMBOL("type")))->bytes, "app"))
        fail("an app needs 'type = \"app\"'");
    coerce_string(attrs_require(app, SYMBOL("program")), COERCE_COPY);
}

static void check_overlay(value overlay)
{
    struct function_info function = function_describe(force_tag(overlay, TAG_FUNCTION));
    if (function.builtin || function.formals ||
        (function.parameter != SYMBOL("final") && function.parameter != SYMBOL("_final") &&
         function.parameter != SYMBOL("_")))
        fail("an overlay's first parameter must be named 'final'");
}

static void check_template(struct attrs *template)
{
    force_string(attrs_require(template, SYMBOL("description")));
    host_real_path(path_realise(attrs_require(template, SYMBOL("path"))).path);
}

static void check_leaf(const struct item *item)
{
    value content = item->content;
    switch (item->schema->kind) {
    case OUTPUT_APP: check_app(force_attrs(content)); break;
    case OUTPUT_CONFIGURATION:
        check_derivation(selection_find(content, "config.system.build.toplevel"));
        break;
    case OUTPUT_OVERLAY: check_overlay(content); break;
    case OUTPUT_TEMPLATE: check_template(force_attrs(content)); break;
    case OUTPUT_CHECK: {
        const char *path = check_derivation(content);
        if (!item->is_foreign)
            VECTOR_PUSH(&item->inspection->checks,
                        (struct derived_path){.path = text_copy(path), .is_built = true});
        break;
    }
    case OUTPUT_JOBS:
    case OUTPUT_PACKAGE:
    case OUTPUT_SHELL: check_derivation(content); break;
    case OUTPUT_MODULE:
    case OUTPUT_PACKAGE_SET:
    case OUTPUT_OTHER: force(content); break;
    }
    item->inspection->passed++;
}

static void check(struct item item);

static void check_members(void *data)
{
    const struct item *item = data;
    const struct output_schema *schema = item->schema;
    if (schema->kind == OUTPUT_JOBS
            ? attrs_is_derivation(force_attrs(item->content))
            : item->depth == (unsigned)schema->by_system + schema->by_name) {
        check_leaf(item);
        return;
    }
    const struct check_flags *flags = item->inspection->invocation->flags;
    struct attrs *members = force_attrs(item->content);
    const uint32_t *order = attrs_order(members);
    for (uint32_t i = 0; i < attrs_count(members); i++) {
        const char *name = symbol_text(attrs_name(members, order[i]));
        struct item member = *item;
        member.content = members->values[order[i]];
        member.path = string_format("%s.%s", item->path, name)->bytes;
        if (member.depth++ == 0 && schema->by_system) {
            if (!strchr(name, '-'))
                fail("'%s' is not a system, such as '%s'", name, host_system());
            member.is_foreign = !text_equal(name, host_system());
        }
        struct activation level;
        activation_enter(&level, ACTIVATION_NESTED, NULL, 0);
        if (member.is_foreign && !flags->all_systems)
            strings_add(&item->inspection->skipped, name);
        else if (schema->kind != OUTPUT_PACKAGE_SET)
            check(member);
        activation_leave(&level);
    }
}

/* One run tells of every fault. */
static void check(struct item item)
{
    const struct failure *failure = failure_catch(check_members, &item);
    if (failure) {
        item.inspection->failed++;
        report(item.inspection->invocation->reporter, REPORT_ERROR, "%s: %s", item.path,
               failure_report(failure));
    }
}

static void check_outputs(const struct flake *flake, void *inspection)
{
    struct attrs *outputs = as_attrs(flake_outputs(flake));
    const uint32_t *order = attrs_order(outputs);
    for (uint32_t i = 0; i < attrs_count(outputs); i++) {
        const char *name = symbol_text(attrs_name(outputs, order[i]));
        const struct output_schema *schema = output_schema_find(name);
        if (!schema)
            host_warn("'%s' is not an output that kiln knows how to check", name);
        else if (schema->successor)
            host_warn("the output '%s' is out of use: write '%s'", name, schema->successor);
        check((struct item){inspection, schema ?: output_schema_find("lib"),
                            outputs->values[order[i]], .path = name});
    }
}

static void inspection_free(struct inspection *inspection)
{
    derived_paths_free(&inspection->checks);
    strings_free(&inspection->skipped);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct check_flags *flags = invocation->flags;
    CLEANUP(inspection_free) struct inspection inspection = {.invocation = invocation};
    if (!flake_command_run(invocation, &flags->evaluation, check_outputs, &inspection, error))
        return false;
    evaluator_release();
    if (inspection.failed)
        return error_set(error, "%zu of the flake's outputs %s at fault", inspection.failed,
                         inspection.failed == 1 ? "is" : "are");
    if (flags->build && !invocation_realise(invocation, &inspection.checks, error))
        return false;
    report(invocation->reporter, REPORT_NOTICE, "outputs evaluated: %zu; checks passed: %zu",
           inspection.passed, flags->build ? inspection.checks.count : 0);
    strings_make_set(&inspection.skipped);
    AUTO_FREE char *skipped = strings_join(&inspection.skipped, ", ");
    if (*skipped)
        report(invocation->reporter, REPORT_NOTICE, "--all-systems would also evaluate %s",
               skipped);
    return true;
}

#define FIELD(name) offsetof(struct check_flags, name)

static const struct flag flags[] = {
    {"build", 0, FLAG_SWITCH, FIELD(build), .initial = "true",
     .help = "build the checks; --no-build only evaluates"},
    {"all-systems", 0, FLAG_SWITCH, FIELD(all_systems),
     .help = "evaluate the outputs of other systems too"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = flake_command_flags_table},
    {0},
};

const struct command command_flake_check = {
    .name = "flake check",
    .operands = "[FLAKE]",
    .summary = "evaluate a flake's outputs, and build its checks",
    .examples = "kiln flake check\n"
                "kiln flake check --no-build --all-systems",
    .flags = flags,
    .flags_size = sizeof(struct check_flags),
    .run = run,
};
