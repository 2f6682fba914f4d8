#include "store/realise/failed_build.h"

#include "store/realise/keep_failed.h"
#include "store/sandbox/console.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

struct failed_build *failed_build_claim(struct build_run *run)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    WITH_MUTEX(&mutex);
    struct failed_build *failed = run->context->failed_build;
    if (!failed || failed->name)
        return NULL;
    failed->name = text_copy(run->job->attrs.derivation.name);
    failed->builder = text_copy(run->job->attrs.derivation.builder);
    failed->in_build_dir = run->arrival.path;
    failed->staging = TAKE(run->staging);
    failed->closure = TAKE(run->closure);
    return failed;
}

/* The builder itself if that is bash, else a shell among the inputs, else NULL. */
static char *find_shell(struct store *store, const struct failed_build *failed)
{
    if (text_ends_with(failed->builder, "/bash"))
        return text_copy(failed->builder);
    static const char *const shells[] = {"bin/bash", "bin/sh"};
    for (size_t i = 0; i < ARRAY_LENGTH(shells); i++)
        VECTOR_EACH (input, &failed->closure) {
            AUTO_FREE char *folder = store_physical_path(store, *input);
            AUTO_FREE char *file = path_join(folder, shells[i]);
            if (file_exists(AT_FDCWD, file))
                return path_join(*input, shells[i]);
        }
    return NULL;
}

static bool run_shell(const struct build_context *context, struct failed_build *failed,
                      struct error *error)
{
    AUTO_FREE char *shell = find_shell(context->store, failed);
    if (!shell)
        return error_set(error, "none of its inputs has a bin/bash or a bin/sh");
    char *arguments[] = {shell, NULL, NULL, NULL};
    if (text_ends_with(shell, "/bash") && console_has_terminal()) {
        arguments[1] = "--rcfile";
        arguments[2] = FAILED_BUILD_STATE;
    } else {
        strings_add(&failed->env.environment, "BASH_ENV=" FAILED_BUILD_STATE);
    }
    struct sandbox sandbox = failed->sandbox;
    sandbox.program = shell;
    sandbox.arguments = arguments;
    sandbox.environment = failed->env.environment.items;
    sandbox.inputs = &failed->closure;
    sandbox.gpu = sandbox.gpu ? &failed->gpu : NULL;

    report(context->reporter, REPORT_NOTICE,
           "opening a shell in the sandbox of %s; 'exit' leaves it", failed->name);
    struct sandbox_outcome outcome;
    interrupt_catch();
    bool ran = console_run(sandbox, &outcome, error);
    interrupt_release();
    return ran && (outcome.ending != SANDBOX_NOT_STARTED ||
                   error_set(error, "'%s': %s", shell, strerror(outcome.code)));
}

bool failed_build_open_shell(const struct build_context *context, struct failed_build *failed,
                             struct error *error)
{
    bool ran = run_shell(context, failed, error) ||
               error_context(error, "cannot open a shell in the build of %s", failed->name);
    if (context->settings->keep_failed)
        keep_failed_build(context, &failed->staging, failed->in_build_dir, failed->name);
    return ran;
}

void failed_build_free(struct failed_build *failed)
{
    free(failed->name);
    free(failed->builder);
    free(failed->sandbox.links.items);
    staging_free(&failed->staging);
    strings_free(&failed->closure);
    builder_env_free(&failed->env);
    strings_free(&failed->links);
    gpu_exposure_free(&failed->gpu);
    free(failed->certificates);
    *failed = (struct failed_build){0};
}
