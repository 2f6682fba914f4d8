#include "store/realise/checks.h"

#include "store/realise/outputs.h"
#include "store/util/text.h"

enum { BREACHES_SHOWN = 10 };

static const struct rule {
    const char *name;
    bool allows;    /* lists all that may be used, rather than what may not */
    bool recursive; /* applies to the closure, rather than to direct references */
} rules[] = {
    {"allowedReferences", true, false},
    {"allowedRequisites", true, true},
    {"disallowedReferences", false, false},
    {"disallowedRequisites", false, true},
};

struct inspection {
    const struct build_run *run;
    const struct build_output *output;
    struct path_infos inputs;
    struct map infos;    /* from each output, and each input once loaded, to its path_info */
    struct map referrer; /* from each path in the output's closure to the one that leads there */
};

static void inspection_free(struct inspection *inspection)
{
    path_infos_free(&inspection->inputs);
    map_free(&inspection->infos);
    map_free(&inspection->referrer);
}

/* Breadth first, so that chains are the shortest. It stops at paths that are not in `infos`. */
static void trace_closure(struct inspection *inspection)
{
    struct map *referrer = &inspection->referrer;
    map_free(referrer);
    map_add(referrer, inspection->output->info.path);
    for (size_t i = 0; i < referrer->count; i++) {
        const struct path_info *info = map_get(&inspection->infos, referrer->items[i].key);
        if (!info)
            continue;
        VECTOR_EACH (reference, &info->references)
            if (!map_has(referrer, *reference))
                map_put(referrer, *reference, info->path);
    }
}

static bool trace_whole_closure(struct inspection *inspection, struct error *error)
{
    const struct build_run *run = inspection->run;
    if (inspection->inputs.count == 0 &&
        !store_query_closure(run->context->store, &run->job->inputs, &inspection->inputs, error))
        return false;
    VECTOR_EACH (info, &inspection->inputs)
        map_put(&inspection->infos, info->path, info);
    trace_closure(inspection);
    return true;
}

static const struct build_output *output_at(const struct build_run *run, const char *path)
{
    VECTOR_EACH (output, &run->outputs)
        if (text_equal(output->info.path, path))
            return output;
    return NULL;
}

static void describe_link(const struct inspection *inspection, const char *from, const char *to,
                          struct buffer *text)
{
    const struct build_output *output = output_at(inspection->run, from);
    AUTO_FREE char *place = output ? output_locate(output, to) : text_copy("");
    buffer_format(text, "\n  %s%s refers to %s", store_path_name(from), place, to);
}

static void describe_chain(const struct inspection *inspection, const char *path,
                           struct buffer *text)
{
    AUTO_VECTOR(const char *) chain = {0};
    for (; path; path = map_get(&inspection->referrer, path))
        VECTOR_PUSH(&chain, path);
    for (size_t i = chain.count - 1; i > 0; i--)
        describe_link(inspection, chain.items[i], chain.items[i - 1], text);
}

static bool check_cycle(struct inspection *inspection, struct error *error)
{
    const char *path = inspection->output->info.path;
    trace_closure(inspection);
    VECTOR_EACH (other, &inspection->run->outputs) {
        if (!map_get(&inspection->referrer, other->info.path) ||
            !strings_set_has(&other->info.references, path))
            continue;
        AUTO_BUFFER text = {0};
        describe_chain(inspection, other->info.path, &text);
        describe_link(inspection, other->info.path, path, &text);
        return error_set(error, "outputs may not refer to each other in a cycle, but%s",
                         buffer_text(&text));
    }
    return true;
}

/* The entries of a rule are store paths, or names of outputs. */
static bool resolve_entries(const struct derivation_attrs *attrs, const struct rule *rule,
                            const struct strings *entries, struct strings *paths,
                            struct error *error)
{
    VECTOR_EACH (entry, entries) {
        const char *path = store_path_is_well_formed(slice_of(*entry))
                               ? *entry
                               : derivation_output_path(&attrs->derivation, *entry);
        if (!path)
            return error_set(error, "'%s' in %s is neither a store path nor an output's name",
                             *entry, rule->name);
        strings_add(paths, path);
    }
    strings_make_set(paths);
    return true;
}

static bool check_rule(struct inspection *inspection, const struct rule *rule,
                       const struct strings *entries, bool ignore_self, struct error *error)
{
    const struct path_info *info = &inspection->output->info;
    AUTO_STRINGS listed = {0};
    if (!resolve_entries(&inspection->run->job->attrs, rule, entries, &listed, error) ||
        (rule->recursive && !trace_whole_closure(inspection, error)))
        return false;
    AUTO_BUFFER text = {0};
    size_t breaches = 0;
    VECTOR_EACH (used, &inspection->referrer) {
        bool self = !used->value;
        bool counts = rule->recursive ? !(self && ignore_self)
                                      : strings_set_has(&info->references, used->key);
        if (!counts || strings_set_has(&listed, used->key) == rule->allows ||
            ++breaches > BREACHES_SHOWN)
            continue;
        if (!self)
            describe_chain(inspection, used->key, &text);
        else if (rule->recursive)
            buffer_format(&text, "\n  %s is in its own closure", store_path_name(used->key));
        else
            describe_link(inspection, used->key, used->key, &text);
    }
    if (breaches > BREACHES_SHOWN)
        buffer_format(&text, "\n  and %zu more", breaches - BREACHES_SHOWN);
    return breaches == 0 || error_set(error, "it breaks %s:%s", rule->name, buffer_text(&text));
}

static bool check_size(const json_t *checks, const char *name, uint64_t size, struct error *error)
{
    const json_t *limit = json_object_get(checks, name);
    if (limit && !json_is_integer(limit))
        return error_set(error, "%s must be a whole number of bytes", name);
    return !limit || (json_int_t)size <= json_integer_value(limit) ||
           error_set(error,
                     "it breaks %s: %" JSON_INTEGER_FORMAT " bytes, of %" JSON_INTEGER_FORMAT
                     " allowed",
                     name, (json_int_t)size, json_integer_value(limit));
}

static bool check_sizes(struct inspection *inspection, const json_t *checks, struct error *error)
{
    uint64_t closure_size = 0;
    if (json_object_get(checks, "maxClosureSize")) {
        if (!trace_whole_closure(inspection, error))
            return false;
        VECTOR_EACH (used, &inspection->referrer)
            closure_size += ((struct path_info *)map_get(&inspection->infos, used->key))->nar_size;
    }
    return check_size(checks, "maxSize", inspection->output->info.nar_size, error) &&
           check_size(checks, "maxClosureSize", closure_size, error);
}

/* Structured attributes state rules for each output; plain ones state them once for all. */
static bool check_output(struct inspection *inspection, struct error *error)
{
    const struct derivation_attrs *attrs = &inspection->run->job->attrs;
    const json_t *checks = json_object_get(json_object_get(attrs->structured, "outputChecks"),
                                           inspection->output->name);
    bool ignore_self =
        !attrs->structured || json_is_true(json_object_get(checks, "ignoreSelfRefs"));
    if (!check_cycle(inspection, error) || !check_sizes(inspection, checks, error))
        return false;
    for (const struct rule *rule = rules; rule < rules + ARRAY_LENGTH(rules); rule++) {
        const json_t *list = json_object_get(checks, rule->name);
        const char *words = derivation_variable(&attrs->derivation, rule->name);
        AUTO_STRINGS entries = {0};
        if (list && !json_to_strings(list, &entries))
            return error_set(error, "%s must be a list of strings", rule->name);
        if (words)
            strings_add_words(&entries, slice_of(words));
        if ((list || words) && !check_rule(inspection, rule, &entries, ignore_self, error))
            return false;
    }
    return true;
}

bool checks_apply(const struct build_run *run, struct error *error)
{
    const struct derivation_attrs *attrs = &run->job->attrs;
    for (size_t i = 0; i < ARRAY_LENGTH(rules); i++)
        if (json_object_get(attrs->structured, rules[i].name))
            report(run->context->reporter, REPORT_WARNING,
                   "%s has no effect on '%s': with __structuredAttrs, it belongs in outputChecks",
                   rules[i].name, attrs->path);

    CLEANUP(inspection_free) struct inspection inspection = {.run = run};
    VECTOR_EACH (output, &run->outputs)
        map_put(&inspection.infos, output->info.path, &output->info);
    VECTOR_EACH (output, &run->outputs) {
        inspection.output = output;
        if (!check_output(&inspection, error)) {
            error_context(error, "the output '%s' of '%s' is refused", output->name, attrs->path);
            return build_failure(error, BUILD_FAILED);
        }
    }
    return true;
}
