/* Depth first, with a stack of its own, so that no depth of graph can exhaust the thread's. */
#include "store/realise/derivation_check.h"

#include "store/format/derivation_hash.h"
#include "store/local/derivations.h"
#include "store/util/map.h"
#include "store/util/text.h"

struct check_visit {
    const char *path;
    struct derivation derivation;
    size_t next_input;
};

struct check_walk {
    struct store *store;
    struct map identities; /* of each file that was met; NULL while it is on the stack */
    VECTOR(struct check_visit) stack;
};

static void walk_free(struct check_walk *walk)
{
    VECTOR_EACH (open, &walk->stack)
        derivation_free(&open->derivation);
    free(walk->stack.items);
    VECTOR_EACH (entry, &walk->identities)
        free(entry->value);
    map_free(&walk->identities);
}

static bool enter(struct check_walk *walk, const char *path, struct error *error)
{
    if (!map_add(&walk->identities, path))
        return map_get(&walk->identities, path) || error_set(error, "'%s' depends on itself", path);
    VECTOR_PUSH(&walk->stack, (struct check_visit){.path = path});
    return store_read_derivation(walk->store, path,
                                 &walk->stack.items[walk->stack.count - 1].derivation, error);
}

static bool check_outputs(const struct derivation *derivation,
                          const struct derivation_identity *inputs, struct error *error)
{
    AUTO_FREE struct store_path *computed =
        memory_zeroed(derivation->outputs.count, sizeof *computed);
    if (!derivation_compute_outputs(derivation, inputs, computed, error))
        return false;
    for (size_t i = 0; i < derivation->outputs.count; i++) {
        const struct derivation_output *output = &derivation->outputs.items[i];
        if (!text_equal(output->path, computed[i].text))
            return error_set(error, "its output '%s' should be '%s'", output->path,
                             computed[i].text);
        /* The hash leaves this value out. */
        const char *variable = derivation_variable(derivation, output->name);
        if (variable && !text_equal(variable, output->path))
            return error_set(error, "its variable '%s' is not that output's path", output->name);
    }
    return true;
}

static bool leave(struct check_walk *walk, struct error *error)
{
    const struct check_visit *top = &walk->stack.items[--walk->stack.count];
    AUTO_DERIVATION derivation = top->derivation;
    AUTO_VECTOR(struct derivation_identity) inputs = {0};
    for (size_t i = 0; i < top->next_input; i++) {
        const struct derivation_identity *input =
            map_get(&walk->identities, derivation.inputs.items[i].path);
        VECTOR_PUSH(&inputs, *input);
    }
    if (!check_outputs(&derivation, inputs.items, error)) {
        error_context(error, "the derivation '%s' was forged or altered", top->path);
        return error_hint(error, "evaluate its expression yourself, or run 'kiln store verify'");
    }
    struct derivation_identity *identity = NEW(struct derivation_identity);
    *identity = derivation_identity(&derivation, inputs.items);
    map_put(&walk->identities, top->path, identity);
    return true;
}

/* The path of a fixed output owes nothing to its inputs. */
static bool step(struct check_walk *walk, struct error *error)
{
    struct check_visit *top = &walk->stack.items[walk->stack.count - 1];
    if (derivation_is_fixed(&top->derivation) || top->next_input == top->derivation.inputs.count)
        return leave(walk, error);
    return enter(walk, top->derivation.inputs.items[top->next_input++].path, error);
}

static bool visit(struct check_walk *walk, const char *path, struct error *error)
{
    if (!enter(walk, path, error))
        return false;
    while (walk->stack.count > 0)
        if (!step(walk, error))
            return false;
    return true;
}

bool derivation_check(struct store *store, const struct strings *derivations, struct error *error)
{
    CLEANUP(walk_free) struct check_walk walk = {.store = store};
    VECTOR_EACH (path, derivations)
        if (!visit(&walk, *path, error))
            return false;
    return true;
}

bool derivation_find_outputs(struct store *store, const struct derivation *derivation,
                             struct store_path *paths, struct error *error)
{
    CLEANUP(walk_free) struct check_walk walk = {.store = store};
    AUTO_VECTOR(struct derivation_identity) inputs = {0};
    VECTOR_EACH (input, &derivation->inputs) {
        if (!visit(&walk, input->path, error))
            return false;
        VECTOR_PUSH(&inputs, *(struct derivation_identity *)map_get(&walk.identities, input->path));
    }
    return derivation_compute_outputs(derivation, inputs.items, paths, error);
}
