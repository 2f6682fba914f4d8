/* Git repositories, as sources in the store. */
#include "lang/host/private.h"

#include "store/local/add.h"
#include "store/local/commit.h"
#include "store/util/path.h"

/* The commit, with its texts in collected memory. */
static struct git_commit find_commit(const struct git_request *request)
{
    struct git_commit commit = {0};
    if (!git_find_commit(request, &commit, &host.error)) {
        git_commit_free(&commit);
        host_fail(&host.error);
    }
    commit.repository = (char *)host_adopt(commit.repository);
    commit.revision = commit.revision ? (char *)host_adopt(commit.revision) : NULL;
    return commit;
}

static bool add_commit(const struct git_request *request, const struct git_commit *commit,
                       const char *name, char **path, struct error *error)
{
    AUTO_STAGING staging = {0};
    if (!staging_create(host.options.store, &staging, error))
        return false;
    AUTO_FREE char *tree = path_join(staging.path, "tree");
    struct store_source source = {.file = tree, .name = name, .likely_new = true};
    return git_export(request, commit, staging.path, tree, error) &&
           store_add_source(host.options.store, &source, path, error);
}

struct tracked_filter {
    struct nar_filter filter;
    const struct strings *paths; /* a set */
};

static bool choose_tracked(struct nar_filter *filter, const char *path,
                           enum tree_type type __attribute__((unused)), bool *keep,
                           struct error *error __attribute__((unused)))
{
    *keep = strings_set_has(CONTAINER_OF(filter, struct tracked_filter, filter)->paths, path);
    return true;
}

static bool add_working_tree(const struct git_request *request, const struct git_commit *commit,
                             const char *name, char **path, struct error *error)
{
    AUTO_STRINGS tracked = {0};
    if (!git_list_tracked(request, commit, &tracked, error))
        return false;
    strings_make_set(&tracked);
    struct tracked_filter filter = {{choose_tracked}, &tracked};
    AUTO_FREE char *directory = path_join(commit->repository, ".");
    struct store_source source = {.file = directory, .name = name, .filter = &filter.filter};
    return store_add_source(host.options.store, &source, path, error);
}

static struct hash nar_hash_of(symbol path)
{
    struct path_info info = {0};
    host_check(store_query(host.options.store, symbol_text(path), &info, NULL, &host.error));
    struct hash hash = info.nar_hash;
    path_info_free(&info);
    return hash;
}

struct host_checkout host_fetch_git(struct git_request request, const char *name)
{
    if (!request.revision)
        host_observe(OBSERVED_UNREPEATABLE, "a Git repository");
    request.settings = fetcher_settings(host.options.fetcher);
    request.lifetime = download_lifetime();
    request.reporter = host.options.reporter;
    struct git_commit commit = find_commit(&request);

    const char *link = NULL;
    if (commit.is_dirty)
        host_warn("Git tree '%s' has uncommitted changes", commit.repository);
    else
        link = download_link(string_format("git %s %d %d %s", commit.revision, request.submodules,
                                           request.export_ignore, name));
    symbol path = download_recall(link, UINT64_MAX);
    if (!path) {
        char *text = NULL;
        host_check((commit.is_dirty ? add_working_tree : add_commit)(&request, &commit, name, &text,
                                                                     &host.error));
        path = download_remember(link, text);
    }
    return (struct host_checkout){path, nar_hash_of(path), commit};
}
