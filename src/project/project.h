/* A Nix file with a `requests` attribute, its lock, and its pyproject.toml if it has one: a
 * project's kiln.nix, or a file in pkgs/locks. They are changed in memory, and then written
 * together. */
#pragma once

#include "src/project/requests.h"
#include "src/resolve/evaluation.h"
#include "store/util/buffer.h"

struct project_file {
    char *path;             /* absolute; NULL if the project has no such file */
    struct buffer original; /* as it was on disk; empty if it was not there */
    struct buffer text;     /* with our edits */
};

struct project {
    struct invocation *invocation;
    char *folder;
    struct project_file nix, pyproject, lock_file;
    json_t *original_lock;
    json_t *lock; /* with our changes */

    /* From project_evaluate: */
    json_t *requests;   /* NULL if there are none: then it is locked for its package set alone */
    json_t *offsets;    /* where in `nix.text` each name, such as "requests.conda", is defined */
    json_t *inspection; /* what `inspect` of pkgs/binaries/requests.nix makes of them and `lock` */
};

/* The absolute path of `file`, or of the nearest kiln.nix if that is NULL. */
bool project_find(const char *file, char **path, struct error *error);

/* Reads the lock, and the Nix file unless it has yet to be written. */
bool project_load(struct invocation *invocation, const char *path, struct project *project,
                  struct error *error);

/* Evaluates the requests as they now stand in memory. They need no lock. */
bool project_evaluate(struct project *project, struct error *error);

/* All three of the above. */
bool project_read(struct invocation *invocation, const char *file, struct project *project,
                  struct error *error);

/* What pkgs/binaries/staleness.nix expects of each section of `lock`, by environment and key. */
bool project_digest_lock(const struct project *project, json_t **digests, struct error *error);

/* Whether it is a kiln.nix. */
bool project_is_main(const struct project *project);

/* Waits until no other kiln is changing a project in the folder. Closing `*guard` lets them go on.
 */
bool project_exclude_others(struct reporter *reporter, const char *folder, int *guard,
                            struct error *error);

/* The path of a file that has changed on disk since it was read, or NULL. */
const char *project_changed_file(const struct project *project);

/* Writes the files that have changed in memory: all of them, even after Ctrl-C, or none. */
bool project_write(struct project *project, struct error *error);

void project_free(struct project *project);
#define AUTO_PROJECT CLEANUP(project_free) struct project

/* Reads a TOML document, whose dates become strings. `origin` names it in messages. */
bool project_parse_toml(struct invocation *invocation, struct slice text, const char *origin,
                        json_t **document, struct error *error);
