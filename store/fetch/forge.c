#include "store/fetch/forge.h"

#include <errno.h>

#include "store/fetch/git/git.h"
#include "store/fetch/http.h"
#include "store/fetch/url.h"
#include "store/util/json.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { ANSWER_LIMIT = 256 << 20 }; /* GitHub describes a commit with its patches */

static const char *host_of(const struct forge_project *project)
{
    static const char *const public_hosts[] = {
        [FORGE_GITHUB] = "github.com",
        [FORGE_GITLAB] = "gitlab.com",
        [FORGE_SOURCEHUT] = "git.sr.ht",
    };
    return project->host ?: public_hosts[project->kind];
}

/* Of the entries "HOST[/OWNER[/NAME]]=TOKEN", the longest that matches wins. */
static const char *token_for(struct fetcher *fetcher, const struct forge_project *project)
{
    AUTO_FREE char *place =
        text_format("/%s/%s/%s", host_of(project), project->owner, project->name);
    struct slice best = {0};
    size_t longest = 0;
    VECTOR_EACH (entry, &fetcher_settings(fetcher)->access_tokens) {
        struct slice scope, token;
        if (!slice_cut(slice_of(*entry), '=', &scope, &token) || scope.length <= longest)
            continue;
        AUTO_FREE char *within = text_format("/%.*s", SLICE_PRINT(scope));
        if (path_is_within(place, within)) {
            longest = scope.length;
            best = token;
        }
    }
    /* Nix wants to be told the kind of a GitLab token. GitLab itself takes either as a bearer. */
    if (longest && !slice_skip_prefix(&best, "PAT:"))
        slice_skip_prefix(&best, "OAuth2:");
    return best.data;
}

/* The start of every address of the project, on its web site or in its forge's API. */
static void append_project(struct buffer *url, const struct forge_project *project, bool api)
{
    const char *host = host_of(project);
    bool is_gitlab = project->kind == FORGE_GITLAB;
    if (is_gitlab)
        buffer_format(url, "https://%s/api/v4/projects/", host);
    else if (!api)
        buffer_format(url, "https://%s/", host);
    else if (text_equal(host, "github.com"))
        buffer_format(url, "https://api.%s/repos/", host);
    else
        buffer_format(url, "https://%s/api/v3/repos/", host);
    /* Older locks have a GitLab subgroup's slash escaped already. */
    url_append_encoded(url, slice_of(project->owner), is_gitlab ? "%" : "");
    buffer_append_text(url, is_gitlab ? "%2F" : "/");
    url_append_encoded(url, slice_of(project->name), "");
}

/* libcurl keeps this header from any other host to which it is redirected. */
static bool get(struct fetcher *fetcher, const struct forge_project *project, const char *url,
                struct sink *sink, struct error *error)
{
    const char *token = token_for(fetcher, project);
    AUTO_FREE char *header = token ? text_format("Authorization: Bearer %s", token) : NULL;
    struct http_exchange exchange = {
        .url = url, .headers = (const char *const[]){header, NULL}, .sink = sink};
    if (fetch_exchange(fetcher, &exchange, error))
        return true;
    return !token && (error->system_code == ENOENT || error->system_code == EACCES) &&
           error_hint(error,
                      "check the names; a private repository, or a rate limit, needs the setting "
                      "'access-tokens = %s=TOKEN'",
                      host_of(project));
}

static bool ask(struct fetcher *fetcher, const struct forge_project *project, const char *question,
                struct buffer *answer, struct error *error)
{
    AUTO_BUFFER url = {0};
    append_project(&url, project, project->kind != FORGE_SOURCEHUT);
    buffer_append_text(&url, question);
    struct buffer_sink sink = buffer_sink(answer, ANSWER_LIMIT);
    return get(fetcher, project, url.data, &sink.sink, error);
}

static bool find_in_api(struct fetcher *fetcher, const struct forge_project *project,
                        const char *ref, char **revision, struct error *error)
{
    bool is_gitlab = project->kind == FORGE_GITLAB;
    AUTO_BUFFER question = {0};
    AUTO_BUFFER answer = {0};
    AUTO_JSON *json = NULL;
    buffer_append_text(&question, is_gitlab ? "/repository/commits?ref_name=" : "/commits/");
    url_append_encoded(&question, slice_of(ref ?: "HEAD"), "/");
    if (!ask(fetcher, project, question.data, &answer, error) ||
        !json_parse(buffer_slice(&answer), host_of(project), &json, error))
        return false;
    *revision = text_copy(is_gitlab ? json_text_at(json_array_get(json, 0), "id")
                                    : json_text_at(json, "sha"));
    return true;
}

/* SourceHut serves a repository's plain files. A line of info/refs is "COMMIT\tREF". */
static bool find_in_files(struct fetcher *fetcher, const struct forge_project *project,
                          const char *ref, char **revision, struct error *error)
{
    AUTO_BUFFER head = {0};
    AUTO_BUFFER refs = {0};
    if ((!ref && !ask(fetcher, project, "/HEAD", &head, error)) ||
        !ask(fetcher, project, "/info/refs", &refs, error))
        return false;
    struct slice wanted = ref ? slice_of(ref) : slice_trim(buffer_slice(&head));
    slice_skip_prefix(&wanted, "ref: refs/heads/");
    struct slice rest = buffer_slice(&refs);
    for (struct slice line, commit, name; !*revision && slice_next_line(&rest, &line);)
        if (slice_cut(line, '\t', &commit, &name) &&
            (slice_skip_prefix(&name, "refs/heads/") || slice_skip_prefix(&name, "refs/tags/")) &&
            slice_equal(name, wanted))
            *revision = slice_copy(commit);
    return true;
}

bool forge_find_commit(struct fetcher *fetcher, const struct forge_project *project,
                       const char *ref, char **revision, struct error *error)
{
    AUTO_FREE char *found = NULL;
    if (!(project->kind == FORGE_SOURCEHUT ? find_in_files : find_in_api)(fetcher, project, ref,
                                                                          &found, error))
        return false;
    if (!found || !git_revision_is_valid(found))
        return error_set(error, "%s knows no branch or tag '%s' of %s/%s", host_of(project),
                         ref ?: "HEAD", project->owner, project->name);
    *revision = TAKE(found);
    return true;
}

bool forge_download(struct fetcher *fetcher, const struct forge_project *project,
                    const char *revision, struct sink *sink, struct error *error)
{
    /* The public GitHub allows few calls of its API without a token, and its site takes none. */
    bool api = project->kind == FORGE_GITHUB &&
               (token_for(fetcher, project) || !text_equal(host_of(project), "github.com"));
    AUTO_BUFFER url = {0};
    append_project(&url, project, api);
    if (project->kind == FORGE_GITLAB)
        buffer_format(&url, "/repository/archive.tar.gz?sha=%s", revision);
    else
        buffer_format(&url, api ? "/tarball/%s" : "/archive/%s.tar.gz", revision);
    return get(fetcher, project, url.data, sink, error);
}
