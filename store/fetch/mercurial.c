#include "store/fetch/mercurial.h"

#include <errno.h>
#include <unistd.h>

#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/lock_wait.h"
#include "store/util/path.h"
#include "store/util/process.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* HGPLAIN keeps the user's aliases and language out of the output. */
static bool hg(const char *repository, const char *const *arguments, struct buffer *output,
               struct error *error)
{
    AUTO_STRINGS environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(*variable, "HGPLAIN"))
            strings_add(&environment, *variable);
    strings_add(&environment, "HGPLAIN=1");
    AUTO_STRINGS command = {0};
    strings_add_words(&command, SLICE("hg --noninteractive --cwd"));
    strings_add(&command, repository);
    while (*arguments)
        strings_add(&command, *arguments++);
    AUTO_BUFFER discarded = {0};
    struct process process = {(const char *const *)command.items,
                              .environment = (const char *const *)environment.items};
    return process_capture(process, output ?: &discarded, error) ||
           (error->system_code == ENOENT && error_hint(error, "install Mercurial"));
}

/* In quotes, a name cannot be taken for a query. */
static bool look_up(const char *name, struct mercurial_changeset *changeset, struct error *error)
{
    AUTO_BUFFER query = {0};
    buffer_append_text(&query, "--rev='");
    for (const char *next = name; *next; next++)
        buffer_format(&query, "\\x%02x", (unsigned char)*next);
    buffer_append_char(&query, '\'');
    AUTO_BUFFER answer = {0};
    if (!hg(changeset->repository,
            ARGUMENTS("log", query.data, "--limit=1", "--template={node} {rev} {branch}"), &answer,
            error))
        return false;
    struct slice revision, number, rest;
    if (!slice_cut(buffer_slice(&answer), ' ', &revision, &rest) ||
        !slice_cut(rest, ' ', &number, &rest))
        return error_set(error, "there is no revision '%s'", name);
    changeset->revision = slice_copy(revision);
    changeset->number = strtoll(number.data, NULL, 10);
    changeset->branch = slice_copy(rest);
    return true;
}

static const char *wanted_by(const struct mercurial_request *request)
{
    return request->revision ?: request->ref ?: "default";
}

static bool find_local(const struct mercurial_request *request,
                       struct mercurial_changeset *changeset, struct error *error)
{
    AUTO_FREE char *marker = path_join(changeset->repository, ".hg");
    if (!file_exists(AT_FDCWD, marker))
        return error_set(error, "it is not the top of a Mercurial repository");
    AUTO_BUFFER changes = {0};
    AUTO_BUFFER branch = {0};
    if (!request->revision && !request->ref &&
        !hg(changeset->repository, ARGUMENTS("status", "--modified", "--added", "--removed"),
            &changes, error))
        return false;
    if (changes.length == 0)
        return look_up(wanted_by(request), changeset, error);
    if (!hg(changeset->repository, ARGUMENTS("branch"), &branch, error))
        return false;
    changeset->branch = slice_copy(slice_trim(buffer_slice(&branch)));
    return true;
}

static bool find_remote(const struct mercurial_request *request,
                        struct mercurial_changeset *changeset, struct error *error)
{
    AUTO_CLOSE int lock = -1;
    if (!user_cache_path("mercurial", request->url, &changeset->repository, error) ||
        !directory_create(AT_FDCWD, changeset->repository, 0700, error) ||
        !file_open(AT_FDCWD, changeset->repository, O_RDONLY | O_DIRECTORY, &lock, error) ||
        !lock_wait_for_file(lock, changeset->repository, request->reporter, error) ||
        (!file_exists(lock, ".hg") && !hg(changeset->repository, ARGUMENTS("init"), NULL, error)))
        return false;
    AUTO_ERROR absent = {0};
    if ((request->revision || request->offline) && look_up(wanted_by(request), changeset, &absent))
        return true;
    if (request->offline)
        return error_set(error, "it has not been fetched yet, and kiln is offline");
    AUTO_FREE char *shown = url_redact(request->url);
    report(request->reporter, REPORT_NOTICE, "fetching Mercurial repository %s", shown);
    return hg(changeset->repository, ARGUMENTS("pull", "--quiet", "--", request->url), NULL,
              error) &&
           look_up(wanted_by(request), changeset, error);
}

bool mercurial_find(const struct mercurial_request *request, struct mercurial_changeset *changeset,
                    struct error *error)
{
    if (request->url[0] == '/')
        changeset->repository = text_copy(request->url);
    else if (url_has_scheme(request->url, "file") &&
             !url_file_path(request->url, &changeset->repository, error))
        return false;
    AUTO_FREE char *shown = url_redact(request->url);
    return (changeset->repository ? find_local : find_remote)(request, changeset, error) ||
           error_context(error, "cannot use Mercurial repository '%s'", shown);
}

void mercurial_changeset_free(struct mercurial_changeset *changeset)
{
    free(changeset->repository);
    free(changeset->revision);
    free(changeset->branch);
    *changeset = (struct mercurial_changeset){0};
}

bool mercurial_export(const struct mercurial_changeset *changeset, const char *destination,
                      struct error *error)
{
    /* The destination is a format, in which a percent sign starts a placeholder. */
    AUTO_BUFFER format = {0};
    for (const char *next = destination; *next; next++)
        buffer_append(&format, *next == '%' ? "%%" : next, *next == '%' ? 2 : 1);
    return hg(changeset->repository,
              ARGUMENTS("archive", "--config=ui.archivemeta=false", "--type=files", "--rev",
                        changeset->revision, "--", format.data),
              NULL, error);
}

bool mercurial_list_tracked(const char *repository, struct strings *paths, struct error *error)
{
    AUTO_BUFFER listed = {0};
    if (!hg(repository,
            ARGUMENTS("status", "--clean", "--modified", "--added", "--no-status", "--print0"),
            &listed, error))
        return false;
    struct slice rest = buffer_slice(&listed);
    for (struct slice path; slice_next_field(&rest, '\0', &path);)
        for (size_t length = 1; length <= path.length; length++)
            if (length == path.length || path.data[length] == '/')
                strings_add_slice(paths, (struct slice){path.data, length});
    return true;
}
