#include "src/resolve/chosen_paths.h"

#include "src/cli/invocation.h"
#include "src/resolve/installable.h"
#include "store/util/map.h"
#include "store/util/text.h"

#define FIELD(name) offsetof(struct path_choice, name)

const struct flag path_choice_table[] = {
    {"all", 0, FLAG_SWITCH, FIELD(all), .help = "take every path in the store"},
    {"recursive", 'r', FLAG_SWITCH, FIELD(recursive), .help = "take the paths' closures"},
    {"derivation", 0, FLAG_SWITCH, FIELD(derivation),
     .help = "take the .drv files instead of their outputs"},
    {"stdin", 0, FLAG_SWITCH, FIELD(standard_input),
     .help = "read more installables from standard input"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

static bool resolve(struct invocation *invocation, const struct evaluation_flags *flags,
                    const struct strings *operands, bool derivation, struct strings *paths,
                    struct error *error)
{
    AUTO_INSTALLABLES installables = {0};
    AUTO_STRINGS named = {0};
    AUTO_MAP seen = {0};
    struct store *store = NULL;
    if (!invocation_store(invocation, &store, error) ||
        !installables_resolve(invocation, flags, operands, &installables, error) ||
        !installables_paths(invocation, &installables, derivation, &named, error))
        return false;
    VECTOR_EACH (path, &named)
        if (map_add(&seen, *path))
            strings_add(paths, *path);
    return true;
}

bool invocation_chosen_paths(struct invocation *invocation, const struct path_choice *choice,
                             struct strings *paths, struct error *error)
{
    struct store *store = NULL;
    if (choice->standard_input && !installables_read_operands(&invocation->operands, error))
        return false;
    if (choice->all && invocation->operands.count > 0)
        return error_set(error, "--all takes no path such as '%s'", invocation->operands.items[0]);
    if (choice->all)
        return invocation_store(invocation, &store, error) && store_list(store, paths, error);
    if (choice->standard_input && invocation->operands.count == 0)
        return invocation_store(invocation, &store, error);

    AUTO_STRINGS named = {0};
    AUTO_PATH_INFOS closure = {0};
    if (!resolve(invocation, &choice->evaluation, &invocation->operands, choice->derivation,
                 choice->recursive ? &named : paths, error) ||
        (choice->recursive && !store_query_closure(invocation->store, &named, &closure, error)))
        return false;
    VECTOR_EACH (info, &closure)
        strings_add(paths, info->path);
    return true;
}

bool invocation_chosen_path(struct invocation *invocation, const struct evaluation_flags *flags,
                            const char *operand, bool derivation, char **path, struct error *error)
{
    AUTO_STRINGS operands = {0};
    AUTO_STRINGS paths = {0};
    strings_add(&operands, operand);
    if (!resolve(invocation, flags, &operands, derivation, &paths, error))
        return false;
    if (paths.count != 1) {
        error_set(error, "'%s' stands for %zu paths, not one", operand, paths.count);
        return error_hint(error, "name one package, and one of its outputs as in 'NAME^out'");
    }
    *path = text_copy(paths.items[0]);
    return true;
}
