/* Installables: the operands that say what a command is about. One is a store path (logical,
 * physical, or a link to one such as ./result), an attribute path in the expression that the
 * flags choose, or an output of a flake. Each may end in "^out,dev" or "^*". */
#pragma once

#include "src/resolve/evaluation.h"
#include "store/format/derived_path.h"

struct installable {
    /* For an attribute without a caret, the outputs are `meta.outputsToInstall`, else the first.
     * A bare .drv path stands for that file, not for its outputs. */
    struct derived_path target;
    char *label;   /* as the user would type it, for messages */
    char *program; /* the name in bin/ that `run` starts: `meta.mainProgram`, else the package's */
    bool is_preferred; /* whether `target` is the request's preferred attribute of the package */
    bool is_app; /* it is one of the things that a flake's app needs, and `program` is a whole path
                  */
};

struct installables {
    struct installable *items;
    size_t count;
    size_t capacity;
};

/* Appends what each operand stands for: one item, or several for a set or list of derivations.
 * With no operands, that is the expression's `default` attribute if it has one, else all of it.
 * Afterwards every .drv file is valid in the invocation's store, and nothing else has been built
 * unless the expression imported it. Store paths alone start no evaluator. */
bool installables_resolve(struct invocation *invocation, const struct evaluation_flags *flags,
                          const struct strings *operands, struct installables *installables,
                          struct error *error);

/* Which outputs of a flake are searched before its packages. */
enum installable_purpose { PURPOSE_PACKAGE, PURPOSE_APP, PURPOSE_SHELL };

/* The same, for commands that want something particular. */
struct installable_request {
    const struct evaluation_flags *flags;
    const struct strings *operands;
    const char *first_choice; /* with no operands, an attribute to try before `default`; or NULL */
    /* Where a package has a derivation under this name, that stands for it: "prefix", for one with
     * its dependencies around it, suits running. May be NULL. */
    const char *preferred;
    const char *second_best; /* likewise, where it has none of that name. May be NULL. */
    /* A set in which to look for an attribute that the expression itself lacks. May be NULL. */
    const char *fallback_set;
    bool all_outputs; /* without a caret, take every output */
    enum installable_purpose purpose;
    /* Called in the evaluator with each package, and its index in the result. May be NULL. */
    void (*inspect)(struct tagged_word *package, size_t index, void *context);
    void *context;
};
bool installables_find(struct invocation *invocation, const struct installable_request *request,
                       struct installables *installables, struct error *error);

/* Appends the logical paths that the installables have or would have once built. With
 * `derivations`, it is their .drv files instead: for a plain store path, its deriver. */
bool installables_paths(struct invocation *invocation, const struct installables *installables,
                        bool derivations, struct strings *paths, struct error *error);

/* Builds them, and appends their paths. */
bool installables_realise(struct invocation *invocation, const struct installables *installables,
                          struct strings *paths, struct error *error);

/* Whether an operand that is no flake is a store path rather than an attribute path. */
bool installable_is_store_path(const char *operand);

/* Where there is a kiln.nix, "." and ".#NAME" mean the project and its attribute. */
const char *installable_without_flake(const char *operand);

/* For --stdin: adds the words of standard input. */
bool installables_read_operands(struct strings *operands, struct error *error);

void installables_free(struct installables *installables);
#define AUTO_INSTALLABLES CLEANUP(installables_free) struct installables
