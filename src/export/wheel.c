/* Wheels are repaired in the sandbox, by the package's attribute `wheels`. This only copies them.
 */
#include "src/export/artifact.h"
#include "src/export/contents.h"
#include "store/local/derivations.h"
#include "store/util/text.h"

struct wheel_copier {
    struct contents_visitor visitor;
    const struct export_job *job;
    size_t count;
};

static bool copy_wheel(struct contents_visitor *visitor, const char *file,
                       struct packed_entry entry, struct error *error)
{
    (void)file;
    struct wheel_copier *copier = CONTAINER_OF(visitor, struct wheel_copier, visitor);
    if (entry.type != TREE_FILE || strchr(entry.name, '/') || !text_ends_with(entry.name, ".whl"))
        return true;
    copier->count++;
    AUTO_ARTIFACT wheel = {0};
    return artifact_create(copier->job, "", &wheel, error) &&
           sink_write(&wheel.sink, entry.contents.data, entry.contents.length, error) &&
           artifact_keep(&wheel, entry.name, copier->job->written, error);
}

static bool refuse(struct error *error)
{
    error_set(error, "it is not a Python package: it has no attribute 'wheels'");
    return error_hint(error,
                      "build it with a Python's buildPackage; or, if the project's pyproject.toml "
                      "has a [build-system], write 'default = locked.project.wheel;' in kiln.nix");
}

/* Any derivation may write wheels, but one that does so has a word for them. */
bool export_foresee_wheel(const struct export_job *job, struct error *error)
{
    AUTO_DERIVATION derivation = {0};
    AUTO_BUFFER text = {0};
    bool is_built = false;
    if (!job->request->derivation)
        return true;
    if (!store_read_derivation(job->store, job->request->derivation, &derivation, error) ||
        !store_is_valid(job->store, derivation.outputs.items[0].path, &is_built, error))
        return false;
    derivation_print(&derivation, &text);
    if (is_built || strcasestr(text.data, "wheel") || strstr(text.data, ".whl"))
        return true;
    refuse(error);
    return error_hint(error, "%s; if it writes wheels in another way, run 'kiln build' first",
                      error->hint);
}

bool export_wheel(struct export_job *job, struct error *error)
{
    struct wheel_copier copier = {{copy_wheel}, .job = job};
    return contents_walk(job, job->main, "", &copier.visitor, error) &&
           (copier.count > 0 || refuse(error));
}
