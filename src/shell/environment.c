#include "src/shell/environment.h"

#include <ctype.h>

#include "store/util/file.h"
#include "store/util/text.h"

enum { DESCRIPTION_LIMIT = 64 << 20 };

struct shell_environment shell_environment_empty(void)
{
    return (struct shell_environment){
        .description = json_pack("{si s{} s{} ss}", "version", SHELL_FORMAT_VERSION, "variables",
                                 "prepend", "hook", ""),
    };
}

static json_t *member(const struct shell_environment *environment, const char *name)
{
    return json_object_get(environment->description, name);
}

bool shell_name_is_valid(const char *name)
{
    if (!*name || isdigit((unsigned char)*name))
        return false;
    while (isalnum((unsigned char)*name) || *name == '_')
        name++;
    return *name == '\0';
}

static bool is_well_formed(const struct shell_environment *environment)
{
    const char *name;
    json_t *content;
    json_object_foreach (member(environment, "variables"), name, content)
        if (!shell_name_is_valid(name) || !json_is_string(content))
            return false;
    json_object_foreach (member(environment, "prepend"), name, content) {
        AUTO_STRINGS directories = {0};
        if (!shell_name_is_valid(name) || !json_to_strings(content, &directories))
            return false;
    }
    size_t index;
    json_array_foreach (member(environment, "unset"), index, content)
        if (!shell_name_is_valid(json_string_value(content) ?: ""))
            return false;
    return json_is_object(member(environment, "variables")) &&
           json_is_object(member(environment, "prepend")) &&
           json_is_string(member(environment, "hook"));
}

bool shell_environment_load(struct store *store, const char *path,
                            struct shell_environment *environment, struct error *error)
{
    AUTO_FREE char *file = store_physical_path(store, path);
    AUTO_BUFFER text = {0};
    *environment = (struct shell_environment){.path = text_copy(path)};
    if (!file_read(AT_FDCWD, file, DESCRIPTION_LIMIT, &text, error) ||
        !json_parse(buffer_slice(&text), path, &environment->description, error))
        return error_context(error, "'%s' does not describe a shell", path);
    json_int_t version = json_integer_value(member(environment, "version"));
    if (version > SHELL_FORMAT_VERSION) {
        error_set(error, "the shell '%s' has format version %lld, and this kiln reads up to %d",
                  path, version, SHELL_FORMAT_VERSION);
        return error_hint(error, "upgrade kiln");
    }
    return (version > 0 && is_well_formed(environment)) ||
           error_set(error, "'%s' does not describe a shell", path);
}

bool shell_environment_of_folder(const json_t *state, struct shell_environment *environment,
                                 struct error *error)
{
    *environment = (struct shell_environment){text_copy(json_text_at(state, "description")),
                                              json_incref(json_object_get(state, "shell")), true};
    return is_well_formed(environment) ||
           error_set(error, "'%s' sets a variable whose name no shell accepts", environment->path);
}

/* A path from the host need not be UTF-8, and this JSON is never written out if it is not. */
void shell_environment_set(struct shell_environment *environment, const char *name,
                           const char *text)
{
    json_object_set_new(member(environment, "variables"), name, json_string_nocheck(text));
}

void shell_environment_extend(struct shell_environment *environment, const char *name,
                              const char *directory)
{
    json_t *all = member(environment, "prepend");
    if (!json_object_get(all, name))
        json_object_set_new(all, name, json_array());
    json_array_append_new(json_object_get(all, name), json_string_nocheck(directory));
}

void shell_environment_directories(const struct shell_environment *environment, const char *name,
                                   struct strings *directories)
{
    json_to_strings(json_object_get(member(environment, "prepend"), name), directories);
}

const char *shell_environment_phases(const struct shell_environment *environment)
{
    return json_is_true(member(environment, "package"))
               ? json_text_at(environment->description, "functions")
               : NULL;
}

/* Entering a shell from within itself leaves its search paths as they were. */
static void prepend(const struct shell_environment *environment, const char *name)
{
    AUTO_STRINGS directories = {0};
    shell_environment_directories(environment, name, &directories);
    strings_add(&directories, "");
    AUTO_FREE char *front = strings_join(&directories, ":");
    AUTO_FREE char *old = text_format("%s:", getenv(name) ? getenv(name) : "");
    if (text_starts_with(old, front))
        return;
    AUTO_FREE char *both = text_format("%s%s", front, old[1] ? old : "");
    both[strlen(both) - 1] = '\0';
    setenv(name, both, true);
}

static const char *const header_paths[] = {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};

static bool has_headers(const struct shell_environment *environment)
{
    return json_object_get(member(environment, "prepend"), header_paths[0]);
}

void shell_environment_clear_way(const struct shell_environment *environment)
{
    size_t index;
    json_t *name;
    json_array_foreach (member(environment, "unset"), index, name)
        unsetenv(json_string_value(name));
    const char *first = getenv("CPATH");
    if (!first || !*first || !has_headers(environment))
        return;
    for (size_t i = 0; i < ARRAY_LENGTH(header_paths); i++) {
        const char *old = getenv(header_paths[i]) ?: "";
        AUTO_FREE char *both = text_format("%s%s%s", first, *old ? ":" : "", old);
        setenv(header_paths[i], both, true);
    }
    unsetenv("CPATH");
}

void shell_environment_print_clearing(const struct shell_environment *environment,
                                      struct buffer *script)
{
    size_t index;
    json_t *name;
    json_array_foreach (member(environment, "unset"), index, name)
        buffer_format(script, "unset %s\n", json_string_value(name));
    if (!has_headers(environment))
        return;
    buffer_append_text(script, "if [ -n \"${CPATH-}\" ]; then\n");
    for (size_t i = 0; i < ARRAY_LENGTH(header_paths); i++)
        buffer_format(script, "  export %1$s=\"$CPATH${%1$s:+:$%1$s}\"\n", header_paths[i]);
    buffer_append_text(script, "  unset CPATH\nfi\n");
}

void shell_environment_apply(const struct shell_environment *environment)
{
    const char *name;
    json_t *content;
    json_object_foreach (member(environment, "variables"), name, content)
        setenv(name, json_string_value(content), true);
    json_object_foreach (member(environment, "prepend"), name, content)
        prepend(environment, name);
}

void script_append_word(struct buffer *script, const char *text)
{
    AUTO_FREE char *quoted = text_shell_quote(text);
    buffer_append_text(script, quoted);
}

void shell_environment_print(const struct shell_environment *environment, struct buffer *script)
{
    const char *name;
    json_t *content;
    json_object_foreach (member(environment, "variables"), name, content) {
        buffer_format(script, "export %s=", name);
        script_append_word(script, json_string_value(content));
        buffer_append_char(script, '\n');
    }
    json_object_foreach (member(environment, "prepend"), name, content) {
        AUTO_STRINGS directories = {0};
        shell_environment_directories(environment, name, &directories);
        if (directories.count == 0)
            continue;
        AUTO_FREE char *front = strings_join(&directories, ":");
        buffer_format(script, "export %s=", name);
        script_append_word(script, front);
        buffer_format(script, "\"${%1$s:+:$%1$s}\"\n", name);
    }
}

void shell_environment_print_hook(const struct shell_environment *environment,
                                  struct buffer *script)
{
    const char *hook = json_text_at(environment->description, "hook");
    if (!*hook)
        return;
    buffer_append_text(script, "eval ");
    script_append_word(script, hook);
    buffer_append_char(script, '\n');
}

void shell_environment_free(struct shell_environment *environment)
{
    free(environment->path);
    json_decref(environment->description);
    *environment = (struct shell_environment){0};
}
