/* Turning requests into a lock's packages. kiln solves nothing itself: it runs micromamba, uv or
 * apt, shut off from the machine's own configuration, on the mirror that kiln would download from.
 */
#pragma once

#include "src/cli/command.h"
#include "src/project/requests.h"
#include "store/util/json.h"

struct solver_flags {
    bool host_solvers;
    char *debian_keyring;
};

/* For a FLAG_GROUP over a `struct solver_flags`. */
extern const struct flag solver_flags_table[];

/* One section to solve. It owns its sets, and borrows the rest. */
struct solve_request {
    struct invocation *invocation;
    const struct solver_flags *flags;
    enum registry registry;
    const struct strings *requests; /* checked, and at least one */
    const char *target;             /* see `struct registry_names`; may be NULL */
    const char *date;               /* now, as Debian's snapshot service writes it */
    struct strings requested;       /* the set of names in `requests` */
    json_t *previous;               /* packages to keep where they still fit; may be NULL */
    struct strings updated;         /* the set of those that need not be kept */
    json_t *conda;                  /* the packages of the conda section; may be NULL */
};

/* Adds an entry, as doc/lock.md describes them, for each package of the solution. */
bool solver_solve(const struct solve_request *solve, json_t *packages, struct error *error);

void solve_request_free(struct solve_request *solve);
#define AUTO_SOLVE_REQUEST CLEANUP(solve_request_free) struct solve_request
