#include "src/project/relock.h"

#include <time.h>

#include "src/resolve/lock_file.h"
#include "src/resolve/package_set.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

static json_t *packages_of(const json_t *lock, enum registry registry)
{
    return json_object_get(json_object_get(lock, registries[registry].key), "packages");
}

static const char *target_of(const struct requests *requests, enum registry registry)
{
    return requests->targets[registry] ?: registries[registry].default_target;
}

/* Order and repeats mean nothing in a list of requests. */
static json_t *request_set(const struct requests *requests, enum registry registry)
{
    AUTO_STRINGS set = {0};
    strings_add_all(&set, &requests->lists[registry]);
    strings_make_set(&set);
    return json_from_strings(&set);
}

/* A package that the section needs and does not list, as after a bad merge, or NULL. */
static const char *find_lost(json_t *packages)
{
    const char *name;
    json_t *package, *dependency;
    size_t index;
    json_object_foreach (packages, name, package)
        json_array_foreach (json_object_get(package, "depends"), index, dependency)
            if (json_is_string(dependency) &&
                !json_object_get(packages, json_string_value(dependency)))
                return json_string_value(dependency);
    return NULL;
}

static bool is_current(const json_t *lock, const struct requests *requests, enum registry registry)
{
    const json_t *section = json_object_get(lock, registries[registry].key);
    if (!section || requests->lists[registry].count == 0)
        return !section && requests->lists[registry].count == 0;
    AUTO_JSON *wanted = request_set(requests, registry);
    return json_equal(wanted, json_object_get(section, "requests")) &&
           text_equal(target_of(requests, registry) ?: "",
                      json_text_at(section, registries[registry].target_key) ?: "");
}

/* Adds the packages of the section that are to be updated. */
static void select_updates(const json_t *lock, const struct updates *updates,
                           enum registry registry, struct strings *selected)
{
    VECTOR_EACH (typed, &updates->names) {
        AUTO_FREE char *name = request_name(registry, *typed);
        if (!*request_constraint(registry, *typed) &&
            json_object_get(packages_of(lock, registry), name))
            strings_add(selected, name);
    }
    strings_make_set(selected);
}

static bool check_update(const json_t *lock, char *typed, struct error *error)
{
    struct suggestion suggestion = {.typed = typed};
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        AUTO_STRINGS selected = {0};
        select_updates(lock, &(struct updates){.names = {&typed, 1}}, registry, &selected);
        if (selected.count)
            return true;
        const char *name;
        json_t *package;
        json_object_foreach (packages_of(lock, registry), name, package)
            suggestion_offer(&suggestion, name);
    }
    error_set(error, "cannot update '%s': the lock has no such package", typed);
    return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best)
                           : error_hint(error, "'kiln add' adds a package or changes a constraint");
}

/* The version and, since conda rebuilds a version many times, the file if that alone differs. */
static const char *describe(const json_t *package, const json_t *other)
{
    const char *version = json_text_at(package, "version");
    bool same = other && text_equal(version, json_text_at(other, "version"));
    return same ? path_base_name(json_text_at(package, "url")) : version;
}

static void report_changes(struct reporter *reporter, const struct requests *requests,
                           enum registry registry, json_t *before, json_t *after)
{
    AUTO_STRINGS names = {0};
    requests_names(requests, registry, &names);
    const char *key = registries[registry].key, *name;
    json_t *package;
    size_t dependencies = 0;
    json_object_foreach (after, name, package) {
        const json_t *old = json_object_get(before, name);
        bool requested = strings_set_has(&names, name);
        dependencies += !old && !requested;
        if (!old)
            report(reporter, requested ? REPORT_NOTICE : REPORT_DETAIL, "%s: added %s %s", key,
                   name, describe(package, NULL));
        else if (!text_equal(json_text_at(old, "url"), json_text_at(package, "url")))
            report(reporter, REPORT_NOTICE, "%s: changed %s %s -> %s", key, name,
                   describe(old, package), describe(package, old));
    }
    if (dependencies)
        report(reporter, REPORT_NOTICE, "%s: added %zu %s", key, dependencies,
               dependencies == 1 ? "dependency" : "dependencies");
    json_object_foreach (before, name, package)
        if (!json_object_get(after, name))
            report(reporter, REPORT_NOTICE, "%s: removed %s %s", key, name,
                   describe(package, NULL));
}

/* Debian's mirrors forget; the date says where its snapshot service still has these files. */
static json_t *snapshot_date(const json_t *old_section, const json_t *packages, const char *now)
{
    json_t *old = json_object_get(old_section, "snapshot");
    bool same = old && json_equal(json_object_get(old_section, "packages"), packages);
    return same ? json_incref(old) : json_string(now);
}

static bool solve_section(struct solve_request *solve, const struct requests *requests,
                          json_t *lock, struct error *error)
{
    const struct registry_names *names = &registries[solve->registry];
    AUTO_JSON *packages = json_object();
    if (solve->requests->count == 0) {
        json_object_del(lock, names->key);
        return true;
    }
    if (!solver_solve(solve, packages, error))
        return false;
    json_t *section = json_pack("{so sO ss*}", "requests", request_set(requests, solve->registry),
                                "packages", packages, names->target_key, solve->target);
    if (solve->registry == REGISTRY_DEBIAN)
        json_object_set_new(
            section, "snapshot",
            snapshot_date(json_object_get(lock, names->key), packages, solve->date));
    json_object_set_new(lock, names->key, section);
    return true;
}

static bool solve_sections(struct invocation *invocation, const struct solver_flags *flags,
                           const struct requests *requests, const struct updates *updates,
                           json_t *lock, struct error *error)
{
    VECTOR_EACH (name, &updates->names)
        if (!check_update(lock, *name, error))
            return false;
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++)
        VECTOR_EACH (request, &requests->lists[registry])
            if (!request_check(registry, *request, error))
                return false;

    char date[sizeof "20261225T000000Z"];
    strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    AUTO_JSON *before = json_copy(lock);
    const json_t *conda_before = packages_of(before, REGISTRY_CONDA);
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        AUTO_SOLVE_REQUEST solve = {
            .invocation = invocation,
            .flags = flags,
            .registry = registry,
            .requests = &requests->lists[registry],
            .target = target_of(requests, registry),
            .date = date,
            .previous = updates->everything ? NULL : packages_of(lock, registry),
            .conda = packages_of(lock, REGISTRY_CONDA),
        };
        requests_names(requests, registry, &solve.requested);
        select_updates(lock, updates, registry, &solve.updated);
        bool ground_moved = registry == REGISTRY_PYPI && !json_equal(conda_before, solve.conda) &&
                            (conda_before || solve.conda);
        if ((updates->everything || solve.updated.count || ground_moved ||
             !is_current(lock, requests, registry) || find_lost(packages_of(lock, registry))) &&
            !solve_section(&solve, requests, lock, error))
            return false;
    }
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++)
        report_changes(invocation->reporter, requests, registry, packages_of(before, registry),
                       packages_of(lock, registry));
    return true;
}

bool relock_check(const struct project *project, struct error *error)
{
    AUTO_FREE char *path = lock_file_for(project->file);
    AUTO_JSON *lock = NULL;
    if (!lock_file_read(path, &lock, error))
        return false;
    const char *reason = NULL, *lost = NULL;
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        if (project->has_requests && !is_current(lock, &project->requests, registry))
            reason = registries[registry].key;
        lost = lost ?: find_lost(packages_of(lock, registry));
    }
    if (!file_exists(AT_FDCWD, path))
        error_set(error, "%s does not exist", path);
    else if (reason)
        error_set(error, "%s is stale: the %s requests have changed", path, reason);
    else if (lost)
        error_set(error, "%s needs the package %s but does not list it", path, lost);
    else if (project_is_pinned(project) && !pin_is_present(lock))
        error_set(error, "%s does not pin the package set", path);
    else
        return true;
    return error_hint(error, "run 'kiln lock'");
}

bool relock(struct invocation *invocation, const struct solver_flags *flags,
            const struct project *project, const struct updates *updates, struct error *error)
{
    AUTO_FREE char *path = lock_file_for(project->file);
    AUTO_FREE char *folder = path_parent(path);
    AUTO_JSON *lock = NULL;
    return lock_file_read(path, &lock, error) &&
           (!project->has_requests ||
            solve_sections(invocation, flags, &project->requests, updates, lock, error)) &&
           (!project_is_pinned(project) ||
            pin_record(invocation, folder, updates->package_set, lock, error)) &&
           lock_file_write(path, lock, error);
}
