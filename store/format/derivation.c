#include "store/format/derivation.h"

#include "store/util/encoding.h"

void derivation_free(struct derivation *derivation)
{
    VECTOR_EACH (input, &derivation->inputs)
        free(input->outputs.items);
    free(derivation->outputs.items);
    free(derivation->inputs.items);
    free(derivation->sources.items);
    free(derivation->arguments.items);
    free(derivation->environment.items);
    free(derivation->storage);
    *derivation = (struct derivation){0};
}

/* For arrays of structs that start with their key. */
static int compare_key(const void *key, const void *item)
{
    return strcmp(key, *(const char *const *)item);
}

const struct derivation_output *derivation_find_output(const struct derivation *derivation,
                                                       const char *output)
{
    return bsearch(output, derivation->outputs.items, derivation->outputs.count,
                   sizeof *derivation->outputs.items, compare_key);
}

const char *derivation_output_path(const struct derivation *derivation, const char *output)
{
    const struct derivation_output *found = derivation_find_output(derivation, output);
    return found ? found->path : NULL;
}

const char *derivation_variable(const struct derivation *derivation, const char *name)
{
    if (derivation->environment.count == 0)
        return NULL;
    const struct derivation_variable *found =
        bsearch(name, derivation->environment.items, derivation->environment.count, sizeof *found,
                compare_key);
    return found ? found->value : NULL;
}

struct derivation_placeholder derivation_placeholder(const char *output)
{
    struct hasher hasher = hasher_start(HASH_SHA256);
    hasher_add(&hasher, "nix-output:", strlen("nix-output:"));
    hasher_add(&hasher, output, strlen(output));
    struct hash hash = hasher_finish(&hasher);
    struct derivation_placeholder placeholder = {"/"};
    base32_encode(hash.bytes, hash_size(HASH_SHA256), placeholder.text + 1);
    return placeholder;
}
