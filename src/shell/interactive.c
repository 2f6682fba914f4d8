#include "src/shell/interactive.h"

#include <sys/mman.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/stream.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

#define PROMPT_MARK "(kiln) "

void bash_print_setup(const struct shell_environment *environment, struct buffer *script)
{
    const char *phases = shell_environment_phases(environment);
    if (phases) {
        buffer_append_text(script, "source ");
        script_append_word(script, phases);
        buffer_append_char(script, '\n');
    }
    shell_environment_print_hook(environment, script);
}

void bash_before(const char *script, struct strings *arguments)
{
    /* Under ssh, bash would read ~/.bashrc even for a command. */
    strings_add_words(arguments, SLICE("bash --norc -c"));
    strings_add_owned(
        arguments,
        text_format("kilnCommand=(\"$@\")\nset --\n%sexec -- \"${kilnCommand[@]}\"", script));
    strings_add(arguments, "kiln");
}

/* The script is a file with no name, which bash closes when it has read it. */
static bool prepare_bash(const char *shell, bool reads_files,
                         const struct shell_environment *environment, struct strings *arguments,
                         struct error *error)
{
    int file = memfd_create("bashrc", 0);
    if (file < 0)
        return error_system(error, "cannot make a start-up file for bash");
    AUTO_BUFFER script = {0};
    buffer_format(&script, "exec %d<&-\n%s", file,
                  reads_files ? "if [ -e ~/.bashrc ]; then . ~/.bashrc; fi\n" : "");
    shell_environment_print_clearing(environment, &script);
    shell_environment_print(environment, &script);
    buffer_append_text(&script, "PS1=\"" PROMPT_MARK "$PS1\"\n");
    bash_print_setup(environment, &script);
    strings_add(arguments, shell);
    strings_add(arguments, "--rcfile");
    strings_add_owned(arguments, text_format("/proc/self/fd/%d", file));
    strings_add(arguments, "-i");
    struct file_sink sink = file_sink(file, "a start-up file for bash");
    return sink_write(&sink.sink, script.data, script.length, error);
}

/* How a shell sets the variable %1$s from __kiln_%1$s, and then drops that. */
struct dialect {
    const char *assign;
    const char *prepend;
};

static const struct dialect zsh = {
    .assign = "export %1$s=\"$__kiln_%1$s\"; unset __kiln_%1$s\n",
    .prepend = "export %1$s=\"$__kiln_%1$s${%1$s:+:$%1$s}\"; unset __kiln_%1$s\n",
};

static const struct dialect fish = {
    .assign = "set -gx %1$s \"$__kiln_%1$s\"; set -e __kiln_%1$s\n",
    .prepend =
        "set -gx %1$s (string join -n : -- \"$__kiln_%1$s\" \"$%1$s\"); set -e __kiln_%1$s\n",
};

/* The hook is bash, so bash runs it first, and leaves each variable of the environment under
 * another name; of a search path, only what was put in front. `restore` puts them in their places.
 */
static void hand_over(const struct shell_environment *environment, const struct dialect *dialect,
                      struct strings *arguments, struct buffer *restore)
{
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    const char *name;
    json_t *content;
    json_object_foreach (json_object_get(environment->description, "variables"), name, content) {
        buffer_format(&after, "export __kiln_%1$s=\"${%1$s-}\"\n", name);
        buffer_format(restore, dialect->assign, name);
    }
    json_object_foreach (json_object_get(environment->description, "prepend"), name, content) {
        buffer_format(&before, "__kiln_%1$s=${%1$s-}\n", name);
        buffer_format(&after,
                      "kilnOuter=$__kiln_%1$s; export __kiln_%1$s=\"${%1$s%%:\"$kilnOuter\"}\"\n"
                      "if [[ $kilnOuter ]]; then %1$s=$kilnOuter; else unset %1$s; fi\n",
                      name);
        buffer_format(restore, dialect->prepend, name);
    }
    shell_environment_print(environment, &before);
    shell_environment_print_hook(environment, &before);
    buffer_append_slice(&before, buffer_slice(&after));
    bash_before(buffer_text(&before), arguments);
}

/* zsh has no flag for a start-up file, so ZDOTDIR leads it to these two, which read the user's. */
#define ZSH_USER_DIRECTORY \
    "if [[ -n $__kiln_zdotdir ]]; then ZDOTDIR=$__kiln_zdotdir; else unset ZDOTDIR; fi\n"
#define ZSH_READ(file)                                     \
    "if [[ -n $__kiln_reads && -e ${ZDOTDIR:-$HOME}/" file \
    " ]]; then source ${ZDOTDIR:-$HOME}/" file "; fi\n"

static const char zshenv[] = "__kiln_own=$ZDOTDIR\n" ZSH_USER_DIRECTORY ZSH_READ(
    ".zshenv") "__kiln_zdotdir=${ZDOTDIR-} ZDOTDIR=$__kiln_own\n";

static const char zshrc[] = ZSH_USER_DIRECTORY ZSH_READ(
    ".zshrc") "eval \"$__kiln_restore\"\n"
              "unset __kiln_own __kiln_reads __kiln_restore __kiln_zdotdir\n"
              "PS1=\"" PROMPT_MARK "$PS1\"\n";

static bool write_start_up_file(const char *directory, const char *name, const char *text,
                                struct error *error)
{
    AUTO_FREE char *path = path_join(directory, name);
    return file_replace(AT_FDCWD, path, slice_of(text), 0600, false, error);
}

static bool prepare_zsh(const char *shell, bool reads_files,
                        const struct shell_environment *environment, struct strings *arguments,
                        struct error *error)
{
    AUTO_FREE char *directory = NULL;
    if (!user_cache_path("zsh", KILN_VERSION, &directory, error) ||
        !directory_create(AT_FDCWD, directory, 0700, error) ||
        !write_start_up_file(directory, ".zshenv", zshenv, error) ||
        !write_start_up_file(directory, ".zshrc", zshrc, error))
        return false;
    AUTO_BUFFER restore = {0};
    hand_over(environment, &zsh, arguments, &restore);
    setenv("__kiln_restore", buffer_text(&restore), true);
    setenv("__kiln_reads", reads_files ? "yes" : "", true);
    setenv("__kiln_zdotdir", getenv("ZDOTDIR") ? getenv("ZDOTDIR") : "", true);
    setenv("ZDOTDIR", directory, true);
    strings_add(arguments, shell);
    strings_add(arguments, "-i");
    return true;
}

static void prepare_fish(const char *shell, bool reads_files,
                         const struct shell_environment *environment, struct strings *arguments)
{
    AUTO_BUFFER restore = {0};
    hand_over(environment, &fish, arguments, &restore);
    /* The user's prompt runs first, so that it sees the status of the last command. */
    buffer_append_text(&restore, "functions --copy fish_prompt __kiln_prompt\n"
                                 "function fish_prompt\n"
                                 "  set -l prompt (__kiln_prompt | string collect -N)\n"
                                 "  printf '%s' '" PROMPT_MARK "' $prompt\n"
                                 "end\n");
    strings_add(arguments, shell);
    if (!reads_files)
        strings_add(arguments, "--no-config");
    strings_add(arguments, "--init-command");
    strings_add(arguments, restore.data);
}

bool interactive_prepare(const char *shell, bool reads_start_up_files,
                         const struct shell_environment *environment, struct strings *arguments,
                         struct error *error)
{
    const char *kind = path_base_name(shell);
    if (text_equal(kind, "bash"))
        return prepare_bash(shell, reads_start_up_files, environment, arguments, error);
    if (text_equal(kind, "zsh"))
        return prepare_zsh(shell, reads_start_up_files, environment, arguments, error);
    if (text_equal(kind, "fish")) {
        prepare_fish(shell, reads_start_up_files, environment, arguments);
        return true;
    }
    AUTO_BUFFER script = {0};
    shell_environment_print(environment, &script);
    shell_environment_print_hook(environment, &script);
    bash_before(buffer_text(&script), arguments);
    strings_add(arguments, shell);
    return true;
}
