/* PyPI, through `uv pip compile`. It runs twice, since no one format of its output has everything:
 * a requirements file says who needs each package, and a pylock.toml says which wheels fit. */
#include "lang/builtins/to_json.h"
#include "lang/eval/call.h"
#include "lang/eval/evaluator.h"
#include "lang/eval/force.h"
#include "src/project/solver/solver_run.h"
#include "src/resolve/evaluation.h"
#include "store/fetch/url.h"
#include "store/util/map.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* Python packages that the conda section has already. A second copy would shadow the first, so
 * wheels must make do with these versions, and get no wheel of them. */
static void find_provided(const struct solve_request *solve, struct map *provided)
{
    const char *name;
    json_t *package;
    json_object_foreach (solve->conda, name, package) {
        AUTO_STRINGS depends = {0};
        AUTO_FREE char *spelled = request_name(REGISTRY_PYPI, name);
        json_to_strings(json_object_get(package, "depends"), &depends);
        if (strings_contain(&depends, "python") && *spelled != '-')
            map_put(provided, text_equal(name, "pytorch") ? "torch" : spelled,
                    (char *)json_text_at(package, "version"));
    }
}

static bool write_inputs(const struct solver_run *run, const struct map *provided,
                         struct error *error)
{
    const struct solve_request *solve = run->solve;
    AUTO_FREE char *requests = strings_join(solve->requests, "\n");
    AUTO_BUFFER constraints = {0}, preferences = {0};
    VECTOR_EACH (entry, provided) {
        const char *version = entry->value;
        if (!version[strspn(version, "0123456789.")]) /* conda's other forms are not Python's */
            buffer_format(&constraints, "%s==%s\n", entry->key, version);
    }
    const char *name;
    json_t *package;
    json_object_foreach (solve->previous, name, package)
        if (!strings_set_has(&solve->updated, name))
            buffer_format(&preferences, "%s==%s\n", name, json_text_at(package, "version"));
    /* uv keeps the versions that it finds in its output file. */
    return solver_run_write(run, "requests", slice_of(requests), NULL, error) &&
           solver_run_write(run, "conda", buffer_slice(&constraints), NULL, error) &&
           solver_run_write(run, "solution.txt", buffer_slice(&preferences), NULL, error);
}

static bool compile(const struct solver_run *run, const char *python, const char *options,
                    struct buffer *output, struct error *error)
{
    AUTO_STRINGS more = {0};
    strings_add_words(&more, slice_of(options));
    if (run->solve->invocation->settings.fetch.offline)
        strings_add(&more, "--offline");
    AUTO_FREE char *version = text_format("--python-version=%s", python);
    AUTO_FREE char *cache = path_join(run->cache, "cache");
    AUTO_SOLVER_OUTPUT answer = {0};
    if (!solver_run_program(
            run,
            (const char *[]){"uv", "pip", "compile", "--no-config", "--color=never",
                             "--no-python-downloads", "--python=python3", "--system-certs",
                             "--no-header", "--only-binary=:all:", version,
                             "--python-platform=x86_64-manylinux_2_28", "--cache-dir", cache,
                             "--directory", run->scratch, NULL},
            &more, &answer, error))
        return false;
    if (answer.status == 0) {
        *output = TAKE(answer.output);
        return true;
    }
    /* uv warns that the Python that it runs is not the one that it solves for. */
    struct slice rest = buffer_slice(&answer.stderr_text), line;
    while (text_starts_with(rest.data, "warning: The requested Python"))
        slice_next_line(&rest, &line);
    if (!strstr(rest.data, "No solution found") && !strstr(rest.data, "t parse requirement"))
        return solver_run_unreachable(run, rest, error);
    solver_run_conflict(run, rest, error);
    if (strstr(rest.data, "no usable wheels") || strstr(rest.data, "no wheels with"))
        error_hint(error, "kiln locks only wheels for this Python on manylinux_2_28: take the "
                          "package from conda-forge, or choose another version of it or of Python");
    return false;
}

struct toml_conversion {
    struct slice toml;
    struct buffer json;
};

static void convert_toml(void *data)
{
    struct toml_conversion *conversion = data;
    value parse = attrs_require(force_attrs(evaluator_globals()), SYMBOL("fromTOML"));
    struct text text;
    text_begin(&text);
    to_json(&text, call(parse, value_string(conversion->toml.data, conversion->toml.length, 0)), 0);
    buffer_append(&conversion->json, text.bytes, text.length);
}

/* The language has no dates, so the times of upload go first. */
static bool parse_pylock(const struct solver_run *run, const char *text, json_t **pylock,
                         struct error *error)
{
    AUTO_BUFFER dateless = {0};
    for (const char *date; (date = strstr(text, ", upload-time = "));) {
        buffer_append(&dateless, text, (size_t)(date - text));
        text = date + 1 + strcspn(date + 1, ",}");
    }
    buffer_append_text(&dateless, text);
    struct toml_conversion conversion = {.toml = buffer_slice(&dateless)};
    bool parsed =
        evaluation_run(run->solve->invocation, &(struct evaluation_flags){.projectless = true},
                       convert_toml, &conversion, error) &&
        json_parse(buffer_slice(&conversion.json), "uv's answer", pylock, error);
    buffer_free(&conversion.json);
    return parsed;
}

/* From lines such as "idna==3.10  # via anyio, requests": an array of needs for each package. */
static json_t *read_dependencies(struct slice solution, const struct map *provided)
{
    json_t *needs = json_object();
    for (struct slice line, pin, users, user; slice_next_line(&solution, &line);) {
        if (!slice_cut(line, '#', &pin, &users) || !slice_skip_prefix(&users, " via "))
            continue;
        AUTO_FREE char *name = request_name(REGISTRY_PYPI, pin.data);
        while (!map_has(provided, name) && slice_next_field(&users, ',', &user)) {
            AUTO_FREE char *key = slice_copy(slice_trim(user));
            if (!json_object_get(needs, key))
                json_object_set_new(needs, key, json_array());
            if (!text_equal(key, name))
                json_array_append_new(json_object_get(needs, key), json_string(name));
        }
    }
    return needs;
}

static char *wheel_file(const json_t *wheel)
{
    const char *place = json_text_at(wheel, "url") ?: json_text_at(wheel, "path") ?: "";
    AUTO_FREE char *path = url_decode((struct slice){place, strcspn(place, "?#")});
    return text_copy(json_text_at(wheel, "name") ?: path_base_name(path));
}

/* All of uv's wheels fit; as installers do, prefer the most specific. A wheel that is locked
 * already stays, even if the release has gained a better one since. */
static const json_t *choose_wheel(const json_t *wheels, const json_t *previous)
{
    const json_t *best = NULL, *wheel;
    int best_rank = -1;
    size_t index;
    json_array_foreach (wheels, index, wheel) {
        AUTO_FREE char *file = wheel_file(wheel);
        int rank = strstr(file, "-none-any.") ? 0 : strstr(file, "-none-") ? 1 : 3;
        rank -= strstr(file, "-abi3-") != NULL;
        if (previous && text_equal(path_base_name(json_text_at(previous, "url")), file))
            return wheel;
        if (rank > best_rank) {
            best = wheel;
            best_rank = rank;
        }
    }
    return best;
}

static bool add_package(const struct solver_run *run, const json_t *record, const json_t *needs,
                        json_t *packages, struct error *error)
{
    const char *name = json_text_at(record, "name");
    const json_t *wheel = choose_wheel(json_object_get(record, "wheels"),
                                       json_object_get(run->solve->previous, name));
    if (!wheel)
        return error_set(error, "uv names no wheel for %s", name);
    AUTO_FREE char *file = wheel_file(wheel);
    AUTO_FREE char *path = text_format("%s/%s", name, file);
    struct locked_package package = {
        .name = name,
        .version = json_text_at(record, "version"),
        .path = path,
        .sha256 = json_text_at(json_object_get(wheel, "hashes"), "sha256"),
    };
    json_to_strings(json_object_get(needs, name), &package.depends);
    return solver_run_add(run, packages, package, error);
}

/* To uv, the versions that conda-forge supplies look like the user's own requests. */
static bool blame_provided(const struct map *provided, struct error *error)
{
    VECTOR_EACH (entry, provided) {
        const char *version = entry->value;
        AUTO_FREE char *pin = text_format(" %s==%s", entry->key, version);
        if (strstr(error->message, pin))
            return error_hint(
                error,
                "conda-forge supplies %s %s: ask it for a version that fits, with 'kiln add'",
                entry->key, version);
    }
    return false;
}

/* uv asks its default index last. */
static void name_indexes(struct solver_run *run)
{
    struct strings earlier = {run->addresses.items, run->addresses.count - 1, 0};
    AUTO_FREE char *joined = strings_join(&earlier, " ");
    if (earlier.count)
        strings_add_owned(&run->variables, text_format("UV_INDEX=%s", joined));
    strings_add_owned(&run->variables,
                      text_format("UV_DEFAULT_INDEX=%s", run->addresses.items[earlier.count]));
}

bool solve_pypi(struct solver_run *run, json_t *packages, struct error *error)
{
    const struct solve_request *solve = run->solve;
    const char *python =
        json_text_at(json_object_get(solve->conda, "python"), "version") ?: solve->target;
    if (!python) {
        error_set(error, "there are requests for PyPI, but no Python to choose wheels for");
        return error_hint(error, "run 'kiln add python=3.12'");
    }
    name_indexes(run);
    AUTO_MAP provided = {0};
    find_provided(solve, &provided);
    AUTO_BUFFER solution = {0}, pylock_text = {0};
    AUTO_JSON *pylock = NULL;
    if (!write_inputs(run, &provided, error) ||
        !compile(run, python,
                 "requests --constraints=conda --output-file=solution.txt --annotation-style=line",
                 &solution, error) ||
        !compile(run, python, "solution.txt --no-deps --format=pylock.toml", &pylock_text, error) ||
        !parse_pylock(run, buffer_text(&pylock_text), &pylock, error))
        return blame_provided(&provided, error);

    AUTO_JSON *needs = read_dependencies(buffer_slice(&solution), &provided);
    size_t index;
    const json_t *record;
    json_array_foreach (json_object_get(pylock, "packages"), index, record) {
        const char *name = json_text_at(record, "name") ?: "";
        if (map_has(&provided, name))
            report(solve->invocation->reporter, REPORT_NOTICE, "pypi: %s is conda-forge's", name);
        else if (!add_package(run, record, needs, packages, error))
            return false;
    }
    return true;
}
