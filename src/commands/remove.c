#include "src/project/change.h"
#include "src/project/completion.h"
#include "src/project/edit.h"
#include "store/util/text.h"

struct remove_flags {
    bool registries[REGISTRY_COUNT];
    char *environment;
    struct pyproject_list list;
    struct change_flags change;
};

static bool explain_absence(const struct project *project, const char *typed, struct error *error)
{
    AUTO_STRINGS environments = {0}, requested = {0};
    lock_environment_names(project->lock, &environments);
    error_set(error, "cannot remove '%s': there is no such request", typed);
    VECTOR_EACH (name, &environments) {
        const json_t *environment = lock_environment(project->lock, *name);
        for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
            AUTO_FREE char *package = request_name(registry, typed);
            requests_names(JSON_AT(environment, registries[registry].key, "requests"), registry,
                           &requested);
            if (json_object_get(lock_packages(environment, registry), package) &&
                !strings_set_has(&requested, package))
                return error_hint(error, "it is a dependency: 'kiln why %s' shows whose", package);
        }
    }
    struct suggestion suggestion = {.typed = typed};
    VECTOR_EACH (name, &requested)
        suggestion_offer(&suggestion, *name);
    return suggestion.best && !text_equal(suggestion.best, typed) &&
           error_hint(error, "did you mean '%s'?", suggestion.best);
}

static bool remove_one(struct project *project, const char *typed, struct error *error)
{
    const struct remove_flags *flags = project->invocation->flags;
    bool has_list = flags->list.extra || flags->list.group, found = false;
    bool any_registry = !memchr(flags->registries, true, sizeof flags->registries);
    AUTO_STRINGS environments = {0};
    if (flags->environment)
        strings_add(&environments, flags->environment);
    else if (!has_list)
        lock_environment_names(project->requests, &environments);
    VECTOR_EACH (environment, &environments)
        for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++)
            if ((any_registry || flags->registries[registry]) &&
                !project_remove(project, *environment, registry, typed, &found, error))
                return false;
    struct pyproject_list list =
        has_list ? flags->list
                 : pyproject_list_of(project, flags->environment ?: DEFAULT_ENVIRONMENT);
    bool is_narrowed = has_list || flags->environment;
    bool has_own_list = list.extra || list.group || !flags->environment ||
                        text_equal(flags->environment, DEFAULT_ENVIRONMENT);
    if (project->pyproject.path && has_own_list &&
        (any_registry || flags->registries[REGISTRY_PYPI]) &&
        !pyproject_remove(project, is_narrowed ? &list : NULL, typed, &found, error))
        return false;
    return found || explain_absence(project, typed, error);
}

static bool edit(struct project *project, struct error *error)
{
    VECTOR_EACH (name, &project->invocation->operands)
        if (!remove_one(project, *name, error))
            return false;
    return true;
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct remove_flags *flags = invocation->flags;
    if (invocation->operands.count == 0) {
        error_set(error, "no package to remove");
        return error_hint(error, "name one, as in: kiln remove numpy");
    }
    return project_change(invocation, &flags->change, edit, (struct updates){0}, error);
}

#define FIELD(name) offsetof(struct remove_flags, name)

static const struct flag flags[] = {
    {"conda", 0, FLAG_SWITCH, FIELD(registries[REGISTRY_CONDA]),
     .help = "only requests for conda packages"},
    {"pypi", 0, FLAG_SWITCH, FIELD(registries[REGISTRY_PYPI]), .help = "only those for PyPI"},
    {"debian", 0, FLAG_SWITCH, FIELD(registries[REGISTRY_DEBIAN]), .help = "only those for Debian"},
    {"environment", 'e', FLAG_TEXT, FIELD(environment), "NAME",
     .help = "only this environment's own"},
    {"group", 0, FLAG_TEXT, FIELD(list.group), "NAME",
     .help = "only from this dependency group of pyproject.toml"},
    {"optional", 0, FLAG_TEXT, FIELD(list.extra), "EXTRA",
     .help = "only from this extra of pyproject.toml"},
    {.type = FLAG_GROUP, .offset = FIELD(change), .group = change_flags_table},
    {0},
};

const struct command command_remove = {
    .name = "remove",
    .operands = "PACKAGE...",
    .summary = "remove packages from the project",
    .description = "Takes every request for the packages out of the nearest kiln.nix and its\n"
                   "pyproject.toml, and locks what is left.",
    .examples = "kiln remove numpy\n"
                "kiln remove --group test pytest",
    .flags = flags,
    .flags_size = sizeof(struct remove_flags),
    .run = run,
    .complete = project_complete_requests,
};
