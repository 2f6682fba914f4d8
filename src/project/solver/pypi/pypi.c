/* From uv's solution to the entries of a lock: one file for each package, and for a source package
 * the solution of its build requirements too. */
#include <time.h>

#include "src/project/solver/pypi/build_system.h"
#include "src/project/solver/pypi/indexes.h"
#include "src/project/version.h"
#include "store/fetch/url.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

enum {
    BUILD_DEPTH_LIMIT = 4,
    RECENT_SECONDS = 183 * 24 * 60 * 60, /* a release younger than this is not far behind */
    OLDEST_PYTHON = 8,
    NEWEST_PYTHON = 20,
    NEWEST_GLIBC = 40,
    EXPLANATION_WIDTH = 4,
};

/* Packages in the making: a section's, or those that one of them is built with. */
struct pypi_packages {
    struct uv *uv;
    const json_t *solution;
    const json_t *previous; /* may be NULL */
    const json_t *runtime;  /* the section's solution */
    json_t *entries;
    unsigned depth; /* of builds within builds */
};

static void add_preferences(const json_t *packages, const struct strings *updated,
                            json_t *preferences)
{
    JSON_EACH_MEMBER (name, entry, packages) {
        if (strings_set_has(updated, name) ||
            !version_is_python(json_text_at(entry, "version") ?: ""))
            continue;
        json_t *commit = json_pack(
            "{ss ss ss* ss ss*}", "type", "git", "url", json_text_at(entry, "git"),
            "requested-revision", json_text_at(entry, "ref"), "commit-id",
            json_text_at(entry, "rev"), "subdirectory", json_text_at(entry, "subdirectory"));
        json_array_append_new(preferences,
                              json_pack("{ss sO so*}", "name", name, "version",
                                        json_object_get(entry, "version"), "vcs", commit));
    }
}

static char *file_name(const json_t *file)
{
    const char *place = json_text_at(file, "url") ?: json_text_at(file, "path") ?: "";
    AUTO_FREE char *path = url_decode((struct slice){place, strcspn(place, "?#")});
    return text_copy(json_text_at(file, "name") ?: path_base_name(path));
}

static const char *sha256_of(const json_t *file)
{
    return json_text_at(json_object_get(file, "hashes"), "sha256");
}

/* A wheel that is locked already stays, even if the release has gained a better one since. */
static const json_t *choose_wheel(const struct uv *uv, const json_t *wheels, const json_t *previous)
{
    AUTO_FREE char *locked = file_name(previous);
    const json_t *best = NULL;
    uint64_t best_rank = 0;
    JSON_EACH (wheel, wheels) {
        AUTO_FREE char *file = file_name(wheel);
        uint64_t rank = wheel_rank(file, uv->target);
        if (rank && text_equal(locked, file))
            return wheel;
        if (rank > best_rank) {
            best = wheel;
            best_rank = rank;
        }
    }
    return best;
}

/* An ssh address needs its user, and no other keeps one. */
static char *without_credentials(const char *url)
{
    struct url_parts parts;
    const char *at = url_split(url, &parts) && !url_has_scheme(url, "ssh")
                         ? memrchr(parts.authority.data, '@', parts.authority.length)
                         : NULL;
    return at ? text_format("%.*s://%s", SLICE_PRINT(parts.scheme), at + 1) : text_copy(url);
}

/* Relative, so that it holds in every checkout, unless the user wrote it otherwise. */
static json_t *portable_path(const struct uv *uv, const char *path)
{
    AUTO_FREE char *input = json_dumps(uv->run->solve->input, 0);
    AUTO_FREE char *relative = path_relative(uv->folder, path);
    return json_string(!path_is_within(path, uv->folder) && strstr(input, path) ? path : relative);
}

static bool check_index(const struct pypi_packages *set, const char *name, const json_t *index,
                        const char *printed, struct error *error)
{
    const json_t *sources = JSON_AT(set->uv->run->solve->input, "sources", name);
    const json_t *source = json_array_size(sources) == 1 ? json_array_get(sources, 0) : NULL;
    const char *wanted = json_object_get(source, "marker") ? NULL : json_text_at(source, "index");
    if (!wanted || set->depth || strings_set_has(&set->uv->run->requested, name))
        return true;
    JSON_EACH (other, set->uv->indexes)
        if (text_equal(json_text_at(other, "name") ?: "", wanted) && index &&
            json_equal(json_object_get(other, "address"), json_object_get(index, "address")))
            return true;
    AUTO_FREE char *shown = url_redact(printed);
    error_set(error,
              "%s is to come from the index '%s', but as a mere dependency it would come from %s",
              name, wanted, shown);
    return error_hint(error, "request it too: 'kiln add --pypi %s'", name);
}

/* A wheel or a source archive: from an index, an address, or this machine. */
static bool add_file(const struct pypi_packages *set, const json_t *record, const json_t *file,
                     struct error *error)
{
    const struct uv *uv = set->uv;
    const char *name = json_text_at(record, "name"), *printed = json_text_at(record, "index");
    const json_t *index = printed ? indexes_at(uv->indexes, printed) : NULL;
    if (printed && !check_index(set, name, index, printed, error))
        return false;
    AUTO_FREE char *base_name = file_name(file);
    AUTO_FREE char *inside = text_format("%s/%s", name, base_name);
    AUTO_FREE char *path = text_copy(json_text_at(file, "path"));
    AUTO_BUFFER direct = {0};
    buffer_append_text(&direct, path ? "file://" : json_text_at(file, "url") ?: "");
    url_append_encoded(&direct, slice_of(path ?: ""), "/+");
    if (!path && url_has_scheme(direct.data, "file") && !url_file_path(direct.data, &path, error))
        return false;

    /* A member of a workspace can name an index that the project does not. */
    AUTO_JSON *foreign =
        printed && !index ? json_pack("{ss ss}", "name", "other", "url", printed) : NULL;
    const char *own = json_text_at(index ?: foreign, "url");
    bool is_local = path && (!printed || (own && *own != '/' && !strstr(own, "://")));
    AUTO_FREE char *url = !printed || is_local ? without_credentials(direct.data)
                          : own ? solver_run_source_url(uv->run, index ?: foreign, inside)
                                : text_format("mirror://pypi/%s", inside);
    struct locked_package package = {name, json_text_at(record, "version"), url,
                                     .sha256 = sha256_of(file)};
    if (!solver_run_add(uv->run, set->entries, package, error))
        return false;
    json_t *entry = json_object_get(set->entries, name);
    AUTO_JSON *portable = is_local ? portable_path(uv, path) : NULL;
    if (portable && *json_string_value(portable) != '/') {
        json_object_del(entry, "url");
        json_object_set(entry, "path", portable);
    }
    json_object_set(entry, "subdirectory", json_object_get(file, "subdirectory"));
    return true;
}

static void add_needs(const struct uv *uv, const json_t *needs, json_t *entry)
{
    AUTO_STRINGS own = {0}, from_conda = {0};
    JSON_EACH (need, needs) {
        const char *conda =
            json_text_at(json_object_get(uv->supplied, json_string_value(need)), "conda");
        strings_add(conda ? &from_conda : &own, conda ?: json_string_value(need));
    }
    strings_make_set(&own);
    strings_make_set(&from_conda);
    json_object_set_new(entry, "depends", json_from_strings(&own));
    if (from_conda.count)
        json_object_set_new(entry, "condaDepends", json_from_strings(&from_conda));
}

static bool add_all(const struct pypi_packages *set, struct error *error);

static bool is_same_source(const json_t *entry, const json_t *previous)
{
    const char *identity = json_object_get(entry, "sha256") ? "sha256" : "rev";
    return JSON_AT(previous, "build", "requires") &&
           json_equal(json_object_get(entry, identity), json_object_get(previous, identity)) &&
           text_equal(json_text_at(entry, "subdirectory") ?: "",
                      json_text_at(previous, "subdirectory") ?: "");
}

/* A package that is there at run time too is preferred at that version, since an extension works
 * only with the NumPy or PyTorch that it was compiled against. */
static bool solve_build(const struct pypi_packages *set, const struct strings *requests,
                        const json_t *previous, json_t *build, struct error *error)
{
    struct uv *uv = set->uv;
    AUTO_FREE char *key = strings_join(requests, "\n");
    if (!json_object_get(uv->builds, key)) {
        AUTO_JSON *preferred = json_copy((json_t *)previous) ?: json_object();
        AUTO_JSON *preferences = json_array(), *solution = NULL, *entries = json_object();
        JSON_EACH_MEMBER (name, record, set->runtime)
            json_object_set(preferred, name, record);
        add_preferences(preferred, &(struct strings){0}, preferences);
        if (!uv_solve(uv, (struct uv_job){requests, preferences, true}, &solution, error) ||
            !add_all(&(struct pypi_packages){uv, solution, previous, set->runtime, entries,
                                             set->depth + 1},
                     error))
            return false;
        AUTO_JSON *names = json_array();
        JSON_EACH_MEMBER (name, record, solution)
            json_array_append_new(names, json_string(name));
        json_t *solved = json_object_at(uv->builds, key);
        add_needs(uv, names, solved);
        json_object_del(solved, "depends");
        json_object_set(solved, "packages", entries);
    }
    json_object_update(build, json_object_get(uv->builds, key));
    return true;
}

static bool add_build(const struct pypi_packages *set, const char *name, json_t *entry,
                      struct error *error)
{
    const struct solve_request *solve = set->uv->run->solve;
    const json_t *previous =
        strings_set_has(&solve->updated, name) ? NULL : json_object_get(set->previous, name);
    AUTO_STRINGS requests = {0};
    if (set->depth == BUILD_DEPTH_LIMIT)
        return error_set(error, "source packages need one another more than %d deep",
                         BUILD_DEPTH_LIMIT);
    if (is_same_source(entry, previous)) {
        json_to_strings(JSON_AT(previous, "build", "requires"), &requests);
        json_object_set(json_object_at(entry, "build"), "backend",
                        JSON_AT(previous, "build", "backend"));
        json_object_set(json_object_at(entry, "build"), "backendPath",
                        JSON_AT(previous, "build", "backendPath"));
        json_object_set(entry, "narHash", json_object_get(previous, "narHash"));
    } else if (!build_system_read(set->uv, name, entry, &requests, error)) {
        return false;
    }
    json_t *build = json_object_at(entry, "build");
    json_object_set_new(build, "requires", json_from_strings(&requests));
    JSON_EACH_MEMBER (spelled, extras, JSON_AT(solve->input, "uv", "extra-build-dependencies")) {
        AUTO_FREE char *package = request_name(REGISTRY_PYPI, spelled);
        JSON_EACH (extra, text_equal(package, name) ? extras : NULL)
            strings_add(&requests, json_string_value(extra) ?: json_text_at(extra, "requirement") ?: "");
    }
    VECTOR_EACH (request, &requests)
        if (!request_check(REGISTRY_PYPI, *request, error))
            return false;
    return solve_build(set, &requests, JSON_AT(previous, "build", "packages"), build, error);
}

static bool has_wheel_for(const json_t *files, const char *name, const char *version,
                          struct wheel_target target)
{
    JSON_EACH_MEMBER (file, about, files) {
        AUTO_FREE char *its_version = wheel_rank(file, target) ? archive_version(file, name) : NULL;
        if (its_version && version_compare(its_version, version) == 0)
            return true;
    }
    return false;
}

/* Building a large library is seldom what was wanted, if another Python or glibc has a wheel of it.
 */
static void report_source(const struct uv *uv, const char *name, const char *version)
{
    const struct solve_request *solve = uv->run->solve;
    AUTO_JSON *files = json_object();
    AUTO_ERROR ignored = {0};
    indexes_list_files(uv->run, uv->indexes, name, files, &ignored);
    struct wheel_target newer_host = uv->target, other = uv->target;
    while (newer_host.glibc <= NEWEST_GLIBC && !has_wheel_for(files, name, version, newer_host))
        newer_host.glibc++;
    unsigned python = 0;
    for (other.python = OLDEST_PYTHON; other.python <= NEWEST_PYTHON; other.python++)
        if ((!python || other.python < uv->target.python) &&
            has_wheel_for(files, name, version, other))
            python = other.python;

    struct reporter *reporter = solve->invocation->reporter;
    if (newer_host.glibc == uv->target.glibc || (newer_host.glibc > NEWEST_GLIBC && !python)) {
        report(reporter, REPORT_NOTICE, "pypi: %s %s will be built from source", name, version);
    } else if (newer_host.glibc <= NEWEST_GLIBC) {
        report(reporter, REPORT_WARNING,
               "pypi: %s %s will be built from source; it has a wheel if requests has glibc = "
               "\"2.%u\"",
               name, version, newer_host.glibc);
    } else {
        report(reporter, REPORT_WARNING,
               "pypi: %s %s will be built from source; it has a wheel for python=3.%u", name,
               version, python);
        if (!solve->advice->python || python < solve->advice->python)
            solve->advice->python = python;
    }
}

static bool add_package(const struct pypi_packages *set, const char *name, const json_t *record,
                        struct error *error)
{
    const struct uv *uv = set->uv;
    const json_t *previous = json_object_get(set->previous, name);
    const json_t *commit = json_object_get(record, "vcs"),
                 *folder = json_object_get(record, "directory");
    const json_t *file = choose_wheel(uv, json_object_get(record, "wheels"), previous)
                             ?: json_object_get(record, "archive") ?: json_object_get(record, "sdist");
    AUTO_FREE char *base_name = file_name(file);
    if (commit) {
        AUTO_FREE char *url = without_credentials(json_text_at(commit, "url") ?: "");
        json_object_set_new(set->entries, name,
                            json_pack("{ss* ss ss* ss ss*}", "version",
                                      json_text_at(record, "version"), "git", url, "ref",
                                      json_text_at(commit, "requested-revision"), "rev",
                                      json_text_at(commit, "commit-id"), "subdirectory",
                                      json_text_at(commit, "subdirectory")));
    } else if (json_text_at(folder, "path")) {
        json_t *editable = json_is_true(json_object_get(folder, "editable")) ? json_true() : NULL;
        json_object_set_new(set->entries, name,
                            json_pack("{so so*}", "path",
                                      portable_path(uv, json_text_at(folder, "path")), "editable",
                                      editable));
    } else if (file && !add_file(set, record, file, error)) {
        return false;
    }
    json_t *entry = json_object_get(set->entries, name);
    if (!entry)
        return error_set(error, "uv names no file of %s that fits Python %s", name, uv->python);
    add_needs(uv, json_object_get(record, "needs"), entry);
    if (text_ends_with(base_name, ".whl"))
        return true;
    if (json_object_get(record, "index") && !is_same_source(entry, previous))
        report_source(uv, name, json_text_at(entry, "version"));
    return add_build(set, name, entry, error) ||
           error_context(error, "cannot lock the build of %s", name);
}

static bool add_all(const struct pypi_packages *set, struct error *error)
{
    JSON_EACH_MEMBER (name, record, set->solution)
        if (!json_object_get(set->uv->supplied, name) && !add_package(set, name, record, error))
            return false;
    return true;
}

/* The project of a pyproject.toml. uv has seen its requests, and not it. */
static bool add_project(const struct pypi_packages *set, const json_t *project, struct error *error)
{
    AUTO_FREE char *joined = path_join(set->uv->folder, json_text_at(project, "path"));
    AUTO_FREE char *path = path_normalise(slice_of(joined));
    AUTO_JSON *record =
        json_pack("{s{ss sb} s[]}", "directory", "path", path, "editable", true, "needs");
    JSON_EACH (request, json_object_get(project, "dependencies")) {
        AUTO_FREE char *name = request_name(REGISTRY_PYPI, json_string_value(request) ?: "");
        if (json_object_get(set->solution, name))
            json_array_append_new(json_object_get(record, "needs"), json_string(name));
    }
    return add_package(set, json_text_at(project, "name"), record, error);
}

static bool shares_a_file(const json_t *record, const json_t *pin)
{
    AUTO_STRINGS pinned = {0};
    json_to_strings(json_object_get(pin, "sha256"), &pinned);
    AUTO_JSON *files = json_copy(json_object_get(record, "wheels")) ?: json_array();
    json_array_append(files,
                      json_object_get(record, "sdist") ?: json_object_get(record, "archive"));
    JSON_EACH (file, files)
        if (!sha256_of(file) || strings_contain(&pinned, sha256_of(file)))
            return true;
    return pinned.count == 0 || json_array_size(files) == 0;
}

/* To uv a pin is a preference. Another release, or another index's file, must not pass for it. */
static bool check_pins(const struct uv *uv, const json_t *solution, struct error *error)
{
    JSON_EACH_MEMBER (name, record, solution) {
        const char *version = json_text_at(record, "version"), *pinned = NULL;
        bool kept = !version || json_object_get(uv->supplied, name);
        JSON_EACH (pin, uv->run->solve->pins) {
            if (kept || !text_equal(json_text_at(pin, "name"), name) ||
                !json_text_at(pin, "version"))
                continue;
            pinned = json_text_at(pin, "version");
            kept = version_compare(pinned, version) == 0 && shares_a_file(record, pin) &&
                   text_equal(json_text_at(json_object_get(record, "vcs"), "commit-id") ?: "",
                              json_text_at(json_object_get(pin, "vcs"), "commit-id") ?: "");
        }
        if (pinned && !kept) {
            error_set(error, "cannot keep the pin %s %s: %s%s", name, pinned,
                      text_equal(pinned, version) ? "its source has other files for "
                                                  : "the requests lead to ",
                      version);
            return error_hint(error,
                              "it may need another --python, or an index that the project does not "
                              "name; 'kiln init --no-pins' solves afresh");
        }
    }
    return true;
}

struct laggards {
    const struct uv *uv;
    const json_t *solution;
    struct strings names, newest;
};

/* It is only advice, so failures here are passed over. */
static bool explain_laggard(void *context, size_t index, struct error *error)
{
    (void)error;
    const struct laggards *laggards = context;
    const char *name = laggards->names.items[index], *newest = laggards->newest.items[index];
    AUTO_STRINGS requests = {0};
    AUTO_BUFFER explanation = {0};
    AUTO_ERROR ignored = {0};
    strings_add_all(&requests, &laggards->uv->run->requests);
    strings_add_owned(&requests, text_format("%s==%s", name, newest));
    if (uv_explain(laggards->uv, (struct uv_job){.requests = &requests}, index, &explanation,
                   &ignored))
        solver_run_report_behind(laggards->uv->run, name,
                                 json_text_at(json_object_get(laggards->solution, name), "version"),
                                 newest, buffer_slice(&explanation));
    return true;
}

static bool is_recent(const json_t *record)
{
    const json_t *file =
        json_array_get(json_object_get(record, "wheels"), 0) ?: json_object_get(record, "sdist");
    struct tm date = {0};
    return strptime(json_text_at(file, "upload-time") ?: "", "%Y-%m-%d", &date) &&
           timegm(&date) > time(NULL) - RECENT_SECONDS;
}

/* The versions of a package that none of the user's own requests and constraints rules out. */
static json_t *allowed_versions(const struct solver_run *run, const char *name,
                                const json_t *versions)
{
    AUTO_STRINGS limits = {0};
    strings_add_all(&limits, &run->requests);
    json_to_strings(json_object_get(run->solve->input, "constraints"), &limits);
    json_to_strings(JSON_AT(run->solve->input, "uv", "constraint-dependencies"), &limits);
    json_t *allowed = json_copy((json_t *)versions);
    VECTOR_EACH (limit, &limits) {
        AUTO_FREE char *limited = request_name(REGISTRY_PYPI, *limit);
        for (size_t i = text_equal(limited, name) ? json_array_size(allowed) : 0; i-- > 0;)
            if (version_is_excluded(json_string_value(json_array_get(allowed, i)) ?: "",
                                    REGISTRY_PYPI, request_constraint(REGISTRY_PYPI, *limit)))
                json_array_remove(allowed, i);
    }
    return allowed;
}

static void report_laggards(const struct uv *uv, const json_t *solution)
{
    const struct solve_request *solve = uv->run->solve;
    AUTO_STRINGS suspects = {0}, exact = {0};
    VECTOR_EACH (request, &uv->run->requests) {
        const char *constraint = request_constraint(REGISTRY_PYPI, *request);
        const char *equals = memmem(constraint, strcspn(constraint, ";"), "==", 2);
        if (equals && !strchr(equals, '*'))
            strings_add_owned(&exact, request_name(REGISTRY_PYPI, *request));
    }
    VECTOR_EACH (name, &uv->run->requested) {
        const json_t *record = json_object_get(solution, *name);
        bool stayed = json_equal(json_object_get(record, "version"),
                                 JSON_AT(solve->previous, *name, "version")) &&
                      !strings_set_has(&solve->updated, *name);
        if (json_object_get(record, "index") && !stayed && !is_recent(record) &&
            !strings_contain(&exact, *name))
            strings_add(&suspects, *name);
    }
    AUTO_JSON *versions = json_object();
    AUTO_ERROR ignored = {0};
    struct laggards laggards = {uv, .solution = solution};
    indexes_list_versions(uv->run, uv->indexes, &suspects, versions, &ignored);
    JSON_EACH_MEMBER (name, releases, versions) {
        AUTO_JSON *allowed = allowed_versions(uv->run, name, releases);
        const char *newest = version_newest(allowed, REGISTRY_PYPI, "");
        if (newest && version_is_far_behind(
                          json_text_at(json_object_get(solution, name), "version"), newest)) {
            strings_add(&laggards.names, name);
            strings_add(&laggards.newest, newest);
        }
    }
    parallel_each(laggards.names.count, EXPLANATION_WIDTH, explain_laggard, &laggards, &ignored);
    strings_free(&laggards.names);
    strings_free(&laggards.newest);
}

bool solve_pypi(struct solver_run *run, json_t *packages, struct error *error)
{
    const struct solve_request *solve = run->solve;
    const json_t *project = json_object_get(solve->input, "project");
    const char *allowed = json_text_at(solve->input, "requiresPython");
    CLEANUP(uv_free) struct uv uv = {0};
    if (!uv_prepare(run, &uv, error))
        return false;
    if (allowed && version_is_excluded(uv.python, REGISTRY_PYPI, allowed)) {
        error_set(error, "the project has requires-python = \"%s\", and its Python is %s", allowed,
                  uv.python);
        return error_hint(error, "choose another, as with 'kiln add \"python%s\"'", allowed);
    }
    AUTO_JSON *preferences = json_copy((json_t *)solve->pins) ?: json_array(), *solution = NULL;
    add_preferences(solve->pins ? NULL : solve->previous, &solve->updated, preferences);
    if (!uv_solve(&uv, (struct uv_job){&run->requests, preferences, false}, &solution, error) ||
        !check_pins(&uv, solution, error))
        return false;
    struct pypi_packages set = {&uv, solution, solve->previous, solution, packages, 0};
    if (!add_all(&set, error) || (project && !add_project(&set, project, error)))
        return false;
    VECTOR_EACH (name, &run->requested)
        if (json_object_get(solution, *name) && json_object_get(uv.supplied, *name))
            report(solve->invocation->reporter, REPORT_NOTICE, "pypi: %s is conda-forge's", *name);
    if (!solve->pins)
        report_laggards(&uv, solution);
    return true;
}
