#include "src/shell/entry.h"

#include <paths.h>
#include <pwd.h>
#include <unistd.h>

#include "src/resolve/realise.h"
#include "src/shell/interactive.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define FIELD(name) offsetof(struct entry_flags, name)

const struct flag entry_flags_table[] = {
    {"command", 'c', FLAG_REST, FIELD(command), "PROGRAM ARGUMENT...",
     .help = "run this in place of your shell; all that follows belongs to it"},
    {"ignore-environment", 'i', FLAG_SWITCH, FIELD(ignore_environment),
     .help = "start with almost no variables, and read no start-up files"},
    {"keep", 'k', FLAG_REPEATED, FIELD(kept), "NAME",
     .help = "keep this variable in spite of --ignore-environment"},
    {"unset", 'u', FLAG_REPEATED, FIELD(unset), "NAME", .help = "drop this variable"},
    {"set-env-var", 's', FLAG_REPEATED, FIELD(set), "NAME VALUE", .help = "set this variable"},
    {0},
};

static char *user_shell(void)
{
    const char *shell = getenv("SHELL");
    if (shell && *shell)
        return text_copy(shell);
    const struct passwd *account = getpwuid(getuid());
    return text_copy(account && *account->pw_shell ? account->pw_shell : _PATH_BSHELL);
}

/* What stays says who and where the user is. The host's basic programs stay within reach. */
static void clear_variables(const struct strings *also_kept)
{
    AUTO_STRINGS names = {0};
    AUTO_STRINGS texts = {0};
    strings_add_words(&names, SLICE("HOME USER LOGNAME SHELL TERM TZ"));
    strings_add_all(&names, also_kept);
    VECTOR_EACH (name, &names)
        VECTOR_PUSH(&texts, text_copy(getenv(*name)));
    clearenv();
    for (size_t i = 0; i < names.count; i++)
        if (texts.items[i])
            setenv(names.items[i], texts.items[i], true);
}

/* Someone who has loaded a module may expect its headers. */
static void warn_of_hidden_headers(struct invocation *invocation,
                                   const struct shell_environment *environment)
{
    AUTO_STRINGS own = {0};
    shell_environment_directories(environment, "C_INCLUDE_PATH", &own);
    struct slice rest = slice_of(getenv("CPATH") ?: ""), field;
    while (own.count && slice_next_field(&rest, ':', &field)) {
        AUTO_FREE char *folder = slice_copy(field);
        AUTO_STRINGS names = {0};
        AUTO_ERROR unreadable = {0};
        directory_list(AT_FDCWD, folder, &names, &unreadable);
        for (size_t i = 0; i < names.count * own.count; i++) {
            const char *name = names.items[i / own.count];
            AUTO_FREE char *header = path_join(own.items[i % own.count], name);
            AUTO_FREE char *physical = environment->on_host
                                           ? text_copy(header)
                                           : store_physical_path(invocation->store, header);
            if (file_exists(AT_FDCWD, physical)) {
                report(invocation->reporter, REPORT_WARNING,
                       "CPATH offers '%s/%s', and the shell uses its own instead", folder, name);
                return;
            }
        }
    }
}

static void prepare(struct invocation *invocation, const struct entry_flags *flags,
                    struct shell_environment *environment)
{
    if (flags->ignore_environment)
        clear_variables(&flags->kept);
    VECTOR_EACH (name, &flags->unset)
        unsetenv(*name);
    warn_of_hidden_headers(invocation, environment);
    shell_environment_clear_way(environment);
    for (size_t i = 0; i < flags->set.count; i += 2)
        setenv(flags->set.items[i], flags->set.items[i + 1], true);
    setenv("PATH", _PATH_DEFPATH, false);
    /* Prompts such as starship's look for this one. */
    if (environment->path)
        shell_environment_set(environment, "IN_NIX_SHELL",
                              flags->ignore_environment ? "pure" : "impure");
    if (invocation->settings.store.root)
        shell_environment_set(environment, "KILN_STORE", store_root(invocation->store));
}

static bool execute(struct invocation *invocation, const struct shell_environment *environment,
                    char *const *arguments, struct error *error)
{
    return (environment->on_host ? invocation_execute_on_host
                                 : invocation_execute)(invocation, arguments, error);
}

bool shell_enter(struct invocation *invocation, const struct entry_flags *flags,
                 struct shell_environment *environment, struct error *error)
{
    AUTO_STRINGS arguments = {0};
    AUTO_FREE char *shell = flags->command.count ? NULL : user_shell();
    prepare(invocation, flags, environment);
    if (shell && isatty(STDIN_FILENO)) {
        return interactive_prepare(shell, !flags->ignore_environment, environment, &arguments,
                                   error) &&
               execute(invocation, environment, arguments.items, error);
    }
    shell_environment_apply(environment);
    AUTO_BUFFER hook = {0};
    shell_environment_print_hook(environment, &hook);
    if (hook.length > 0)
        bash_before(hook.data, &arguments);
    if (shell)
        strings_add(&arguments, shell);
    strings_add_all(&arguments, &flags->command);
    return execute(invocation, environment, arguments.items, error);
}

bool shell_run_phases(struct invocation *invocation, const struct entry_flags *flags,
                      struct shell_environment *environment, const struct strings *phases,
                      struct error *error)
{
    if (flags->command.count > 0)
        return error_set(error, "--command and --phase exclude each other");
    prepare(invocation, flags, environment);
    shell_environment_apply(environment);
    AUTO_BUFFER script = {0};
    bash_print_setup(environment, &script);
    buffer_append_text(&script,
                       "declare -F runPhase >/dev/null || {\n"
                       "  echo 'error: this is not a package, so it has no phases' >&2; exit 1; }\n"
                       "set -eo pipefail\n");
    VECTOR_EACH (phase, phases) {
        /* Other package sets put "Phase" in the names. */
        AUTO_FREE char *name =
            text_format(shell_environment_phases(environment) ? "%s" : "%sPhase", *phase);
        buffer_append_text(&script, "runPhase ");
        script_append_word(&script, name);
        buffer_append_char(&script, '\n');
    }
    return execute(invocation, environment, (char *[]){"bash", "--norc", "-c", script.data, NULL},
                   error);
}
