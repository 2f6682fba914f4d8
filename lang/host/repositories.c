/* Git and Mercurial repositories, as sources in the store. */
#include "lang/host/private.h"

#include "store/fetch/url.h"
#include "store/local/add.h"
#include "store/local/commit.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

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
    commit.branch = commit.branch ? (char *)host_adopt(commit.branch) : NULL;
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

static bool add_tracked(const char *repository, struct strings *tracked, const char *name,
                        char **path, struct error *error)
{
    strings_make_set(tracked);
    struct tracked_filter filter = {{choose_tracked}, tracked};
    AUTO_FREE char *directory = path_join(repository, ".");
    struct store_source source = {.file = directory, .name = name, .filter = &filter.filter};
    return store_add_source(host.options.store, &source, path, error);
}

static bool add_working_tree(const struct git_request *request, const struct git_commit *commit,
                             const char *name, char **path, struct error *error)
{
    AUTO_STRINGS tracked = {0};
    return git_list_tracked(request, commit, &tracked, error) &&
           add_tracked(commit->repository, &tracked, name, path, error);
}

const char *host_local_folder(const char *url)
{
    if (url[0] == '/')
        return url;
    if (!text_starts_with(url, "file:"))
        return NULL;
    struct slice path = {url + strlen("file:"), strcspn(url, "?#") - strlen("file:")};
    if (slice_skip_prefix(&path, "//"))
        slice_skip_prefix(&path, "localhost");
    return host_absolute(host_adopt(url_decode(path)));
}

/* With these observed, a cached result is checked without running Git, and without a look at any
 * file that is not tracked. Returns false if there are none to stand for the repository. */
static bool observe_working_tree(const struct git_request *request, const char *folder)
{
    AUTO_ERROR unusable = {0};
    AUTO_STRINGS state = {0};
    AUTO_STRINGS tracked = {0};
    if (request->submodules || request->export_ignore ||
        !git_list_state_files(folder, &state, &unusable))
        return false;
    VECTOR_EACH (file, &state)
        host_observe(OBSERVED_CONTENTS, *file);
    if (!git_list_tracked(request, &(struct git_commit){.repository = (char *)folder}, &tracked,
                          &unusable))
        return false;
    VECTOR_EACH (relative, &tracked) {
        AUTO_FREE char *file = path_join(folder, *relative);
        host_observe(OBSERVED_ENTRY, file);
    }
    return true;
}

static bool has_working_tree(const char *folder)
{
    AUTO_FREE char *marker = path_join(folder, ".git");
    return file_exists(AT_FDCWD, marker);
}

struct host_checkout host_fetch_git(struct git_request request, const char *name)
{
    const char *folder = host_local_folder(request.url);
    bool is_working_tree = folder && !request.revision && !request.ref && has_working_tree(folder);
    request.url = folder ?: request.url;
    request.settings = fetcher_settings(host.options.fetcher);
    request.lifetime = download_lifetime();
    request.reporter = host.options.reporter;
    if (host.options.observations && (!request.revision || request.name_branch) &&
        !(is_working_tree && observe_working_tree(&request, folder)))
        host_observe(OBSERVED_UNREPEATABLE, "a Git repository");
    struct git_commit commit = find_commit(&request);

    const char *link = NULL;
    if (!commit.is_dirty)
        link = download_link(string_format("git %s %d %d %s", commit.revision, request.submodules,
                                           request.export_ignore, name));
    else if (host.options.settings->warn_dirty)
        host_warn("Git tree '%s' has uncommitted changes", commit.repository);
    symbol path = download_recall(link, UINT64_MAX);
    if (!path) {
        char *text = NULL;
        host_check((commit.is_dirty ? add_working_tree : add_commit)(&request, &commit, name, &text,
                                                                     &host.error));
        path = download_remember(link, text);
    }
    if (is_working_tree)
        origin_add(path, folder);
    return (struct host_checkout){tree_at(path, commit.time), commit};
}

static bool add_changeset(const struct mercurial_changeset *changeset, const char *name,
                          char **path, struct error *error)
{
    AUTO_STRINGS tracked = {0};
    if (!changeset->revision)
        return mercurial_list_tracked(changeset->repository, &tracked, error) &&
               add_tracked(changeset->repository, &tracked, name, path, error);
    AUTO_STAGING staging = {0};
    if (!staging_create(host.options.store, &staging, error))
        return false;
    AUTO_FREE char *tree = path_join(staging.path, "tree");
    struct store_source source = {.file = tree, .name = name, .likely_new = true};
    return mercurial_export(changeset, tree, error) &&
           store_add_source(host.options.store, &source, path, error);
}

struct host_tree host_fetch_mercurial(struct mercurial_request request, const char *name,
                                      struct mercurial_changeset *found)
{
    if (!request.revision)
        host_observe(OBSERVED_UNREPEATABLE, "a Mercurial repository");
    request.url = host_local_folder(request.url) ?: request.url;
    request.offline = fetcher_is_offline(host.options.fetcher);
    request.reporter = host.options.reporter;
    struct mercurial_changeset changeset = {0};
    if (!mercurial_find(&request, &changeset, &host.error)) {
        mercurial_changeset_free(&changeset);
        host_fail(&host.error);
    }
    *found = (struct mercurial_changeset){
        .repository = (char *)host_adopt(changeset.repository),
        .revision = changeset.revision ? (char *)host_adopt(changeset.revision) : NULL,
        .branch = (char *)host_adopt(changeset.branch),
        .number = changeset.number,
    };
    const char *link = NULL;
    if (found->revision)
        link = download_link(string_format("mercurial %s %s", found->revision, name));
    else if (host.options.settings->warn_dirty)
        host_warn("Mercurial tree '%s' has uncommitted changes", found->repository);
    symbol path = download_recall(link, UINT64_MAX);
    if (!path) {
        char *text = NULL;
        host_check(add_changeset(found, name, &text, &host.error));
        path = download_remember(link, text);
    }
    return tree_at(path, 0);
}
