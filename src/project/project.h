/* A Nix file with a `requests` attribute: a project's kiln.nix, a template, or one in pkgs/locks.
 */
#pragma once

#include "src/project/requests.h"
#include "src/resolve/evaluation.h"
#include "store/util/buffer.h"

struct project {
    char *file; /* absolute */
    struct buffer text;
    struct requests requests;
    bool has_requests; /* a kiln.nix may have none, and be locked for its package set alone */
    /* Where in `text` the names `requests`, and those of its lists, are defined; 0 if nowhere. */
    size_t requests_offset;
    size_t list_offsets[REGISTRY_COUNT];
};

/* Evaluates the requests, which need no lock. With no `file`, it takes the nearest kiln.nix. */
bool project_read(struct invocation *invocation, const char *file, struct project *project,
                  struct error *error);

/* Whether its lock pins the package set, as that of a kiln.nix does. */
bool project_is_pinned(const struct project *project);

/* Adds requests, in place of any for the same packages, to `requests` and to `text`, where all else
 * stays as the user wrote it. Fails if the list is computed rather than written out.
 * Wheels that would have no Python get one. */
bool project_add(struct project *project, const struct requests *additions, struct error *error);

/* Writes `text` to `file`, or to what that is a link to. */
bool project_write(const struct project *project, struct error *error);

void project_free(struct project *project);
#define AUTO_PROJECT CLEANUP(project_free) struct project
