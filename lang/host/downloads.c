/* Downloads during evaluation. One with a hash is looked for in the store first. One without is
 * remembered for a while, as a link in the user's cache that names the store path. */
#include "lang/host/private.h"

#include <unistd.h>

#include "store/fetch/http.h"
#include "store/fetch/unpack.h"
#include "store/fetch/url.h"
#include "store/local/add.h"
#include "store/local/commit.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

enum { EXIT_HASH_MISMATCH = 102 }; /* as for a build */

uint64_t download_lifetime(void)
{
    const struct fetch_settings *settings = fetcher_settings(host.options.fetcher);
    return settings->offline   ? UINT64_MAX
           : settings->refresh ? 0
                               : host.options.settings->tarball_ttl;
}

const char *download_link(const struct string *key)
{
    AUTO_ERROR ignored = {0};
    char *link = NULL;
    return user_cache_path("downloads", key->bytes, &link, &ignored) ? host_adopt(link) : NULL;
}

bool host_has_files(symbol path)
{
    char *text = (char *)symbol_text(path);
    return object_is_present(path) &&
           store_has_files(host.options.store, &(struct strings){&text, .count = 1});
}

symbol download_recall(const char *link, uint64_t lifetime)
{
    char *target = NULL;
    if (!link || !user_cache_is_fresh(link, lifetime) ||
        !file_read_link(AT_FDCWD, link, &target, &host.error))
        return 0;
    symbol path = symbol_from(host_adopt(target));
    return store_path_is_well_formed(slice_of(symbol_text(path))) && host_has_files(path) ? path
                                                                                          : 0;
}

symbol download_remember(const char *link, char *text)
{
    symbol path = symbol_from(host_adopt(text));
    object_create(path, (struct content_references){0})->withheld = false;
    if (link && !file_replace_link(AT_FDCWD, link, symbol_text(path), &host.error))
        error_clear(&host.error);
    return path;
}

/* An archive that holds one directory stands for that directory. */
static bool unpack(const struct staging *staging, const char *url, char **tree, int64_t *newest,
                   struct error *error)
{
    AUTO_CLOSE int directory = -1;
    AUTO_STRINGS entries = {0};
    AUTO_FREE char *shown = url_redact(url);
    AUTO_FREE char *root = path_join(staging->path, "tree");
    if (!directory_create(AT_FDCWD, root, 0755, error) ||
        !file_open(AT_FDCWD, root, O_RDONLY | O_DIRECTORY, &directory, error) ||
        !unpack_archive(staging->descriptor, "download", directory,
                        &(struct unpack_options){.name = shown, .newest = newest}, error) ||
        !listing_read(root, &entries, error))
        return false;
    bool is_wrapped = entries.count == 1 && entries.items[0][0] == FILE_DIRECTORY;
    *tree = is_wrapped ? path_join(root, entries.items[0] + 1) : TAKE(root);
    return true;
}

/* The store's own words about a wrong hash would name the staging directory. */
static bool explain_refusal(const struct host_download *download, struct store_source source,
                            struct error *error)
{
    AUTO_ERROR ignored = {0};
    AUTO_FREE char *shown = url_redact(download->url);
    struct hash actual;
    source.expected = NULL;
    if (!download->expected || !store_source_hash(&source, &actual, &ignored) ||
        hash_equal(&actual, download->expected))
        return error_context(error, "cannot store '%s'", shown);
    error_set(error, "hash mismatch in '%s':\n  specified: %s\n        got: %s", shown,
              hash_text(download->expected, HASH_SRI).text, hash_text(&actual, HASH_SRI).text);
    error->exit_status = EXIT_HASH_MISMATCH;
    return false;
}

/* What a download tells beside its files. */
struct receipt {
    char *path;
    int64_t modified;
    struct buffer link;
};

static bool receive(const struct host_download *download, const struct staging *staging,
                    struct receipt *receipt, struct error *error)
{
    AUTO_CLOSE int file = -1;
    if (!file_open(staging->descriptor, "download", O_WRONLY | O_CREAT | O_EXCL, &file, error))
        return false;
    struct file_sink sink = file_sink(file, "the download");
    struct http_exchange exchange = {
        .url = download->url, .sink = &sink.sink, .link = &receipt->link};
    struct fetcher *fetcher = host.options.fetcher;
    return (download->project
                ? forge_download(fetcher, download->project, download->revision, &sink.sink, error)
                : fetch_exchange(fetcher, &exchange, error)) &&
           (close(file_take(&file)) == 0 || error_system(error, "cannot write the download"));
}

static bool fetch(const struct host_download *download, struct receipt *receipt,
                  struct error *error)
{
    AUTO_STAGING staging = {0};
    AUTO_FREE char *tree = NULL;
    if (!staging_create(host.options.store, &staging, error) ||
        !receive(download, &staging, receipt, error) ||
        (download->unpack && !unpack(&staging, download->url, &tree, &receipt->modified, error)))
        return false;
    AUTO_FREE char *file = path_join(staging.path, "download");
    struct store_source source = {
        .file = tree ? tree : file,
        .name = download->name,
        .flat = !download->unpack && !download->as_tree,
        .expected = download->expected,
        .likely_new = true,
    };
    return store_add_source(host.options.store, &source, &receipt->path, error) ||
           explain_refusal(download, source, error);
}

struct host_tree host_download_tree(const struct host_download *download, const char **link)
{
    struct receipt receipt = {0};
    bool fetched = fetch(download, &receipt, &host.error);
    *link = host_adopt(buffer_take(&receipt.link));
    host_check(fetched);
    return tree_at(download_remember(NULL, receipt.path), receipt.modified);
}

const char *host_find_forge_commit(const struct forge_project *project, const char *ref)
{
    char *revision = NULL;
    host_check(forge_find_commit(host.options.fetcher, project, ref, &revision, &host.error));
    return host_adopt(revision);
}

symbol host_download(const struct host_download *download)
{
    const char *link = NULL;
    symbol path = 0;
    if (download->expected) {
        path = host_find_content(download->name, !download->unpack, download->expected);
    } else {
        host_observe(OBSERVED_UNREPEATABLE, "a download");
        if (!url_has_scheme(download->url, "file"))
            link = download_link(
                string_format("%d %s %s", download->unpack, download->name, download->url));
        path = download_recall(link, download_lifetime());
    }
    if (path && host_has_files(path))
        return path;
    struct receipt receipt = {0};
    bool fetched = fetch(download, &receipt, &host.error);
    buffer_free(&receipt.link);
    host_check(fetched);
    return download_remember(link, receipt.path);
}
