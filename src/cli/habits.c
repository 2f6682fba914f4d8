#include "src/cli/habits.h"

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

const char *habit_advice(const char *typed)
{
    static const char no_profiles[] =
        "kiln has no profiles: 'kiln add' gives a project a package, and 'kiln build -o LINK' "
        "keeps one";
    static const char newer[] = "'kiln lock --update [NAME]' moves a project to newer versions";
    static const char one_off[] = "'kiln shell --pypi ruff -c ruff' runs a tool without a project";
    static const char collect[] = "'kiln store gc' deletes what no project needs";
    static const char strict[] = "leave it out: only 'add', 'remove' and 'lock' change the lock, "
                                 "and a stale one is an error";
    static const char named[] = "an extra or a group is an environment, as in 'kiln install NAME'";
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
        {"update", newer},
        {"upgrade", newer},
        {"--upgrade", newer},
        {"--upgrade-package", newer},
        {"sync", "'kiln install' makes the environment match the lock"},
        {"venv", "'kiln init' starts a project, and 'kiln install' makes its environment"},
        {"create", "an environment belongs to a folder: run 'kiln init' there, then 'kiln add'"},
        {"env", "'kiln init' takes an environment.yml, and 'kiln install' makes its environment"},
        {"activate", "'kiln develop' opens a shell in the environment"},
        {"deactivate", "'exit' leaves the shell of 'kiln develop'"},
        {"shell-hook", "'kiln print-dev-env' prints the environment's variables"},
        {"pip", "'kiln add --pypi NAME' adds a package, and 'kiln list' lists them"},
        {"python", "'kiln add python=3.12' chooses a Python, and 'kiln develop -c python' runs it"},
        {"uninstall", "did you mean 'kiln remove'?"},
        {"tool", one_off},
        {"exec", one_off},
        {"clean", collect},
        {"cache", collect},
        {"publish", "'kiln export --format wheel' writes dist/, which uv or twine can upload"},
        {"--locked", strict},
        {"--frozen", strict},
        {"--extra", named},
        {"--group", named},
        {"config", "'kiln help settings' lists the settings"},
        {"show-derivation", "did you mean 'kiln derivation show'?"},
        {"store add-path", "did you mean 'kiln store add'?"},
        {"store add-file", "did you mean 'kiln store add --mode flat'?"},
        {"hash to-sri", "did you mean 'kiln hash convert --to sri'?"},
        {0},
    };
    return look_up(advice, slice_of(typed));
}

const char *habit_flag_advice(const char *command, const char *flag)
{
    static const char channel[] =
        "conda-forge is the default; for another, write: kiln add --channel NAME PACKAGE";
    static const char requirements[] =
        "'kiln init --from FILE' starts a project from a file, and 'kiln add --pypi' takes names";
    static const char environment[] = "name an environment without a flag, as in 'kiln develop "
                                      "test'; 'kiln add --pypi --editable FOLDER' adds a folder";
    static const char *const advice[][2] = {
        {"add -c", channel},         {"install -c", channel},
        {"add -r", requirements},    {"install -r", requirements},
        {"develop -e", environment}, {"install -e", environment},
        {"shell -e", environment},   {0},
    };
    AUTO_FREE char *both = text_format("%s %s", command, flag);
    return look_up(advice, slice_of(both)) ?: habit_advice(flag);
}

char *habit_operand_advice(const char *command, const char *operand)
{
    if (text_equal(command, "run") || text_equal(command, "develop"))
        return text_format("to run a program in the environment, write: kiln develop -c %s%s",
                           text_ends_with(operand, ".py") ? "python " : "", operand);
    if (text_equal(command, "install"))
        return text_format("to get a package, write: kiln add %s", operand);
    return NULL;
}
