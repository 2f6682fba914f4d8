/* What Git keeps about a working tree. */
#include "store/fetch/git/command.h"
#include "store/fetch/git/git.h"
#include "store/util/path.h"
#include "store/util/text.h"

bool git_list_state_files(const char *repository, struct strings *paths, struct error *error)
{
    AUTO_BUFFER branch = {0};
    AUTO_ERROR detached = {0};
    struct git_command command = {repository, .arguments = GIT_ARGUMENTS("symbolic-ref", "HEAD")};
    git_run(command, &branch, &detached);

    /* Git knows where each is, also for a linked working tree or a submodule. */
    AUTO_STRINGS names = {0};
    AUTO_STRINGS arguments = {0};
    strings_add_words(&names, SLICE("HEAD index packed-refs reftable/tables.list shallow config"));
    strings_add_words(&names, buffer_slice(&branch));
    strings_add(&arguments, "rev-parse");
    VECTOR_EACH (name, &names) {
        strings_add(&arguments, "--git-path");
        strings_add(&arguments, *name);
    }
    AUTO_BUFFER answer = {0};
    command.arguments = (const char *const *)arguments.items;
    if (!git_run(command, &answer, error))
        return false;
    for (struct slice rest = buffer_slice(&answer), line; slice_next_line(&rest, &line);) {
        AUTO_FREE char *path = slice_copy(line);
        strings_add_owned(paths, path_join(repository, path));
    }
    return true;
}

bool git_track(const char *repository, const char *file, struct error *error)
{
    AUTO_FREE char *pattern = text_format(":(literal)%s", file);
    struct git_command command = {
        repository, .arguments = GIT_ARGUMENTS("add", "--intent-to-add", "--", pattern)};
    return git_run(command, NULL, error);
}
