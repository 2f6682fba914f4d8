#include "src/project/change.h"

#include "src/project/edit.h"
#include "src/project/sync.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { ATTEMPT_LIMIT = 5 };

#define FIELD(name) offsetof(struct change_flags, name)

const struct flag change_flags_table[] = {
    {"file", 'f', FLAG_TEXT, FIELD(file), "FILE",
     .help = "work on the requests of NAME.nix, and on NAME.lock"},
    {"dry-run", 0, FLAG_SWITCH, FIELD(dry_run), .help = "say what would change, and write nothing"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the changes as JSON"},
    {"sync", 0, FLAG_SWITCH, FIELD(sync), .initial = "true",
     .help = "update the environments that are linked in .kiln/envs"},
    {.type = FLAG_GROUP, .offset = FIELD(solver), .group = solver_flags_table},
    {0},
};

static const char *source_of(const json_t *package)
{
    return json_text_at(package, "url") ?: json_text_at(package, "rev") ?: json_text_at(package, "path");
}

/* The version and, since conda rebuilds a version many times, the file if that alone differs. */
static json_t *describe(const json_t *package, const json_t *other)
{
    const char *version = json_text_at(package, "version");
    if (!package || !other || !text_equal(version, json_text_at(other, "version")))
        return package ? json_string(version) : json_null();
    AUTO_FREE char *file =
        slice_copy((struct slice){source_of(package), strcspn(source_of(package), "?")});
    return json_string(path_base_name(file));
}

static void add_changes(const struct project *project, const char *environment,
                        enum registry registry, json_t *changes)
{
    const char *key = registries[registry].key;
    json_t *before = lock_packages(lock_environment(project->original_lock, environment), registry);
    json_t *after = lock_packages(lock_environment(project->lock, environment), registry);
    AUTO_STRINGS requested = {0}, names = {0};
    requests_names(JSON_AT(project->inspection, "inputs", environment, key, "requests"), registry,
                   &requested);
    JSON_EACH_MEMBER (name, package, before)
        strings_add(&names, name);
    JSON_EACH_MEMBER (name, package, after)
        strings_add(&names, name);
    strings_make_set(&names);
    VECTOR_EACH (name, &names) {
        const json_t *old = json_object_get(before, *name), *new = json_object_get(after, *name);
        if (old && new &&text_equal(source_of(old), source_of(new)))
            continue;
        json_array_append_new(
            changes, json_pack("{ss ss ss ss so so sb}", "environment", environment, "registry",
                               key, "name", *name, "action",
                               !old  ? "added"
                               : new ? "changed"
                                     : "removed",
                               "from", describe(old, new), "to", describe(new, old), "requested",
                               strings_set_has(&requested, *name) || json_object_get(new, "path")));
    }
}

/* Takes out what a new environment has merely as the default one does, and returns how many. */
static size_t drop_inherited(const struct project *project, const char *environment,
                             enum registry registry, json_t *changes)
{
    if (lock_environment(project->original_lock, environment))
        return 0;
    const json_t *own = lock_packages(lock_environment(project->lock, environment), registry);
    size_t before = json_array_size(changes);
    for (size_t i = before; i-- > 0;) {
        const char *name = json_text_at(json_array_get(changes, i), "name");
        const json_t *usual = json_object_get(lock_packages(project->lock, registry), name);
        if (usual && text_equal(source_of(usual), source_of(json_object_get(own, name))))
            json_array_remove(changes, i);
    }
    return before - json_array_size(changes);
}

/* What the default environment has reported already is not repeated for the others. */
static void report_section(struct reporter *reporter, const char *prefix, const json_t *changes,
                           json_t *said)
{
    size_t dependencies = 0;
    JSON_EACH (change, changes) {
        const char *from = json_text_at(change, "from"), *to = json_text_at(change, "to");
        AUTO_FREE char *line = text_format(
            "%s: %s %s %s%s%s", json_text_at(change, "registry"), json_text_at(change, "action"),
            json_text_at(change, "name"), from ?: "", from && to ? " -> " : "", to ?: "");
        if (json_object_get(said, line))
            continue;
        if (!*prefix)
            json_object_set_new(said, line, json_true());
        bool is_minor = !from && !json_is_true(json_object_get(change, "requested"));
        dependencies += is_minor;
        report(reporter, is_minor ? REPORT_DETAIL : REPORT_NOTICE, "%s%s", prefix, line);
    }
    if (dependencies)
        report(reporter, REPORT_NOTICE, "%s%s: added %zu %s", prefix,
               json_text_at(json_array_get(changes, 0), "registry"), dependencies,
               dependencies == 1 ? "dependency" : "dependencies");
}

void project_report_changes(const struct project *project, bool json)
{
    struct reporter *reporter = project->invocation->reporter;
    AUTO_JSON *all = json_array(), *said = json_object();
    AUTO_STRINGS names = {0}, before = {0};
    lock_environment_names(project->lock, &names);
    lock_environment_names(project->original_lock, &before);
    VECTOR_EACH (name, &before)
        if (!strings_contain(&names, *name))
            strings_add(&names, *name);
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *prefix = name == names.items ? text_copy("") : text_format("[%s] ", *name);
        bool is_gone = !lock_environment(project->lock, *name);
        if (is_gone && !json)
            report(reporter, REPORT_NOTICE, "removed the environment '%s'", *name);
        size_t inherited = 0;
        for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
            AUTO_JSON *changes = json_array();
            add_changes(project, *name, registry, changes);
            json_array_extend(all, changes);
            if (json || is_gone)
                continue;
            if (*prefix)
                inherited += drop_inherited(project, *name, registry, changes);
            report_section(reporter, prefix, changes, said);
        }
        if (inherited)
            report(reporter, REPORT_NOTICE, "%sshares %zu %s with the default environment", prefix,
                   inherited, inherited == 1 ? "package" : "packages");
    }
    const json_t *pin = json_object_get(project->lock, "packageSet");
    bool pin_moved = pin && !json_equal(pin, json_object_get(project->original_lock, "packageSet"));
    AUTO_JSON *answer = json_pack("{sO sb}", "changes", all, "packageSetChanged", pin_moved);
    if (json)
        json_print(answer);
    else if (pin_moved)
        report(reporter, REPORT_NOTICE, "pinned the package set of kiln " KILN_VERSION);
    else if (json_array_size(all) == 0)
        report(reporter, REPORT_NOTICE, "%s %s", path_base_name(project->lock_file.path),
               json_equal(project->lock, project->original_lock)
                   ? "is up to date"
                   : "records the new requests; no package changed");
}

bool project_solve_new(struct project *project, struct relock *relock, struct error *error)
{
    bool is_ours = !json_object_get(project->requests, "glibc");
    unsigned raised = 0;
    while (!relock_solve(project, relock, error)) {
        AUTO_FREE char *glibc = text_format("2.%u", relock->advice.glibc);
        AUTO_JSON *value = json_string(glibc);
        AUTO_ERROR uneditable = {0};
        if (!is_ours || relock->advice.glibc <= raised ||
            !project_set(project, relock->environment, "glibc", value, &uneditable))
            return false;
        raised = relock->advice.glibc;
        error_clear(error);
        report(project->invocation->reporter, REPORT_WARNING,
               "a wheel needs glibc %s, so the requests now have glibc = \"%s\"; the environment "
               "will not run on older hosts",
               glibc, glibc);
    }
    return true;
}

static bool finish(struct project *project, const struct change_flags *flags, struct error *error)
{
    if (!flags->dry_run && !project_write(project, error))
        return false;
    project_report_changes(project, flags->json);
    if (flags->dry_run)
        report(project->invocation->reporter, REPORT_NOTICE, "this was a dry run: no file changed");
    return flags->dry_run || !flags->sync || project_sync(project, error);
}

bool project_change(struct invocation *invocation, const struct change_flags *flags,
                    project_editor *edit, struct updates updates, struct error *error)
{
    AUTO_FREE char *path = NULL;
    AUTO_CLOSE int guard = -1;
    if (!project_find(flags->file, &path, error))
        return false;
    AUTO_FREE char *folder = path_parent(path);
    if (!flags->dry_run && !project_exclude_others(invocation->reporter, folder, &guard, error))
        return false;
    for (unsigned attempt = 1;; attempt++) {
        AUTO_PROJECT project = {0};
        AUTO_RELOCK relock = {&flags->solver, .updates = updates};
        if (!project_load(invocation, path, &project, error) ||
            !project_evaluate(&project, error) ||
            !(edit ? edit(&project, error) && project_solve_new(&project, &relock, error)
                   : relock_solve(&project, &relock, error)))
            return false;
        const char *changed = flags->dry_run ? NULL : project_changed_file(&project);
        if (!changed)
            return finish(&project, flags, error);
        if (attempt == ATTEMPT_LIMIT)
            return error_set(error, "%s keeps changing, so kiln has written nothing", changed);
        report(invocation->reporter, REPORT_NOTICE, "%s changed meanwhile; starting again",
               path_base_name(changed));
    }
}
