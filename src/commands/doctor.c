#include <sched.h>
#include <sys/statvfs.h>

#include "src/cli/invocation.h"
#include "src/doctor/gpu.h"
#include "store/gpu/driver_prepare.h"
#include "store/local/commit.h"
#include "store/namespace/namespace_errors.h"
#include "store/sandbox/sandbox.h"
#include "store/util/text.h"
#include "store/view/traced_view.h"
#include "store/view/view.h"

struct doctor_flags {
    bool gpu;
    bool json;
};

static const struct flag doctor_flags_table[] = {
    {"gpu", 0, FLAG_SWITCH, offsetof(struct doctor_flags, gpu),
     .help = "run a kernel on each NVIDIA GPU, and check its result"},
    {"json", 0, FLAG_SWITCH, offsetof(struct doctor_flags, json),
     .help = "print the findings as JSON"},
    {0},
};

static bool try_store(struct store *store, struct staging *staging, uint64_t *free_bytes,
                      struct error *error)
{
    struct statvfs status;
    if (!staging_create(store, staging, error))
        return false;
    if (fstatvfs(staging->descriptor, &status) != 0)
        return error_system(error, "cannot examine '%s'", store_root(store));
    *free_bytes = (uint64_t)status.f_bavail * status.f_frsize;
    if (!(status.f_flag & ST_NOEXEC))
        return true;
    error_set(error, "'%s' is mounted noexec, so nothing in the store can run", store_root(store));
    return error_hint(error, "put the store on another file system, with --store or KILN_STORE");
}

/* The sandbox is whole by the time that it finds it has nothing to run. */
static bool try_sandbox(struct store *store, enum sandbox_choice choice,
                        struct sandbox_outcome *outcome, struct error *error)
{
    AUTO_STAGING staging = {0};
    if (!staging_create(store, &staging, error))
        return false;
    char *const nothing[] = {NULL};
    AUTO_BUFFER said = {0};
    struct buffer_sink output = buffer_sink(&said, SIZE_MAX);
    struct sandbox sandbox = {.choice = choice,
                              .program = "/nothing",
                              .arguments = nothing,
                              .environment = nothing,
                              .directory = staging.path,
                              .store_directory = store_directory(store),
                              .inputs = &(struct strings){0},
                              .output = &output.sink,
                              .cancel = -1};
    return sandbox_prepare(staging.descriptor, error) && sandbox_run(&sandbox, outcome, error);
}

static json_t *add_traced(json_t *diagnosis, const struct sandbox_outcome *outcome)
{
    if (!outcome->unenforced)
        return diagnosis_add(diagnosis, "sandbox", VERDICT_OK,
                             "builds are isolated by the traced sandbox, which Landlock enforces");
    return diagnosis_add(
        diagnosis, "sandbox", VERDICT_WARNING,
        "builds get the traced sandbox, but this kernel has no Landlock to enforce "
        "it, so they are not signed");
}

static json_t *add_namespaces(json_t *diagnosis, const struct sandbox_outcome *outcome)
{
    return diagnosis_add(
        diagnosis, "sandbox", outcome->host_proc ? VERDICT_WARNING : VERDICT_OK,
        "builds are isolated by namespaces%s%s%s",
        outcome->missing & CLONE_NEWNET
            ? "; a tracer gives them their loopback, since network namespaces are off"
            : "",
        outcome->missing & CLONE_NEWCGROUP ? "; there are no cgroup namespaces" : "",
        outcome->host_proc ? "; they see the host's processes, since mounts cover parts of /proc"
                           : "");
}

static void examine_sandbox(struct store *store, enum sandbox_choice choice, json_t *diagnosis)
{
    AUTO_ERROR error = {0};
    struct sandbox_outcome outcome, other;
    if (!try_sandbox(store, choice, &outcome, &error)) {
        diagnosis_add_error(diagnosis, "sandbox", VERDICT_PROBLEM, &error);
        return;
    }
    bool traced = outcome.kind == SANDBOX_KIND_TRACED;
    json_t *finding = (traced ? add_traced : add_namespaces)(diagnosis, &outcome);
    json_object_set_new(finding, "kind", json_string(traced ? "traced" : "namespaces"));
    if (!traced || choice != SANDBOX_EITHER)
        return;
    /* All that namespaces can lack and still work, where tracing is preferred, is their /proc. */
    if (try_sandbox(store, SANDBOX_ONLY_NAMESPACES, &other, &error)) {
        error_set(&error, "a new /proc is refused");
        namespace_error_proc(&error);
    }
    AUTO_FREE char *hint =
        text_format("namespaces would be faster, but: %s\n%s", error.message, error.hint ?: "");
    json_object_set_new(finding, "hint", json_string_nocheck(hint));
}

static void examine_view(const struct invocation *invocation, const struct driver *driver,
                         json_t *diagnosis)
{
    AUTO_ERROR error = {0};
    if (!view_enter(store_directory(invocation->store), driver,
                    invocation->settings.build.sandbox_choice, invocation->reporter, &error))
        diagnosis_add_error(diagnosis, "shells", VERDICT_PROBLEM, &error);
    else
        diagnosis_add(diagnosis, "shells", VERDICT_OK, "programs from the store can run%s",
                      traced_view_is_entered() ? ", under a tracer; debuggers cannot attach to them"
                                               : "");
}

/* Returns whether there is a store to work with. */
static bool examine_store(struct store *store, json_t *diagnosis)
{
    AUTO_ERROR error = {0};
    AUTO_STAGING staging = {0};
    uint64_t free_bytes = 0;
    if (!try_store(store, &staging, &free_bytes, &error)) {
        diagnosis_add_error(diagnosis, "store", VERDICT_PROBLEM, &error);
        return false;
    }
    diagnosis_add(diagnosis, "store", VERDICT_OK, "%s, with %s free", store_root(store),
                  text_size(free_bytes).text);
    return true;
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct doctor_flags *flags = invocation->flags;
    struct store *store;
    if (!invocation_store(invocation, &store, error))
        return false;
    AUTO_JSON *diagnosis = json_array();
    AUTO_DRIVER driver = driver_find(&invocation->settings.build.driver_path);
    driver_prepare(&driver, store_state_directory(store), invocation->reporter);
    if (examine_store(store, diagnosis)) {
        examine_sandbox(store, invocation->settings.build.sandbox_choice, diagnosis);
        examine_view(invocation, &driver, diagnosis);
    }
    doctor_examine_nvidia(invocation, &driver, flags->gpu, diagnosis);
    doctor_examine_amd(diagnosis);

    if (flags->json)
        json_print(diagnosis);
    else
        diagnosis_print(diagnosis);
    invocation->exit_status = diagnosis_has_problem(diagnosis) ? EXIT_FAILURE : EXIT_SUCCESS;
    return true;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "check that this machine can sandbox builds and run GPU code",
    .description =
        "Tries the store, the sandbox and the GPU drivers, and says what this host\n"
        "gets and how to fix what fails.\n"
        "The exit status is 1 if there is a problem; having no GPU is one only with --gpu.",
    .examples = "kiln doctor\n"
                "kiln doctor --gpu\n"
                "kiln doctor --json",
    .flags = doctor_flags_table,
    .flags_size = sizeof(struct doctor_flags),
    .run = run,
};
