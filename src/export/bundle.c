/* A bundle: the closure in a tar archive, made to run from any folder.
 *
 *     NAME-VERSION/bin/PROGRAM      links to the package's programs
 *     NAME-VERSION/store/HASH-NAME  the store paths
 */
#include "src/export/artifact.h"
#include "src/export/relocation.h"
#include "store/gpu/driver.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct bundle {
    struct contents_visitor visitor;
    struct relocation relocation;
    char *title;
    struct packer *tar;                /* NULL while it is only checked */
    const struct component *component; /* in hand */
    size_t tolerated;                  /* files of dependencies that keep a store path */
};

static char *place(const struct component *component)
{
    return path_join("store", store_path_base_name(component->info->path));
}

static bool add(struct bundle *bundle, struct packed_entry entry, struct error *error)
{
    AUTO_FREE char *name = path_join(bundle->title, entry.name);
    entry.name = name;
    return !bundle->tar || packer_add(bundle->tar, entry, error);
}

/* The package answers for its own files. A pinned library usually keeps only defaults, such as the
 * place of its configuration, which its user cannot change. */
static bool check_leftover(struct bundle *bundle, const char *file, struct slice contents,
                           struct error *error)
{
    const struct export_job *job = bundle->relocation.job;
    const struct component *leftover = relocation_leftover(job, contents);
    /* Bytecode holds the path of its source, which Python corrects as it loads it. */
    if (!leftover || strstr(file, "/__pycache__/"))
        return true;
    if (export_owns(job, bundle->component) && !component_is_pinned(bundle->component))
        return relocation_permit(job, file, leftover, error);
    if (bundle->component == job->own && strstr(file, "/bin/")) {
        report(job->request->reporter, REPORT_WARNING,
               "'%s' has the path '%s' built in, and will not find what it looks for there", file,
               leftover->info->path);
        return true;
    }
    bundle->tolerated++;
    report(job->request->reporter, REPORT_DETAIL, "'%s' still names '%s'", file,
           leftover->info->path);
    return true;
}

/* Commands for the host's shell, on one line, that start the bundled interpreter on a file in the
 * script's folder: `name`, or with NULL the script itself, as it was called if it has that name
 * there. */
static char *launch_commands(const char *route, const char *argument, const char *name)
{
    AUTO_FREE char *quoted_route = text_shell_quote(route);
    AUTO_FREE char *quoted_argument = argument[0] ? text_shell_quote(argument) : text_copy("");
    AUTO_FREE char *quoted_name = name ? text_shell_quote(name) : text_copy("\"${0##*/}\"");
    return text_format("kiln_self=$(command -p readlink -f -- \"$0\") || exit; "
                       "kiln_file=${kiln_self%%/*}/%s; %s"
                       "exec \"${kiln_self%%/*}\"/%s %s \"$kiln_file\" \"$@\"",
                       quoted_name,
                       name ? "" : "[ \"$kiln_file\" -ef \"$0\" ] || kiln_file=$kiln_self; ",
                       quoted_route, quoted_argument);
}

/* The kernel takes no relative path in a "#!" line, so the host's shell starts every script. Where
 * the interpreter can be made to pass over the shell's line, the script stays in place and keeps
 * its name. Any other moves aside. */
static bool add_script(struct bundle *bundle, const char *file, struct packed_entry entry,
                       struct slice line, struct slice body, struct error *error)
{
    struct slice interpreter = {0};
    slice_next_word(&line, &interpreter);
    AUTO_FREE char *route = relocation_route(&bundle->relocation, entry.name, interpreter);
    AUTO_FREE char *argument = slice_copy(slice_trim(line));
    const char *language = path_base_name(route);
    bool is_shell = text_equal(language, "sh") || text_equal(language, "bash");
    bool stays = is_shell || text_starts_with(language, "python");
    AUTO_FREE char *hidden = stays ? NULL : text_format(".%s-script", path_base_name(entry.name));
    AUTO_FREE char *launch = launch_commands(route, argument, hidden);
    AUTO_BUFFER script = {0};
    if (is_shell) /* It goes on as it is when started again, or when read by another script. */
        buffer_format(&script,
                      "#!/bin/sh\n[ \"${KILN_STARTED-}\" = $$ ] || "
                      "[ \"${BASH_SOURCE-$0}\" != \"$0\" ] || { export KILN_STARTED=$$; %s; }; "
                      "unset KILN_STARTED\n",
                      launch);
    else if (stays) /* After a form feed, "#" starts a comment for Python but not for the shell. */
        buffer_format(&script, "#!/bin/sh\n\f#/ 2>/dev/null; %s\n", launch);
    else
        buffer_format(&script, "#!%s %s\n", language, argument);
    buffer_append_slice(&script, body);
    entry.contents = buffer_slice(&script);
    if (!check_leftover(bundle, file, entry.contents, error))
        return false;
    if (stays)
        return add(bundle, entry, error);

    AUTO_FREE char *launcher = text_format("#!/bin/sh\n%s\n", launch);
    AUTO_FREE char *folder = path_parent(entry.name);
    AUTO_FREE char *moved = path_join(folder, hidden);
    entry.contents = slice_of(launcher);
    return add(bundle, entry, error) &&
           add(bundle, (struct packed_entry){moved, .contents = buffer_slice(&script)}, error);
}

static bool add_entry(struct contents_visitor *visitor, const char *file, struct packed_entry entry,
                      struct error *error)
{
    struct bundle *bundle = CONTAINER_OF(visitor, struct bundle, visitor);
    struct slice body = entry.contents;
    struct slice line;
    if (entry.mode && slice_skip_prefix(&body, "#!") && slice_next_line(&body, &line) &&
        inventory_find(&bundle->relocation.job->inventory, slice_trim(line)))
        return add_script(bundle, file, entry, line, body, error);
    AUTO_RELOCATED relocated = {0};
    return relocation_apply(&bundle->relocation, file, &entry, &relocated, error) &&
           check_leftover(bundle, file, entry.contents, error) && add(bundle, entry, error);
}

/* A prefix has the programs of the dependencies too, which on PATH would hide the user's own. */
static bool has_program(const struct export_job *job, const char *name)
{
    AUTO_FREE char *folder = path_join(job->own->info->path, "bin");
    AUTO_FREE char *physical = export_locate(job, folder, name);
    return file_exists(AT_FDCWD, physical);
}

static bool add_everything(struct bundle *bundle, const struct map *programs, struct error *error)
{
    const struct export_job *job = bundle->relocation.job;
    static const char *const folders[] = {"", "bin", "store"};
    for (size_t i = 0; i < ARRAY_LENGTH(folders); i++)
        if (!add(bundle, (struct packed_entry){folders[i], .type = TREE_DIRECTORY}, error))
            return false;
    /* A package with no program of its own is of use only through the others. */
    bool own_only = false;
    VECTOR_EACH (program, programs)
        own_only |= job->own != job->main && has_program(job, program->key);
    VECTOR_EACH (program, programs) {
        if (own_only && !has_program(job, program->key))
            continue;
        AUTO_FREE char *root = place(program->value);
        AUTO_FREE char *name = path_join("bin", program->key);
        AUTO_FREE char *target = text_format("../%s/%s", root, name);
        if (!add(bundle, (struct packed_entry){name, TREE_LINK, .target = target}, error))
            return false;
    }
    VECTOR_EACH (component, &job->inventory.components) {
        AUTO_FREE char *root = place(component);
        bundle->component = component;
        if (!contents_walk(job, component, root, &bundle->visitor, error))
            return false;
    }
    return true;
}

/* The package's own files come last, and a refusal should not wait until the rest is compressed. */
static bool check_own_files(struct bundle *bundle, struct error *error)
{
    const struct export_job *job = bundle->relocation.job;
    VECTOR_EACH (component, &job->inventory.components) {
        AUTO_FREE char *root = place(component);
        bundle->component = component;
        if (export_owns(job, component) && !component_is_pinned(component) &&
            !contents_walk(job, component, root, &bundle->visitor, error))
            return false;
    }
    return true;
}

bool export_bundle(struct export_job *job, struct error *error)
{
    AUTO_MAP programs = {0};
    if (!export_list_programs(job, &programs, error))
        return false;
    if (programs.count == 0)
        return error_set(error, "'%s' has no program in bin/", job->main->info->path);

    AUTO_FREE char *title = export_title(job, "");
    AUTO_FREE char *name = export_title(job, "-x86_64-linux.tar.gz");
    AUTO_FREE char *driver_folders = driver_usual_folders();
    AUTO_ARTIFACT artifact = {0};
    AUTO_PACKER *gzip = NULL;
    AUTO_PACKER *tar = NULL;
    struct bundle bundle = {
        .visitor = {add_entry},
        .relocation = {job, place, .driver_folders = driver_folders},
        .title = title,
    };
    if (!contents_check(job, error) || !check_own_files(&bundle, error) ||
        !artifact_create(job, "", &artifact, error) ||
        !packer_open(PACK_GZIP, &artifact.sink, &gzip, error) ||
        !packer_open(PACK_TAR, packer_sink(gzip), &tar, error))
        return false;
    bundle.tar = tar;
    if (!add_everything(&bundle, &programs, error) || !packer_finish(tar, error) ||
        !packer_finish(gzip, error))
        return false;
    if (bundle.tolerated > 0)
        report(job->request->reporter, REPORT_WARNING,
               "a store path remains in %zu %s of pinned packages and dependencies, which "
               "--verbose lists",
               bundle.tolerated, bundle.tolerated == 1 ? "file" : "files");
    return artifact_keep(&artifact, name, job->written, error);
}
