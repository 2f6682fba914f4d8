/* From a request to a commit that is on this machine. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "store/fetch/git/command.h"
#include "store/fetch/git/git.h"
#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/interrupt.h"
#include "store/util/lock_wait.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

bool git_revision_is_valid(const char *text)
{
    size_t length = strspn(text, "0123456789abcdefABCDEF");
    return text[length] == '\0' && (length == 40 || length == 64);
}

/* Runs a command that prints one line. */
static bool ask(const char *repository, const char *const *arguments, char **answer,
                struct error *error)
{
    AUTO_BUFFER output = {0};
    if (!git_run((struct git_command){.repository = repository, .arguments = arguments}, &output,
                 error))
        return false;
    *answer = slice_copy(slice_trim(buffer_slice(&output)));
    return true;
}

/* The commit that a name stands for, or NULL. */
static char *look_up(const char *repository, const char *name)
{
    AUTO_ERROR absent = {0};
    AUTO_FREE char *peeled = text_format("%s^{commit}", name);
    char *revision = NULL;
    ask(repository, GIT_ARGUMENTS("rev-parse", "--verify", "--end-of-options", peeled), &revision,
        &absent);
    return revision;
}

static bool refuse_absent(const struct git_request *request, struct error *error)
{
    const char *wanted = request->revision ? request->revision : request->ref;
    error_set(error, "there is no commit '%s'", wanted ? wanted : "HEAD");
    return request->revision && !request->all_refs &&
           error_hint(error, "name its branch with 'ref', or pass 'allRefs = true'");
}

/* One process tells all that is needed of a working tree. Headers start with "# ", and any other
 * line is a change. */
static bool find_in_working_tree(const struct git_request *request, struct git_commit *commit,
                                 struct error *error)
{
    AUTO_FREE char *status = NULL;
    if (!ask(commit->repository,
             GIT_ARGUMENTS("status", "--porcelain=v2", "--branch", "--no-ahead-behind",
                           "--no-renames", "--untracked-files=no",
                           request->submodules ? "--ignore-submodules=untracked"
                                               : "--ignore-submodules=all"),
             &status, error))
        return false;
    for (struct slice rest = slice_of(status), line; slice_next_line(&rest, &line);) {
        if (!slice_skip_prefix(&line, "# "))
            commit->is_dirty = true;
        else if (slice_skip_prefix(&line, "branch.oid ") && !slice_is(line, "(initial)"))
            commit->revision = slice_copy(line);
        else if (slice_skip_prefix(&line, "branch.head ") && !slice_is(line, "(detached)"))
            commit->branch = text_format("refs/heads/%.*s", SLICE_PRINT(line));
    }
    commit->is_dirty |= !commit->revision;
    return true;
}

static bool find_local(const struct git_request *request, struct git_commit *commit,
                       struct error *error)
{
    const char *wanted = request->revision ? request->revision : request->ref;
    AUTO_FREE char *marker = path_join(commit->repository, ".git");
    AUTO_FREE char *objects = path_join(commit->repository, "objects");
    bool has_working_tree = file_exists(AT_FDCWD, marker);
    if (!has_working_tree && !file_exists(AT_FDCWD, objects))
        return error_set(error, "it is not the top of a Git repository");
    if (has_working_tree && !wanted)
        return find_in_working_tree(request, commit, error);
    /* This shows that git can be run, and accepts the repository. */
    AUTO_FREE char *nothing = NULL;
    if (!ask(commit->repository, GIT_ARGUMENTS("rev-parse"), &nothing, error))
        return false;
    AUTO_ERROR detached = {0};
    if (request->name_branch && !request->ref)
        ask(commit->repository, GIT_ARGUMENTS("symbolic-ref", "HEAD"), &commit->branch, &detached);
    commit->revision = look_up(commit->repository, wanted ? wanted : "HEAD");
    return commit->revision || refuse_absent(request, error);
}

static bool fetch(const struct git_request *request, const char *repository, const char *refspec,
                  struct error *error)
{
    if (request->settings->offline)
        return error_set(error, "it has not been fetched yet, and kiln is offline");
    AUTO_FREE char *shown = url_redact(request->url);
    report(request->reporter, REPORT_NOTICE, "fetching Git repository %s", shown);
    const char *const *arguments =
        GIT_ARGUMENTS("fetch", "--quiet", "--no-tags", request->shallow ? "--depth=1" : "--quiet",
                      "--", request->url, refspec);
    return git_run((struct git_command){repository, arguments, .network = request->settings}, NULL,
                   error);
}

/* A ref is fetched under a name of our own, and a file of that name tells when. */
static bool fetch_ref(const struct git_request *request, struct git_commit *commit,
                      struct error *error)
{
    const char *ref = request->ref ? request->ref : "HEAD";
    struct hash digest = hash_of(HASH_SHA256, slice_of(ref));
    AUTO_FREE char *name = text_format("refs/kiln/%s", hash_text(&digest, HASH_BASE32).text);
    AUTO_FREE char *stamp = path_join(commit->repository, path_base_name(name));
    AUTO_FREE char *refspec = text_format("+%s:%s", ref, name);
    if (request->revision || !user_cache_is_fresh(stamp, request->lifetime)) {
        if (!fetch(request, commit->repository, refspec, error) ||
            !file_write(AT_FDCWD, stamp, slice_of(ref), 0600, error))
            return false;
    }
    commit->revision = look_up(commit->repository, request->revision ? request->revision : name);
    return true;
}

static bool fetch_revision(const struct git_request *request, struct git_commit *commit,
                           struct error *error)
{
    if (request->all_refs) {
        if (!fetch(request, commit->repository, "+refs/*:refs/all/*", error))
            return false;
    } else {
        /* Most servers hand out any commit by its hash. */
        AUTO_FREE char *refspec = text_format("+%1$s:refs/kiln/%1$s", request->revision);
        if (!fetch(request, commit->repository, refspec, error))
            return error->system_code != ETIMEDOUT && interrupt_check(error) &&
                   fetch_ref(request, commit, error);
    }
    commit->revision = look_up(commit->repository, request->revision);
    return true;
}

/* A git that was killed leaves its locks behind, and every later one would refuse to work. */
static void remove_stale_locks(int repository, const char *folder)
{
    AUTO_STRINGS names = {0};
    AUTO_ERROR absent = {0};
    directory_list(repository, folder, &names, &absent);
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);
        if (text_ends_with(*name, ".lock") && !text_equal(*name, "packed-refs.lock"))
            unlinkat(repository, path, 0);
        else if (text_starts_with(path, "refs/"))
            remove_stale_locks(repository, path);
    }
}

/* The answer starts with "ref: refs/heads/main\tHEAD". A commit is of use without it. */
static void find_remote_branch(const struct git_request *request, struct git_commit *commit)
{
    AUTO_ERROR unknown = {0};
    AUTO_BUFFER answer = {0};
    struct git_command command = {
        commit->repository, GIT_ARGUMENTS("ls-remote", "--symref", "--", request->url, "HEAD"),
        .network = request->settings};
    if (request->name_branch && !request->ref && !request->settings->offline &&
        git_run(command, &answer, &unknown) && text_starts_with(buffer_text(&answer), "ref: ")) {
        const char *name = answer.data + strlen("ref: ");
        commit->branch = slice_copy((struct slice){name, strcspn(name, "\t")});
    }
}

static bool find_remote(const struct git_request *request, struct git_commit *commit,
                        struct error *error)
{
    AUTO_CLOSE int lock = -1;
    AUTO_FREE char *nothing = NULL;
    if (!user_cache_path(request->shallow ? "git-shallow" : "git", request->url,
                         &commit->repository, error) ||
        !directory_create(AT_FDCWD, commit->repository, 0700, error) ||
        !file_open(AT_FDCWD, commit->repository, O_RDONLY | O_DIRECTORY, &lock, error))
        return false;
    /* Without it, as on NFS, git's own locks make one of two fetches fail rather than wait. */
    if (!lock_wait_for_file(lock, commit->repository, request->reporter, error))
        return false;
    remove_stale_locks(lock, ".");
    remove_stale_locks(lock, "refs");
    if (!ask(commit->repository, GIT_ARGUMENTS("init", "--quiet", "--bare", "--template="),
             &nothing, error))
        return false;
    find_remote_branch(request, commit);
    if (request->revision)
        commit->revision = look_up(commit->repository, request->revision);
    return commit->revision ||
           ((request->revision ? fetch_revision : fetch_ref)(request, commit, error) &&
            (commit->revision || refuse_absent(request, error)));
}

static bool ask_number(const char *repository, const char *const *arguments, int64_t *number,
                       struct error *error)
{
    AUTO_FREE char *answer = NULL;
    if (!ask(repository, arguments, &answer, error))
        return false;
    *number = strtoll(answer, NULL, 10);
    return true;
}

static bool describe(const struct git_request *request, struct git_commit *commit,
                     struct error *error)
{
    const char *repository = commit->repository;
    AUTO_FREE char *is_shallow = NULL;
    if (!ask_number(repository, GIT_ARGUMENTS("rev-list", "--timestamp", "-1", commit->revision),
                    &commit->time, error))
        return false;
    if (request->shallow || commit->is_dirty)
        return true;
    if (!ask(repository, GIT_ARGUMENTS("rev-parse", "--is-shallow-repository"), &is_shallow, error))
        return false;
    if (text_equal(is_shallow, "true")) {
        error_set(error, "it is a shallow clone, so its commits cannot be counted");
        return error_hint(error, "pass 'shallow = true'");
    }
    return ask_number(repository, GIT_ARGUMENTS("rev-list", "--count", commit->revision),
                      &commit->count, error);
}

/* Counting a long history takes seconds, and a commit's never changes. */
static bool describe_once(const struct git_request *request, struct git_commit *commit,
                          struct error *error)
{
    AUTO_ERROR uncached = {0};
    AUTO_FREE char *key = text_format("%s %d %s", commit->revision,
                                      request->shallow || commit->is_dirty, commit->repository);
    AUTO_FREE char *link = NULL;
    AUTO_FREE char *known = NULL;
    if (user_cache_path("git-commits", key, &link, &uncached) &&
        file_read_link(AT_FDCWD, link, &known, &uncached)) {
        char *rest = NULL;
        commit->time = strtoll(known, &rest, 10);
        commit->count = strtoll(rest, NULL, 10);
        return true;
    }
    if (!describe(request, commit, error))
        return false;
    known = text_format("%" PRId64 " %" PRId64, commit->time, commit->count);
    if (link)
        file_replace_link(AT_FDCWD, link, known, &uncached);
    return true;
}

bool git_find_commit(const struct git_request *request, struct git_commit *commit,
                     struct error *error)
{
    if (request->url[0] == '/')
        commit->repository = text_copy(request->url);
    else if (url_has_scheme(request->url, "file") &&
             !url_file_path(request->url, &commit->repository, error))
        return false;
    AUTO_FREE char *shown = url_redact(request->url);
    return ((commit->repository ? find_local : find_remote)(request, commit, error) &&
            (!commit->revision || describe_once(request, commit, error))) ||
           error_context(error, "cannot use Git repository '%s'", shown);
}

void git_commit_free(struct git_commit *commit)
{
    free(commit->repository);
    free(commit->revision);
    free(commit->branch);
    *commit = (struct git_commit){0};
}
