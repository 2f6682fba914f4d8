#include "src/project/solver/pypi/build_environment.h"

#include "src/project/edit.h"
#include "src/shell/development.h"
#include "store/util/file.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

/* The lock's name follows from its contents, so that the evaluation cache knows it again. */
static bool describe(const json_t *conda, struct buffer *expression, struct error *error)
{
    AUTO_JSON *lock = json_pack("{si s{sO}}", "version", LOCK_VERSION, "conda", "packages", conda);
    AUTO_FREE char *text = lock_file_text(lock);
    AUTO_FREE char *path = NULL;
    if (!user_cache_path("build-locks", text, &path, error) ||
        !file_replace(AT_FDCWD, path, slice_of(text), 0600, false, error))
        return false;
    AUTO_JSON *name = json_string(path);
    if (!name)
        return error_set(error, "'%s' is not UTF-8", path);
    buffer_append_text(expression, "with import <kiln> { }; mkEnvironment { packages = (loadLock ");
    nix_append_value(expression, name, " ");
    buffer_append_text(expression, ").all ++ [ cmake ninja pkg-config ]; }");
    return true;
}

bool build_environment_enter(struct solver_run *run, char **python, struct error *error)
{
    AUTO_BUFFER expression = {0}, script = {0};
    AUTO_SHELL_ENVIRONMENT environment = {0};
    AUTO_INSTALLATION installation = {0};
    if (!describe(run->solve->conda, &expression, error))
        return false;
    const struct evaluation_flags flags = {.expression = expression.data, .impure = true};
    const struct development_request request = {&flags, .operands = &(struct strings){0}};
    if (!development_obtain(run->solve->invocation, request, &environment, &installation, error))
        return false;
    shell_environment_print(&environment, &script);
    buffer_append_text(&script, "exec \"$@\"\n");

    AUTO_STRINGS inner = TAKE(run->launcher);
    strings_add_words(&run->launcher, SLICE("/bin/sh -c"));
    strings_add(&run->launcher, script.data);
    strings_add(&run->launcher, "sh");
    strings_add_all(&run->launcher, &inner);
    *python = text_format("%s/bin/python", json_text_at(installation.state, "prefix"));
    return true;
}
