#include "src/project/relock.h"

#include <time.h>

#include "src/resolve/package_set.h"
#include "store/fetch/mirror.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* A project that pins a package set of that age keeps the only format that the set reads. */
static bool stays_format_1(const struct project *project, const struct updates *updates)
{
    return json_integer_value(json_object_get(project->original_lock, "version")) == 1 &&
           pin_is_present(project->original_lock) && !updates->package_set;
}

static bool check_format_1(const struct project *project, struct error *error)
{
    static const char *const newer[] = {"channels", "environments", "indexes", "pyproject"};
    const char *feature = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(newer); i++)
        if (json_object_get(project->requests, newer[i]))
            feature = newer[i];
    JSON_EACH (request, json_object_get(project->requests, "pypi"))
        if (request_is_location(json_string_value(request)))
            feature = json_string_value(request);
    if (!feature)
        return true;
    error_set(error, "the package set that %s pins is too old for '%s'",
              path_base_name(project->lock_file.path), feature);
    return error_hint(error, "move to this kiln's with 'kiln lock --update " PIN_NAME "'");
}

/* Adds the packages of the section that are to be updated. */
static void select_updates(const json_t *packages, const struct strings *names,
                           enum registry registry, struct strings *selected)
{
    VECTOR_EACH (typed, names) {
        AUTO_FREE char *name = request_name(registry, *typed);
        if (!*request_constraint(registry, *typed) && json_object_get(packages, name))
            strings_add(selected, name);
    }
    strings_make_set(selected);
}

static bool check_update(const json_t *lock, char *typed, struct error *error)
{
    struct suggestion suggestion = {.typed = typed};
    AUTO_STRINGS environments = {0}, selected = {0};
    lock_environment_names(lock, &environments);
    VECTOR_EACH (environment, &environments) {
        for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
            const json_t *packages = lock_packages(lock_environment(lock, *environment), registry);
            select_updates(packages, &(struct strings){&typed, 1, 0}, registry, &selected);
            JSON_EACH_MEMBER (name, package, packages)
                suggestion_offer(&suggestion, name);
        }
    }
    if (selected.count)
        return true;
    error_set(error, "cannot update '%s': the lock has no such package", typed);
    return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best)
                           : error_hint(error, "'kiln add' adds a package or changes a constraint");
}

static bool differ_only_in_requests(const json_t *a, const json_t *b)
{
    AUTO_JSON *first = json_copy((json_t *)a);
    json_object_set(first, "requests", json_object_get(b, "requests"));
    return json_equal(first, b);
}

/* What an environment had, and for the rest what the default one has, so that they stay alike. A
 * conda package for another driver or channel is no guide. */
static void choose_previous(const struct project *project, const struct relock *relock,
                            struct solve_request *solve)
{
    const char *key = registries[solve->registry].key;
    json_t *own =
        lock_packages(lock_environment(project->lock, solve->environment), solve->registry);
    json_t *shared = lock_packages(project->lock, solve->registry);
    solve->previous = json_object();
    select_updates(own, &relock->updates.names, solve->registry, &solve->updated);
    if (!relock->updates.everything)
        json_object_update(solve->previous, own);
    if (text_equal(solve->environment, DEFAULT_ENVIRONMENT) ||
        (solve->registry == REGISTRY_CONDA &&
         !differ_only_in_requests(
             solve->input, JSON_AT(project->inspection, "inputs", DEFAULT_ENVIRONMENT, key))))
        return;
    const json_t *shared_before = lock_packages(project->original_lock, solve->registry);
    JSON_EACH_MEMBER (name, package, shared) {
        const json_t *had = json_object_get(solve->previous, name);
        if (!had || json_equal(had, json_object_get(shared_before, name)))
            json_object_set(solve->previous, name, package);
    }
}

/* The packages of an environment that was solved before this one, for the same input; or NULL. */
static json_t *find_twin(const struct project *project, const struct strings *environments,
                         const struct solve_request *solve)
{
    const char *key = registries[solve->registry].key;
    for (char **name = environments->items; !text_equal(*name, solve->environment); name++) {
        const json_t *other = lock_environment(project->lock, *name);
        const json_t *conda = lock_packages(other, REGISTRY_CONDA);
        if (json_equal(solve->input, JSON_AT(project->inspection, "inputs", *name, key)) &&
            (solve->registry != REGISTRY_PYPI || conda == solve->conda ||
             json_equal(conda, solve->conda)))
            return lock_packages(other, solve->registry);
    }
    return NULL;
}

/* Debian's mirrors forget; the date says where its snapshot service still has these files. */
static json_t *snapshot_date(const json_t *old_section, const json_t *packages, const char *date)
{
    json_t *old = json_object_get(old_section, "snapshot");
    bool same = old && json_equal(json_object_get(old_section, "packages"), packages);
    /* A date after the Release file's is that of a clock, and Debian may have moved on by then. */
    return same && strcmp(json_string_value(old) ?: "", date) <= 0 ? json_incref(old)
                                                                   : json_string(date);
}

static bool solve_section(struct project *project, const struct strings *environments,
                          const struct solve_request *solve, struct error *error)
{
    const char *key = registries[solve->registry].key;
    json_t *environment = lock_environment(project->lock, solve->environment);
    json_t *twin = find_twin(project, environments, solve);
    AUTO_JSON *packages = twin ? json_deep_copy(twin) : json_object();
    if (!twin && !solver_solve(solve, packages, error))
        return false;
    json_t *section =
        json_deep_copy(JSON_AT(project->inspection, "recorded", solve->environment, key));
    json_object_set(section, "packages", packages);
    if (solve->registry == REGISTRY_DEBIAN)
        json_object_set_new(
            section, "snapshot",
            snapshot_date(json_object_get(environment, key), packages, solve->date));
    json_object_set_new(environment, key, section);
    return true;
}

static bool solve_environment(struct project *project, struct relock *relock,
                              const struct strings *environments, const char *name,
                              struct error *error)
{
    char date[SNAPSHOT_SIZE];
    strftime(date, sizeof date, SNAPSHOT_FORMAT, gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    json_t *environment =
        lock_environment(project->lock, name)
            ?: json_object_at(json_object_at(project->lock, "environments"), name);
    AUTO_JSON *conda_before = json_incref(lock_packages(environment, REGISTRY_CONDA));
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        const char *key = registries[registry].key;
        AUTO_SOLVE_REQUEST solve = {
            .invocation = project->invocation,
            .flags = relock->flags,
            .registry = registry,
            .environment = name,
            .folder = project->folder,
            .input = JSON_AT(project->inspection, "inputs", name, key),
            .date = date,
            .conda = lock_packages(environment, REGISTRY_CONDA),
            .pins = relock->pins,
            .wheels_only = stays_format_1(project, &relock->updates),
            .advice = &relock->advice,
        };
        if (!solve.input) {
            json_object_del(environment, key);
            continue;
        }
        choose_previous(project, relock, &solve);
        bool ground_moved = registry == REGISTRY_PYPI && (conda_before || solve.conda) &&
                            !json_equal(conda_before, solve.conda);
        if ((relock->updates.everything || solve.updated.count || ground_moved ||
             json_array_size(JSON_AT(project->inspection, "stale", name, key))) &&
            !solve_section(project, environments, &solve, error))
            return false;
    }
    return true;
}

static bool solve_environments(struct project *project, struct relock *relock, struct error *error)
{
    VECTOR_EACH (name, &relock->updates.names)
        if (!check_update(project->original_lock, *name, error))
            return false;
    AUTO_STRINGS names = {0}, locked = {0};
    lock_environment_names(project->requests, &names);
    lock_environment_names(project->lock, &locked);
    VECTOR_EACH (name, &locked)
        if (!strings_contain(&names, *name))
            json_object_del(json_object_get(project->lock, "environments"), *name);
    json_object_set(project->lock, "byDriver", json_object_get(project->inspection, "byDriver"));
    if (!json_array_size(json_object_get(project->lock, "byDriver")))
        json_object_del(project->lock, "byDriver");
    if (names.count == 1)
        json_object_del(project->lock, "environments");
    VECTOR_EACH (name, &names) {
        if (solve_environment(project, relock, &names, *name, error))
            continue;
        relock->environment = text_copy(*name);
        return name != names.items && error_context(error, "the environment '%s'", *name);
    }
    return true;
}

static bool stamp_format(struct project *project, struct error *error)
{
    AUTO_JSON *digests = NULL;
    if (!project_digest_lock(project, &digests, error))
        return false;
    JSON_EACH_MEMBER (name, sections, digests)
        JSON_EACH_MEMBER (key, digest, sections)
            json_object_set(JSON_AT(lock_environment(project->lock, name), key), "digest", digest);
    json_object_set_new(project->lock, "version", json_integer(LOCK_VERSION));
    json_object_set_new(project->lock, "platform", json_string(LOCK_PLATFORM));
    return true;
}

bool relock_solve(struct project *project, struct relock *relock, struct error *error)
{
    bool is_format_1 = stays_format_1(project, &relock->updates);
    free(TAKE(relock->environment));
    relock->advice = (struct solver_advice){0};
    if ((is_format_1 && !check_format_1(project, error)) ||
        (project->requests && !solve_environments(project, relock, error)))
        return false;

    bool changes =
        !project->lock_file.original.length || !json_equal(project->lock, project->original_lock);
    bool wants_pin = project_is_main(project) || pin_is_present(project->lock) ||
                     (strstr(buffer_text(&project->nix.text), "<kiln>") &&
                      (changes || relock->updates.package_set));
    if (wants_pin && (relock->updates.package_set || !pin_is_present(project->lock)) &&
        !pin_choose(project->lock, error))
        return false;
    changes = changes || !json_equal(project->lock, project->original_lock);
    return !changes || is_format_1 || stamp_format(project, error);
}

static bool check_lock(const struct project *project, struct error *error)
{
    const char *reasons = json_text_at(project->inspection, "summary") ?: "";
    if (!project->lock_file.original.length)
        return error_set(error, "does not exist");
    if (*reasons)
        return error_set(error, "is stale: %s", reasons);
    return !project_is_main(project) || pin_is_present(project->lock) ||
           error_set(error, "does not pin the package set");
}

bool relock_check(const struct project *project, struct error *error)
{
    const char *path = project->lock_file.path;
    if (!check_lock(project, error))
        error_set(error, "%s %s", path, error->message);
    else if (!pin_is_present(project->lock) || pin_check_archive(path, project->lock, error))
        return true;
    return error_hint(error, "run 'kiln lock'");
}

void relock_free(struct relock *relock)
{
    free(relock->environment);
}
