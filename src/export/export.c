#include "src/export/export.h"

#include <unistd.h>

#include "src/export/job.h"
#include "src/export/settings.h"
#include "src/resolve/realise.h"
#include "store/format/derived_path.h"
#include "store/local/verify.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct export_format {
    const char *name;
    bool (*write)(struct export_job *job, struct error *error);
    bool takes_all_outputs;
    const char *stand_in;
    bool (*foresee)(const struct export_job *job, struct error *error);
};

static const struct export_format formats[] = {
    {"bundle", export_bundle, .stand_in = "prefix"},
    {"conda", export_conda, .takes_all_outputs = true, .foresee = export_foresee_conda},
    {"kernels", export_kernels, .stand_in = "kernels"},
    {"oci", export_oci, .stand_in = "prefix", export_foresee_oci},
    {"sbom", export_sbom, .stand_in = "prefix"},
    {"wheel", export_wheel, .stand_in = "wheels", export_foresee_wheel},
};

bool export_format_parse(const char *name, const struct export_format **format, struct error *error)
{
    for (*format = formats; *format < formats + ARRAY_LENGTH(formats); ++*format)
        if (strcasecmp((*format)->name, name) == 0)
            return true;
    return error_set(error, "expected bundle, conda, kernels, oci, sbom or wheel, not '%s'", name);
}

bool export_format_takes_all_outputs(const struct export_format *format)
{
    return format->takes_all_outputs;
}

const char *export_format_stand_in(const struct export_format *format)
{
    return format->stand_in;
}

char *export_title(const struct export_job *job, const char *suffix)
{
    const struct component *main = job->main;
    return text_format("%s%s%s%s", main->name, main->version[0] ? "-" : "", main->version, suffix);
}

bool export_owns(const struct export_job *job, const struct component *component)
{
    return component == job->own || strings_contain(job->request->outputs, component->info->path) ||
           (component->derivation && component->derivation == job->main->derivation);
}

json_t *export_setting(const struct export_job *job, const char *format, const char *name)
{
    return json_object_get(json_object_get(job->settings, format), name);
}

bool export_build(const struct export_job *job, const char *derivation, struct error *error)
{
    struct derived_path all = {(char *)derivation, .is_built = true};
    bool built = invocation_realise(job->request->invocation,
                                    &(struct derived_paths){&all, .count = 1}, error);
    interrupt_catch();
    return built;
}

char *export_locate(const struct export_job *job, const char *folder, const char *name)
{
    AUTO_ERROR ignored = {0};
    AUTO_FREE char *real = NULL;
    bool inside = store_follow_links(job->store, folder, &real, &ignored) &&
                  inventory_find(&job->inventory, slice_of(real));
    AUTO_FREE char *logical = path_join(inside ? real : folder, name);
    return store_physical_path(job->store, logical);
}

bool export_list_programs(const struct export_job *job, struct map *programs, struct error *error)
{
    VECTOR_EACH (output, job->request->outputs) {
        AUTO_FREE char *logical = path_join(*output, "bin");
        AUTO_FREE char *folder = export_locate(job, logical, "");
        folder[strlen(folder) - text_ends_with(folder, "/")] = '\0';
        AUTO_STRINGS names = {0};
        struct stat status;
        if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
            continue;
        if (!directory_list(AT_FDCWD, folder, &names, error))
            return false;
        VECTOR_EACH (name, &names)
            if (!map_has(programs, *name))
                map_put(programs, *name,
                        (void *)inventory_find(&job->inventory, slice_of(*output)));
    }
    return true;
}

/* A package that links the runtime statically has CUDA among its inputs only. */
static const char *find_cuda(const struct export_job *job)
{
    const char *path = NULL;
    json_t *entry = NULL;
    json_object_foreach (json_object_get(job->request->description, "components"), path, entry) {
        const char *release = json_text_at(entry, "cuda");
        if (release && (json_is_true(json_object_get(entry, "direct")) ||
                        inventory_find(&job->inventory, slice_of(path))))
            return release;
    }
    return NULL;
}

/* A prefix that stands in for a package goes by its name. */
static const struct component *find_own(const struct export_job *job)
{
    const struct component *main = job->main;
    VECTOR_EACH (member, &job->inventory.components)
        if (component_is_prefix(main) && member != main && text_equal(member->name, main->name) &&
            text_equal(member->version, main->version))
            return member;
    return main;
}

/* A bill of materials vouches for the hashes that it lists, so it is checked like the rest. */
static bool check_intact(const struct export_job *job, struct error *error)
{
    AUTO_STRINGS paths = {0};
    AUTO_VERIFICATION verification = {.contents = true};
    VECTOR_EACH (info, &job->inventory.closure)
        strings_add(&paths, info->path);
    if (!store_verify(job->store, &paths, &verification, error))
        return false;
    if (verification.damaged.count == 0)
        return true;
    error_set(error, "'%s' is damaged", verification.damaged.items[0]);
    return error_hint(error, "run 'kiln store repair'");
}

static void job_free(struct export_job *job)
{
    inventory_free(&job->inventory);
    staging_free(&job->staging);
}

/* The nearest folder that exists must be ours to write in. */
static bool check_directory(const char *directory, struct error *error)
{
    AUTO_FREE char *place = NULL;
    if (!path_absolute(directory, &place, error))
        return false;
    while (!file_exists(AT_FDCWD, place) && strlen(place) > 1) {
        char *parent = path_parent(place);
        free(place);
        place = parent;
    }
    AUTO_FREE char *inside = path_join(place, ".");
    return access(inside, W_OK | X_OK) == 0 ||
           error_system(error, "cannot write to '%s'", directory);
}

bool export_foresee(const struct export_request *request, const struct export_format *format,
                    struct error *error)
{
    struct export_job job = {request, format, request->store,
                             .settings = json_object_get(request->description, "settings")};
    return export_settings_check(job.settings, error) &&
           check_directory(request->directory, error) &&
           (!format->foresee || format->foresee(&job, error));
}

bool export_package(const struct export_request *request, const struct export_format *format,
                    struct strings *written, struct error *error)
{
    CLEANUP(job_free)
    struct export_job job = {
        .request = request,
        .format = format,
        .store = request->store,
        .settings = json_object_get(request->description, "settings"),
        .written = written,
    };
    const char *first = request->outputs->items[0];
    if (export_settings_check(job.settings, error) &&
        inventory_take(request, &job.inventory, error) &&
        staging_create(job.store, &job.staging, error)) {
        job.main = inventory_find(&job.inventory, slice_of(first));
        job.own = find_own(&job);
        job.cuda = find_cuda(&job);
        if (check_intact(&job, error) && format->write(&job, error))
            return true;
    }
    return error_context(error, "cannot export '%s' as %s", store_path_name(first), format->name);
}
