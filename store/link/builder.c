/* builtin:link-1 links a prefix as a store path, whose programs run on the pinned C library. Its
 * `plan` is a description of an environment, with "glibc" naming that library.
 *
 * Its output is a function of the plan alone, for all time: tests/cli/linking.bats holds golden
 * hashes, and a change that alters them needs a builder with a new name. */
#include "store/link/writer.h"
#include "store/unpack/prefix.h"
#include "store/util/file.h"
#include "store/util/path.h"

static bool check_inputs(const struct builtin_job *job, const json_t *plan, struct error *error)
{
    size_t index;
    json_t *member;
    json_array_foreach (json_object_get(plan, "members"), index, member) {
        const char *path = json_text_at(member, "path");
        AUTO_FREE char *physical = NULL;
        if (path && !prefix_locate_input(job, path, PREFIX_DIRECTORY, &physical, error))
            return false;
    }
    return json_text_at(plan, "glibc") || error_set(error, "the plan names no C library");
}

static bool run(const struct builtin_job *job, struct error *error)
{
    AUTO_JSON *plan = NULL;
    AUTO_LAYOUT layout = {0};
    AUTO_CLOSE int folder = -1;
    if (!json_parse(slice_of(builtin_attribute(job, "plan") ?: ""), "the derivation's plan", &plan,
                    error) ||
        !check_inputs(job, plan, error))
        return false;
    AUTO_FREE char *glibc = path_join(json_text_at(plan, "glibc"), "lib");
    const struct link_target target = {job->store, job->output_path, .glibc = glibc};
    if (!layout_make(&layout, target, plan, error) ||
        !directory_create(job->directory, job->entry, 0755, error) ||
        !file_open(job->directory, job->entry, O_DIRECTORY, &folder, error))
        return false;

    size_t index, copies;
    json_t *finding;
    json_array_foreach (layout.findings, index, finding)
        report(job->reporter, REPORT_WARNING, "%s", json_text_at(finding, "message"));
    AUTO_FREE struct link_entries entries = {0};
    VECTOR_EACH (slot, &layout.entries)
        if (layout_find(&layout, slot->key))
            VECTOR_PUSH(&entries, slot->value);
    return writer_write(&layout, &entries, (struct writer_options){folder, .mode = LINK_HARD},
                        &copies, error);
}

const struct builtin_builder builtin_link = {.name = "builtin:link-1", .run = run};
