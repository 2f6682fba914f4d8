#include "store/gpu/exposure.h"

#include <unistd.h>

#include "store/elf/elf.h"
#include "store/gpu/devices.h"
#include "store/gpu/driver_prepare.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define SMI "nvidia-smi"
#define SMI_GLIBC_FOLDER "/nix/var/kiln/driver/libexec"
#define MPS_FOLDER "/tmp/nvidia-mps"

static void expose(struct gpu_exposure *exposure, const char *source, const char *path,
                   bool writable)
{
    if (access(source, F_OK) == 0)
        VECTOR_PUSH(&exposure->files,
                    (struct exposed_file){text_copy(source), text_copy(path), writable});
}

static void expose_in(struct gpu_exposure *exposure, const char *source, const char *folder)
{
    AUTO_FREE char *path = path_join(folder, path_base_name(source));
    expose(exposure, source, path, false);
}

/* Drivers read the machine's topology in /sys. These parts of it are the host's own, because the
 * kernel refuses a new /sys wherever a container or a site has covered anything in it. On WSL, the
 * library that is exposed opens the real one below /usr/lib/wsl/drivers. */
static void expose_system(struct gpu_exposure *exposure)
{
    static const char *const folders[] = {
        "/sys/bus",    "/sys/class",           "/sys/dev", "/sys/devices", "/sys/kernel/mm",
        "/sys/module", "/usr/lib/wsl/drivers",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(folders); i++)
        expose(exposure, folders[i], folders[i], false);
}

/* It must match NVML, so one that lies beside that comes before those on PATH. */
static char *find_smi(const struct driver *driver)
{
    AUTO_FREE char *home = path_parent(driver->management ?: driver->cuda);
    AUTO_FREE char *folders =
        text_format("%s:%s/../bin:%s:/usr/bin", home, home, getenv("PATH") ?: "");
    for (struct slice rest = slice_of(folders), folder; slice_next_field(&rest, ':', &folder);) {
        AUTO_FREE char *program = text_format("%.*s/" SMI, SLICE_PRINT(folder));
        if (program[0] == '/' && access(program, X_OK) == 0)
            return TAKE(program);
    }
    return NULL;
}

/* A build has no /lib64, and may have no C library at all. So it gets a copy of nvidia-smi that
 * runs on the host's, in a folder where no other program looks. */
static bool expose_smi(struct gpu_exposure *exposure, const char *state_directory,
                       struct error *error)
{
    static const char *const glibc[] = {"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0",
                                        "librt.so.1"};
    AUTO_FREE char *program = find_smi(&exposure->driver);
    AUTO_MAPPING file = {0};
    struct elf elf;
    if (!program)
        return true;
    if (!mapping_open(AT_FDCWD, program, &file, error))
        return false;
    if (!elf_open(file, &elf) || elf_interpreter(&elf).length == 0) {
        expose_in(exposure, program, GPU_PROGRAM_FOLDER);
        return true;
    }
    AUTO_FREE char *named = slice_copy(elf_interpreter(&elf));
    AUTO_FREE char *loader = realpath(named, NULL);
    if (!loader)
        return error_system(error, "cannot find the loader of '%s'", program);
    AUTO_FREE char *inner_loader = path_join(SMI_GLIBC_FOLDER, path_base_name(named));
    AUTO_FREE char *copy = NULL;
    if (!driver_patched_copy(state_directory, program, inner_loader,
                             SMI_GLIBC_FOLDER ":" DRIVER_FOLDER, &copy, error))
        return false;
    expose_in(exposure, copy, GPU_PROGRAM_FOLDER);
    expose(exposure, loader, inner_loader, false);
    AUTO_FREE char *folder = path_parent(loader);
    for (size_t i = 0; i < ARRAY_LENGTH(glibc); i++) {
        AUTO_FREE char *library = path_join(folder, glibc[i]);
        expose_in(exposure, library, SMI_GLIBC_FOLDER);
    }
    return true;
}

/* Under NVIDIA's Multi-Process Service, only its server may open the GPUs. A client reaches that
 * through the sockets in one folder, and through files in /dev/shm. Returns whether one runs. */
static bool expose_mps(struct gpu_exposure *exposure, bool confined, struct reporter *reporter)
{
    for (char **variable = environ; *variable; variable++)
        if (text_starts_with(*variable, "CUDA_MPS_") &&
            !(confined && text_starts_with(*variable, "CUDA_MPS_PIPE_DIRECTORY=")))
            strings_add(&exposure->variables, *variable);
    AUTO_FREE char *folder = realpath(getenv("CUDA_MPS_PIPE_DIRECTORY") ?: MPS_FOLDER, NULL);
    AUTO_FREE char *control = folder ? path_join(folder, "control") : NULL;
    if (!confined || !control || !file_exists(AT_FDCWD, control))
        return false;
    report(reporter, REPORT_WARNING,
           "NVIDIA's MPS is running, so a GPU build can write to '%s' and the host's /dev/shm",
           folder);
    expose(exposure, folder, MPS_FOLDER, true);
    expose(exposure, "/dev/shm", "/dev/shm", true);
    strings_add(&exposure->variables, "CUDA_MPS_PIPE_DIRECTORY=" MPS_FOLDER);
    return true;
}

struct gpu_exposure gpu_exposure_plan(const struct strings *driver_path,
                                      const char *state_directory, bool confined,
                                      struct reporter *reporter)
{
    struct gpu_exposure exposure = {.driver = driver_find(driver_path)};
    driver_prepare(&exposure.driver, state_directory, reporter);
    /* A client of MPS counts the server's GPUs, which need not be the machine's. */
    bool served = exposure.driver.cuda && expose_mps(&exposure, confined, reporter);
    AUTO_STRINGS devices = {0};
    gpu_devices_of_job(confined && !served, &devices, &exposure.variables);
    if (!confined)
        return exposure;
    VECTOR_EACH (device, &devices)
        expose(&exposure, *device, *device, false);
    VECTOR_EACH (library, &exposure.driver.libraries)
        expose_in(&exposure, *library, DRIVER_FOLDER);
    expose_system(&exposure);
    AUTO_ERROR error = {0};
    if (exposure.driver.cuda && !expose_smi(&exposure, state_directory, &error))
        report(reporter, REPORT_WARNING, "the build gets no " SMI ": %s", error.message);
    return exposure;
}

static char **find_variable(const struct strings *environment, const char *assignment)
{
    size_t length = strcspn(assignment, "=") + 1;
    VECTOR_EACH (variable, environment)
        if (strncmp(*variable, assignment, length) == 0)
            return variable;
    return NULL;
}

void gpu_exposure_set_variables(const struct gpu_exposure *exposure, struct strings *environment)
{
    VECTOR_EACH (variable, &exposure->variables) {
        char **place = find_variable(environment, *variable);
        AUTO_FREE char *replaced = place ? *place : NULL;
        if (place)
            *place = text_copy(*variable);
        else
            strings_add(environment, *variable);
    }
    char **path = find_variable(environment, "PATH=");
    if (path) {
        AUTO_FREE char *before = *path;
        *path = text_format("%s:" GPU_PROGRAM_FOLDER, before);
    }
}

void gpu_exposure_free(struct gpu_exposure *exposure)
{
    driver_free(&exposure->driver);
    VECTOR_EACH (file, &exposure->files) {
        free(file->source);
        free(file->path);
    }
    free(exposure->files.items);
    strings_free(&exposure->variables);
    *exposure = (struct gpu_exposure){0};
}
