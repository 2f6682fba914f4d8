/* conda-forge, through a dry run of micromamba. It has no notion of a preferred version, so the
 * previous packages are given as pins, and fewer of them if the requests cannot be met that way. */
#include "src/project/solver/solver_run.h"
#include "store/fetch/url.h"
#include "store/util/map.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum hold { HOLD_BUILDS, HOLD_REQUESTED_VERSIONS, HOLD_NOTHING };

/* Adds `roots` and what they depend on, without going through any of the set `barriers`. */
static void find_reachable(const json_t *packages, const struct strings *roots,
                           const struct strings *barriers, struct map *reached)
{
    VECTOR_EACH (name, roots)
        map_add(reached, *name);
    for (size_t i = 0; i < reached->count; i++) {
        AUTO_STRINGS depends = {0};
        const json_t *package = json_object_get(packages, reached->items[i].key);
        json_to_strings(json_object_get(package, "depends"), &depends);
        VECTOR_EACH (name, &depends)
            if (!strings_set_has(barriers, *name))
                map_add(reached, *name);
    }
}

/* micromamba adds pip to any Python, and pip's own needs would then hold back wheels. */
static void drop_unneeded(const struct solve_request *solve, json_t *packages)
{
    AUTO_MAP needed = {0};
    find_reachable(packages, &solve->requested, &(struct strings){0}, &needed);
    const char *name;
    json_t *package;
    void *next;
    json_object_foreach_safe (packages, next, name, package) {
        if (!map_has(&needed, name))
            json_object_del(packages, name);
    }
}

/* From NAME-VERSION-BUILD.EXTENSION. */
static char *build_of(const json_t *package)
{
    AUTO_FREE char *file = url_decode(slice_of(json_text_at(package, "url")));
    struct slice build = slice_of(strrchr(file, '-') ? strrchr(file, '-') + 1 : "*");
    if (!slice_skip_suffix(&build, ".conda"))
        slice_skip_suffix(&build, ".tar.bz2");
    return slice_copy(build);
}

static json_t *make_pins(const struct solve_request *solve, enum hold hold)
{
    AUTO_MAP released = {0};
    find_reachable(solve->previous, &solve->updated, &solve->requested, &released);
    json_t *pins = json_array(), *package;
    const char *name;
    json_object_foreach (solve->previous, name, package) {
        bool requested = strings_set_has(&solve->requested, name);
        if (hold == HOLD_NOTHING || map_has(&released, name) || (hold != HOLD_BUILDS && !requested))
            continue;
        AUTO_FREE char *build = hold == HOLD_BUILDS ? build_of(package) : text_copy("*");
        json_array_append_new(
            pins, json_sprintf("%s ==%s %s", name, json_text_at(package, "version"), build));
    }
    return pins;
}

/* JSON is YAML, and quotes whatever an address holds. */
static bool write_configuration(const struct solver_run *run, enum hold hold, char **path,
                                struct error *error)
{
    AUTO_JSON *configuration =
        json_pack("{s[s] so sb sb ss*}", "channels", run->addresses.items[0], "pinned_packages",
                  make_pins(run->solve, hold), "add_pip_as_python_dependency", false, "offline",
                  run->solve->invocation->settings.fetch.offline, "ssl_verify", run->certificates);
    AUTO_FREE char *text = json_dumps(configuration, 0);
    return solver_run_write(run, "mambarc.yml", slice_of(text ?: ""), path, error);
}

static bool attempt(const struct solver_run *run, enum hold hold, json_t **reply, bool *solved,
                    struct error *error)
{
    AUTO_FREE char *configuration = NULL;
    AUTO_FREE char *prefix = path_join(run->scratch, "prefix");
    AUTO_STRINGS specifications = {0};
    VECTOR_EACH (request, run->solve->requests) {
        AUTO_FREE char *name = request_name(REGISTRY_CONDA, *request);
        strings_add_owned(&specifications,
                          text_format("%s%s", name, request_constraint(REGISTRY_CONDA, *request)));
    }
    strings_make_set(&specifications);
    AUTO_SOLVER_OUTPUT answer = {0};
    if (!write_configuration(run, hold, &configuration, error) ||
        !solver_run_program(run,
                            (const char *[]){"micromamba", "create", "--dry-run", "--json", "--yes",
                                             "--platform", "linux-64", "--rc-file", configuration,
                                             "--root-prefix", run->cache, "--prefix", prefix, NULL},
                            &specifications, &answer, error))
        return false;
    *solved = answer.status == 0;
    return json_parse(buffer_slice(&answer.output), "micromamba's answer", reply, error) ||
           solver_run_unreachable(run, buffer_slice(&answer.stderr_text), error);
}

static bool explain(const struct solver_run *run, const json_t *reply, struct error *error)
{
    AUTO_BUFFER text = {0};
    size_t index;
    const json_t *entry;
    json_array_foreach (json_object_get(reply, "log_history"), index, entry) {
        struct slice message = slice_of(json_text_at(entry, "message") ?: "");
        slice_skip_prefix(&message, "Could not solve for environment specs");
        if (message.length)
            buffer_format(&text, "%.*s\n", SLICE_PRINT(message));
    }
    if (!json_object_get(reply, "solver_problems") && !strstr(buffer_text(&text), "Error parsing"))
        return solver_run_unreachable(run, buffer_slice(&text), error);
    solver_run_conflict(run, buffer_slice(&text), error);
    if (strstr(buffer_text(&text), "__cuda"))
        error_hint(error, "__cuda is the CUDA version that the driver supports: state the oldest "
                          "that you need in requests, as in cudaDriver = \"12.4\";");
    return false;
}

static bool add_package(const struct solver_run *run, const json_t *record, json_t *packages,
                        struct error *error)
{
    AUTO_STRINGS needs = {0};
    struct strings depends = {0};
    json_to_strings(json_object_get(record, "depends"), &needs);
    VECTOR_EACH (need, &needs)
        if (!text_starts_with(*need, "__"))
            strings_add_owned(&depends, request_name(REGISTRY_CONDA, *need));
    const char *folder = json_text_at(record, "subdir"), *file = json_text_at(record, "fn");
    AUTO_FREE char *path = folder && file ? text_format("%s/%s", folder, file) : NULL;
    return solver_run_add(run, packages,
                          (struct locked_package){json_text_at(record, "name"),
                                                  json_text_at(record, "version"), path,
                                                  json_text_at(record, "sha256"),
                                                  json_text_at(record, "license"), depends},
                          error);
}

bool solve_conda(struct solver_run *run, json_t *packages, struct error *error)
{
    /* The machine that packages are chosen for is the same everywhere. */
    const struct solve_request *solve = run->solve;
    strings_add(&run->variables, "CONDA_OVERRIDE_GLIBC=2.28");
    strings_add(&run->variables, "CONDA_OVERRIDE_LINUX=4.18");
    strings_add(&run->variables, "CONDA_OVERRIDE_ARCHSPEC=x86_64");
    strings_add_owned(&run->variables, text_format("CONDA_OVERRIDE_CUDA=%s", solve->target ?: ""));
    strings_add_owned(&run->variables, text_format("CONDA_PKGS_DIRS=%s/pkgs", run->cache));

    AUTO_JSON *reply = NULL;
    bool solved = false;
    for (enum hold hold = solve->previous ? HOLD_BUILDS : HOLD_NOTHING; !solved; hold++) {
        json_decref(TAKE(reply));
        if (!attempt(run, hold, &reply, &solved, error))
            return false;
        if (!solved && (hold == HOLD_NOTHING || !json_object_get(reply, "solver_problems")))
            return explain(run, reply, error);
    }
    size_t index;
    const json_t *record;
    json_array_foreach (json_object_get(json_object_get(reply, "actions"), "LINK"), index, record)
        if (!add_package(run, record, packages, error))
            return false;
    drop_unneeded(solve, packages);
    return json_object_size(packages) > 0 || error_set(error, "micromamba chose no packages");
}
