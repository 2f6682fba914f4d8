#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "src/cli/invocation.h"
#include "src/project/solver/solver_run.h"
#include "src/resolve/package_set.h"
#include "src/resolve/programs.h"
#include "store/fetch/certificates.h"
#include "store/fetch/mirror.h"
#include "store/fetch/package_index.h"
#include "store/fetch/url.h"
#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/process.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

enum {
    OUTPUT_LIMIT = 256 << 20,
    EXPLANATION_LINES = 24,
    REMINDER_SECONDS = 10,
    SCRATCH_LIFETIME = 24 * 60 * 60,
    BASELINE_GLIBC = 28
};

static const struct solver {
    const char *name; /* below `solvers` in the package set */
    const char *mirror;
    bool (*solve)(struct solver_run *run, json_t *packages, struct error *error);
    bool (*list)(struct solver_run *run, const struct strings *names, json_t *versions,
                 struct error *error);
} solvers[REGISTRY_COUNT] = {
    [REGISTRY_CONDA] = {"micromamba", "conda-forge", solve_conda, list_conda},
    [REGISTRY_PYPI] = {"uv", "pypi", solve_pypi, list_pypi},
    [REGISTRY_DEBIAN] = {"apt", "debian", solve_debian, list_debian},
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

/* A solver at work: it must be seen to be, and must stop when the user's limits say. */
struct solver_watch {
    struct process_watch watch;
    const struct solver_run *run;
    const struct buffer *said; /* its standard error so far */
    size_t relayed;            /* how much of that has been looked at */
    int64_t started_at, reminded_at, worked_at;
    int64_t processor_time, bytes_written;
};

static void append_redacted(struct buffer *text, struct slice line);

static void relay_progress(struct solver_watch *watch)
{
    struct slice rest = {buffer_text(watch->said) + watch->relayed,
                         watch->said->length - watch->relayed};
    for (struct slice line; slice_cut(rest, '\n', &line, &rest);) {
        AUTO_BUFFER shown = {0};
        append_redacted(&shown, slice_trim(line));
        bool is_slow_step = text_starts_with(buffer_text(&shown), "Building ") ||
                            text_starts_with(buffer_text(&shown), "Updating ") ||
                            text_starts_with(buffer_text(&shown), "Downloading ");
        report(watch->run->solve->invocation->reporter,
               is_slow_step ? REPORT_NOTICE : REPORT_DETAIL, "%s: %s",
               solvers[watch->run->solve->registry].name, buffer_text(&shown));
        watch->relayed += line.length + 1;
    }
}

/* micromamba has no setting for a silent server. One that is served computes, or writes files. */
static bool is_working(struct solver_watch *watch, pid_t child)
{
    enum { BUSY_MS = 10, BUSY_BYTES = 512 };
    AUTO_FREE char *path = text_format("/proc/%d/io", child);
    AUTO_BUFFER counts = {0};
    AUTO_ERROR ignored = {0};
    clockid_t clock;
    struct timespec used;
    const char *written = file_read(AT_FDCWD, path, 4096, &counts, &ignored)
                              ? strstr(buffer_text(&counts), "wchar:")
                              : NULL;
    if (!written || clock_getcpuclockid(child, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return true;
    int64_t time = used.tv_sec * 1000 + used.tv_nsec / 1000000;
    int64_t bytes = strtoll(written + strlen("wchar:"), NULL, 10);
    bool working =
        time - watch->processor_time > BUSY_MS || bytes - watch->bytes_written > BUSY_BYTES;
    watch->processor_time = time;
    watch->bytes_written = bytes;
    return working;
}

static bool check_solver(struct process_watch *inner, pid_t child, struct error *error)
{
    struct solver_watch *watch = CONTAINER_OF(inner, struct solver_watch, watch);
    const struct solve_request *solve = watch->run->solve;
    const struct settings *settings = &solve->invocation->settings;
    const char *name = solvers[solve->registry].name;
    int64_t now = clock_milliseconds();
    uint64_t seconds = (uint64_t)(now - watch->started_at) / 1000;
    uint64_t silence_limit = settings->fetch.stalled_download_timeout;
    relay_progress(watch);
    if (solve->registry != REGISTRY_CONDA || is_working(watch, child))
        watch->worked_at = now;
    if (silence_limit && (uint64_t)(now - watch->worked_at) / 1000 >= silence_limit) {
        error_set(error, "%s timed out: it has received nothing for %" PRIu64 " s", name,
                  silence_limit);
        return error_hint(error, "check the network, or raise --stalled-download-timeout");
    }
    if (settings->build.timeout && seconds >= settings->build.timeout) {
        error_set(error, "%s timed out after %" PRIu64 " s", name, seconds);
        return error_hint(error, "raise --timeout");
    }
    if (now - watch->reminded_at >= REMINDER_SECONDS * 1000L) {
        report(solve->invocation->reporter, REPORT_NOTICE, "%s is still at work (%" PRIu64 " s)",
               name, seconds);
        watch->reminded_at = now;
    }
    return true;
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
    int64_t now = clock_milliseconds();
    struct solver_watch watch = {{check_solver},       run,
                                 &answer->stderr_text, .started_at = now,
                                 .reminded_at = now,   .worked_at = now};
    struct process process = {
        .arguments = (const char *const *)command.items,
        .environment = (const char *const *)run->variables.items,
        .output = &output.sink,
        .diagnostics = &stderr_text.sink,
        .watch = &watch.watch,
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

void solver_run_report_behind(const struct solver_run *run, const char *name, const char *version,
                              const char *newest, struct slice explanation)
{
    enum registry registry = run->solve->registry;
    AUTO_FREE char *reason =
        explanation.length
            ? shorten(run, explanation)
            : text_format(" it is held back so that other packages need not change; 'kiln add %s"
                          "\"%s>=%s\"' moves them",
                          registry == REGISTRY_PYPI ? "--pypi " : "", name, newest);
    report(run->solve->invocation->reporter, REPORT_WARNING,
           "%s: %s %s is far behind the newest release, %s:%s", registries[registry].key, name,
           version, newest, reason);
}

static char *mirror_of(const struct solver_run *run, const json_t *source)
{
    const char *name = json_text_at(source, "name");
    bool is_usual = run->solve->registry == REGISTRY_CONDA && text_equal(name, "conda-forge");
    if (is_usual && !json_text_at(source, "url"))
        return text_copy(name);
    char *mirror = text_format("%s-%s", registries[run->solve->registry].key, name);
    for (char *slash = mirror; (slash = strchr(slash, '/'));)
        *slash = '+';
    return mirror;
}

bool solver_run_locate_source(const struct solver_run *run, const json_t *source,
                              struct strings *addresses, struct error *error)
{
    const char *name = json_text_at(source, "name"), *url = json_text_at(source, "url");
    for (struct slice rest = slice_of(name), part; slice_next_field(&rest, '/', &part);) {
        AUTO_FREE char *word = slice_copy(part);
        if (!requests_name_is_plain(word))
            return error_set(error, "'%s' cannot be the name of an index or a channel", name);
    }
    AUTO_FREE char *mirror = mirror_of(run, source);
    AUTO_FREE char *folder = url && !strstr(url, "://") ? path_join(run->solve->folder, url) : NULL;
    AUTO_FREE char *normal = folder ? path_normalise(slice_of(folder)) : NULL;
    AUTO_BUFFER local = {0};
    if (normal)
        url_append_encoded(&local, slice_of(normal), "/");
    return mirrors_addresses_from(fetcher_mirrors(run->fetcher), mirror, local.data ?: url,
                                  addresses, error);
}

char *solver_run_source_url(const struct solver_run *run, const json_t *source, const char *path)
{
    AUTO_FREE char *mirror = mirror_of(run, source);
    const char *url = json_text_at(source, "url");
    if (!url)
        return text_format("mirror://%s/%s", mirror, path);
    AUTO_FREE char *public = url_redact(url);
    char *token = strstr(public, "/t/...");
    if (token)
        memmove(token, token + strlen("/t/..."), strlen(token + strlen("/t/...")) + 1);
    return text_format("mirror://%s/%s?from=%s%s%s", mirror, path,
                       json_is_true(json_object_get(source, "flat")) ? FLAT_INDEX : "",
                       *public == '/' ? "file://" : "", public);
}

unsigned solver_run_glibc(const struct solver_run *run)
{
    struct slice text = slice_of(json_text_at(run->solve->input, "glibc") ?: "");
    uint64_t minor = text.length ? 0 : BASELINE_GLIBC;
    bool is_number = slice_skip_prefix(&text, "2.") && slice_to_unsigned(text, &minor);
    return minor < 100 && (is_number || !text.length) ? (unsigned)minor : 0;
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
    if (!package.name || !package.version || !package.url)
        return error_set(error, "%s's answer lacks the name, version or file of a package",
                         solver->name);
    struct hash hash;
    if (package.sha256 && *package.sha256
            ? !hash_parse(slice_of(package.sha256), HASH_SHA256, &hash, error)
            : !hash_archive(run, package.url, &hash, error))
        return error_context(error, "cannot lock %s", package.name);
    strings_make_set(&depends);
    json_t *entry =
        json_pack("{ss ss ss so ss*}", "version", package.version, "url", package.url, "sha256",
                  hash_text(&hash, HASH_BASE16).text, "depends", json_from_strings(&depends),
                  "license", package.license && *package.license ? package.license : NULL);
    return json_object_set_new(packages, package.name, entry) == 0 ||
           error_set(error, "%s's answer about %s is not UTF-8", solver->name, package.name);
}

/* The solver comes from kiln's own package set, whichever set the project is pinned to. Where it
 * needs the view, another kiln starts it, so that the store stays writable for this one. */
static bool prepare_launcher(struct solver_run *run, const struct solver *solver,
                             struct error *error)
{
    struct invocation *invocation = run->solve->invocation;
    AUTO_FREE char *package_set = NULL;
    AUTO_STRINGS attribute = {0}, homes = {0};
    bool on_host = false;
    if (!package_set_installed(&package_set, error))
        return false;
    strings_add_owned(&attribute, text_format("solvers.%s", solver->name));
    const struct evaluation_flags flags = {.file = package_set};
    const struct installable_request request =
        programs_request(&flags, &attribute, programs_can_use_folders());
    if (!programs_obtain(invocation, &request, &homes, &on_host, error))
        return error_context(error, "cannot get the pinned %s", solver->name);
    run->home = text_copy(homes.items[0]);
    AUTO_FREE char *script = text_format("%s/bin/with-%s", run->home, solver->name);
    const char *in_view[] = {"/proc/self/exe", "shell", "--store", store_root(invocation->store),
                             run->home,        "-c"};
    for (size_t i = 0; !on_host && i < ARRAY_LENGTH(in_view); i++)
        strings_add(&run->launcher, in_view[i]);
    strings_add(&run->launcher, script);
    return true;
}

/* A solver takes one proxy for each scheme: that for the mirror, where they differ by host. */
static void set_proxies(struct solver_run *run)
{
    static const char *const names[][2] = {{"http_proxy", "HTTP_PROXY"},
                                           {"https_proxy", "HTTPS_PROXY"}};
    const char *mirror = run->addresses.items[0];
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        const char *any = i ? "https://" : "http://";
        const char *proxy = fetch_settings_proxy(http_settings(run->http),
                                                 text_starts_with(mirror, any) ? mirror : any);
        for (size_t spelling = 0; proxy && spelling < 2; spelling++)
            strings_add_owned(&run->variables,
                              text_format("%s=%s%s", names[i][spelling],
                                          !*proxy || strstr(proxy, "://") ? "" : "http://", proxy));
    }
}

static bool is_set(const struct strings *variables, const char *assignment)
{
    VECTOR_EACH (variable, variables)
        if (strncmp(*variable, assignment, strcspn(assignment, "=") + 1) == 0)
            return true;
    return false;
}

/* Proxies and the like pass through; whatever could steer a solver does not. */
static void prepare_variables(struct solver_run *run)
{
    static const char *const withheld[] = {"APT_", "CONDA",   "MAMBA",     "PIP_",        "PYTHON",
                                           "UV_",  "LC_ALL=", "LANGUAGE=", "VIRTUAL_ENV="};
    const struct fetch_settings *settings = http_settings(run->http);
    /* A pinned solver looks where its own distribution keeps them. */
    run->certificates = certificates_chosen(settings) ?: certificates_of_system();
    strings_add(&run->variables, "LC_ALL=C");
    if (run->certificates)
        strings_add_owned(&run->variables, text_format("SSL_CERT_FILE=%s", run->certificates));
    if (settings->netrc_file)
        strings_add_owned(&run->variables, text_format("NETRC=%s", settings->netrc_file));
    set_proxies(run);
    for (char **variable = environ; *variable; variable++) {
        bool keep = !is_set(&run->variables, *variable);
        for (size_t i = 0; i < ARRAY_LENGTH(withheld); i++)
            keep = keep && !text_starts_with(*variable, withheld[i]);
        if (keep)
            strings_add(&run->variables, *variable);
    }
}

/* What killed runs have left goes once it is old. */
static bool prepare_folders(struct solver_run *run, const struct solver *solver,
                            struct error *error)
{
    AUTO_FREE char *cache = NULL;
    if (!path_user_directory(USER_CACHE, &cache, error))
        return false;
    run->cache = text_format("%s/solvers/%s", cache, solver->name);
    AUTO_FREE char *stem = path_join(run->cache, "scratch");
    AUTO_STRINGS names = {0};
    AUTO_ERROR ignored = {0};
    directory_list(AT_FDCWD, run->cache, &names, &ignored);
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *path = path_join(run->cache, *name);
        if (text_starts_with(path, stem) && !user_cache_is_fresh(path, SCRATCH_LIFETIME))
            tree_remove(AT_FDCWD, path, &ignored);
    }
    run->scratch = file_temporary_name(stem);
    return directory_create(AT_FDCWD, run->scratch, 0700, error);
}

static void solver_run_free(struct solver_run *run)
{
    AUTO_ERROR ignored = {0}; /* a later run tries again */
    if (run->scratch)
        tree_remove(AT_FDCWD, run->scratch, &ignored);
    strings_free(&run->requests);
    strings_free(&run->requested);
    strings_free(&run->addresses);
    free(run->home);
    free(run->cache);
    free(run->scratch);
    strings_free(&run->variables);
    strings_free(&run->launcher);
}

static bool check_requests(struct solver_run *run, struct error *error)
{
    const struct solve_request *solve = run->solve;
    AUTO_STRINGS constraints = {0};
    json_to_strings(json_object_get(solve->input, "requests"), &run->requests);
    json_to_strings(json_object_get(solve->input, "constraints"), &constraints);
    strings_add_all(&constraints, &run->requests);
    VECTOR_EACH (request, &constraints)
        if (!request_check(solve->registry, *request, error))
            return false;
    requests_names(json_object_get(solve->input, "requests"), solve->registry, &run->requested);
    return solver_run_glibc(run) >= 17 ||
           error_set(error, "glibc must be a version from \"2.17\" on, not \"%s\"",
                     json_text_at(solve->input, "glibc"));
}

static bool prepare(struct solver_run *run, bool needs_program, struct error *error)
{
    const struct solve_request *solve = run->solve;
    const struct solver *solver = &solvers[solve->registry];
    run->fetcher = invocation_fetcher(solve->invocation);
    struct mirrors *mirrors = fetcher_mirrors(run->fetcher);
    if (!check_requests(run, error) ||
        !mirrors_addresses(mirrors, solver->mirror, solve->date, &run->addresses, error) ||
        !mirrors_http(mirrors, solver->mirror, &run->http, error))
        return false;
    prepare_variables(run);
    return (solve->flags->host_solvers || !needs_program || prepare_launcher(run, solver, error)) &&
           prepare_folders(run, solver, error);
}

bool solver_solve(const struct solve_request *solve, json_t *packages, struct error *error)
{
    const struct solver *solver = &solvers[solve->registry];
    CLEANUP(solver_run_free) struct solver_run run = {.solve = solve};
    size_t count = json_array_size(json_object_get(solve->input, "requests"));
    bool is_default = text_equal(solve->environment, DEFAULT_ENVIRONMENT);
    /* Preparing can take long too. */
    report(solve->invocation->reporter, REPORT_NOTICE, "solving %zu request%s%s%s with %s", count,
           count == 1 ? "" : "s", is_default ? "" : " of ", is_default ? "" : solve->environment,
           solver->name);
    if (!prepare(&run, true, error))
        return false;
    interrupt_catch();
    bool solved = solver->solve(&run, packages, error) && interrupt_check(error);
    interrupt_release();
    return solved;
}

bool solver_list_versions(const struct solve_request *solve, const struct strings *names,
                          json_t *versions, struct error *error)
{
    CLEANUP(solver_run_free) struct solver_run run = {.solve = solve};
    return prepare(&run, solve->registry != REGISTRY_PYPI, error) &&
           solvers[solve->registry].list(&run, names, versions, error);
}

void solve_request_free(struct solve_request *solve)
{
    json_decref(solve->previous);
    strings_free(&solve->updated);
}
