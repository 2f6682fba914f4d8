#include "store/realise/builder_env.h"

#include "store/realise/attribute_script.h"
#include "store/realise/reference_graph.h"
#include "store/sandbox/sandbox.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

struct env_draft {
    const struct build_run *run;
    const struct derivation_attrs *attrs;
    char *top;            /* the build directory, as the builder sees it */
    struct map variables; /* to values that it owns */
};

static void draft_free(struct env_draft *draft)
{
    VECTOR_EACH (variable, &draft->variables)
        free(variable->value);
    map_free(&draft->variables);
    free(draft->top);
}

/* Replaces what `builtins.placeholder` gave with the paths of the outputs. */
static char *resolve(const struct env_draft *draft, const char *text)
{
    char *resolved = text_copy(text);
    VECTOR_EACH (output, &draft->attrs->derivation.outputs) {
        struct derivation_placeholder placeholder = derivation_placeholder(output->name);
        AUTO_FREE char *before = resolved;
        AUTO_BUFFER after = {0};
        const char *rest = before;
        for (const char *found; (found = strstr(rest, placeholder.text));) {
            buffer_append(&after, rest, found - rest);
            buffer_append_text(&after, output->path);
            rest = found + strlen(placeholder.text);
        }
        buffer_append_text(&after, rest);
        resolved = buffer_take(&after);
    }
    return resolved;
}

static void set(struct env_draft *draft, const char *name, const char *value)
{
    struct map_entry *variable = map_insert(&draft->variables, slice_of(name));
    free(variable->value);
    variable->value = resolve(draft, value);
}

/* `variable`, unless NULL, gets the file's path. */
static bool leave_file(struct env_draft *draft, const char *name, const char *contents,
                       const char *variable, struct error *error)
{
    int directory = draft->run->staging.descriptor;
    AUTO_FREE char *path = path_join(SANDBOX_WORK, name);
    AUTO_FREE char *resolved = resolve(draft, contents);
    if (!file_write(directory, path, slice_of(resolved), 0644, error))
        return false;
    if (fchmodat(directory, path, 0644, 0) != 0) /* whatever the user's umask is */
        return error_system(error, "cannot set the mode of '%s'", name);
    AUTO_FREE char *seen = path_join(draft->top, name);
    if (variable)
        set(draft, variable, seen);
    return true;
}

static bool leave_graphs(struct env_draft *draft, struct error *error)
{
    AUTO_STRINGS words = {0};
    if (!derivation_attrs_list(draft->attrs, "exportReferencesGraph", &words, error))
        return false;
    if (words.count % 2)
        return error_set(error, "exportReferencesGraph must hold pairs of a file name and a path");
    for (size_t i = 0; i < words.count; i += 2) {
        const char *name = words.items[i];
        if (name[0] == '.' || strchr(name, '/'))
            return error_set(error, "'%s' in exportReferencesGraph is not a plain file name", name);
        AUTO_BUFFER text = {0};
        if (!reference_graph_text(draft->run, words.items[i + 1], &text, error) ||
            !leave_file(draft, name, buffer_text(&text), NULL, error))
            return false;
    }
    return true;
}

static bool pass_variables(struct env_draft *draft, struct error *error)
{
    AUTO_STRINGS as_files = {0};
    if (!derivation_attrs_list(draft->attrs, "passAsFile", &as_files, error))
        return false;
    strings_make_set(&as_files);
    VECTOR_EACH (variable, &draft->attrs->derivation.environment) {
        if (!strings_set_has(&as_files, variable->name)) {
            set(draft, variable->name, variable->value);
            continue;
        }
        struct hash hash = hash_of(HASH_SHA256, slice_of(variable->name));
        AUTO_FREE char *file = text_format(".attr-%s", hash_text(&hash, HASH_BASE32).text);
        AUTO_FREE char *pointer = text_format("%sPath", variable->name);
        if (!leave_file(draft, file, variable->value, pointer, error))
            return false;
    }
    return leave_graphs(draft, error);
}

static bool pass_structure(struct env_draft *draft, struct error *error)
{
    AUTO_JSON *attributes = json_copy(draft->attrs->structured);
    json_t *outputs = json_object();
    VECTOR_EACH (output, &draft->attrs->derivation.outputs)
        json_object_set_new(outputs, output->name, json_string(output->path));
    json_object_set_new(attributes, "outputs", outputs);

    const char *name;
    json_t *roots;
    json_object_foreach (json_object_get(draft->attrs->structured, "exportReferencesGraph"), name,
                         roots) {
        json_t *graph;
        if (!reference_graph_json(draft->run, roots, &graph, error))
            return false;
        json_object_set_new(attributes, name, graph);
    }
    AUTO_FREE char *json = json_dumps(attributes, JSON_COMPACT | JSON_SORT_KEYS);
    AUTO_FREE char *script = attribute_script(attributes);
    return leave_file(draft, ".attrs.json", json, "NIX_ATTRS_JSON_FILE", error) &&
           leave_file(draft, ".attrs.sh", script, "NIX_ATTRS_SH_FILE", error);
}

/* The result is fixed by its hash, so the user's proxy settings and the like may reach the build.
 */
static bool pass_impurities(struct env_draft *draft, struct error *error)
{
    AUTO_STRINGS names = {0};
    if (!derivation_attrs_list(draft->attrs, "impureEnvVars", &names, error))
        return false;
    set(draft, "NIX_OUTPUT_CHECKED", "1");
    VECTOR_EACH (name, &names) {
        const char *value = getenv(*name);
        set(draft, *name, value ? value : "");
    }
    return true;
}

static unsigned choose_cores(const struct build_run *run)
{
    unsigned cores = run->context->settings->cores;
    if (cores == 0)
        cores = thread_processor_count();
    return cores + run->job->again;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct map_entry *)a)->key, ((const struct map_entry *)b)->key);
}

bool builder_env_make(const struct build_run *run, struct builder_env *env, struct error *error)
{
    const struct derivation_attrs *attrs = &run->job->attrs;
    CLEANUP(draft_free)
    struct env_draft draft = {.run = run,
                              .attrs = attrs,
                              .top = run->unconfined ? path_join(run->staging.path, SANDBOX_WORK)
                                                     : text_copy(SANDBOX_BUILD_DIRECTORY)};
    /* A derivation may override these four, but not those that follow its own. */
    AUTO_FREE char *cores = text_format("%u", choose_cores(run));
    set(&draft, "PATH", "/path-not-set");
    set(&draft, "HOME", "/homeless-shelter");
    set(&draft, "NIX_STORE", STORE_DIRECTORY);
    set(&draft, "NIX_BUILD_CORES", cores);
    if (!(attrs->structured ? pass_structure(&draft, error) : pass_variables(&draft, error)) ||
        (derivation_is_fixed(&attrs->derivation) && !pass_impurities(&draft, error)))
        return false;
    static const char *const tops[] = {"NIX_BUILD_TOP", "PWD", "TEMP", "TEMPDIR", "TMP", "TMPDIR"};
    for (size_t i = 0; i < ARRAY_LENGTH(tops); i++)
        set(&draft, tops[i], draft.top);
    set(&draft, "NIX_LOG_FD", "2");
    set(&draft, "TERM", "xterm-256color");

    /* The map is only freed after this. */
    qsort(draft.variables.items, draft.variables.count, sizeof(struct map_entry), compare_names);
    VECTOR_EACH (variable, &draft.variables)
        strings_add_owned(&env->environment,
                          text_format("%s=%s", variable->key, (const char *)variable->value));
    strings_add(&env->arguments, path_base_name(attrs->derivation.builder));
    VECTOR_EACH (argument, &attrs->derivation.arguments)
        strings_add_owned(&env->arguments, resolve(&draft, *argument));
    return true;
}

void builder_env_free(struct builder_env *env)
{
    strings_free(&env->arguments);
    strings_free(&env->environment);
}
