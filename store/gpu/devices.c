#include "store/gpu/devices.h"

#include <glob.h>
#include <inttypes.h>
#include <unistd.h>

#include "store/gpu/driver.h"
#include "store/util/file.h"
#include "store/util/process.h"
#include "store/util/text.h"

#define NVIDIA_MODPROBE "/usr/bin/nvidia-modprobe" /* where the libraries look for it */
#define NVIDIA_GPU_PREFIX "/dev/nvidia"
#define AMD_GPU_PREFIX "/dev/dri/renderD"

enum { DESCRIPTION_LIMIT = 64 * 1024, NVIDIA_CONTROL_MINOR = 255 };

struct gpu {
    char *device;
    char *uuid;  /* "GPU-...", or NULL if the kernel does not say */
    char *model; /* or NULL */
    bool chosen;
};

/* In the order in which the vendor's runtime counts them. */
struct gpus {
    struct gpu *items;
    size_t count;
    size_t capacity;
};

static void gpus_free(struct gpus *gpus)
{
    VECTOR_EACH (gpu, gpus) {
        free(gpu->device);
        free(gpu->uuid);
        free(gpu->model);
    }
    free(gpus->items);
}
#define AUTO_GPUS CLEANUP(gpus_free) struct gpus

static int compare_numbered(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* With "nvidia10" after "nvidia9". */
static struct strings matching(const char *pattern, int (*compare)(const void *, const void *))
{
    struct strings paths = {0};
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0) {
        if (compare)
            qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare);
        for (size_t i = 0; i < found.gl_pathc; i++)
            strings_add(&paths, found.gl_pathv[i]);
    }
    globfree(&found);
    return paths;
}

/* What follows `key` on its line in one of the kernel's descriptions, or NULL. */
static char *described(const char *file, const char *key)
{
    AUTO_BUFFER text = {0};
    AUTO_ERROR hidden = {0};
    file_read(AT_FDCWD, file, DESCRIPTION_LIMIT, &text, &hidden);
    for (struct slice rest = buffer_slice(&text), line; slice_next_line(&rest, &line);)
        if (slice_skip_prefix(&line, key))
            return slice_copy(slice_trim(line));
    return NULL;
}

static bool described_number(const char *file, const char *key, uint64_t *number)
{
    AUTO_FREE char *text = described(file, key);
    return text && slice_to_unsigned(slice_of(text), number);
}

/* The folders are named after PCI addresses, whose order need not be that of the devices. */
static struct gpus nvidia_described(void)
{
    struct gpus gpus = {0};
    AUTO_STRINGS files = matching("/proc/driver/nvidia/gpus/*/information", NULL);
    uint64_t minor;
    VECTOR_EACH (file, &files)
        if (described_number(*file, "Device Minor:", &minor))
            VECTOR_PUSH(&gpus,
                        (struct gpu){.device = text_format(NVIDIA_GPU_PREFIX "%" PRIu64, minor),
                                     .uuid = described(*file, "GPU UUID:"),
                                     .model = described(*file, "Model:")});
    return gpus;
}

/* The nodes of processors have no render device. */
static struct gpus amd_described(void)
{
    struct gpus gpus = {0};
    AUTO_STRINGS files = matching(DRIVER_AMD_NODES "/*/properties", compare_numbered);
    uint64_t minor, id;
    VECTOR_EACH (file, &files)
        if (described_number(*file, "drm_render_minor ", &minor) && minor)
            VECTOR_PUSH(&gpus, (struct gpu){.device = text_format(AMD_GPU_PREFIX "%" PRIu64, minor),
                                            .uuid = described_number(*file, "unique_id ", &id)
                                                        ? text_format("GPU-%016" PRIx64, id)
                                                        : NULL});
    return gpus;
}

static void run_modprobe(const char *flag, uint64_t minor)
{
    AUTO_FREE char *number = text_format("%" PRIu64, minor);
    AUTO_BUFFER output = {0};
    AUTO_ERROR ignored = {0};
    const char *const arguments[] = {NVIDIA_MODPROBE, "-c", number, flag, NULL};
    process_capture((struct process){.arguments = arguments}, &output, &ignored);
}

void gpu_devices_create(void)
{
    if (access(NVIDIA_MODPROBE, X_OK) != 0)
        return;
    if (!file_exists(AT_FDCWD, "/dev/nvidiactl"))
        run_modprobe(NULL, NVIDIA_CONTROL_MINOR);
    /* Only the module, which that has loaded, can list them. */
    AUTO_GPUS gpus = nvidia_described();
    VECTOR_EACH (gpu, &gpus)
        if (!file_exists(AT_FDCWD, gpu->device))
            run_modprobe(NULL, strtoull(gpu->device + strlen(NVIDIA_GPU_PREFIX), NULL, 10));
    if (file_exists(AT_FDCWD, "/dev/nvidiactl") && !file_exists(AT_FDCWD, "/dev/nvidia-uvm"))
        run_modprobe("-u", 0);
}

/* Where the kernel describes nothing, as under gVisor, the devices' names give the order. */
static void add_undescribed(struct gpus *gpus, const char *pattern)
{
    if (gpus->count)
        return;
    AUTO_STRINGS devices = matching(pattern, compare_numbered);
    VECTOR_EACH (device, &devices)
        VECTOR_PUSH(gpus, (struct gpu){.device = text_copy(*device)});
}

/* A runtime does not count a GPU that a container lacks or a control group forbids. */
static bool is_counted(const struct gpu *gpu)
{
    return access(gpu->device, R_OK) == 0;
}

static size_t count_before(const struct gpus *gpus, const struct gpu *limit, bool only_chosen)
{
    size_t count = 0;
    for (const struct gpu *gpu = gpus->items; gpu < limit; gpu++)
        count += only_chosen ? gpu->chosen : is_counted(gpu);
    return count;
}

/* `name` is a number, or the start of a UUID. */
static struct gpu *find_gpu(const struct gpus *gpus, struct slice name)
{
    uint64_t index;
    bool numbered = slice_to_unsigned(name, &index);
    VECTOR_EACH (gpu, gpus)
        if (is_counted(gpu) && (numbered ? count_before(gpus, gpu, false) == index
                                         : name.length && gpu->uuid &&
                                               !strncasecmp(gpu->uuid, name.data, name.length)))
            return gpu;
    return NULL;
}

/* Chooses the GPUs in `list`, and returns the list as it reads when the others are gone. Returns
 * NULL if it names what the kernel's descriptions do not: a MIG instance, or a UUID that is hidden.
 * As for the runtimes, any other word that is no GPU ends the list. */
static char *choose(struct gpus *gpus, const char *list)
{
    AUTO_VECTOR(struct gpu *) order = {0};
    for (struct slice rest = slice_of(list), name; slice_next_field(&rest, ',', &name);) {
        name = slice_trim(name);
        struct gpu *gpu = find_gpu(gpus, name);
        if (!gpu && (slice_skip_prefix(&name, "GPU-") || slice_skip_prefix(&name, "MIG-")))
            return NULL;
        if (!gpu || gpu->chosen)
            break;
        gpu->chosen = true;
        VECTOR_PUSH(&order, gpu);
    }
    AUTO_BUFFER renumbered = {0};
    VECTOR_EACH (gpu, &order)
        buffer_format(&renumbered, "%s%zu", renumbered.length ? "," : "",
                      count_before(gpus, *gpu, true));
    return buffer_take(&renumbered);
}

/* Unless told otherwise, CUDA counts the fastest first, which only it knows. */
static bool nvidia_order_is_known(const struct gpus *gpus)
{
    VECTOR_EACH (gpu, gpus)
        if (!text_equal(gpu->model ?: "", gpus->items[0].model ?: ""))
            return text_equal(getenv("CUDA_DEVICE_ORDER") ?: "", "PCI_BUS_ID");
    return true;
}

/* `selector` is the variable to narrow by, or NULL. If it was used, it is added to `variables`. */
static void add_gpus(struct gpus *gpus, const char *selector, struct strings *paths,
                     struct strings *variables)
{
    const char *list = selector && gpus->count ? getenv(selector) : NULL;
    AUTO_FREE char *renumbered = list ? choose(gpus, list) : NULL;
    if (renumbered)
        strings_add_owned(variables, text_format("%s=%s", selector, renumbered));
    VECTOR_EACH (gpu, gpus)
        if (renumbered ? gpu->chosen : is_counted(gpu))
            strings_add(paths, gpu->device);
}

static void pass_unless_set(const char *name, struct strings *variables)
{
    AUTO_FREE char *start = text_format("%s=", name);
    VECTOR_EACH (variable, variables)
        if (text_starts_with(*variable, start))
            return;
    if (getenv(name))
        strings_add_owned(variables, text_format("%s%s", start, getenv(name)));
}

void gpu_devices_of_job(bool narrow, struct strings *paths, struct strings *variables)
{
    static const char *const shared[] = {NVIDIA_GPU_PREFIX "[!0-9]*", DRIVER_AMD_DEVICE,
                                         "/dev/dxg"};
    for (size_t i = 0; i < ARRAY_LENGTH(shared); i++) {
        AUTO_STRINGS found = matching(shared[i], NULL);
        strings_add_all(paths, &found);
    }

    AUTO_GPUS nvidia = nvidia_described();
    add_undescribed(&nvidia, NVIDIA_GPU_PREFIX "[0-9]*");
    add_gpus(&nvidia, narrow && nvidia_order_is_known(&nvidia) ? "CUDA_VISIBLE_DEVICES" : NULL,
             paths, variables);

    if (driver_has_amd()) {
        AUTO_GPUS amd = amd_described();
        add_undescribed(&amd, AMD_GPU_PREFIX "*");
        /* ROCr applies its variable first. HIP counts among what is left, and heeds CUDA's too. */
        const char *selector = getenv("ROCR_VISIBLE_DEVICES")  ? "ROCR_VISIBLE_DEVICES"
                               : getenv("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES"
                               : nvidia.count == 0             ? "CUDA_VISIBLE_DEVICES"
                                                               : NULL;
        add_gpus(&amd, narrow ? selector : NULL, paths, variables);
    }

    static const char *const names[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                        "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        pass_unless_set(names[i], variables);
}
