#include "src/shell/launchers.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "store/format/store_path.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

/* A directory that cannot be read has no programs. */
static void list_programs(struct store *store, const char *logical, struct strings *names)
{
    AUTO_ERROR unreadable = {0};
    AUTO_FREE char *real = NULL;
    if (!store_follow_links(store, logical, &real, &unreadable))
        return;
    AUTO_FREE char *physical =
        path_is_within(real, STORE_DIRECTORY) ? store_physical_path(store, real) : text_copy(real);
    directory_list(AT_FDCWD, physical, names, &unreadable);
}

/* One script serves all the programs of a directory: each launcher is a link to it. */
static bool add_directory(struct store *store, int at, const char *script_name, const char *start,
                          const char *programs, struct error *error)
{
    AUTO_STRINGS names = {0};
    list_programs(store, programs, &names);
    AUTO_BUFFER script = {0};
    buffer_append_text(&script, start);
    script_append_word(&script, programs);
    buffer_append_text(&script, "/\"${0##*/}\" \"$@\"\n");
    if (!file_exists(at, script_name) &&
        !file_replace(at, script_name, buffer_slice(&script), 0755, false, error))
        return false;
    VECTOR_EACH (name, &names)
        if (symlinkat(script_name, at, *name) != 0 && errno != EEXIST)
            return error_system(error, "cannot create a launcher for '%s'", *name);
    return true;
}

static bool fill(struct store *store, const struct shell_environment *environment,
                 const char *start, const char *directory, struct error *error)
{
    AUTO_CLOSE int at = -1;
    AUTO_STRINGS search_path = {0};
    shell_environment_directories(environment, "PATH", &search_path);
    if (!directory_create(AT_FDCWD, directory, 0755, error) ||
        !file_open(AT_FDCWD, directory, O_RDONLY | O_DIRECTORY, &at, error))
        return false;
    for (size_t i = 0; i < search_path.count; i++) {
        AUTO_FREE char *script_name = text_format(".launcher-%zu", i);
        if (path_is_within(search_path.items[i], STORE_DIRECTORY) &&
            !add_directory(store, at, script_name, start, search_path.items[i], error))
            return false;
    }
    return true;
}

bool launchers_provide(struct store *store, const struct shell_environment *environment,
                       char **directory, struct error *error)
{
    AUTO_FREE char *program = NULL;
    if (!file_read_link(AT_FDCWD, "/proc/self/exe", &program, error))
        return false;
    AUTO_BUFFER start = {0};
    buffer_append_text(&start, "#!/bin/sh\nexec ");
    script_append_word(&start, program);
    buffer_append_text(&start, " shell --store ");
    script_append_word(&start, store_root(store));
    buffer_format(&start, " %s -c ", environment->path);
    return user_cache_path("launchers", start.data, directory, error) &&
           fill(store, environment, start.data, *directory, error);
}

void launchers_use(struct shell_environment *environment, const char *directory)
{
    AUTO_STRINGS search_path = {0};
    shell_environment_directories(environment, "PATH", &search_path);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(environment->description, "variables"), name, value) {
        AUTO_FREE char *folder = path_parent(json_string_value(value));
        AUTO_FREE char *launcher = path_join(directory, path_base_name(json_string_value(value)));
        if (strings_contain(&search_path, folder) && file_exists(AT_FDCWD, launcher))
            shell_environment_set(environment, name, launcher);
    }
    /* After the store's directories, so that a launcher is found only where those are not. */
    shell_environment_extend(environment, "PATH", directory);
}
