#include "src/project/completion.h"

#include "src/project/project.h"

/* NULL if there is none. */
static json_t *read_lock(struct invocation *line)
{
    char **file = flag_find(line->command->flags, line->flags, SLICE("file")).field;
    AUTO_FREE char *path = NULL;
    AUTO_ERROR ignored = {0};
    json_t *lock = NULL;
    if (!project_find(file ? *file : NULL, &path, &ignored))
        return NULL;
    AUTO_FREE char *lock_path = lock_file_for(path);
    lock_file_read(lock_path, &lock, &ignored);
    return lock;
}

static void add_packages(struct invocation *line, bool only_requested, struct strings *candidates)
{
    AUTO_JSON *lock = read_lock(line);
    AUTO_STRINGS names = {0};
    lock_environment_names(lock, &names);
    VECTOR_EACH (name, &names) {
        const json_t *environment = lock_environment(lock, *name);
        for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
            AUTO_STRINGS requested = {0};
            requests_names(JSON_AT(environment, registries[registry].key, "requests"), registry,
                           &requested);
            JSON_EACH_MEMBER (package, entry, lock_packages(environment, registry))
                if (!only_requested || strings_set_has(&requested, package))
                    strings_add(candidates, package);
        }
    }
}

void project_complete_packages(struct invocation *line, struct strings *candidates)
{
    add_packages(line, false, candidates);
}

void project_complete_requests(struct invocation *line, struct strings *candidates)
{
    add_packages(line, true, candidates);
}

void project_complete_environments(struct invocation *line, struct strings *candidates)
{
    AUTO_JSON *lock = read_lock(line);
    if (json_object_get(lock, "environments"))
        lock_environment_names(lock, candidates);
}
