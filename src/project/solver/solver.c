#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "src/cli/invocation.h"
#include "src/project/solver/solver_run.h"
#include "src/resolve/installable.h"
#include "src/resolve/package_set.h"
#include "src/resolve/realise.h"
#include "store/fetch/certificates.h"
#include "store/fetch/mirror.h"
#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/path.h"
#include "store/util/process.h"
#include "store/util/text.h"

enum { OUTPUT_LIMIT = 256 << 20, EXPLANATION_LINES = 24 };

static const struct solver {
    const char *name; /* below `solvers` in the package set */
    const char *mirror;
    bool (*solve)(struct solver_run *run, json_t *packages, struct error *error);
} solvers[REGISTRY_COUNT] = {
    [REGISTRY_CONDA] = {"micromamba", "conda-forge", solve_conda},
    [REGISTRY_PYPI] = {"uv", "pypi", solve_pypi},
    [REGISTRY_DEBIAN] = {"apt", "debian", solve_debian},
};

const struct flag solver_flags_table[] = {
    {"host-solvers", 0, FLAG_SWITCH, offsetof(struct solver_flags, host_solvers),
     .help = "use the micromamba, uv or apt on PATH, not the pinned ones"},
    {"debian-keyring", 0, FLAG_TEXT, offsetof(struct solver_flags, debian_keyring), "FILE",
     .help = "the keys that sign the Debian mirror, if not Debian's own"},
    {0},
};

void solver_output_free(struct solver_output *answer)
{
    buffer_free(&answer->output);
    buffer_free(&answer->stderr_text);
}

bool solver_run_program(const struct solver_run *run, const char *const *arguments,
                        const struct strings *more, struct solver_output *answer,
                        struct error *error)
{
    AUTO_STRINGS command = {0};
    strings_add_all(&command, &run->launcher);
    for (const char *const *argument = arguments; *argument; argument++)
        strings_add(&command, *argument);
    if (more)
        strings_add_all(&command, more);
    struct buffer_sink output = buffer_sink(&answer->output, OUTPUT_LIMIT);
    struct buffer_sink stderr_text = buffer_sink(&answer->stderr_text, OUTPUT_LIMIT);
    struct process process = {
        .arguments = (const char *const *)command.items,
        .environment = (const char *const *)run->variables.items,
        .output = &output.sink,
        .diagnostics = &stderr_text.sink,
    };
    return process_run(&process, &answer->status, error) ||
           (error->system_code == ENOENT &&
            error_hint(error, "install it, or leave out --host-solvers"));
}

bool solver_run_write(const struct solver_run *run, const char *name, struct slice contents,
                      char **path, struct error *error)
{
    AUTO_FREE char *file = path_join(run->scratch, name);
    if (!file_write(AT_FDCWD, file, contents, 0600, error))
        return false;
    if (path)
        *path = TAKE(file);
    return true;
}

static void append_redacted(struct buffer *text, struct slice line)
{
    for (struct slice word; slice_next_field(&line, ' ', &word);) {
        AUTO_FREE char *copy = slice_copy(word);
        const char *url = strstr(copy, "://") ? strstr(copy, "http") : NULL;
        AUTO_FREE char *shown = url ? url_redact(url) : text_copy("");
        buffer_format(text, "%.*s%s%s", (int)(url ? (size_t)(url - copy) : word.length), copy,
                      shown, line.length ? " " : "");
    }
}

static char *shorten(const struct solver_run *run, struct slice explanation)
{
    bool verbose = run->solve->invocation->settings.progress.verbose;
    AUTO_BUFFER text = {0};
    explanation = slice_trim(explanation);
    size_t count = 0;
    for (struct slice line; slice_next_line(&explanation, &line);) {
        if (count++ == EXPLANATION_LINES && !verbose) {
            buffer_append_text(&text, "\n(--verbose shows the rest)");
            break;
        }
        buffer_append_char(&text, '\n');
        append_redacted(&text, line);
    }
    return buffer_take(&text);
}

bool solver_run_conflict(const struct solver_run *run, struct slice explanation,
                         struct error *error)
{
    const struct registry_names *names = &registries[run->solve->registry];
    AUTO_FREE char *text = shorten(run, explanation);
    error_set(error, "no choice of %s packages meets the requests:%s", names->title, text);
    return error_hint(error,
                      "correct, loosen or remove the requests named above; no file was changed");
}

bool solver_run_unreachable(const struct solver_run *run, struct slice explanation,
                            struct error *error)
{
    const struct solver *solver = &solvers[run->solve->registry];
    AUTO_FREE char *text = shorten(run, explanation);
    error_set(error, "%s failed on the index of %s:%s", solver->name,
              registries[run->solve->registry].title, text);
    return error_hint(error, "check the network, or choose a mirror with --mirrors %s=URL",
                      solver->mirror);
}

/* Indexes need not give a SHA-256, and old packages lack one. */
static bool hash_archive(const struct solver_run *run, const char *url, struct hash *hash,
                         struct error *error)
{
    struct hasher hasher = hasher_start(HASH_SHA256);
    if (!fetch_url(run->fetcher, url, &hasher.sink, error))
        return false;
    *hash = hasher_finish(&hasher);
    return true;
}

bool solver_run_add(const struct solver_run *run, json_t *packages, struct locked_package package,
                    struct error *error)
{
    AUTO_STRINGS depends = package.depends;
    const struct solver *solver = &solvers[run->solve->registry];
    if (!package.name || !package.version || !package.path)
        return error_set(error, "%s's answer lacks the name, version or file of a package",
                         solver->name);
    AUTO_FREE char *url = text_format("mirror://%s/%s", solver->mirror, package.path);
    struct hash hash;
    if (package.sha256 && *package.sha256
            ? !hash_parse(slice_of(package.sha256), HASH_SHA256, &hash, error)
            : !hash_archive(run, url, &hash, error))
        return error_context(error, "cannot lock %s", package.name);
    strings_make_set(&depends);
    json_t *entry =
        json_pack("{ss ss ss so ss*}", "version", package.version, "url", url, "sha256",
                  hash_text(&hash, HASH_BASE16).text, "depends", json_from_strings(&depends),
                  "license", package.license && *package.license ? package.license : NULL);
    return json_object_set_new(packages, package.name, entry) == 0 ||
           error_set(error, "%s's answer about %s is not UTF-8", solver->name, package.name);
}

/* The solver comes from kiln's own package set, whichever set the project is pinned to. Starting
 * it through another kiln keeps this process outside the view, where the store is read-only. */
static bool prepare_launcher(struct solver_run *run, const struct solver *solver,
                             struct error *error)
{
    struct invocation *invocation = run->solve->invocation;
    AUTO_FREE char *package_set = NULL;
    AUTO_STRINGS attribute = {0}, paths = {0};
    AUTO_INSTALLABLES installables = {0};
    struct store *store = NULL;
    strings_add_owned(&attribute, text_format("solvers.%s", solver->name));
    if (!package_set_installed(&package_set, error) ||
        !installables_resolve(invocation, &(struct evaluation_flags){.file = package_set},
                              &attribute, &installables, error) ||
        !invocation_realise(
            invocation, &(struct derived_paths){.items = &installables.items->target, .count = 1},
            error) ||
        !installables_paths(invocation, &installables, false, &paths, error) ||
        !invocation_store(invocation, &store, error))
        return error_context(error, "cannot get the pinned %s", solver->name);
    run->home = text_copy(paths.items[0]);
    const char *words[] = {"/proc/self/exe",  "run",          "--store",
                           store_root(store), paths.items[0], "--"};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        strings_add(&run->launcher, words[i]);
    return true;
}

/* Proxies and the like pass through; whatever could steer a solver does not. */
static void prepare_variables(struct solver_run *run)
{
    static const char *const withheld[] = {"APT_", "CONDA",   "MAMBA",     "PIP_",        "PYTHON",
                                           "UV_",  "LC_ALL=", "LANGUAGE=", "VIRTUAL_ENV="};
    const struct fetch_settings *settings = &run->solve->invocation->settings.fetch;
    run->certificates = certificates_chosen(settings);
    for (char **variable = environ; *variable; variable++) {
        bool keep = !text_starts_with(*variable, "SSL_CERT_FILE=") &&
                    !(settings->netrc_file && text_starts_with(*variable, "NETRC="));
        for (size_t i = 0; i < ARRAY_LENGTH(withheld); i++)
            keep = keep && !text_starts_with(*variable, withheld[i]);
        if (keep)
            strings_add(&run->variables, *variable);
    }
    strings_add(&run->variables, "LC_ALL=C");
    if (run->certificates)
        strings_add_owned(&run->variables, text_format("SSL_CERT_FILE=%s", run->certificates));
    if (settings->netrc_file)
        strings_add_owned(&run->variables, text_format("NETRC=%s", settings->netrc_file));
}

/* Holding the lock makes the scratch folder ours, so what a killed run left there can go. */
static bool prepare_folders(struct solver_run *run, const struct solver *solver, int *lock,
                            struct error *error)
{
    AUTO_FREE char *cache = NULL;
    if (!path_user_directory(USER_CACHE, &cache, error))
        return false;
    run->cache = text_format("%s/solvers/%s", cache, solver->name);
    run->scratch = path_join(run->cache, "scratch");
    AUTO_FREE char *lock_file = path_join(run->cache, "lock");
    return directory_create(AT_FDCWD, run->cache, 0700, error) &&
           file_open(AT_FDCWD, lock_file, O_RDWR | O_CREAT, lock, error) &&
           (flock(*lock, LOCK_EX) == 0 || error_system(error, "cannot lock '%s'", lock_file)) &&
           tree_remove(AT_FDCWD, run->scratch, error) &&
           directory_create(AT_FDCWD, run->scratch, 0700, error);
}

static void solver_run_free(struct solver_run *run)
{
    strings_free(&run->addresses);
    free(run->home);
    free(run->cache);
    free(run->scratch);
    strings_free(&run->variables);
    strings_free(&run->launcher);
}

bool solver_solve(const struct solve_request *solve, json_t *packages, struct error *error)
{
    struct invocation *invocation = solve->invocation;
    const struct solver *solver = &solvers[solve->registry];
    AUTO_CLOSE int lock = -1;
    CLEANUP(solver_run_free)
    struct solver_run run = {solve, .fetcher = invocation_fetcher(invocation)};
    prepare_variables(&run);
    if (!mirrors_addresses(fetcher_mirrors(run.fetcher), solver->mirror, solve->date,
                           &run.addresses, error) ||
        (!solve->flags->host_solvers && !prepare_launcher(&run, solver, error)) ||
        !prepare_folders(&run, solver, &lock, error))
        return false;
    report(invocation->reporter, REPORT_NOTICE, "solving %zu request%s with %s",
           solve->requests->count, solve->requests->count == 1 ? "" : "s", solver->name);
    bool solved = solver->solve(&run, packages, error);
    AUTO_ERROR ignored = {0}; /* the next run tries again */
    tree_remove(AT_FDCWD, run.scratch, &ignored);
    return solved;
}

void solve_request_free(struct solve_request *solve)
{
    strings_free(&solve->requested);
    strings_free(&solve->updated);
}
