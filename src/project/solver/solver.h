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

/* Minor versions with which a package that had no fitting wheel would have one; 0 if none. */
struct solver_advice {
    unsigned glibc;
    unsigned python;
};

/* One section to solve. It owns `previous` and `updated`, and borrows the rest. */
struct solve_request {
    struct invocation *invocation;
    const struct solver_flags *flags;
    enum registry registry;
    const char *environment;
    const char *folder;     /* the project's */
    const json_t *input;    /* a section as in doc/lock.md, without packages but with credentials */
    char *date;             /* a snapshot's: now, which solving for Debian makes its Release's */
    json_t *previous;       /* packages to keep where they still fit; may be NULL */
    struct strings updated; /* the set of those that need not be kept */
    json_t *conda;          /* the packages of the conda section; may be NULL */
    const json_t *pins;     /* see `struct relock`; may be NULL */
    bool wheels_only;
    struct solver_advice *advice;
};

/* Adds an entry, as doc/lock.md describes them, for each package of the solution. */
bool solver_solve(const struct solve_request *solve, json_t *packages, struct error *error);

/* Adds to `versions` an array for each of the packages that the section's registry has. A name may
 * hold "*", but for PyPI, whose indexes cannot be searched. */
bool solver_list_versions(const struct solve_request *solve, const struct strings *names,
                          json_t *versions, struct error *error);

void solve_request_free(struct solve_request *solve);
#define AUTO_SOLVE_REQUEST CLEANUP(solve_request_free) struct solve_request
