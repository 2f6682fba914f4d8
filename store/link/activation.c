#include "store/link/activation.h"

#include <fnmatch.h>

#include "store/link/relocation.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/process.h"
#include "store/util/text.h"

#define HOST_PATH "/usr/local/bin:/usr/bin:/bin"
#define VARIABLES_FILE "variables-1"

enum { OUTPUT_LIMIT = 64 << 20 };

/* Each argument is a command. What they print must not mix with the variables. */
static const char driver[] =
    "exec 3>&1 >&2\n"
    "addToSearchPath() { local v=$1 f; shift; for f; do\n"
    "  [[ ! -d $f ]] || export \"$v=${!v:+${!v}:}$f\"; done; }\n"
    "buildInputs=(\"$CONDA_PREFIX\") nativeBuildInputs=(\"$CONDA_PREFIX\") kilnCommands=(\"$@\")\n"
    "set --\n"
    "for kilnIndex in \"${!kilnCommands[@]}\"; do\n"
    "  eval \"${kilnCommands[kilnIndex]}\"; set +eu\n"
    "done\n"
    "for kilnName in $(compgen -e); do printf '%s=%s\\0' \"$kilnName\" \"${!kilnName}\"; done "
    ">&3\n";

static json_t *expand(struct layout *layout, json_t *value)
{
    if (json_is_string(value)) {
        AUTO_FREE char *text = relocation_expand(layout, json_string_value(value));
        return json_string(text);
    }
    json_t *copy = json_copy(value), *item;
    const char *name;
    size_t index;
    json_object_foreach (value, name, item)
        json_object_set_new(copy, name, expand(layout, item));
    json_array_foreach (value, index, item)
        json_array_set_new(copy, index, expand(layout, item));
    return copy;
}

json_t *activation_describe(struct layout *layout)
{
    json_t *shell = json_pack("{si s{} s{} ss s[] s{}}", "version", 1, "variables", "prepend",
                              "hook", "", "setupHooks", "overrides");
    json_object_update_new(shell, expand(layout, json_object_get(layout->description, "shell")));
    return shell;
}

static bool add_variable_file(const struct layout *layout, const char *name, json_t *shell,
                              struct error *error)
{
    AUTO_FREE char *file = path_join(layout->target.prefix, name);
    AUTO_BUFFER text = {0};
    AUTO_JSON *variables = NULL;
    if (!file_read(AT_FDCWD, file, OUTPUT_LIMIT, &text, error) ||
        !json_parse(buffer_slice(&text), file, &variables, error))
        return false;
    json_object_update(json_object_get(shell, "variables"), variables);
    return true;
}

static void list_matching(const struct layout *layout, const char *pattern, struct strings *names)
{
    VECTOR_EACH (slot, &layout->entries)
        if (text_starts_with(slot->key, "etc/") && fnmatch(pattern, slot->key, FNM_PATHNAME) == 0)
            strings_add(names, slot->key);
    strings_make_set(names);
}

/* The scripts see nothing of the user's but the home, so that the record holds for any shell. */
static json_t *variables_before(const json_t *shell)
{
    json_t *before = json_copy(json_object_get(shell, "variables")), *folders;
    const char *name;
    json_object_foreach (json_object_get(shell, "prepend"), name, folders) {
        AUTO_STRINGS list = {0};
        json_to_strings(folders, &list);
        if (text_equal(name, "PATH"))
            strings_add(&list, HOST_PATH);
        AUTO_FREE char *joined = strings_join(&list, ":");
        json_object_set_new(before, name, json_string(joined));
    }
    json_object_set_new(before, "HOME", json_string(getenv("HOME") ?: "/"));
    return before;
}

/* bash's own, and the copies that a script keeps for a deactivation that never comes. */
static bool is_bookkeeping(const char *name)
{
    static const char *const patterns[] = {"_",    "PWD",      "OLDPWD",       "SHLVL",
                                           "HOME", "*BACKUP*", "_CONDA_SET_*", "_OLD_*"};
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static void record(json_t *shell, const char *name, const char *value)
{
    json_t *prepend = json_object_get(shell, "prepend");
    bool extends = json_object_get(prepend, name) || text_equal(name, "LD_LIBRARY_PATH") ||
                   text_equal(name, "PYTHONPATH") || text_equal(name, "XDG_DATA_DIRS");
    if (!extends) {
        json_object_set_new(json_object_get(shell, "variables"), name, json_string(value));
        return;
    }
    AUTO_STRINGS folders = {0};
    AUTO_STRINGS of_host = {0};
    struct slice rest = SLICE(HOST_PATH), field;
    while (slice_next_field(&rest, ':', &field))
        strings_add_slice(&of_host, field);
    for (rest = slice_of(value); slice_next_field(&rest, ':', &field);) {
        AUTO_FREE char *folder = slice_copy(field);
        if (*folder && !strings_contain(&of_host, folder) && !strings_contain(&folders, folder))
            strings_add(&folders, folder);
    }
    json_object_set_new(prepend, name, json_from_strings(&folders));
}

static bool run_commands(struct layout *layout, const struct strings *commands, json_t *shell,
                         struct error *error)
{
    AUTO_JSON *before = variables_before(shell);
    AUTO_STRINGS arguments = {0};
    AUTO_STRINGS variables = {0};
    const char *name;
    json_t *value;
    json_object_foreach (before, name, value)
        if (json_is_string(value))
            strings_add_owned(&variables, text_format("%s=%s", name, json_string_value(value)));
    strings_add_owned(&arguments, layout_find(layout, "bin/bash")
                                      ? path_join(layout->target.prefix, "bin/bash")
                                      : text_copy("bash"));
    strings_add_words(&arguments, SLICE("--norc -c"));
    strings_add(&arguments, driver);
    strings_add(&arguments, "activation");
    strings_add_all(&arguments, commands);

    AUTO_BUFFER output = {0};
    const struct process process = {(const char *const *)arguments.items,
                                    .environment = (const char *const *)variables.items};
    if (!process_capture(process, &output, error))
        return false;
    if (!output.length)
        return error_set(error, "one of them ended the shell");
    struct slice rest = buffer_slice(&output), line, key, text;
    while (slice_next_field(&rest, '\0', &line)) {
        AUTO_FREE char *variable = slice_cut(line, '=', &key, &text) ? slice_copy(key) : NULL;
        const char *old = variable ? json_text_at(before, variable) : NULL;
        if (variable && !is_bookkeeping(variable) && !(old && text_equal(old, text.data)))
            record(shell, variable, text.data);
    }
    return true;
}

bool activation_run(struct layout *layout, json_t *shell, struct error *error)
{
    AUTO_STRINGS files = {0};
    AUTO_STRINGS scripts = {0};
    AUTO_STRINGS commands = {0};
    list_matching(layout, "etc/conda/env_vars.d/*", &files);
    list_matching(layout, "etc/conda/activate.d/*.sh", &scripts);
    VECTOR_EACH (name, &files)
        if (!add_variable_file(layout, *name, shell, error))
            return false;
    VECTOR_EACH (name, &scripts) {
        AUTO_FREE char *quoted = text_shell_quote(*name);
        strings_add_owned(&commands, text_format("source \"$CONDA_PREFIX\"/%s", quoted));
    }
    json_to_strings(json_object_get(shell, "setupHooks"), &commands);
    if (commands.count && !run_commands(layout, &commands, shell, error))
        return error_context(error, "cannot run the packages' activation scripts");
    json_object_update(json_object_get(shell, "variables"), json_object_get(shell, "overrides"));
    json_object_del(shell, "overrides");
    json_object_del(shell, "setupHooks");
    return true;
}

bool activation_save(const struct layout *layout, const json_t *shell, const char *records,
                     struct error *error)
{
    AUTO_FREE char *file = path_join(records, VARIABLES_FILE);
    AUTO_BUFFER text = {0};
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(shell, "variables"), name, value)
        if (text_starts_with(json_string_value(value) ?: "", layout->target.prefix))
            buffer_format(&text, "%s=%s%c", name, json_string_value(value), '\0');
    return file_replace(AT_FDCWD, file, buffer_slice(&text), 0666, false, error);
}
