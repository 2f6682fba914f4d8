#include "src/doctor/gpu.h"

#include "lang/eval/force.h"
#include "src/resolve/evaluation.h"
#include "store/gpu/driver_fit.h"
#include "store/gpu/driver_probe.h"
#include "store/util/buffer.h"
#include "store/util/text.h"

static void read_releases(void *releases)
{
    const struct string *names = force_string(
        evaluation_load_expression("toString (builtins.attrNames (import <kiln> { }).cuda)"));
    strings_add_words(releases, (struct slice){names->bytes, names->length});
}

/* "12.4" is 12040, as the driver counts. Any other text is 0. */
static int cuda_number(const char *release)
{
    struct slice major_text, minor_text;
    uint64_t major, minor;
    if (!slice_cut(slice_of(release), '.', &major_text, &minor_text) ||
        !slice_to_unsigned(major_text, &major) || !slice_to_unsigned(minor_text, &minor))
        return 0;
    return (int)(major * 1000 + minor * 10);
}

static void judge_release(const char *release, int supported, json_t *diagnosis)
{
    int needed = cuda_number(release);
    if (needed == 0)
        return;
    AUTO_FREE char *check = text_format("cuda %s", release);
    AUTO_ERROR error = {0};
    if (supported >= needed) {
        diagnosis_add(diagnosis, check, VERDICT_OK, "the driver is new enough");
        return;
    }
    bool same_major = supported / 1000 == needed / 1000;
    error_set(&error, "%s",
              same_major
                  ? "the driver is older: code for its GPU runs, but PTX and newer calls do not"
                  : "the driver is too old");
    error_hint(&error, "%supgrade the driver",
               same_major ? "name this GPU in gpuTargets, or " : "");
    diagnosis_add_error(diagnosis, check, same_major ? VERDICT_WARNING : VERDICT_PROBLEM, &error);
}

static void judge_releases(struct invocation *invocation, int supported, json_t *diagnosis)
{
    AUTO_STRINGS releases = {0};
    AUTO_ERROR error = {0};
    const struct evaluation_flags flags = {.read_only = true, .impure = true};
    if (!evaluation_run(invocation, &flags, read_releases, &releases, &error)) {
        error_context(&error, "cannot list the pinned releases");
        diagnosis_add_error(diagnosis, "cuda", VERDICT_WARNING, &error);
    }
    VECTOR_EACH (release, &releases)
        judge_release(*release, supported, diagnosis);
}

static void add_gpus(const struct driver_report *report, json_t *diagnosis)
{
    VECTOR_EACH (gpu, &report->gpus)
        diagnosis_add(diagnosis, "gpu", VERDICT_OK, "%s", *gpu);
}

void doctor_examine_nvidia(struct invocation *invocation, const struct driver *driver,
                           json_t *diagnosis)
{
    AUTO_ERROR error = {0};
    if (!driver->cuda) {
        bool directed = invocation->settings.build.driver_path.count;
        error_set(&error, "no NVIDIA driver: there is no " DRIVER_CUDA_LIBRARY "%s",
                  directed ? " in driver-path" : "");
        error_hint(&error,
                   "CUDA code builds without one. To run it, install the driver, or name its "
                   "folder in driver-path");
        diagnosis_add_error(diagnosis, "nvidia", directed ? VERDICT_PROBLEM : VERDICT_ABSENT,
                            &error);
        return;
    }
    AUTO_DRIVER_REPORT report = {0};
    bool works = driver_probe_nvidia(driver, &report, &error);
    AUTO_BUFFER detail = {0};
    buffer_format(&detail, "driver%s%s at %s", report.release ? " " : "",
                  report.release ? report.release : "", driver->cuda);
    if (report.cuda_version)
        buffer_format(&detail, ", for CUDA up to %d.%d", report.cuda_version / 1000,
                      report.cuda_version % 1000 / 10);
    json_object_set_new(diagnosis_add(diagnosis, "nvidia", VERDICT_OK, "%s", buffer_text(&detail)),
                        "libraries", json_from_strings(&driver->libraries));
    if (!works)
        diagnosis_add_error(diagnosis, "gpu", VERDICT_PROBLEM, &error);
    add_gpus(&report, diagnosis);
    if (!driver_check_glibc(driver, NULL, &error))
        diagnosis_add_error(diagnosis, "glibc", VERDICT_PROBLEM, &error);
    if (report.cuda_version)
        judge_releases(invocation, report.cuda_version, diagnosis);
}

void doctor_examine_amd(json_t *diagnosis)
{
    if (!driver_has_amd()) {
        diagnosis_add(diagnosis, "amd", VERDICT_ABSENT,
                      "no AMD driver: there is no " DRIVER_AMD_DEVICE);
        return;
    }
    AUTO_DRIVER_REPORT report = {0};
    AUTO_ERROR error = {0};
    if (driver_probe_amd(&report, &error))
        diagnosis_add(diagnosis, "amd", VERDICT_OK, "driver %s",
                      report.release ? report.release : "from the kernel");
    else
        diagnosis_add_error(diagnosis, "amd", VERDICT_PROBLEM, &error);
    add_gpus(&report, diagnosis);
}
