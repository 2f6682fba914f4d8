#include <sys/statvfs.h>

#include "src/cli/invocation.h"
#include "src/doctor/gpu.h"
#include "store/gpu/driver_prepare.h"
#include "store/local/commit.h"
#include "store/sandbox/sandbox.h"
#include "store/util/text.h"
#include "store/view/view.h"

struct doctor_flags {
    bool json;
};

static const struct flag doctor_flags_table[] = {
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
static bool try_sandbox(struct store *store, const struct staging *staging, struct error *error)
{
    char *const nothing[] = {NULL};
    AUTO_BUFFER said = {0};
    struct buffer_sink output = buffer_sink(&said, SIZE_MAX);
    struct sandbox sandbox = {.program = "/nothing",
                              .arguments = nothing,
                              .environment = nothing,
                              .directory = staging->path,
                              .store_directory = store_directory(store),
                              .inputs = &(struct strings){0},
                              .output = &output.sink,
                              .cancel = -1};
    struct sandbox_outcome outcome;
    return sandbox_prepare(staging->descriptor, error) && sandbox_run(&sandbox, &outcome, error);
}

/* Returns whether there is a store to work with. */
static bool examine_building(struct store *store, json_t *diagnosis)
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
    if (try_sandbox(store, &staging, &error))
        diagnosis_add(diagnosis, "sandbox", VERDICT_OK, "builds can be isolated");
    else
        diagnosis_add_error(diagnosis, "sandbox", VERDICT_PROBLEM, &error);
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
    AUTO_ERROR refusal = {0};
    if (examine_building(store, diagnosis)) {
        if (view_enter(store_directory(store), &driver, invocation->reporter, &refusal))
            diagnosis_add(diagnosis, "shells", VERDICT_OK, "programs from the store can run");
        else
            diagnosis_add_error(diagnosis, "shells", VERDICT_PROBLEM, &refusal);
    }
    doctor_examine_nvidia(invocation, &driver, diagnosis);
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
    .description = "Tries the store, the sandbox and the GPU drivers, and says how to fix what\n"
                   "fails. The exit status is 1 if there is a problem; having no GPU is not one.",
    .examples = "kiln doctor\n"
                "kiln doctor --json",
    .flags = doctor_flags_table,
    .flags_size = sizeof(struct doctor_flags),
    .run = run,
};
