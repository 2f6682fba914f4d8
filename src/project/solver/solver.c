#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "src/cli/open_store.h"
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
    bool (*solve)(struct session *session, json_t *packages, struct error *error);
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

void answer_free(struct answer *answer)
{
    buffer_free(&answer->output);
    buffer_free(&answer->complaint);
}

bool session_run(const struct session *session, const char *const *arguments,
                 const struct strings *more, struct answer *answer, struct error *error)
{
    AUTO_STRINGS command = {0};
    strings_add_all(&command, &session->launcher);
    for (const char *const *argument = arguments; *argument; argument++)
        strings_add(&command, *argument);
    if (more)
        strings_add_all(&command, more);
    struct buffer_sink output = buffer_sink(&answer->output, OUTPUT_LIMIT);
    struct buffer_sink complaint = buffer_sink(&answer->complaint, OUTPUT_LIMIT);
    struct process process = {
        .arguments = (const char *const *)command.items,
        .environment = (const char *const *)session->variables.items,
        .output = &output.sink,
        .diagnostics = &complaint.sink,
    };
    return process_run(&process, &answer->status, error) ||
           (error->system_code == ENOENT &&
            error_hint(error, "install it, or leave out --host-solvers"));
}

bool session_write(const struct session *session, const char *name, struct slice contents,
                   char **path, struct error *error)
{
    AUTO_FREE char *file = path_join(session->scratch, name);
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

static char *shorten(const struct session *session, struct slice explanation)
{
    bool verbose = session->problem->invocation->settings.progress.verbose;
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

bool session_conflict(const struct session *session, struct slice explanation, struct error *error)
{
    const struct registry_names *names = &registries[session->problem->registry];
    AUTO_FREE char *text = shorten(session, explanation);
    error_set(error, "no choice of %s packages meets the requests:%s", names->title, text);
    return error_hint(error,
                      "correct, loosen or remove the requests named above; no file was changed");
}

bool session_unreachable(const struct session *session, struct slice explanation,
                         struct error *error)
{
    const struct solver *solver = &solvers[session->problem->registry];
    AUTO_FREE char *text = shorten(session, explanation);
    error_set(error, "%s failed on the index of %s:%s", solver->name,
              registries[session->problem->registry].title, text);
    return error_hint(error, "check the network, or choose a mirror with --mirrors %s=URL",
                      solver->mirror);
}

/* Indexes need not give a SHA-256, and old packages lack one. */
static bool hash_archive(const struct session *session, const char *url, struct hash *hash,
                         struct error *error)
{
    struct hasher hasher = hasher_start(HASH_SHA256);
    if (!fetch_url(session->fetcher, url, &hasher.sink, error))
        return false;
    *hash = hasher_finish(&hasher);
    return true;
}

bool session_add(const struct session *session, json_t *packages, struct locked_package package,
                 struct error *error)
{
    AUTO_STRINGS depends = package.depends;
    const struct solver *solver = &solvers[session->problem->registry];
    if (!package.name || !package.version || !package.path)
        return error_set(error, "%s's answer lacks the name, version or file of a package",
                         solver->name);
    AUTO_FREE char *url = text_format("mirror://%s/%s", solver->mirror, package.path);
    struct hash hash;
    if (package.sha256 && *package.sha256
            ? !hash_parse(slice_of(package.sha256), HASH_SHA256, &hash, error)
            : !hash_archive(session, url, &hash, error))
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
static bool prepare_launcher(struct session *session, const struct solver *solver,
                             struct error *error)
{
    struct invocation *invocation = session->problem->invocation;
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
    session->home = text_copy(paths.items[0]);
    const char *words[] = {"/proc/self/exe",  "run",          "--store",
                           store_root(store), paths.items[0], "--"};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        strings_add(&session->launcher, words[i]);
    return true;
}

/* Proxies and the like pass through; whatever could steer a solver does not. */
static void prepare_variables(struct session *session)
{
    static const char *const withheld[] = {"APT_", "CONDA",   "MAMBA",     "PIP_",        "PYTHON",
                                           "UV_",  "LC_ALL=", "LANGUAGE=", "VIRTUAL_ENV="};
    const struct fetch_settings *settings = &session->problem->invocation->settings.fetch;
    session->certificates = certificates_chosen(settings);
    for (char **variable = environ; *variable; variable++) {
        bool keep = !text_starts_with(*variable, "SSL_CERT_FILE=") &&
                    !(settings->netrc_file && text_starts_with(*variable, "NETRC="));
        for (size_t i = 0; i < ARRAY_LENGTH(withheld); i++)
            keep = keep && !text_starts_with(*variable, withheld[i]);
        if (keep)
            strings_add(&session->variables, *variable);
    }
    strings_add(&session->variables, "LC_ALL=C");
    if (session->certificates)
        strings_add_owned(&session->variables,
                          text_format("SSL_CERT_FILE=%s", session->certificates));
    if (settings->netrc_file)
        strings_add_owned(&session->variables, text_format("NETRC=%s", settings->netrc_file));
}

/* Holding the lock makes the scratch folder ours, so what a killed run left there can go. */
static bool prepare_folders(struct session *session, const struct solver *solver, int *lock,
                            struct error *error)
{
    AUTO_FREE char *cache = NULL;
    if (!path_user_directory(USER_CACHE, &cache, error))
        return false;
    session->cache = text_format("%s/solvers/%s", cache, solver->name);
    session->scratch = path_join(session->cache, "scratch");
    AUTO_FREE char *lock_file = path_join(session->cache, "lock");
    return directory_create(AT_FDCWD, session->cache, 0700, error) &&
           file_open(AT_FDCWD, lock_file, O_RDWR | O_CREAT, lock, error) &&
           (flock(*lock, LOCK_EX) == 0 || error_system(error, "cannot lock '%s'", lock_file)) &&
           tree_remove(AT_FDCWD, session->scratch, error) &&
           directory_create(AT_FDCWD, session->scratch, 0700, error);
}

static void session_free(struct session *session)
{
    fetcher_close(&session->fetcher);
    strings_free(&session->addresses);
    free(session->home);
    free(session->cache);
    free(session->scratch);
    strings_free(&session->variables);
    strings_free(&session->launcher);
}

bool solver_solve(const struct problem *problem, json_t *packages, struct error *error)
{
    struct invocation *invocation = problem->invocation;
    const struct solver *solver = &solvers[problem->registry];
    AUTO_CLOSE int lock = -1;
    CLEANUP(session_free)
    struct session session = {
        problem, .fetcher = fetcher_open(&invocation->settings.fetch, invocation->reporter)};
    prepare_variables(&session);
    if (!mirrors_addresses(fetcher_mirrors(session.fetcher), solver->mirror, problem->date,
                           &session.addresses, error) ||
        (!problem->flags->host_solvers && !prepare_launcher(&session, solver, error)) ||
        !prepare_folders(&session, solver, &lock, error))
        return false;
    report(invocation->reporter, REPORT_NOTICE, "solving %zu request%s with %s",
           problem->requests->count, problem->requests->count == 1 ? "" : "s", solver->name);
    bool solved = solver->solve(&session, packages, error);
    AUTO_ERROR ignored = {0}; /* the next run tries again */
    tree_remove(AT_FDCWD, session.scratch, &ignored);
    return solved;
}

void problem_free(struct problem *problem)
{
    strings_free(&problem->requested);
    strings_free(&problem->updated);
}
