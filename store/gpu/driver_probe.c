#include "store/gpu/driver_probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/gpu/driver_kernel.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { GPU_LIMIT = 64, PATIENCE_SECONDS = 60, SYSTEM_FILE_LIMIT = 64 * 1024 };

/* Numbers of CUDA's driver interface. */
enum {
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
    ERROR_NO_DEVICE = 100,
    ERROR_DRIVER_MISMATCH = 803,
};

/* In memory that the child shares with its parent. */
struct probe_results {
    char load_failure[512];
    int version;
    int status; /* of cuInit */
    char status_text[128];
    int gpu_count;
    struct {
        char name[128];
        int major, minor;
        char fault[256];
    } gpus[GPU_LIMIT];
    bool wants_kernels; /* the parent's question */
    int kernel_count;   /* of the GPUs that have been given one */
};

static void run_kernel(void *library, int device, struct probe_results *answers)
{
    char *fault = answers->gpus[answers->kernel_count++].fault;
    size_t size = sizeof answers->gpus->fault;
    AUTO_ERROR error = {0};
    snprintf(fault, size, "the driver did not return");
    alarm(PATIENCE_SECONDS);
    snprintf(fault, size, "%s", driver_kernel_run(library, device, &error) ? "" : error.message);
}

static void ask_for_gpus(void *library, struct probe_results *answers)
{
    int (*get)(int *, int) = dlsym(library, "cuDeviceGet");
    int (*get_name)(char *, int, int) = dlsym(library, "cuDeviceGetName");
    int (*get_attribute)(int *, int, int) = dlsym(library, "cuDeviceGetAttribute");
    int device;
    while (get && get_name && get_attribute && answers->gpu_count < GPU_LIMIT &&
           get(&device, answers->gpu_count) == 0) {
        int index = answers->gpu_count++;
        get_name(answers->gpus[index].name, sizeof answers->gpus->name - 1, device);
        get_attribute(&answers->gpus[index].major, CAPABILITY_MAJOR, device);
        get_attribute(&answers->gpus[index].minor, CAPABILITY_MINOR, device);
        if (answers->wants_kernels)
            run_kernel(library, device, answers);
    }
}

static void ask(const char *path, struct probe_results *answers)
{
    void *library = dlopen(path, RTLD_NOW);
    int (*get_version)(int *) = library ? dlsym(library, "cuDriverGetVersion") : NULL;
    int (*initialise)(unsigned) = get_version ? dlsym(library, "cuInit") : NULL;
    if (!initialise) {
        snprintf(answers->load_failure, sizeof answers->load_failure, "%s", dlerror());
        return;
    }
    get_version(&answers->version);
    answers->status = initialise(0);
    int (*describe)(int, const char **) = dlsym(library, "cuGetErrorString");
    const char *text = NULL;
    if (answers->status == 0)
        ask_for_gpus(library, answers);
    else if (describe && describe(answers->status, &text) == 0)
        snprintf(answers->status_text, sizeof answers->status_text, ": %s", text);
}

static bool judge(const struct probe_results *answers, int ending, struct error *error)
{
    if (WIFSIGNALED(ending))
        return error_set(error, "the driver %s %s",
                         WTERMSIG(ending) == SIGALRM ? "hung" : "crashed",
                         answers->kernel_count ? "on a kernel" : "when asked for its GPUs");
    if (answers->load_failure[0]) {
        error_set(error, "the driver does not load: %s", answers->load_failure);
        return error_hint(error, "reinstall it");
    }
    if (answers->status == 0)
        return true;
    error_set(error, "cuInit fails with error %d%s", answers->status, answers->status_text);
    if (answers->status == ERROR_DRIVER_MISMATCH)
        return error_hint(error,
                          "the libraries and the kernel module differ, as they do between an "
                          "upgrade and the next reboot");
    if (answers->status == ERROR_NO_DEVICE)
        return error_hint(error, "check CUDA_VISIBLE_DEVICES; a container needs '--gpus', and a "
                                 "Slurm job '--gres=gpu'");
    return error_hint(error, "see whether nvidia-smi works on the host");
}

/* The file behind the soname is called after the release, except on WSL. */
static char *nvidia_release(const char *library)
{
    AUTO_FREE char *real = realpath(library, NULL);
    struct slice name = slice_of(real ? path_base_name(real) : "");
    bool numbered = slice_skip_prefix(&name, "libcuda.so.") && strspn(name.data, "0123456789") >= 3;
    return numbered ? slice_copy(name) : NULL;
}

static bool probe(const struct driver *driver, bool wants_kernels, struct driver_report *report,
                  struct error *error)
{
    report->release = nvidia_release(driver->cuda);
    struct probe_results *answers =
        mmap(NULL, sizeof *answers, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answers == MAP_FAILED)
        return error_system(error, "cannot map memory");
    answers->wants_kernels = wants_kernels;
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        ask(driver->cuda, answers);
        _exit(EXIT_SUCCESS);
    }
    int ending = 0;
    bool works = (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) == child)
                     ? judge(answers, ending, error)
                     : error_system(error, "cannot start a process");
    report->cuda_version = answers->version;
    for (int i = 0; i < answers->gpu_count; i++) {
        char *target = text_format("sm_%d%d", answers->gpus[i].major, answers->gpus[i].minor);
        strings_add_owned(&report->gpus, text_format("%s (%s)", answers->gpus[i].name, target));
        strings_add_owned(&report->targets, target);
        if (i < answers->kernel_count)
            strings_add(&report->faults, answers->gpus[i].fault);
    }
    strings_make_set(&report->targets);
    munmap(answers, sizeof *answers);
    return works;
}

bool driver_probe_nvidia(const struct driver *driver, struct driver_report *report,
                         struct error *error)
{
    return probe(driver, false, report, error);
}

bool driver_prove_nvidia(const struct driver *driver, struct driver_report *report,
                         struct error *error)
{
    return probe(driver, true, report, error);
}

/* A node states gfx90a as 90010. Those of processors state 0. */
static void add_amd_node(const char *node, struct strings *gpus)
{
    AUTO_FREE char *path = text_format(DRIVER_AMD_NODES "/%s/properties", node);
    AUTO_BUFFER text = {0};
    AUTO_ERROR hidden = {0}; /* as the GPUs of other jobs are */
    file_read(AT_FDCWD, path, SYSTEM_FILE_LIMIT, &text, &hidden);
    uint64_t number;
    for (struct slice rest = buffer_slice(&text), line; slice_next_line(&rest, &line);)
        if (slice_skip_prefix(&line, "gfx_target_version ") && slice_to_unsigned(line, &number) &&
            number)
            strings_add_owned(gpus, text_format("gfx%u%x%x", (unsigned)(number / 10000),
                                                (unsigned)(number / 100 % 100),
                                                (unsigned)(number % 100)));
}

bool driver_probe_amd(struct driver_report *report, struct error *error)
{
    /* Only the packaged module has a version; the kernel's own has none. */
    AUTO_BUFFER version = {0};
    AUTO_STRINGS nodes = {0};
    AUTO_ERROR absent = {0};
    if (file_read(AT_FDCWD, "/sys/module/amdgpu/version", SYSTEM_FILE_LIMIT, &version, &absent))
        report->release = slice_copy(slice_trim(buffer_slice(&version)));
    directory_list(AT_FDCWD, DRIVER_AMD_NODES, &nodes, &absent);
    VECTOR_EACH (node, &nodes)
        add_amd_node(*node, &report->gpus);
    if (access(DRIVER_AMD_DEVICE, R_OK | W_OK) == 0)
        return true;
    error_system(error, "cannot use " DRIVER_AMD_DEVICE);
    return error_hint(error, "an administrator can add you to its group, usually with "
                             "'usermod -aG render USER'; then log in again");
}

void driver_report_free(struct driver_report *report)
{
    free(report->release);
    strings_free(&report->gpus);
    strings_free(&report->targets);
    strings_free(&report->faults);
    *report = (struct driver_report){0};
}
