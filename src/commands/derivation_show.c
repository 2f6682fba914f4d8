#include "src/cli/invocation.h"
#include "src/resolve/installable.h"
#include "store/local/derivations.h"
#include "store/util/json.h"

enum { FORMAT_VERSION = 4 }; /* of Nix's JSON for derivations */

struct show_flags {
    struct evaluation_flags evaluation;
    bool recursive;
    bool json;
};

/* Values may hold any bytes, and JSON cannot. */
static json_t *describe_text(const char *text, bool *is_utf8)
{
    json_t *string = json_string(text);
    *is_utf8 &= string != NULL;
    return string ? string : json_null();
}

static json_t *describe_outputs(const struct derivation *derivation)
{
    const struct content_address *fixed = &derivation->fixed;
    if (derivation_is_fixed(derivation))
        return json_pack("{s{ss ss}}", "out", "hash", hash_text(&fixed->hash, HASH_SRI).text,
                         "method", content_method_name(fixed->method));
    json_t *outputs = json_object();
    VECTOR_EACH (output, &derivation->outputs)
        json_object_set_new(outputs, output->name,
                            json_pack("{ss}", "path", store_path_base_name(output->path)));
    return outputs;
}

static json_t *describe_inputs(const struct derivation *derivation)
{
    json_t *derivations = json_object();
    json_t *sources = json_array();
    VECTOR_EACH (input, &derivation->inputs) {
        json_t *outputs = json_array();
        VECTOR_EACH (name, &input->outputs)
            json_array_append_new(outputs, json_string(*name));
        json_object_set_new(derivations, store_path_base_name(input->path),
                            json_pack("{s{} so}", "dynamicOutputs", "outputs", outputs));
    }
    VECTOR_EACH (source, &derivation->sources)
        json_array_append_new(sources, json_string(store_path_base_name(*source)));
    return json_pack("{so so}", "drvs", derivations, "srcs", sources);
}

static bool describe(struct store *store, const char *path, json_t *all, struct error *error)
{
    AUTO_DERIVATION derivation = {0};
    json_t *structured = NULL;
    if (!store_read_derivation(store, path, &derivation, error))
        return false;
    const char *json = derivation_structured_attributes(&derivation);
    if (json && !json_parse(slice_of(json), path, &structured, error))
        return false;

    bool is_utf8 = true;
    json_t *arguments = json_array();
    json_t *environment = json_object();
    VECTOR_EACH (argument, &derivation.arguments)
        json_array_append_new(arguments, describe_text(*argument, &is_utf8));
    VECTOR_EACH (variable, &derivation.environment)
        if (variable->value != json)
            is_utf8 &=
                json_object_set_new(environment, variable->name, json_string(variable->value)) == 0;
    json_t *description =
        json_pack("{ss so so so so so so so* si}", "name", derivation.name, "outputs",
                  describe_outputs(&derivation), "inputs", describe_inputs(&derivation), "system",
                  describe_text(derivation.system, &is_utf8), "builder",
                  describe_text(derivation.builder, &is_utf8), "args", arguments, "env",
                  environment, "structuredAttrs", structured, "version", FORMAT_VERSION);
    json_object_set_new(all, store_path_base_name(path), description);
    return is_utf8 || error_set(error, "'%s' holds text that is not UTF-8, as JSON needs", path);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct show_flags *flags = invocation->flags;
    struct store *store = NULL;
    AUTO_INSTALLABLES installables = {0};
    AUTO_STRINGS paths = {0};
    AUTO_STRINGS closure = {0};
    if (!invocation_store(invocation, &store, error) ||
        !installables_resolve(invocation, &flags->evaluation, &invocation->operands, &installables,
                              error) ||
        !installables_paths(invocation, &installables, true, &paths, error) ||
        (flags->recursive && !store_closure(store, &paths, &closure, error)))
        return false;

    AUTO_JSON *all = json_object();
    const struct strings *shown = flags->recursive ? &closure : &paths;
    VECTOR_EACH (path, shown)
        if (store_path_is_derivation(*path) && !describe(store, *path, all, error))
            return false;
    AUTO_JSON *document = json_pack("{sO si}", "derivations", all, "version", FORMAT_VERSION);
    json_print(document);
    return true;
}

#define FIELD(name) offsetof(struct show_flags, name)

static const struct flag flags[] = {
    {"recursive", 'r', FLAG_SWITCH, FIELD(recursive),
     .help = "show the derivations that they depend on too"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print JSON, as it does anyway"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

const struct command command_derivation_show = {
    .name = "derivation show",
    .operands = "[INSTALLABLE...]",
    .summary = "print derivations as JSON",
    .description = "For a store path that is not a .drv file, shows the derivation that built it.",
    .examples = "kiln derivation show -f '<kiln>' examples.hello\n"
                "kiln derivation show --recursive ./result",
    .flags = flags,
    .flags_size = sizeof(struct show_flags),
    .run = run,
};
