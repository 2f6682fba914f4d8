/* builtin:unpack-1 makes one store path of pinned archives; doc/binaries.md describes its plan.
 *
 * Its output is a function of the plan alone, for all time: tests/cli/unpacking.bats holds golden
 * hashes, and a change that alters them needs a builder with a new name. */
#include "store/unpack/python/install.h"
#include "store/unpack/relocate.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* conda's metadata is read on its way to this folder, which is then removed. */
#define METADATA ".kiln-metadata"

/* One archive on its way into the output. */
struct extraction {
    const char *kind; /* "conda", "wheel", "debian" or "plain" */
    struct moves moves;
    struct buffer paths_json, link_json, entry_points_txt; /* empty if it has none */
};

static void extraction_free(struct extraction *extraction)
{
    buffer_free(&extraction->paths_json);
    buffer_free(&extraction->link_json);
    buffer_free(&extraction->entry_points_txt);
}

static bool select_conda_metadata(struct unpack_entry *entry)
{
    struct slice path = buffer_slice(&entry->path);
    if (!slice_is(path, "info/paths.json") && !slice_is(path, "info/link.json"))
        return false;
    AUTO_FREE char *name = text_copy(path_base_name(path.data));
    buffer_truncate(&entry->path, 0);
    buffer_format(&entry->path, METADATA "/%s", name);
    entry->transform = true;
    return true;
}

static bool is_entry_points(const char *name)
{
    const char *packages = strstr(name, "/site-packages/");
    const char *below = packages ? strchr(packages + strlen("/site-packages/"), '/') : NULL;
    return below && text_equal(below, "/entry_points.txt") &&
           text_ends_with(name, ".dist-info/entry_points.txt");
}

static bool select_entry(void *context, struct unpack_entry *entry)
{
    const struct extraction *extraction = context;
    if (text_equal(extraction->kind, "conda") && path_is_within(entry->path.data, "info"))
        return select_conda_metadata(entry);
    if (!moves_apply_to_entry(&extraction->moves, entry))
        return false;
    const char *name = buffer_text(&entry->path);
    bool wheel = text_equal(extraction->kind, "wheel");
    entry->executable |= wheel && text_starts_with(name, "bin/");
    entry->transform = text_ends_with(name, ".pyc") || (wheel && is_entry_points(name));
    return true;
}

static bool transform_entry(void *context, const struct unpack_entry *entry,
                            struct buffer *contents, struct error *error)
{
    (void)error;
    struct extraction *extraction = context;
    const char *name = entry->path.data;
    if (text_ends_with(name, ".pyc"))
        python_trust_bytecode(contents);
    else if (text_equal(name, METADATA "/paths.json"))
        buffer_append_slice(&extraction->paths_json, buffer_slice(contents));
    else if (text_equal(name, METADATA "/link.json"))
        buffer_append_slice(&extraction->link_json, buffer_slice(contents));
    else
        buffer_append_slice(&extraction->entry_points_txt, buffer_slice(contents));
    return true;
}

static bool read_metadata(const struct extraction *extraction, struct placeholders *placeholders,
                          struct strings *scripts, struct error *error)
{
    if (!text_equal(extraction->kind, "conda"))
        return python_wheel_scripts(buffer_slice(&extraction->entry_points_txt), scripts, error);
    if (!extraction->paths_json.length)
        return error_set(error, "it is not a conda package, or too old a one: it has no "
                                "info/paths.json");
    return placeholders_read(placeholders, buffer_slice(&extraction->paths_json),
                             &extraction->moves, error) &&
           (!extraction->link_json.length ||
            python_conda_scripts(buffer_slice(&extraction->link_json), scripts, error));
}

static bool apply_metadata(const struct extraction *extraction, const struct prefix *own,
                           struct placeholders *placeholders, struct error *error)
{
    AUTO_STRINGS scripts = {0};
    bool applied = read_metadata(extraction, placeholders, &scripts, error);
    for (size_t i = 0; applied && i < scripts.count; i += 2)
        applied = prefix_write(own, scripts.items[i], slice_of(scripts.items[i + 1]), true, error);
    return applied;
}

static bool check_kind(const char *kind, struct error *error)
{
    static const char *const kinds[] = {"conda", "wheel", "debian", "plain"};
    for (size_t i = 0; kind && i < ARRAY_LENGTH(kinds); i++)
        if (text_equal(kind, kinds[i]))
            return true;
    return error_set(error, "an archive's kind must be conda, wheel, debian or plain");
}

static bool extract(const struct builtin_job *job, const json_t *plan, const json_t *archive,
                    const struct prefix *own, struct placeholders *placeholders,
                    struct error *error)
{
    CLEANUP(extraction_free)
    struct extraction extraction = {
        .kind = json_text_at(archive, "kind"),
        .moves.stages = {json_object_get(archive, "moves"), json_object_get(plan, "moves")},
    };
    struct unpack_options options = {
        .name = json_text_at(archive, "path"),
        .keep_existing = true,
        .select = select_entry,
        .transform = transform_entry,
        .context = &extraction,
    };
    AUTO_FREE char *physical = NULL;
    AUTO_CLOSE int root = -1;
    if (!check_kind(extraction.kind, error) || !moves_check(extraction.moves.stages[0], error) ||
        !moves_check(extraction.moves.stages[1], error) ||
        !prefix_locate_input(job, options.name, PREFIX_FILE, &physical, error) ||
        !file_open(job->directory, job->entry, O_DIRECTORY, &root, error))
        return false;
    extraction.moves.rooted = text_equal(extraction.kind, "debian");
    return unpack_archive(AT_FDCWD, physical, root, &options, error) &&
           tree_remove(root, METADATA, error) &&
           (apply_metadata(&extraction, own, placeholders, error) ||
            error_context(error, "cannot install '%s'", options.name));
}

/* Appends `text` with every `from` replaced. Returns whether there was one. */
static bool append_replacing(struct buffer *result, struct slice text, const char *from,
                             const char *to)
{
    const char *start = text.data, *end = text.data + text.length, *found;
    while (*from && (found = memmem(start, end - start, from, strlen(from)))) {
        buffer_append(result, start, found - start);
        buffer_append_text(result, to);
        start = found + strlen(from);
    }
    buffer_append(result, start, end - start);
    return start != text.data;
}

/* A text of the plan, in which @out@ stands for the output. */
static bool expand(const struct prefix *own, const json_t *value, struct buffer *text,
                   struct error *error)
{
    if (!json_is_string(value))
        return error_set(error, "the files, scripts, links and edits of a plan must be strings");
    append_replacing(text, slice_of(json_string_value(value)), "@out@", own->path);
    return true;
}

static bool add_links(const struct prefix *own, json_t *links, struct error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach (links, name, value) {
        AUTO_BUFFER target = {0};
        if (!expand(own, value, &target, error) ||
            !prefix_link(own, name, buffer_text(&target), error))
            return false;
    }
    return true;
}

static bool add_files(const struct prefix *own, json_t *files, bool executable, struct error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach (files, name, value) {
        AUTO_BUFFER text = {0};
        if (!expand(own, value, &text, error) ||
            !prefix_write(own, name, buffer_slice(&text), executable, error))
            return false;
    }
    return true;
}

static bool apply_edit(const struct prefix *own, const json_t *edit, struct error *error)
{
    AUTO_BUFFER name = {0};
    AUTO_BUFFER from = {0};
    AUTO_BUFFER to = {0};
    if (!expand(own, json_object_get(edit, "file"), &name, error) ||
        !expand(own, json_object_get(edit, "from"), &from, error) ||
        !expand(own, json_object_get(edit, "to"), &to, error))
        return false;
    AUTO_FREE char *physical = NULL;
    if (prefix_look_up(own, buffer_text(&name), &physical) != PREFIX_FILE)
        return error_set(error, "cannot edit '%s': the package has no such file",
                         buffer_text(&name));
    AUTO_BUFFER contents = {0};
    AUTO_BUFFER result = {0};
    if (!file_read(AT_FDCWD, physical, SIZE_MAX, &contents, error))
        return false;
    if (!append_replacing(&result, buffer_slice(&contents), buffer_text(&from), buffer_text(&to)))
        return error_set(error, "cannot edit '%s': it does not hold '%s'", buffer_text(&name),
                         buffer_text(&from));
    return prefix_rewrite(own, physical + strlen(own->physical) + 1, buffer_slice(&result), error);
}

static bool run(const struct builtin_job *job, struct error *error)
{
    AUTO_JSON *plan = NULL;
    CLEANUP(prefixes_free) struct prefixes prefixes = {0};
    if (!prefixes_from_plan(job, "dependencies", &plan, &prefixes, error) ||
        !directory_create(job->directory, job->entry, 0755, error))
        return false;
    const struct prefix *own = prefixes.items;

    CLEANUP(placeholders_free) struct placeholders placeholders = {0};
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(plan, "archives"), index, item)
        if (!extract(job, plan, item, own, &placeholders, error))
            return false;

    CLEANUP(linkage_free)
    struct linkage linkage = {&prefixes, .driver_folder = json_text_at(plan, "driverFolder")};
    json_to_strings(json_object_get(plan, "libraryFolders"), &linkage.standard_folders);
    if (!add_links(own, json_object_get(plan, "links"), error) ||
        !relocate_package(&linkage, &placeholders, error))
        return false;

    json_array_foreach (json_object_get(plan, "edits"), index, item)
        if (!apply_edit(own, item, error))
            return false;
    return add_files(own, json_object_get(plan, "files"), false, error) &&
           add_files(own, json_object_get(plan, "scripts"), true, error);
}

const struct builtin_builder builtin_unpack = {.name = "builtin:unpack-1", .run = run};
