#include "src/doctor/gpu.h"

#include "src/resolve/cuda_releases.h"
#include "store/gpu/driver_fit.h"
#include "store/gpu/driver_probe.h"
#include "store/util/buffer.h"
#include "store/util/text.h"

/* A driver that is too old for some releases is a problem only if it runs none. */
static void judge_release(const char *release, int supported, bool runs_any, json_t *diagnosis)
{
    int needed = cuda_release_number(release);
    AUTO_FREE char *check = text_format("cuda %s", release);
    AUTO_ERROR error = {0};
    if (supported >= needed) {
        diagnosis_add(diagnosis, check, VERDICT_OK, "the driver is new enough");
    } else if (supported / 1000 == needed / 1000) {
        error_set(&error,
                  "the driver is older: code for its GPU runs, but PTX and newer calls do not");
        error_hint(&error, "name this GPU in gpuTargets, or upgrade the driver");
        diagnosis_add_error(diagnosis, check, VERDICT_WARNING, &error);
    } else {
        error_set(&error, "the driver is too old");
        error_hint(&error, "upgrade the driver%s", runs_any ? " to use this release" : "");
        diagnosis_add_error(diagnosis, check, runs_any ? VERDICT_ABSENT : VERDICT_PROBLEM, &error);
    }
}

static void judge_releases(struct invocation *invocation, int supported, json_t *diagnosis)
{
    AUTO_JSON *releases = NULL;
    AUTO_ERROR error = {0};
    if (!cuda_releases_list(invocation, &releases, &error))
        diagnosis_add_error(diagnosis, "cuda", VERDICT_WARNING, &error);
    bool runs_any = false;
    JSON_EACH_MEMBER (release, targets, releases) {
        runs_any |= cuda_release_number(release) / 1000 <= supported / 1000;
        judge_release(release, supported, runs_any, diagnosis);
    }
}

static void add_kernels(const struct driver_report *report, json_t *diagnosis)
{
    for (size_t i = 0; i < report->faults.count; i++) {
        const char *fault = report->faults.items[i];
        diagnosis_add(diagnosis, "kernel", *fault ? VERDICT_PROBLEM : VERDICT_OK, "GPU %zu: %s", i,
                      *fault ? fault : "a kernel ran, and its result is right");
    }
    if (report->faults.count == 0)
        diagnosis_add(diagnosis, "kernel", VERDICT_PROBLEM, "there is no NVIDIA GPU to run one on");
}

static void add_gpus(const struct driver_report *report, json_t *diagnosis)
{
    VECTOR_EACH (gpu, &report->gpus)
        diagnosis_add(diagnosis, "gpu", VERDICT_OK, "%s", *gpu);
}

void doctor_examine_nvidia(struct invocation *invocation, const struct driver *driver,
                           bool runs_kernel, json_t *diagnosis)
{
    AUTO_ERROR error = {0};
    AUTO_DRIVER_REPORT report = {0};
    if (!driver->cuda) {
        bool directed = invocation->settings.build.driver_path.count;
        error_set(&error, "no NVIDIA driver: there is no " DRIVER_CUDA_LIBRARY "%s",
                  directed ? " in driver-path" : "");
        error_hint(&error,
                   "CUDA code builds without one. To run it, install the driver, or name its "
                   "folder in driver-path");
        diagnosis_add_error(diagnosis, "nvidia", directed ? VERDICT_PROBLEM : VERDICT_ABSENT,
                            &error);
        if (runs_kernel)
            add_kernels(&report, diagnosis);
        return;
    }
    bool works = (runs_kernel ? driver_prove_nvidia : driver_probe_nvidia)(driver, &report, &error);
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
    if (runs_kernel)
        add_kernels(&report, diagnosis);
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
