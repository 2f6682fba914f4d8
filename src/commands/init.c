#include "src/project/import.h"
#include "src/project/relock.h"
#include "src/resolve/lock_file.h"
#include "src/resolve/package_set.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct init_flags {
    char *template;
    char *from;
    struct solver_flags solver;
};

static bool find_template(const char *name, char **path, struct error *error)
{
    AUTO_FREE char *package_set = NULL;
    if (!package_set_installed(&package_set, error))
        return false;
    AUTO_FREE char *folder = path_join(package_set, "templates");
    AUTO_STRINGS files = {0}, names = {0};
    if (!directory_list(AT_FDCWD, folder, &files, error))
        return false;
    VECTOR_EACH (file, &files) {
        struct slice stem = slice_of(*file);
        if (!slice_skip_suffix(&stem, ".nix"))
            continue;
        if (stem.length == strlen(name) && strncasecmp(stem.data, name, stem.length) == 0) {
            *path = path_join(folder, *file);
            return true;
        }
        strings_add_slice(&names, stem);
    }
    AUTO_FREE char *known = strings_join(&names, ", ");
    error_set(error, "there is no template '%s'", name);
    return error_hint(error, "the templates are %s", known);
}

static const char *find_import(void)
{
    static const char *const names[] = {"environment.yml", "environment.yaml", "requirements.txt"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (file_exists(AT_FDCWD, names[i]))
            return names[i];
    return NULL;
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct init_flags *flags = invocation->flags;
    if (file_exists(AT_FDCWD, PROJECT_FILE)) {
        error_set(error, "this folder has a " PROJECT_FILE " already");
        return error_hint(error, "'kiln add' adds packages to it, and 'kiln lock' locks it");
    }
    const char *from = flags->from ?: flags->template ? NULL : find_import();
    const char *template = flags->template ?: from && !import_is_conda(from) ? "python" : "c";
    if (from)
        report(invocation->reporter, REPORT_NOTICE, "taking the packages of %s", from);

    AUTO_FREE char *template_file = NULL;
    AUTO_REQUESTS imported = {0};
    AUTO_PROJECT project = {0};
    if (!find_template(template, &template_file, error) ||
        (from && !import_requests(from, invocation->reporter, &imported, error)) ||
        !project_read(invocation, template_file, &project, error) ||
        !project_add(&project, &imported, error))
        return false;
    free(TAKE(project.file));
    if (!path_absolute(PROJECT_FILE, &project.file, error) ||
        !relock(invocation, &flags->solver, &project, &(struct updates){.package_set = true},
                error) ||
        !project_write(&project, error))
        return false;
    report(invocation->reporter, REPORT_NOTICE,
           "wrote " PROJECT_FILE ", " PROJECT_LOCK " and " PIN_ARCHIVE
           ": commit all three, and run 'kiln develop'");
    return true;
}

static const struct flag flags[] = {
    {"template", 't', FLAG_TEXT, offsetof(struct init_flags, template), "NAME",
     .help = "c (the default), cuda, python or rocm"},
    {"from", 0, FLAG_TEXT, offsetof(struct init_flags, from), "FILE",
     .help = "take the packages of an environment.yml or a requirements.txt"},
    {.type = FLAG_GROUP,
     .offset = offsetof(struct init_flags, solver),
     .group = solver_flags_table},
    {0},
};

const struct command command_init = {
    .name = "init",
    .summary = "start a project in this folder",
    .description =
        "Writes a short kiln.nix that describes a developer shell, and locks it. With no\n"
        "flags, it takes the packages of an environment.yml or a requirements.txt that\n"
        "it finds here.",
    .examples = "kiln init --template cuda\n"
                "kiln init --from environment.yml",
    .flags = flags,
    .flags_size = sizeof(struct init_flags),
    .run = run,
};
