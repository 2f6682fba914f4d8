#include "src/cli/invocation.h"
#include "src/project/change.h"
#include "src/project/default_package.h"
#include "src/project/edit.h"
#include "src/project/import/import.h"
#include "src/project/template_cuda.h"
#include "src/project/version.h"
#include "src/resolve/package_set.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { FILE_LIMIT = 1 << 20, OLDEST_PYTHON = 8, NEWEST_PYTHON = 20 };

struct init_flags {
    char *template;
    char *cuda;
    struct strings from;
    char *python;
    bool pins;
    bool json;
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

/* Other tools have a build.toml too. */
static bool has_kernel(void)
{
    AUTO_BUFFER text = {0};
    AUTO_ERROR absent = {0};
    return file_read(AT_FDCWD, "build.toml", FILE_LIMIT, &text, &absent) &&
           strstr(buffer_text(&text), "[general]") && strstr(buffer_text(&text), "torch");
}

/* With a template, the files that are found here are only mentioned. */
static bool import_files(struct import *import, bool has_template, struct error *error)
{
    const struct init_flags *flags = import->invocation->flags;
    struct reporter *reporter = import->invocation->reporter;
    AUTO_STRINGS chosen = {0}, others = {0};
    strings_add_all(&chosen, &flags->from);
    if (!chosen.count && !import_find(import, has_template ? &others : &chosen, &others, error))
        return false;
    VECTOR_EACH (file, &chosen) {
        report(reporter, REPORT_NOTICE, "taking the packages of %s", *file);
        if (!import_file(import, *file, error))
            return false;
    }
    VECTOR_EACH (file, &others)
        report(reporter, REPORT_WARNING, "not taking the packages of %s; --from chooses the files",
               *file);
    if (!flags->pins)
        json_array_clear(import->pins);
    if (json_array_size(import->pins))
        report(reporter, REPORT_NOTICE, "keeping %zu pinned versions",
               json_array_size(import->pins));
    return true;
}

/* Of the lists, `more` replaces what is there for the same packages. */
static void merge_requests(json_t *requests, const json_t *more)
{
    AUTO_JSON *conda = json_array();
    AUTO_STRINGS names = {0};
    requests_names(json_object_get(more, "conda"), REGISTRY_CONDA, &names);
    JSON_EACH (request, json_object_get(requests, "conda")) {
        AUTO_FREE char *name = request_name(REGISTRY_CONDA, json_string_value(request));
        if (!strings_set_has(&names, name))
            json_array_append(conda, request);
    }
    json_array_extend(conda, json_object_get(more, "conda"));
    json_object_update(requests, (json_t *)more);
    json_object_set(requests, "conda", conda);
    AUTO_JSON *usual = json_pack("[s]", "conda-forge");
    if (json_equal(json_object_get(requests, "channels"), usual))
        json_object_del(requests, "channels");
}

/* "3.13t" is the free-threaded build. */
static void request_python(json_t *requests, const char *version)
{
    struct slice number = slice_of(version);
    bool is_free_threaded = slice_skip_suffix(&number, "t");
    AUTO_JSON *more = json_pack(
        "{s[o]}", "conda",
        json_sprintf("python%s%.*s", strchr("<>=~!", *version) ? "" : "=", SLICE_PRINT(number)));
    if (is_free_threaded)
        json_array_append_new(json_object_get(more, "conda"), json_string("python-freethreading"));
    merge_requests(requests, more);
}

static bool allows_python(const struct import *import, unsigned minor)
{
    AUTO_FREE char *first = text_format("3.%u.0", minor), *late = text_format("3.%u.99", minor);
    return minor >= OLDEST_PYTHON &&
           (!version_is_excluded(late, REGISTRY_PYPI, import->requires_python ?: "") ||
            !version_is_excluded(first, REGISTRY_PYPI, import->requires_python ?: ""));
}

/* The minor version in a .python-version, as pyenv and uv write it; or NULL. */
static char *read_python_version(void)
{
    AUTO_BUFFER text = {0};
    AUTO_ERROR absent = {0};
    file_read(AT_FDCWD, ".python-version", FILE_LIMIT, &text, &absent);
    for (struct slice rest = buffer_slice(&text), line; slice_next_line(&rest, &line);) {
        const char *start =
            memchr(line.data, '#', line.length) ? NULL : memmem(line.data, line.length, "3.", 2);
        if (start)
            return text_format("3.%ld%s", strtol(start + 2, NULL, 10),
                               start[strspn(start, "0123456789.")] == 't' ? "t" : "");
    }
    return NULL;
}

/* Returns whether the choice was kiln's own, and may be changed for one that has more wheels. */
static bool choose_python(const struct import *import, json_t *requests)
{
    const struct init_flags *flags = import->invocation->flags;
    AUTO_STRINGS conda = {0};
    requests_names(json_object_get(import->requests, "conda"), REGISTRY_CONDA, &conda);
    bool is_needed =
        json_object_get(import->requests, "pypi") || json_object_get(import->requests, "pyproject");
    AUTO_FREE char *stated = flags->python ? text_copy(flags->python)
                             : is_needed && !strings_set_has(&conda, "python")
                                 ? read_python_version()
                                 : NULL;
    if (stated || !is_needed || conda.count) {
        if (stated || (is_needed && !strings_set_has(&conda, "python")))
            request_python(requests, stated ?: import->requires_python ?: "");
        return false;
    }
    unsigned usual = (unsigned)strtoul(strchr(DEFAULT_PYTHON, '.') + 1, NULL, 10), minor = usual;
    for (unsigned step = 1; step < NEWEST_PYTHON && !allows_python(import, minor); step++)
        minor = allows_python(import, usual - step) && step < usual ? usual - step : usual + step;
    AUTO_FREE char *version = text_format("3.%u", minor);
    request_python(requests, allows_python(import, minor) ? version : import->requires_python);
    return true;
}

/* A template has these attributes empty. */
static void fill_in(struct buffer *text, const char *name, const char *empty, const json_t *value)
{
    AUTO_FREE char *blank = text_format(" %s = %s;", name, empty);
    AUTO_BUFFER before = TAKE(*text);
    const char *at = strstr(before.data, blank) ?: before.data + before.length;
    buffer_append(text, before.data, (size_t)(at - before.data));
    if (*at) {
        const char *line = strrchr(text->data, '\n') ?: "\n";
        AUTO_FREE char *line_break = text_format("%s ", line);
        buffer_format(text, " %s = ", name);
        nix_append_value(text, value, line_break);
        buffer_format(text, ";%s", at + strlen(blank));
    }
}

static bool write_requests(struct project *project, json_t *requests, struct error *error)
{
    const char *pyproject = json_text_at(requests, "pyproject");
    AUTO_FREE char *relative =
        pyproject && *pyproject == '/' ? path_relative(project->folder, pyproject) : NULL;
    if (relative)
        json_object_set_new(requests, "pyproject", json_sprintf("./%s", relative));
    return project_set(project, DEFAULT_ENVIRONMENT, NULL, requests, error);
}

/* kiln made up the environments of extras and groups, so one that cannot be solved is left out. */
static bool solve(struct project *project, const struct import *import, json_t *requests,
                  struct relock *relock, struct error *error)
{
    while (write_requests(project, requests, error)) {
        bool solved = project_solve_new(project, relock, error);
        json_object_set(requests, "glibc", json_object_get(project->requests, "glibc"));
        if (solved || !relock->environment ||
            !strings_contain(&import->optional, relock->environment) || interrupt_signal())
            return solved;
        error_set(error, "leaving out %s", error->message);
        error_hint(error, "once it can be solved, add it to 'requests.environments'");
        report_error(project->invocation->reporter, REPORT_WARNING, error);
        error_clear(error);
        json_object_del(json_object_get(requests, "environments"), relock->environment);
    }
    return false;
}

/* Pins from years ago have no wheels for today's Python, so others are tried on the default
 * environment. The last that works is left in `requests`, with its solution in the project. */
static bool settle_python(struct project *project, const struct import *import, json_t *requests,
                          struct relock *relock, struct error *error)
{
    AUTO_JSON *trial = json_deep_copy(requests), *best = NULL;
    json_object_del(trial, "environments");
    for (uint32_t tried = 0;;) {
        AUTO_ERROR failure = {0};
        if (solve(project, import, trial, relock, &failure)) {
            json_object_update(requests, trial);
            json_decref(best);
            best = json_incref(project->lock);
        } else if (!tried) {
            error_move(error, &failure);
        }
        json_decref(project->lock);
        project->lock = json_deep_copy(project->original_lock);
        unsigned minor = relock->advice.python;
        if (minor > NEWEST_PYTHON || !allows_python(import, minor) || tried & 1U << minor)
            break;
        tried |= 1U << minor;
        AUTO_FREE char *version = text_format("3.%u", minor);
        report(project->invocation->reporter, REPORT_NOTICE,
               "trying Python %s, which has more of the wheels; --python chooses another", version);
        request_python(trial, version);
    }
    if (!best)
        return false;
    error_clear(error);
    json_decref(project->lock);
    project->lock = json_incref(best);
    return true;
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct init_flags *flags = invocation->flags;
    AUTO_FREE char *path = NULL, *template = NULL;
    AUTO_CLOSE int guard = -1;
    if (!path_absolute(PROJECT_FILE, &path, error) ||
        !project_exclude_others(invocation->reporter, ".", &guard, error))
        return false;
    if (file_exists(AT_FDCWD, PROJECT_FILE)) {
        error_set(error, "this folder has a " PROJECT_FILE " already");
        return error_hint(error, "'kiln add' adds packages to it, and 'kiln lock' locks it");
    }
    AUTO_PROJECT project = {0};
    if (!project_load(invocation, path, &project, error))
        return false;
    invocation_fetcher(invocation); /* lets the import ask the pinned uv which address is PyPI's */
    AUTO_IMPORT import = import_start(invocation, project.folder);
    AUTO_JSON *package = NULL;
    const char *name = flags->template ?: !flags->from.count && has_kernel() ? "kernels" : NULL;
    if (!name || strcasecmp(name, "kernels") != 0)
        default_package_guess(&project, &package);
    const char *guess = flags->cuda ? "cuda" : json_text_at(package, "template") ?: "c";
    if (!import_files(&import, name, error) || !find_template(name ?: guess, &template, error) ||
        !file_read(AT_FDCWD, template, FILE_LIMIT, &project.nix.text, error))
        return false;
    if (package) {
        report(invocation->reporter, REPORT_NOTICE, "found a project of %s: 'kiln build' builds it",
               json_text_at(package, "system"));
        default_package_write(package, &project.nix.text);
    }
    if (!template_choose_cuda(invocation, flags->cuda, &project.nix.text, error))
        return false;
    AUTO_FREE char *script = strings_join(&import.scripts, "\n");
    AUTO_JSON *hook = json_string(script);
    fill_in(&project.nix.text, "env", "{ }", import.variables);
    fill_in(&project.nix.text, "shellHook", "\"\"", hook);
    fill_in(&project.nix.text, "tasks", "{ }", import.tasks);
    if (!project_evaluate(&project, error))
        return false;

    AUTO_JSON *requests = json_deep_copy(project.requests);
    AUTO_RELOCK relock = {&flags->solver,
                          {.package_set = true},
                          .pins = json_array_size(import.pins) ? import.pins : NULL};
    AUTO_JSON *libraries = json_pack("{sO*}", "conda", json_object_get(package, "conda"));
    merge_requests(requests, libraries);
    merge_requests(requests, import.requests);
    if ((choose_python(&import, requests) &&
         !settle_python(&project, &import, requests, &relock, error)) ||
        !solve(&project, &import, requests, &relock, error))
        return false;
    if (default_package_write_python(project.lock, &project.nix.text))
        report(invocation->reporter, REPORT_NOTICE,
               "found a Python package: 'kiln build' builds it");
    if (project_changed_file(&project))
        return error_set(error, "%s changed meanwhile, so kiln has written nothing",
                         project_changed_file(&project));
    if (!project_write(&project, error))
        return false;
    project_report_changes(&project, flags->json);
    report(invocation->reporter, REPORT_NOTICE,
           "wrote " PROJECT_FILE ", " PROJECT_LOCK " and " PIN_ARCHIVE
           ": commit all three, and run 'kiln develop'");
    return true;
}

#define FIELD(name) offsetof(struct init_flags, name)

static const struct flag flags[] = {
    {"template", 't', FLAG_TEXT, FIELD(template), "NAME",
     .help = "c (the default), cuda, kernels, python, rocm or torch"},
    {"cuda", 0, FLAG_TEXT, FIELD(cuda), "VERSION",
     .help = "the release of CUDA (default: the newest that the driver runs)"},
    {"from", 0, FLAG_REPEATED, FIELD(from), "FILE",
     .help = "take the packages of this file; may be repeated"},
    {"python", 'p', FLAG_TEXT, FIELD(python), "VERSION",
     .help = "such as 3.11, or 3.13t for free threading"},
    {"pins", 0, FLAG_SWITCH, FIELD(pins), .initial = "true",
     .help = "keep the versions in uv.lock or pylock.toml"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the locked packages as JSON"},
    {.type = FLAG_GROUP, .offset = FIELD(solver), .group = solver_flags_table},
    {0},
};

const struct command command_init = {
    .name = "init",
    .summary = "start a project in this folder",
    .description =
        "Writes a short kiln.nix that describes an environment, and locks it. Without\n"
        "--template or --from, it takes the packages of what it finds here: a pixi.toml,\n"
        "environment.yml, pyproject.toml, uv.lock, pylock.toml or requirements.txt.\n"
        "Beside a Python, CMake, Meson, Cargo or autotools project, it also writes a\n"
        "package. Beside a Hugging Face kernel's build.toml it takes the template kernels.",
    .examples = "kiln init\n"
                "kiln init --template cuda --cuda 13.2 --python 3.11\n"
                "kiln init --from environment.yml --from requirements-dev.txt",
    .flags = flags,
    .flags_size = sizeof(struct init_flags),
    .run = run,
};
