#include "src/resolve/programs.h"

#include "src/cli/invocation.h"
#include "src/resolve/evaluation_cache.h"
#include "store/link/environment.h"
#include "store/link/host_glibc.h"
#include "store/local/gc/roots.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/view/view.h"

/* What conda-forge's packages and manylinux wheels are locked for. */
#define BASELINE_GLIBC "2.28"

bool programs_can_use_folders(void)
{
    return host_glibc_offers(BASELINE_GLIBC);
}

bool programs_prefer_folders(struct invocation *invocation, struct store *store)
{
    return invocation->settings.build.sandbox_choice != SANDBOX_ONLY_TRACED &&
           !view_is_needless(store_directory(store)) && !view_can_mount(store_directory(store)) &&
           programs_can_use_folders();
}

struct installable_request programs_request(const struct evaluation_flags *flags,
                                            const struct strings *operands, bool folders)
{
    return (struct installable_request){
        flags, operands, .preferred = folders ? "realFolder" : "prefix", .second_best = "prefix"};
}

bool programs_link(struct invocation *invocation, struct strings *homes, bool *on_host,
                   struct error *error)
{
    struct linker linker = {invocation->store, invocation->reporter,
                            invocation->settings.environment.link_mode,
                            .durable = !invocation->settings.store.skip_sync};
    *on_host = true;
    VECTOR_EACH (home, homes) {
        AUTO_JSON *state = NULL;
        if (!environment_is_description(linker.store, *home)) {
            *on_host = false;
            continue;
        }
        if (!environment_link(&linker, *home, NULL, &state, error))
            return false;
        free(*home);
        *home = text_copy(json_text_at(state, "prefix"));
    }
    return !*on_host || store_keep_roots_after_exec(linker.store, error);
}

static bool produce(struct invocation *invocation, const struct installable_request *request,
                    struct strings *paths, struct error *error)
{
    AUTO_INSTALLABLES found = {0};
    return installables_find(invocation, request, &found, error) &&
           installables_realise(invocation, &found, paths, error);
}

bool programs_obtain(struct invocation *invocation, const struct installable_request *request,
                     struct strings *homes, bool *on_host, struct error *error)
{
    return evaluation_cached(invocation, request, produce, homes, error) &&
           programs_link(invocation, homes, on_host, error);
}

char *programs_physical_path(struct store *store, const char *file)
{
    return path_is_within(file, STORE_DIRECTORY) ? store_physical_path(store, file)
                                                 : text_copy(file);
}
