#include "src/cli/nix_habits.h"

#include "store/util/text.h"

static const char *look_up(const char *const (*pairs)[2], struct slice key)
{
    while ((*pairs)[0] && !slice_is(key, (*pairs)[0]))
        pairs++;
    return (*pairs)[1];
}

const char *nix_flag_translation(struct slice name)
{
    static const char *const translations[][2] = {
        {"ignore-env", "ignore-environment"},
        {"keep-env-var", "keep"},
        {"unset-env-var", "unset"},
        {"unpack", "phase=unpack"},
        {"configure", "phase=configure"},
        {"build", "phase=build"},
        {"check", "phase=check"},
        {"install", "phase=install"},
        {"system", "eval-system"},
        {"no-net", "offline"},
        {"debug", "verbose"},
        {0},
    };
    return look_up(translations, name);
}

bool nix_flag_is_needless(struct slice name, bool *takes_value)
{
    *takes_value =
        slice_is(name, "experimental-features") || slice_is(name, "extra-experimental-features");
    return *takes_value || slice_is(name, "fallback");
}

const char *nix_habit_advice(const char *typed)
{
    static const char no_profiles[] =
        "kiln has no profiles: 'kiln add' gives a project a package, and 'kiln build -o LINK' "
        "keeps one";
    static const char *const advice[][2] = {
        {"-A", "name the attribute without a flag, as in: kiln build -f FILE ATTRIBUTE"},
        {"-E", "write it out: --expr"},
        {"-p", "name packages without a flag, as in: kiln shell -f '<kiln>' cmake"},
        {"--profile", no_profiles},
        {"profile", no_profiles},
        {"flake init", "a project is a kiln.nix, which 'kiln init' starts"},
        {"flake info", "did you mean 'kiln flake metadata'?"},
        {"registry", "name a registry file with the setting 'flake-registry'"},
        {"--update-input", "write: kiln flake update INPUT"},
        {"update", "'kiln lock --update' moves a project to newer versions"},
        {"remove", "take the package out of 'requests' in kiln.nix, and run 'kiln lock'"},
        {"config", "'kiln help settings' lists the settings"},
        {"show-derivation", "did you mean 'kiln derivation show'?"},
        {"store add-path", "did you mean 'kiln store add'?"},
        {"store add-file", "did you mean 'kiln store add --mode flat'?"},
        {"hash to-sri", "did you mean 'kiln hash convert --to sri'?"},
        {0},
    };
    return look_up(advice, slice_of(typed));
}
