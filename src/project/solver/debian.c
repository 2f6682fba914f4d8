/* Debian, through apt, on a system that has nothing installed. A suite has one version of each
 * package, so there is nothing to prefer: the solution is the suite as it is today. */
#include <inttypes.h>
#include <time.h>

#include "src/project/solver/solver_run.h"
#include "store/fetch/host_config/host_config.h"
#include "store/fetch/mirror.h"
#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/lock_wait.h"
#include "store/util/map.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* Makes a folder of trusted keys, since `signed-by` cannot name a path with spaces. */
static bool link_keyring(const struct solver_run *run, struct error *error)
{
    AUTO_FREE char *usual =
        path_join(run->home ?: "/usr", "share/keyrings/debian-archive-keyring.gpg");
    AUTO_FREE char *keyring = NULL;
    if (!path_absolute(run->solve->flags->debian_keyring ?: usual, &keyring, error))
        return false;
    AUTO_FREE char *folder = path_join(run->scratch, "keys");
    AUTO_FREE char *link =
        path_join(folder, text_ends_with(keyring, ".asc") ? "key.asc" : "key.gpg");
    return directory_create(AT_FDCWD, folder, 0700, error) &&
           file_replace_link(AT_FDCWD, link, keyring, error);
}

/* Of the machine's own apt, only the mirror and the check of expiry count. None of its hooks runs.
 */
static bool configure(struct solver_run *run, const char *suite, struct error *error)
{
    AUTO_FREE char *state = path_join(run->cache, suite);
    AUTO_FREE char *lists = path_join(state, "lists/partial");
    AUTO_FREE char *archives = path_join(state, "archives/partial");
    bool checks_expiry = true;
    if (!host_config_apt_checks_expiry(&checks_expiry, error) || !link_keyring(run, error) ||
        !directory_create(AT_FDCWD, lists, 0700, error) ||
        !directory_create(AT_FDCWD, archives, 0700, error))
        return false;
    AUTO_BUFFER sources = {0}, settings = {0};
    buffer_format(&sources, "deb %s %s main\n", run->addresses.items[0], suite);
    buffer_format(&settings,
                  "Dir::Etc { Main /dev/null; Parts /dev/null; Preferences /dev/null;\n"
                  "  PreferencesParts /dev/null; SourceParts /dev/null; Trusted /dev/null;\n"
                  "  TrustedParts \"%s/keys\"; SourceList \"%s/sources.list\"; };\n"
                  "Dir::State \"%s\"; Dir::State::status /dev/null; Dir::Cache \"%s\";\n"
                  "APT { Architecture amd64; Architectures amd64; Install-Recommends false;\n"
                  "  Sandbox::User root; Update::Error-Mode any; };\n"
                  "Acquire::Languages none; Debug::NoLocking true;\n",
                  run->scratch, run->scratch, state, state);
    if (!checks_expiry)
        buffer_append_text(&settings, "Acquire::Check-Valid-Until false;\n");
    const struct fetch_settings *fetch = &run->solve->invocation->settings.fetch;
    if (fetch->stalled_download_timeout)
        buffer_format(&settings, "Acquire::http::Timeout %" PRIu64 ";\n",
                      fetch->stalled_download_timeout);
    if (run->solve->invocation->settings.cache.refresh)
        buffer_append_text(&settings, "Acquire::http::No-Cache true;\n");
    if (run->certificates)
        buffer_format(&settings, "Acquire::https::CaInfo \"%s\";\n", run->certificates);
    strings_add_owned(&run->variables, text_format("APT_CONFIG=%s/apt.conf", run->scratch));
    return solver_run_write(run, "sources.list", buffer_slice(&sources), NULL, error) &&
           solver_run_write(run, "apt.conf", buffer_slice(&settings), NULL, error);
}

/* "jq>=1.6,<2" becomes "jq (>= 1.6)" and "jq (<< 2)". apt's own spelling is taken too. */
static void add_relations(struct strings *relations, const char *request)
{
    AUTO_FREE char *name = request_name(REGISTRY_DEBIAN, request);
    struct slice rest = slice_trim(slice_of(request_constraint(REGISTRY_DEBIAN, request))), bound;
    slice_skip_prefix(&rest, "(");
    slice_skip_suffix(&rest, ")");
    strings_add(relations, name);
    while (slice_next_field(&rest, ',', &bound)) {
        bound = slice_trim(bound);
        struct slice sign = {bound.data, strspn(bound.data, "<=>")};
        struct slice version = {sign.data + sign.length, bound.length - sign.length};
        version = slice_trim(version);
        if (slice_is(sign, "<") || slice_is(sign, ">"))
            sign = slice_of(*sign.data == '<' ? "<<" : ">>");
        else if (sign.length == 0 || slice_is(sign, "=="))
            sign = SLICE("=");
        if (version.length)
            strings_add_owned(relations, text_format("%s (%.*s %.*s)", name, SLICE_PRINT(sign),
                                                     SLICE_PRINT(version)));
    }
}

/* Adds NAME=VERSION for each line such as "'URI' NAME_VERSION_ARCH.deb SIZE HASH". */
static void read_choices(struct slice output, struct strings *choices)
{
    for (struct slice line, file, name, version; slice_next_line(&output, &line);) {
        if (!slice_skip_prefix(&line, "'") || !slice_cut(line, '\'', &file, &line) ||
            !slice_next_word(&line, &file) || !slice_cut(file, '_', &name, &file) ||
            !slice_cut(file, '_', &version, &file))
            continue;
        AUTO_FREE char *decoded = url_decode(version);
        strings_add_owned(choices, text_format("%.*s=%s", SLICE_PRINT(name), decoded));
    }
    strings_make_set(choices);
}

static bool choose(const struct solver_run *run, struct strings *choices, struct error *error)
{
    AUTO_STRINGS relations = {0};
    VECTOR_EACH (request, &run->requests)
        add_relations(&relations, *request);
    strings_make_set(&relations);
    AUTO_SOLVER_OUTPUT answer = {0};
    if (!solver_run_program(run,
                            (const char *[]){"apt-get", "satisfy", "--print-uris", "-qy", NULL},
                            &relations, &answer, error))
        return false;
    if (answer.status == 0) {
        read_choices(buffer_slice(&answer.output), choices);
        return choices->count > 0 || error_set(error, "apt chose no packages");
    }
    const char *unmet = strstr(buffer_text(&answer.output), "The following packages have unmet");
    return solver_run_conflict(run, unmet ? slice_of(unmet) : buffer_slice(&answer.stderr_text),
                               error);
}

/* An array with an object for each paragraph of fields. Continued lines are not needed. */
static json_t *read_records(struct slice text)
{
    json_t *records = json_array(), *record = NULL;
    for (struct slice line, key, content; slice_next_line(&text, &line);) {
        if (line.length == 0)
            record = NULL;
        if (line.length == 0 || *line.data == ' ' || !slice_cut(line, ':', &key, &content))
            continue;
        if (!record)
            json_array_append_new(records, record = json_object());
        content = slice_trim(content);
        json_object_setn_new(record, key.data, key.length,
                             json_stringn(content.data, content.length));
    }
    return records;
}

/* Maps each real or virtual name to the chosen package that stands for it. */
static void find_providers(const json_t *records, struct map *providers)
{
    size_t index;
    const json_t *record;
    json_array_foreach (records, index, record) {
        char *name = (char *)json_text_at(record, "Package");
        struct slice rest = slice_of(json_text_at(record, "Provides") ?: ""), item;
        map_put(providers, name ?: "", name);
        while (slice_next_field(&rest, ',', &item)) {
            AUTO_FREE char *provided = request_name(REGISTRY_DEBIAN, item.data);
            if (!map_has(providers, provided))
                map_put(providers, provided, name);
        }
    }
}

/* Of each group of alternatives in a field, the first that was chosen. */
static void add_depends(const json_t *record, const char *field, const struct map *providers,
                        struct strings *depends)
{
    struct slice rest = slice_of(json_text_at(record, field) ?: ""), group, alternative;
    while (slice_next_field(&rest, ',', &group)) {
        const char *provider = NULL;
        while (!provider && slice_next_field(&group, '|', &alternative)) {
            AUTO_FREE char *name = request_name(REGISTRY_DEBIAN, alternative.data);
            provider = map_get(providers, name);
        }
        if (provider && !text_equal(provider, json_text_at(record, "Package") ?: ""))
            strings_add(depends, provider);
    }
}

/* apt's indexes are ours alone for as long as `guard` is open. */
static bool update_indexes(struct solver_run *run, int *guard, struct error *error)
{
    const char *suite = json_text_at(run->solve->input, "suite") ?: "";
    if (!*suite || suite[strspn(suite, "abcdefghijklmnopqrstuvwxyz-")]) {
        error_set(error, "'%s' is not the name of a Debian suite", suite);
        return error_hint(error, "write a code name, as in debianSuite = \"trixie\";");
    }
    AUTO_FREE char *lock_file = path_join(run->cache, "lock");
    if (!file_open(AT_FDCWD, lock_file, O_RDWR | O_CREAT, guard, error) ||
        !lock_wait_for_file(*guard, lock_file, run->solve->invocation->reporter, error))
        return false;
    AUTO_SOLVER_OUTPUT update = {0};
    if (!configure(run, suite, error) ||
        (!run->solve->invocation->settings.fetch.offline &&
         !solver_run_program(run, (const char *[]){"apt-get", "update", "-qq", NULL}, NULL, &update,
                             error)))
        return false;
    return update.status == 0 ||
           solver_run_unreachable(run, buffer_slice(&update.stderr_text), error);
}

bool list_debian(struct solver_run *run, const struct strings *names, json_t *versions,
                 struct error *error)
{
    AUTO_BUFFER pattern = {0};
    VECTOR_EACH (name, names) {
        buffer_append_text(&pattern, pattern.length ? "$|^" : "^");
        for (const char *letter = *name; *letter; letter++)
            buffer_format(&pattern, *letter == '*' ? ".%c" : "[%c]", *letter);
    }
    buffer_append_char(&pattern, '$');
    AUTO_CLOSE int guard = -1;
    AUTO_SOLVER_OUTPUT found = {0};
    const char *search[] = {"apt-cache", "search", "--names-only", "--full", pattern.data, NULL};
    if (!update_indexes(run, &guard, error) ||
        !solver_run_program(run, search, NULL, &found, error))
        return false;
    AUTO_JSON *records = read_records(buffer_slice(&found.output));
    JSON_EACH (record, records)
        json_array_append(json_array_at(versions, json_text_at(record, "Package") ?: ""),
                          json_object_get(record, "Version"));
    return found.status == 0 ||
           solver_run_unreachable(run, buffer_slice(&found.stderr_text), error);
}

/* A mirror may be months behind, so only its Release file knows when Debian had these packages. */
static bool read_release_date(const struct solver_run *run, struct error *error)
{
    enum { RELEASE_LIMIT = 64 << 20 };
    AUTO_FREE char *lists =
        text_format("%s/%s/lists", run->cache, json_text_at(run->solve->input, "suite"));
    AUTO_STRINGS names = {0};
    if (!directory_list(AT_FDCWD, lists, &names, error))
        return false;
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *path = path_join(lists, *name);
        AUTO_BUFFER release = {0};
        if (text_ends_with(*name, "Release") &&
            !file_read(AT_FDCWD, path, RELEASE_LIMIT, &release, error))
            return false;
        struct slice rest = buffer_slice(&release), line;
        while (slice_next_line(&rest, &line)) {
            struct tm date = {0};
            if (slice_skip_prefix(&line, "Date:") &&
                strptime(line.data, " %a, %d %b %Y %H:%M:%S", &date))
                strftime(run->solve->date, SNAPSHOT_SIZE, SNAPSHOT_FORMAT, &date);
        }
    }
    return true;
}

bool solve_debian(struct solver_run *run, json_t *packages, struct error *error)
{
    AUTO_CLOSE int guard = -1;
    AUTO_SOLVER_OUTPUT show = {0};
    AUTO_STRINGS choices = {0};
    if (!update_indexes(run, &guard, error) || !read_release_date(run, error) ||
        !choose(run, &choices, error) ||
        !solver_run_program(run, (const char *[]){"apt-cache", "show", NULL}, &choices, &show,
                            error))
        return false;
    if (show.status != 0)
        return solver_run_unreachable(run, buffer_slice(&show.stderr_text), error);

    AUTO_JSON *records = read_records(buffer_slice(&show.output));
    AUTO_MAP providers = {0};
    find_providers(records, &providers);
    size_t index;
    const json_t *record;
    json_array_foreach (records, index, record) {
        const char *file = json_text_at(record, "Filename");
        AUTO_FREE char *url = file ? text_format("mirror://debian/%s", file) : NULL;
        struct locked_package package = {
            .name = json_text_at(record, "Package"),
            .version = json_text_at(record, "Version"),
            .url = url,
            .sha256 = json_text_at(record, "SHA256"),
        };
        add_depends(record, "Pre-Depends", &providers, &package.depends);
        add_depends(record, "Depends", &providers, &package.depends);
        if (!solver_run_add(run, packages, package, error))
            return false;
    }
    return true;
}
