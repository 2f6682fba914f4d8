#include "store/realise/builder.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "store/fetch/certificates.h"
#include "store/fetch/fetcher.h"
#include "store/gpu/exposure.h"
#include "store/realise/builder_env.h"
#include "store/realise/failed_build.h"
#include "store/realise/log.h"
#include "store/realise/reproduction.h"
#include "store/realise/system_features.h"
#include "store/sandbox/sandbox.h"
#include "store/util/path.h"
#include "store/util/text.h"

static bool is_reserved(const char *path)
{
    static const char *const reserved[] = {SANDBOX_BUILD_DIRECTORY, "/dev", "/nix", "/proc",
                                           "/tmp"};
    for (size_t i = 0; i < ARRAY_LENGTH(reserved); i++)
        if (path_is_within(path, reserved[i]))
            return true;
    return text_equal(path, "/");
}

/* Each entry of __sandboxLinks is "PATH=TARGET". It is cut in two where it lies. */
static bool add_links(const struct build_run *run, struct strings *entries, struct sandbox *sandbox,
                      struct error *error)
{
    if (!derivation_attrs_list(&run->job->attrs, "__sandboxLinks", entries, error))
        return false;
    VECTOR_EACH (entry, entries) {
        char *target = strchr(*entry, '=');
        if (!target)
            return error_set(error, "'%s' in __sandboxLinks is not of the form PATH=TARGET",
                             *entry);
        *target++ = '\0';
        if (!path_is_normal(*entry) || is_reserved(*entry))
            return error_set(error, "__sandboxLinks cannot make a link at '%s'", *entry);
        struct store_path input;
        if (!path_is_normal(target) || !store_path_containing(target, &input) ||
            !strings_set_has(&run->closure, input.text))
            return error_set(error, "'%s' in __sandboxLinks is not among the build's inputs",
                             target);
        VECTOR_PUSH(&sandbox->links, (struct sandbox_alias){*entry, target});
    }
    return true;
}

static void describe_ending(const struct sandbox *sandbox, struct sandbox_outcome outcome,
                            struct buffer *text)
{
    switch (outcome.ending) {
    case SANDBOX_EXITED: buffer_format(text, "failed with exit code %d", outcome.code); break;
    case SANDBOX_KILLED:
        buffer_format(text, "was killed by signal %d (%s)%s", outcome.code, strsignal(outcome.code),
                      outcome.code == SIGKILL ? ", perhaps for lack of memory" : "");
        break;
    case SANDBOX_NOT_STARTED:
        buffer_format(text, "could not start: '%s': %s", sandbox->program, strerror(outcome.code));
        break;
    case SANDBOX_TIMED_OUT:
        buffer_format(text, "timed out after %" PRIu64 " s", sandbox->timeout);
        break;
    case SANDBOX_SILENT:
        buffer_format(text, "timed out after %" PRIu64 " s of silence", sandbox->silence_timeout);
        break;
    case SANDBOX_CANCELLED: buffer_append_text(text, "was stopped"); break;
    }
}

static bool explain(const struct build_run *run, const struct sandbox *sandbox,
                    struct sandbox_outcome outcome, const struct build_log *log,
                    struct error *error)
{
    const char *derivation = run->job->attrs.path;
    AUTO_BUFFER text = {0};
    describe_ending(sandbox, outcome, &text);
    build_log_quote_end(log, &text);
    error_set(error, "the builder of '%s' %s", derivation, buffer_text(&text));
    if (sandbox->shifted && outcome.ending != SANDBOX_NOT_STARTED)
        error_hint(
            error,
            "this was the second build, with the clock ahead and directories in another "
            "order; --no-vary-clock rules out the first. For the whole log, run 'kiln log %s'",
            derivation);
    else if (outcome.ending != SANDBOX_NOT_STARTED)
        error_hint(error, "for the whole log, run 'kiln log %s'", derivation);
    else if (outcome.code == ENOENT && !sandbox->unconfined)
        error_hint(error, "a build sees only its inputs, so the builder, and its loader or "
                          "interpreter, must be among them");
    else if (outcome.code == E2BIG)
        error_hint(error, "pass large attributes with passAsFile or __structuredAttrs");
    bool timed_out = outcome.ending == SANDBOX_TIMED_OUT || outcome.ending == SANDBOX_SILENT;
    return build_failure(error, timed_out ? BUILD_TIMED_OUT : BUILD_FAILED);
}

/* If the chosen file is missing, the system's must not stand in for it. */
static char *find_certificates(const struct build_context *context)
{
    const char *file =
        certificates_chosen(fetcher_settings(context->fetcher)) ?: certificates_of_system();
    char *found = file ? realpath(file, NULL) : NULL;
    if (file && !found)
        report(context->reporter, REPORT_WARNING,
               "the builder gets no certificate authorities: '%s': %s", file, strerror(errno));
    return found;
}

static void sandbox_release(struct sandbox *sandbox)
{
    free(sandbox->links.items);
}

bool builder_run(struct build_run *run, struct error *error)
{
    const struct build_context *context = run->context;
    const struct derivation_attrs *attrs = &run->job->attrs;
    CLEANUP(sandbox_release)
    struct sandbox sandbox = {
        .choice = context->settings->sandbox_choice,
        .reporter = context->reporter,
        .program = attrs->derivation.builder,
        .directory = run->staging.path,
        .store_directory = store_directory(context->store),
        .inputs = &run->closure,
        .virtual_machines = system_features_wants(attrs, "kvm"),
        .narrow = text_equal(attrs->derivation.system, "i686-linux"),
        .network = derivation_is_fixed(&attrs->derivation),
        .varied = run->job->again,
        /* Certificates would seem to have expired. */
        .shifted = run->job->again && context->settings->vary_clock &&
                   !derivation_is_fixed(&attrs->derivation),
        .unconfined = run->unconfined,
        .timeout = context->settings->timeout,
        .silence_timeout = context->settings->max_silent_time,
        .cancel = run->cancel,
    };
    if (run->job->again && context->settings->vary_sandbox && !context->repair &&
        !reproduction_choose_other_sandbox(run, &sandbox.choice, error))
        return false;
    AUTO_FREE char *certificates = sandbox.network ? find_certificates(context) : NULL;
    sandbox.certificates = certificates;
    AUTO_BUILDER_ENV env = {0};
    AUTO_STRINGS links = {0};
    AUTO_BUILD_LOG *log = NULL;
    if (!sandbox_prepare(run->staging.descriptor, error) || !builder_env_make(run, &env, error) ||
        !add_links(run, &links, &sandbox, error) ||
        !build_log_create(context, attrs->path, run->activity, &log, error))
        return error_context(error, "cannot build '%s'", attrs->path);
    AUTO_GPU_EXPOSURE gpu = {0};
    if (system_features_wants_gpu(attrs)) {
        gpu = gpu_exposure_plan(&context->settings->driver_path,
                                store_state_directory(context->store), !run->unconfined,
                                context->reporter);
        gpu_exposure_set_variables(&gpu, &env.environment);
        sandbox.gpu = &gpu;
    }
    sandbox.arguments = env.arguments.items;
    sandbox.environment = env.environment.items;
    sandbox.output = build_log_sink(log);

    struct sandbox_outcome outcome;
    AUTO_ERROR later = {0};
    bool ran = sandbox_run(&sandbox, &outcome, error);
    if (!build_log_finish(log, ran ? error : &later) || !ran)
        return error_context(error, "cannot build '%s'", attrs->path);
    run->sandbox = run->unconfined ? SANDBOX_KIND_UNKNOWN : outcome.kind;
    run->unenforced = outcome.unenforced;
    if (outcome.usual_order)
        report(context->reporter, REPORT_WARNING,
               "this host cannot vary the order of directories; that takes Linux 5.6, or ptrace");
    if (outcome.usual_clock)
        report(context->reporter, REPORT_WARNING, "this kernel cannot vary a builder's clock");
    if (outcome.ending == SANDBOX_CANCELLED)
        run->state = BUILD_RUN_CANCELLED;
    if (outcome.ending == SANDBOX_EXITED && outcome.code == 0)
        return true;
    explain(run, &sandbox, outcome, log, error);
    struct failed_build *failed = run->state == BUILD_RUN_FAILED ? failed_build_claim(run) : NULL;
    if (failed) {
        failed->sandbox = TAKE(sandbox);
        failed->env = TAKE(env);
        failed->links = TAKE(links);
        failed->gpu = TAKE(gpu);
        failed->certificates = TAKE(certificates);
    }
    return false;
}
