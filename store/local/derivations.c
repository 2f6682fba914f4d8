#include "store/local/derivations.h"

#include <errno.h>

#include "store/util/file.h"

bool store_read_derivation(struct store *store, const char *path, struct derivation *derivation,
                           struct error *error)
{
    *derivation = (struct derivation){0};
    AUTO_FREE char *file = store_physical_path(store, path);
    AUTO_BUFFER text = {0};
    if (file_read(AT_FDCWD, file, DERIVATION_SIZE_LIMIT, &text, error))
        return derivation_parse(buffer_slice(&text), path, derivation, error);
    if (error->system_code != ENOENT)
        return false;
    error_set(error, "derivation '%s' is not in the store", path);
    return error_hint(error, "evaluating its expression writes it");
}
