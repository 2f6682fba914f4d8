#include "src/project/solver/pypi/indexes.h"

#include "src/project/solver/pypi/wheel_tags.h"
#include "store/fetch/package_index.h"
#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/text.h"
#include "store/util/thread.h"
#include "store/util/user_cache.h"

enum { LIST_LIFETIME = 10 * 60, DOWNLOAD_WIDTH = 8 };

static bool has(const json_t *index, const char *property)
{
    return json_is_true(json_object_get(index, property));
}

bool indexes_find(const struct solver_run *run, json_t **indexes, struct error *error)
{
    const json_t *input = run->solve->input;
    bool has_default = has(json_object_get(input, "uv"), "no-index");
    *indexes = json_array();
    JSON_EACH (own, json_object_get(input, "indexes")) {
        AUTO_STRINGS addresses = {0};
        if (!solver_run_locate_source(run, own, &addresses, error))
            return false;
        json_t *index = json_copy(own);
        json_object_set_new(index, "address", json_string(addresses.items[0]));
        json_array_append_new(*indexes, index);
        has_default = has_default || has(own, "default");
    }
    /* uv asks its default index last. */
    for (size_t i = 0; i < run->addresses.count && !has_default; i++) {
        struct slice address = slice_of(run->addresses.items[i]);
        bool is_flat = slice_skip_prefix(&address, FLAT_INDEX);
        json_array_append_new(*indexes,
                              json_pack("{ss sb sb}", "address", address.data, "flat", is_flat,
                                        "default", i + 1 == run->addresses.count));
    }
    return true;
}

static char *comparable(const char *address)
{
    AUTO_FREE char *redacted = url_redact(address);
    struct slice rest = slice_of(redacted);
    slice_skip_prefix(&rest, "file://");
    while (slice_skip_suffix(&rest, "/"))
        continue;
    return url_decode(rest);
}

/* The machine's come last, and are preferred: a lock then names no host for them. */
const json_t *indexes_at(const json_t *indexes, const char *printed)
{
    AUTO_FREE char *wanted = comparable(printed);
    const json_t *found = NULL;
    JSON_EACH (index, indexes) {
        AUTO_FREE char *address = comparable(json_text_at(index, "address"));
        if (text_equal(address, wanted) && (!found || !json_object_get(index, "url")))
            found = index;
    }
    return found;
}

/* A private package's name may be taken on a public index, so a project's own indexes are pooled
 * only if it says so. */
bool indexes_are_pooled(const struct solver_run *run)
{
    const char *strategy = json_text_at(json_object_get(run->solve->input, "uv"), "index-strategy");
    if (strategy)
        return !text_equal(strategy, "first-index");
    JSON_EACH (index, json_object_get(run->solve->input, "indexes"))
        if (!has(index, "explicit") && !has(index, "flat"))
            return false;
    return true;
}

bool indexes_list_files(const struct solver_run *run, const json_t *indexes, const char *name,
                        json_t *files, struct error *error)
{
    const char *chosen =
        json_text_at(json_array_get(JSON_AT(run->solve->input, "sources", name), 0), "index");
    JSON_EACH (index, indexes) {
        if (chosen ? !text_equal(chosen, json_text_at(index, "name") ?: "")
                   : has(index, "explicit"))
            continue;
        AUTO_FREE char *address = text_format("%s%s", has(index, "flat") ? FLAT_INDEX : "",
                                              json_text_at(index, "address"));
        AUTO_JSON *listed = NULL;
        if (!package_index_list(run->http, address, slice_of(name), &listed, error))
            return false;
        json_object_update(files, listed);
        if (json_object_size(listed) && !has(index, "flat") && !indexes_are_pooled(run))
            break;
    }
    return true;
}

struct version_query {
    const struct solver_run *run;
    const json_t *indexes;
    const struct strings *names;
    json_t *answers; /* an array for each name */
};

/* A large project's page takes longer to read than uv takes to solve, so its gist is kept. */
static bool list_versions(void *context, size_t number, struct error *error)
{
    const struct version_query *query = context;
    const struct settings *settings = &query->run->solve->invocation->settings;
    const char *name = query->names->items[number];
    json_t *answer = json_array_get(query->answers, number);
    AUTO_JSON *question = json_pack("[sOO?]", name, query->indexes,
                                    JSON_AT(query->run->solve->input, "sources", name));
    AUTO_FREE char *key = json_dumps(question, JSON_SORT_KEYS);
    AUTO_FREE char *memo = NULL;
    if (!user_cache_path("versions", key ?: "", &memo, error))
        return false;
    bool trusted = !strstr(key ?: "", "file://") && !settings->cache.refresh &&
                   (settings->fetch.offline || user_cache_is_fresh(memo, LIST_LIFETIME));
    AUTO_JSON *remembered = trusted ? json_load_file(memo, 0, NULL) : NULL;
    if (remembered)
        return json_array_extend(answer, remembered) == 0;

    AUTO_JSON *files = json_object();
    AUTO_STRINGS versions = {0};
    if (!indexes_list_files(query->run, query->indexes, name, files, error))
        return false;
    JSON_EACH_MEMBER (file, about, files) {
        char *version = has(about, "yanked") ? NULL : archive_version(file, name);
        if (version)
            strings_add_owned(&versions, version);
    }
    strings_make_set(&versions);
    AUTO_JSON *found = json_from_strings(&versions);
    AUTO_FREE char *text = json_dumps(found, 0);
    json_array_extend(answer, found);
    return file_replace(AT_FDCWD, memo, slice_of(text), 0600, false, error);
}

bool indexes_list_versions(const struct solver_run *run, const json_t *indexes,
                           const struct strings *names, json_t *versions, struct error *error)
{
    AUTO_JSON *answers = json_array();
    for (size_t i = 0; i < names->count; i++)
        json_array_append_new(answers, json_array());
    struct version_query query = {run, indexes, names, answers};
    if (!parallel_each(names->count, DOWNLOAD_WIDTH, list_versions, &query, error))
        return false;
    JSON_EACH (answer, answers)
        if (json_array_size(answer))
            json_object_set(versions, names->items[answer_index], answer);
    return true;
}

bool list_pypi(struct solver_run *run, const struct strings *names, json_t *versions,
               struct error *error)
{
    AUTO_JSON *indexes = NULL;
    return indexes_find(run, &indexes, error) &&
           indexes_list_versions(run, indexes, names, versions, error);
}
