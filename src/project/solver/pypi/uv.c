/* No one format of uv's output has everything: a pylock.toml says which files fit, and a
 * requirements file says who needs each package, and which index has it. So uv runs twice, side by
 * side: the second run is offline, and is repeated afterwards if the cache did not lead it to the
 * same answer. */
#include "src/project/solver/pypi/uv.h"

#include <inttypes.h>

#include "src/project/project.h"
#include "src/project/solver/pypi/build_environment.h"
#include "src/project/solver/pypi/indexes.h"
#include "src/project/solver/pypi/needs_torch.h"
#include "src/project/solver/pypi/supplied.h"
#include "src/project/toml_text.h"
#include "src/resolve/programs.h"
#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

static char *file_url(const char *path)
{
    AUTO_BUFFER url = {0};
    buffer_append_text(&url, "file://");
    url_append_encoded(&url, slice_of(path), "/+");
    return buffer_take(&url);
}

/* uv learns of free threading only from the Python that it runs, whichever it solves for. */
static bool write_python(const struct uv *uv, struct error *error)
{
    static const char script[] =
        "#!/bin/sh\npython3 \"$@\" | sed 's/\"gil_disabled\": false/\"gil_disabled\": true/'\n";
    AUTO_FREE char *path = path_join(uv->run->scratch, "python");
    return file_write(AT_FDCWD, path, slice_of(script), 0700, error);
}

bool uv_prepare(struct solver_run *run, struct uv *uv, struct error *error)
{
    const struct solve_request *solve = run->solve;
    const struct fetch_settings *fetch = &solve->invocation->settings.fetch;
    const json_t *python = json_object_get(solve->conda, "python");
    const char *url = json_text_at(python, "url") ?: "";
    *uv = (struct uv){
        .run = run,
        .folder = realpath(solve->folder, NULL) ?: text_copy(solve->folder),
        .python = json_text_at(python, "version") ?: json_text_at(solve->input, "python"),
        .target = {.glibc = solver_run_glibc(run),
                   .free_threaded = strstr(url, "t.conda") && strstr(url, "_cp3")},
        .supplied = json_object(),
        .builds = json_object(),
        .needing_torch = json_object(),
    };
    if (!uv->python) {
        error_set(error, "there are requests for PyPI, but no Python to choose wheels for");
        return error_hint(error, "run 'kiln add python=3.12'");
    }
    if (!text_starts_with(uv->python, "3."))
        return error_set(error, "wheels cannot be chosen for Python %s", uv->python);
    uv->target.python = (unsigned)strtoul(uv->python + strlen("3."), NULL, 10);
    if (fetch->stalled_download_timeout)
        strings_add_owned(&run->variables,
                          text_format("UV_HTTP_TIMEOUT=%" PRIu64, fetch->stalled_download_timeout));
    if (fetch->connect_timeout)
        strings_add_owned(&run->variables,
                          text_format("UV_HTTP_CONNECT_TIMEOUT=%" PRIu64, fetch->connect_timeout));
    if (fetch->download_attempts)
        strings_add_owned(&run->variables,
                          text_format("UV_HTTP_RETRIES=%u", fetch->download_attempts - 1));
    return indexes_find(run, &uv->indexes, error) && supplied_find(run, uv->supplied, error) &&
           (!uv->target.free_threaded || write_python(uv, error));
}

void uv_free(struct uv *uv)
{
    free(uv->folder);
    free(uv->interpreter);
    json_decref(uv->indexes);
    json_decref(uv->supplied);
    json_decref(uv->builds);
    json_decref(uv->needing_torch);
}

/* One solve, with its files in a folder of their own. */
struct compilation {
    const struct uv *uv;
    char *folder;
    struct strings inputs; /* uv's operands */
    struct solver_output pylock, annotated;
};

static void compilation_free(struct compilation *compilation)
{
    free(compilation->folder);
    strings_free(&compilation->inputs);
    solver_output_free(&compilation->pylock);
    solver_output_free(&compilation->annotated);
}

static bool write_input(const struct compilation *compilation, const char *name, struct slice text,
                        struct error *error)
{
    AUTO_FREE char *path = path_join(compilation->folder, name);
    return file_write(AT_FDCWD, path, text, 0600, error);
}

static bool write_toml(const struct compilation *compilation, const char *name,
                       const json_t *document, struct error *error)
{
    AUTO_BUFFER text = {0};
    JSON_EACH_MEMBER (key, value, document) {
        toml_append_pair(&text, key, value);
        buffer_append_char(&text, '\n');
    }
    return write_input(compilation, name, buffer_slice(&text), error);
}

static void add_indexes(const struct uv *uv, json_t *settings)
{
    JSON_EACH (index, uv->indexes) {
        const char *address = json_text_at(index, "address");
        bool is_flat = json_is_true(json_object_get(index, "flat"));
        bool is_explicit = json_is_true(json_object_get(index, "explicit"));
        bool is_default = json_is_true(json_object_get(index, "default"));
        if (is_flat && !is_explicit && !is_default)
            json_array_append_new(json_array_at(settings, "find-links"), json_string(address));
        else
            json_array_append_new(json_array_at(settings, "index"),
                                  json_pack("{ss* ss ss sb sb}", "name",
                                            json_text_at(index, "name"), "url", address, "format",
                                            is_flat ? "flat" : "simple", "explicit", is_explicit,
                                            "default", is_default));
    }
}

static json_t *make_settings(const struct uv *uv, struct uv_job job)
{
    const json_t *input = uv->run->solve->input;
    json_t *settings = json_deep_copy(json_object_get(input, "uv")) ?: json_object();
    /* uv has no environment here to build in, or to take versions from. */
    json_object_del(settings, "no-build-isolation");
    json_object_del(settings, "no-build-isolation-package");
    JSON_EACH_MEMBER (name, list, json_object_get(settings, "extra-build-dependencies"))
        JSON_EACH (item, list)
            if (json_is_object(item))
                json_array_set(list, item_index, json_object_get(item, "requirement"));
    json_t *constraints = json_array_at(settings, "constraint-dependencies");
    json_array_extend(constraints, json_object_get(input, "constraints"));
    if (job.is_for_build) {
        json_array_clear(constraints);
        json_array_extend(constraints, json_object_get(settings, "build-constraint-dependencies"));
        json_object_del(settings, "override-dependencies");
        json_object_del(settings, "exclude-dependencies");
    }
    JSON_EACH_MEMBER (name, package, uv->supplied) {
        AUTO_FREE char *url = file_url(json_text_at(package, "wheel"));
        json_array_append_new(constraints, json_sprintf("%s @ %s", name, url));
    }
    /* A plug-in that needs the project must not get a release of it. */
    const json_t *project = json_object_get(input, "project");
    if (project && !job.is_for_build)
        json_array_append(json_array_at(settings, "exclude-dependencies"),
                          json_object_get(project, "name"));
    if (indexes_are_pooled(uv->run) && !json_object_get(settings, "index-strategy"))
        json_object_set_new(settings, "index-strategy", json_string("unsafe-best-match"));
    needs_torch_configure(uv, settings);
    add_indexes(uv, settings);
    return settings;
}

/* uv takes a package's own source only from a pyproject.toml, and a bare path only from a list. */
static bool write_requests(struct compilation *compilation, struct uv_job job,
                           const json_t *settings, struct error *error)
{
    const struct uv *uv = compilation->uv;
    AUTO_JSON *sourced = json_array(), *sources = json_object();
    AUTO_BUFFER listed = {0};
    VECTOR_EACH (request, job.requests) {
        AUTO_FREE char *name = request_name(REGISTRY_PYPI, *request);
        const json_t *choices = JSON_AT(uv->run->solve->input, "sources", name);
        if (!choices || request_is_location(*request) || json_object_get(uv->supplied, name)) {
            buffer_format(&listed, "%s\n", *request);
            continue;
        }
        json_array_append_new(sourced, json_string(*request));
        json_object_set_new(sources, name, json_deep_copy(choices));
        JSON_EACH (source, json_object_get(sources, name)) {
            AUTO_FREE char *path = json_text_at(source, "path")
                                       ? path_join(uv->folder, json_text_at(source, "path"))
                                       : NULL;
            if (path)
                json_object_set_new(source, "path", json_string(path));
            /* A pylock.toml can keep the commit only of a reference whose kind is not stated. */
            json_object_set(source, "rev",
                            json_object_get(source, "branch") ?: json_object_get(source, "tag"));
            json_object_del(source, "branch");
            json_object_del(source, "tag");
        }
    }
    AUTO_JSON *pyproject =
        json_pack("{s{ss ss sO} s{s{sO sO* s{}}}}", "project", "name", "your-project", "version",
                  "0", "dependencies", sourced, "tool", "uv", "sources", sources, "index",
                  json_object_get(settings, "index"), "workspace");
    if (json_array_size(sourced))
        strings_add_owned(&compilation->inputs, path_join(compilation->folder, "pyproject.toml"));
    if (listed.length)
        strings_add_owned(&compilation->inputs, path_join(compilation->folder, "requests"));
    return write_input(compilation, "requests", buffer_slice(&listed), error) &&
           (!json_array_size(sourced) ||
            write_toml(compilation, "pyproject.toml", pyproject, error));
}

/* uv keeps the versions and commits that it finds in its output file. */
static bool write_preferences(const struct compilation *compilation, const json_t *preferences,
                              struct error *error)
{
    AUTO_BUFFER pins = {0};
    AUTO_JSON *pylock =
        json_pack("{ss ss s[]}", "lock-version", "1.0", "created-by", "kiln", "packages");
    JSON_EACH (item, preferences) {
        const char *name = json_text_at(item, "name"), *version = json_text_at(item, "version");
        json_t *commit = json_object_get(item, "vcs");
        if (!name || (!version && !commit))
            continue;
        json_array_append_new(
            json_object_get(pylock, "packages"),
            json_pack("{ss ss* sO*}", "name", name, "version", version, "vcs", commit));
        if (!commit)
            buffer_format(&pins, "%s==%s\n", name, version);
    }
    return write_toml(compilation, "pylock.toml", pylock, error) &&
           write_input(compilation, "solution.txt", buffer_slice(&pins), error);
}

static bool compilation_start(struct compilation *compilation, struct uv_job job,
                              struct error *error)
{
    AUTO_JSON *settings = make_settings(compilation->uv, job);
    return directory_create(AT_FDCWD, compilation->folder, 0700, error) &&
           write_toml(compilation, "uv.toml", settings, error) &&
           write_requests(compilation, job, settings, error) &&
           write_preferences(compilation, job.preferences, error);
}

static unsigned platform_known_to_uv(unsigned glibc)
{
    return glibc < 28 ? 17 : glibc < 31 ? 28 : glibc < 40 ? glibc : 40;
}

static bool compile(const struct compilation *compilation, const char *output, bool offline,
                    struct solver_output *answer, struct error *error)
{
    const struct uv *uv = compilation->uv;
    const struct solver_run *run = uv->run;
    const struct settings *settings = &run->solve->invocation->settings;
    AUTO_STRINGS more = {0};
    strings_add_words(&more,
                      SLICE("--color=never --no-python-downloads --system-certs --no-header"));
    strings_add_owned(&more, uv->interpreter ? text_format("--python=%s", uv->interpreter)
                             : uv->target.free_threaded
                                 ? text_format("--python=%s/python", run->scratch)
                                 : text_copy("--python=python3"));
    strings_add_owned(&more, text_format("--python-version=%s", uv->python));
    strings_add_owned(&more, text_format("--python-platform=x86_64-manylinux_2_%u",
                                         platform_known_to_uv(uv->target.glibc)));
    strings_add_owned(&more, text_format("--cache-dir=%s/cache", run->cache));
    strings_add_owned(&more, text_format("--directory=%s", uv->folder));
    strings_add_owned(&more, text_format("--config-file=%s/uv.toml", compilation->folder));
    strings_add_owned(&more, text_format("--output-file=%s/%s", compilation->folder, output));
    if (text_ends_with(output, ".txt"))
        strings_add_words(&more, SLICE("--annotation-style=line --emit-index-annotation"));
    if (run->solve->wheels_only)
        strings_add(&more, "--only-binary=:all:");
    if (offline || settings->fetch.offline)
        strings_add(&more, "--offline");
    else if (settings->cache.refresh)
        strings_add(&more, "--refresh");
    strings_add_all(&more, &compilation->inputs);
    solver_output_free(answer);
    return solver_run_program(run, (const char *[]){"uv", "pip", "compile", NULL}, &more, answer,
                              error);
}

/* Without the warnings and progress that come first, and with conda's packages by their names. */
static void read_complaint(const struct uv *uv, const struct solver_output *answer,
                           struct buffer *text)
{
    const char *said = buffer_text(&answer->stderr_text);
    const char *start = text_starts_with(said, "error:") ? said : strstr(said, "\nerror:") ?: said;
    buffer_append_slice(text, slice_trim(slice_of(start)));
    JSON_EACH_MEMBER (name, package, uv->supplied) {
        AUTO_FREE char *mention = text_format(" %s", name);
        const char *at = text->data ? strstr(text->data, mention) : NULL;
        while (at && !strchr(" =<>!~[", at[strlen(mention)]))
            at = strstr(at + 1, mention);
        if (at)
            buffer_format(text,
                          "\nconda-forge supplies %s %s: ask it for a version of %s that fits, "
                          "with 'kiln add'",
                          name, json_text_at(package, "version"), json_text_at(package, "conda"));
    }
}

/* uv's hints list the tags that a release does have wheels for, in backquotes. */
static void take_advice(const struct uv *uv, const char *complaint)
{
    struct solver_advice *advice = uv->run->solve->advice;
    const char *hints = strstr(complaint, "hint:") ?: "";
    for (const char *at = hints; (at = strchr(at, '`')); at++) {
        struct slice tag = {at + 1, strcspn(at + 1, "`")};
        uint64_t minor = 0;
        if (slice_skip_prefix(&tag, "manylinux_2_") && slice_skip_suffix(&tag, "_x86_64") &&
            slice_to_unsigned(tag, &minor) && minor > uv->target.glibc &&
            (!advice->glibc || minor < advice->glibc))
            advice->glibc = (unsigned)minor;
        if (slice_skip_prefix(&tag, "cp3") && slice_to_unsigned(tag, &minor) &&
            minor != uv->target.python &&
            (!advice->python || (minor < uv->target.python && minor > advice->python)))
            advice->python = (unsigned)minor;
    }
}

static bool has_failed_build(const char *complaint)
{
    return strstr(complaint, "The build backend returned an error");
}

static bool lacks_record(const char *complaint)
{
    return strstr(complaint, ".dist-info/RECORD`: No such file");
}

/* uv can report an index that refuses it as one that lacks the package. */
static bool check_index_answers(const struct uv *uv, const char *complaint, struct error *error)
{
    const char *end = strstr(complaint, " was not found in the package registry");
    const char *space = end ? memrchr(complaint, ' ', (size_t)(end - complaint)) : NULL;
    if (!space || uv->run->solve->invocation->settings.fetch.offline)
        return true;
    AUTO_FREE char *name = request_name(REGISTRY_PYPI, space);
    AUTO_JSON *files = json_object();
    return indexes_list_files(uv->run, uv->indexes, name, files, error);
}

static bool fail_to_solve(const struct uv *uv, const struct solver_output *answer,
                          struct error *error)
{
    AUTO_BUFFER text = {0};
    read_complaint(uv, answer, &text);
    const char *complaint = buffer_text(&text);
    const struct solver_advice *advice = uv->run->solve->advice;
    if (lacks_record(complaint)) {
        error_set(error, "a wheel lacks the RECORD file that lists its contents:\n%s", complaint);
        return error_hint(error, "pack it again, as with 'wheel pack', or choose another version");
    }
    bool is_conflict =
        strstr(complaint, "No solution found") || strstr(complaint, "conflicting URLs");
    if (!is_conflict &&
        (strstr(complaint, "Failed to fetch") || strstr(complaint, "Request failed") ||
         strstr(complaint, "Failed to read")) &&
        !strstr(complaint, "Failed to build"))
        return solver_run_unreachable(uv->run, buffer_slice(&text), error);
    if (check_index_answers(uv, complaint, error))
        solver_run_conflict(uv->run, buffer_slice(&text), error);
    take_advice(uv, complaint);
    if (strstr(error->message, "HTTP status 401") || strstr(complaint, "401 Unauthorized") ||
        strstr(complaint, "403 Forbidden"))
        return error_hint(error,
                          "put the index's password in ~/.netrc, or in KILN_PYPI_NAME_USERNAME "
                          "and KILN_PYPI_NAME_PASSWORD, where NAME is the index's");
    if (advice->glibc)
        return error_hint(error,
                          "if your hosts have glibc 2.%u, say so in requests: glibc = \"2.%u\";",
                          advice->glibc, advice->glibc);
    if (advice->python)
        return error_hint(error,
                          "Python 3.%u has wheels: choose it with 'kiln add python=3.%u', or "
                          "'kiln init --python 3.%u'",
                          advice->python, advice->python, advice->python);
    if (has_failed_build(complaint))
        return error_hint(error,
                          "uv runs a source package to learn its needs: 'kiln add' what it lacks, "
                          "take it from conda-forge, choose a Python that has wheels of it, or "
                          "state its needs in uv.dependency-metadata");
    if (uv->run->solve->wheels_only && strstr(complaint, "no usable wheels"))
        return error_hint(error, "to build source packages, move to this kiln's package set with "
                                 "'kiln lock --update kiln'");
    return false;
}

static bool compile_both(void *context, size_t task, struct error *error)
{
    struct compilation *compilation = context;
    return task == 0 ? compile(compilation, "pylock.toml", false, &compilation->pylock, error)
                     : compile(compilation, "solution.txt", true, &compilation->annotated, error);
}

/* When it solves for a pylock.toml, uv unpacks each wheel whose hash the index omits, and insists
 * on a RECORD. It does not for a plain list, nor when that list needs no more solving. The
 * requests stay among the inputs, since they say which index each package must come from. */
static bool compile_in_turn(struct compilation *compilation, struct error *error)
{
    if (!compile(compilation, "solution.txt", false, &compilation->annotated, error))
        return false;
    if (compilation->annotated.status != 0) {
        solver_output_free(&compilation->pylock);
        compilation->pylock = TAKE(compilation->annotated);
        return true;
    }
    CLEANUP(compilation_free)
    struct compilation solved = {compilation->uv, .folder = text_copy(compilation->folder)};
    strings_add_all(&solved.inputs, &compilation->inputs);
    strings_add_owned(&solved.inputs, path_join(solved.folder, "solution.txt"));
    strings_add(&solved.inputs, "--no-deps");
    return compile(&solved, "pylock.toml", false, &compilation->pylock, error);
}

/* Sets `learned` if solving again can have another result. The project's conda packages come last,
 * since they must all be downloaded. */
static bool learn_from_failure(struct uv *uv, const char *complaint, bool *learned,
                               struct error *error)
{
    const struct solve_request *solve = uv->run->solve;
    if (!needs_torch_learn(uv, complaint, learned, error))
        return false;
    if (*learned || uv->interpreter || !has_failed_build(complaint) ||
        !json_object_get(solve->conda, "python") || !programs_can_use_folders())
        return true;
    report(solve->invocation->reporter, REPORT_NOTICE,
           "a source package did not tell its needs; trying it with the project's conda packages");
    *learned = true;
    return build_environment_enter(uv->run, &uv->interpreter, error);
}

static void make_absolute(const char *folder, json_t *file)
{
    AUTO_FREE char *joined =
        json_text_at(file, "path") ? path_join(folder, json_text_at(file, "path")) : NULL;
    AUTO_FREE char *path = joined ? path_normalise(slice_of(joined)) : NULL;
    if (path)
        json_object_set_new(file, "path", json_string(path));
}

static json_t *index_records(const struct compilation *compilation, const json_t *records)
{
    json_t *solution = json_object();
    JSON_EACH (record, records) {
        make_absolute(compilation->folder, json_object_get(record, "directory"));
        make_absolute(compilation->folder, json_object_get(record, "archive"));
        make_absolute(compilation->folder, json_object_get(record, "sdist"));
        JSON_EACH (wheel, json_object_get(record, "wheels"))
            make_absolute(compilation->folder, wheel);
        json_object_set(solution, json_text_at(record, "name") ?: "", record);
    }
    return solution;
}

/* The package of a line such as "idna==3.10", "NAME @ URL" or "-e ./FOLDER"; NULL if it is not
 * the one in the solution. */
static json_t *record_for(const struct uv *uv, const json_t *solution, struct slice line)
{
    slice_skip_prefix(&line, "-e ");
    AUTO_FREE char *text = slice_copy(line);
    AUTO_FREE char *name = request_name(REGISTRY_PYPI, text);
    json_t *named = json_object_get(solution, name);
    const char *rest = request_constraint(REGISTRY_PYPI, text);
    if (text_starts_with(rest, "=="))
        return text_equal(rest + 2, json_text_at(named, "version") ?: "") ? named : NULL;
    if (text_starts_with(rest, " @ "))
        return named;
    AUTO_FREE char *place =
        slice_skip_prefix(&line, "file://") ? url_decode(line) : slice_copy(line);
    AUTO_FREE char *joined = path_join(uv->folder, place);
    AUTO_FREE char *path = path_normalise(slice_of(joined));
    JSON_EACH_MEMBER (key, record, solution) {
        const json_t *source =
            json_object_get(record, "directory") ?: json_object_get(record, "archive");
        if (text_equal(path, json_text_at(source, "path") ?: ""))
            return record;
    }
    return named;
}

/* Reads "idna==3.10  # via anyio, requests", each perhaps followed by "    # from INDEX". Returns
 * whether they are the solution's packages. */
static bool annotate(const struct compilation *compilation, json_t *solution)
{
    JSON_EACH_MEMBER (name, record, solution)
        json_object_set_new(record, "needs", json_array());
    size_t count = 0;
    json_t *record = NULL;
    for (struct slice rest = buffer_slice(&compilation->annotated.output), line;
         slice_next_line(&rest, &line);) {
        line = slice_trim(line);
        if (slice_skip_prefix(&line, "# from ")) {
            json_object_set_new(record, "index", json_stringn(line.data, line.length));
            continue;
        }
        if (line.length == 0 || *line.data == '#')
            continue;
        const char *via = memmem(line.data, line.length, " # via ", strlen(" # via "));
        struct slice pin = {line.data, via ? (size_t)(via - line.data) : line.length}, user;
        struct slice users = {pin.data + pin.length, line.length - pin.length};
        if (!(record = record_for(compilation->uv, solution, slice_trim(pin))))
            return false;
        count++;
        slice_skip_prefix(&users, " # via ");
        while (slice_next_field(&users, ',', &user)) {
            user = slice_trim(user);
            json_t *needer = json_object_getn(solution, user.data, user.length);
            if (needer != record)
                json_array_append(json_object_get(needer, "needs"),
                                  json_object_get(record, "name"));
        }
    }
    return compilation->annotated.status == 0 && count == json_object_size(solution);
}

bool uv_solve(struct uv *uv, struct uv_job job, json_t **solution, struct error *error)
{
    CLEANUP(compilation_free)
    struct compilation compilation = {
        uv, .folder = text_format("%s/solve-%u", uv->run->scratch, uv->job_count++)};
    AUTO_JSON *pylock = NULL;
    if (job.requests->count == 0) {
        *solution = json_object();
        return true;
    }
    if (!compilation_start(&compilation, job, error) ||
        !parallel_each(2, 2, compile_both, &compilation, error) ||
        (lacks_record(buffer_text(&compilation.pylock.stderr_text)) &&
         !compile_in_turn(&compilation, error)))
        return false;
    if (compilation.pylock.status != 0) {
        bool learned = false;
        return learn_from_failure(uv, buffer_text(&compilation.pylock.stderr_text), &learned,
                                  error) &&
               (learned ? uv_solve(uv, job, solution, error)
                        : fail_to_solve(uv, &compilation.pylock, error));
    }
    if (!project_parse_toml(uv->run->solve->invocation, buffer_slice(&compilation.pylock.output),
                            "uv's answer", &pylock, error))
        return false;
    const json_t *records = json_object_get(pylock, "packages");
    *solution = index_records(&compilation, records);
    for (int attempt = 0; !annotate(&compilation, *solution); attempt++) {
        if (attempt == 2)
            return compilation.annotated.status
                       ? fail_to_solve(uv, &compilation.annotated, error)
                       : error_set(error, "uv gave two different answers; try again");
        if (!write_preferences(&compilation, records, error) ||
            !compile(&compilation, "solution.txt", attempt == 0, &compilation.annotated, error))
            return false;
    }
    return true;
}

bool uv_explain(const struct uv *uv, struct uv_job job, size_t number, struct buffer *explanation,
                struct error *error)
{
    CLEANUP(compilation_free)
    struct compilation compilation = {
        uv, .folder = text_format("%s/explain-%zu", uv->run->scratch, number)};
    if (!compilation_start(&compilation, job, error) ||
        !compile(&compilation, "solution.txt", false, &compilation.annotated, error))
        return false;
    if (compilation.annotated.status != 0)
        read_complaint(uv, &compilation.annotated, explanation);
    return true;
}
