#include "src/shell/nix_stdenv.h"

#include "src/resolve/installable.h"
#include "src/resolve/realise.h"
#include "src/shell/environment.h"
#include "store/local/commit.h"
#include "store/local/derivation_attrs.h"
#include "store/realise/attribute_script.h"
#include "store/util/text.h"

/* A setup script is written for a builder: it exits at the first error, and replaces PATH. */
static const char run_setup[] =
    "if [[ ${stdenv-} && -e $stdenv/setup ]]; then\n"
    "  kilnPath=$PATH kilnShell=${SHELL-} kilnZone=${TZ-}\n"
    "  export NIX_STORE=" STORE_DIRECTORY " NIX_BUILD_TOP=${TMPDIR:-/tmp} noDumpEnvVars=1\n"
    "  source \"$stdenv/setup\"\n"
    "  set +eu +o pipefail\n"
    "  shopt -u nullglob\n"
    "  PATH=$PATH:$kilnPath SHELL=$kilnShell\n"
    "  if [[ $kilnZone ]]; then TZ=$kilnZone; else unset TZ; fi\n"
    "  unset NIX_ENFORCE_PURITY kilnPath kilnShell kilnZone\n"
    "fi\n";

static bool belongs_to_user(const char *name)
{
    static const char *const names[] = {"HOME", "LOGNAME", "PWD", "SHELL",
                                        "TERM", "TMPDIR",  "USER"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

static bool describe_variables(const struct derivation_attrs *attrs,
                               struct shell_environment *environment, struct error *error)
{
    /* These may be too long for an environment. */
    AUTO_STRINGS left_out = {0};
    strings_add(&left_out, "__json");
    if (!derivation_attrs_list(attrs, "passAsFile", &left_out, error))
        return false;
    VECTOR_EACH (variable, &attrs->derivation.environment) {
        struct slice rest = slice_of(variable->value);
        if (text_equal(variable->name, "PATH")) {
            for (struct slice field; slice_next_field(&rest, ':', &field);) {
                AUTO_FREE char *directory = slice_copy(field);
                shell_environment_extend(environment, "PATH", directory);
            }
        } else if (shell_name_is_valid(variable->name) && !belongs_to_user(variable->name) &&
                   !strings_contain(&left_out, variable->name) &&
                   !derivation_output_path(&attrs->derivation, variable->name)) {
            shell_environment_set(environment, variable->name, variable->value);
        }
    }
    return true;
}

static void describe_hook(const struct derivation_attrs *attrs,
                          struct shell_environment *environment)
{
    AUTO_BUFFER hook = {0};
    if (attrs->structured) {
        AUTO_FREE char *attributes = attribute_script(attrs->structured);
        buffer_format(&hook, "%sunset outputs\ndeclare -A outputs\n__structuredAttrs=1\n",
                      attributes);
    }
    VECTOR_EACH (output, &attrs->derivation.outputs) {
        if (!shell_name_is_valid(output->name))
            continue;
        buffer_format(&hook, "export %1$s=$PWD/outputs/%1$s\n", output->name);
        if (attrs->structured)
            buffer_format(&hook, "outputs[%1$s]=$%1$s\n", output->name);
    }
    buffer_format(&hook, "%seval \"${shellHook-}\"\n", run_setup);
    json_object_set_new(environment->description, "hook", json_string_nocheck(hook.data));
}

static bool realise_inputs(struct invocation *invocation, const struct derivation *derivation,
                           struct strings *paths, struct error *error)
{
    AUTO_INSTALLABLES inputs = {0};
    VECTOR_EACH (input, &derivation->inputs) {
        struct derived_path target = {.path = text_copy(input->path), .is_built = true};
        VECTOR_EACH (name, &input->outputs)
            strings_add(&target.outputs, *name);
        VECTOR_PUSH(&inputs, (struct installable){.target = target});
    }
    if (!installables_realise(invocation, &inputs, paths, error))
        return false;
    VECTOR_EACH (source, &derivation->sources)
        strings_add(paths, *source);
    strings_make_set(paths);
    return true;
}

bool shell_describe_nix_stdenv(struct invocation *invocation, const char *derivation, char **path,
                               struct error *error)
{
    AUTO_DERIVATION_ATTRS attrs = {0};
    AUTO_STRINGS inputs = {0};
    AUTO_SHELL_ENVIRONMENT environment = shell_environment_empty();
    if (!derivation_attrs_load(invocation->store, derivation, &attrs, error) ||
        !realise_inputs(invocation, &attrs.derivation, &inputs, error) ||
        !describe_variables(&attrs, &environment, error))
        return false;
    describe_hook(&attrs, &environment);
    AUTO_FREE char *json = json_dumps(environment.description, JSON_COMPACT | JSON_SORT_KEYS);
    if (!json)
        return error_set(error, "'%s' holds text that is not UTF-8", derivation);

    struct content_address address = {CONTENT_TEXT, hash_of(HASH_SHA256, slice_of(json))};
    struct content_references references = {(const char *const *)inputs.items, inputs.count, false};
    struct content_address_text recorded = content_address_text(&address);
    struct store_path computed;
    struct store_text text = {computed.text, slice_of(json), &inputs, recorded.text};
    if (!content_address_path(&address, "environment", references, &computed, error) ||
        !store_add_texts(invocation->store, &text, 1, error))
        return false;
    *path = text_copy(computed.text);
    return true;
}
