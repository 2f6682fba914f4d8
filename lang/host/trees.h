/* The part of the host that brings whole trees into the store, for flakes and for the builtins that
 * fetch. Purity is the caller's to enforce here: it depends on whether a tree is locked, and on
 * whether the command line or an expression names it. */
#pragma once

#include "lang/host/host.h"
#include "store/fetch/forge.h"
#include "store/fetch/git/git.h"
#include "store/fetch/mercurial.h"

struct host_tree {
    symbol path;
    struct hash hash; /* of its NAR */
    int64_t modified; /* the time of its commit, or of its newest file */
};

/* Always downloads. `*link` is the answer's Link headers, or "". */
struct host_tree host_download_tree(const struct host_download *download, const char **link);

const char *host_find_forge_commit(const struct forge_project *project, const char *ref);

/* The absolute path that a path or a file: URL names; NULL for any other URL. */
const char *host_local_folder(const char *url);

struct host_checkout {
    struct host_tree tree;
    struct git_commit commit; /* its texts are collected memory */
};

/* The request's last three fields are filled in here. */
struct host_checkout host_fetch_git(struct git_request request, const char *name);

/* The texts of `found` are collected memory. */
struct host_tree host_fetch_mercurial(struct mercurial_request request, const char *name,
                                      struct mercurial_changeset *found);

/* Copies a file, or a folder with all that is in it. */
struct host_tree host_copy_folder(const char *path);

/* For a file that a tree lacks: fails, saying so, if that is because Git does not track it. */
void host_check_tracked(const char *path);

/* What is at a path, with links followed. `real`, which may be NULL, gets where they led. */
enum file_kind host_probe(const char *path, const char **real);

/* The text of a file, or NULL if there is none. */
const struct string *host_read_anywhere(const char *path);

/* Replaces a file of the user's. If `repository` is not NULL, Git is told to track it there. */
void host_write_back(const char *path, const struct string *text, const char *repository);

/* Notes in the user's cache, of what a download gave. Recalling gives NULL if there is none, or if
 * it `expires` and is older than a download without a hash may be. */
const struct string *host_recall(const char *key, bool expires);
void host_remember(const char *key, const struct string *note);
