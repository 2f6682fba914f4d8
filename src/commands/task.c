#include "lang/builtins/to_json.h"
#include "lang/eval/call.h"
#include "lang/eval/force.h"
#include "lang/host/host.h"
#include "src/project/package_graph.h"
#include "src/resolve/realise.h"
#include "src/shell/development.h"
#include "store/util/map.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { DEPTH_LIMIT = 1000 };

struct task_flags {
    char *file;
    char *environment;
    bool dry_run;
    bool json;
};

static void read_tasks(void *tasks)
{
    struct attrs *root =
        force_attrs(call_automatically(evaluation_subject(), as_attrs(evaluation_arguments())));
    value found = attrs_get(root, SYMBOL("tasks"));
    struct text text;
    struct error error = {0};
    text_begin(&text);
    if (found)
        to_json(&text, found, 0);
    if (!json_parse(found ? (struct slice){text.bytes, text.length} : SLICE("{}"), "tasks", tasks,
                    &error))
        host_fail(&error);
}

static bool check_field(const char *task, const char *key, const json_t *field, struct error *error)
{
    static const char *const texts[] = {"command", "description", "environment", "folder"};
    AUTO_STRINGS names = {0};
    if (text_equal(key, "depends"))
        return json_to_strings(field, &names) ||
               error_set(error, "'tasks.%s.depends' must be a list of names", task);
    if (text_equal(key, "env")) {
        bool is_sound = json_is_object(field);
        JSON_EACH_MEMBER (name, content, field)
            is_sound = is_sound && shell_name_is_valid(name) && json_is_string(content);
        return is_sound ||
               error_set(error, "'tasks.%s.env' must be a set of variables and their texts", task);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        if (text_equal(key, texts[i]))
            return json_is_string(field) ||
                   error_set(error, "'tasks.%s.%s' must be a string", task, key);
    }
    error_set(error, "'tasks.%s' has an unknown attribute '%s'", task, key);
    return error_hint(error,
                      "a task has command, depends, description, env, environment and folder");
}

/* A string is short for a set with that command. */
static bool check_tasks(json_t *tasks, struct error *error)
{
    if (!json_is_object(tasks))
        return error_set(error, "'tasks' must be a set");
    JSON_EACH_MEMBER (name, task, tasks) {
        if (json_is_string(task))
            json_object_set_new(tasks, name, task = json_pack("{sO}", "command", task));
        if (!json_is_object(task))
            return error_set(error, "'tasks.%s' must be a command, or a set", name);
        JSON_EACH_MEMBER (key, field, task)
            if (!check_field(name, key, field, error))
                return false;
    }
    return true;
}

static bool load_tasks(struct invocation *invocation, char **file, json_t **tasks,
                       struct error *error)
{
    const struct task_flags *flags = invocation->flags;
    return project_find(flags->file, file, error) &&
           evaluation_run(invocation, &(struct evaluation_flags){.file = *file, .read_only = true},
                          read_tasks, tasks, error) &&
           check_tasks(*tasks, error);
}

/* Appends to `order` what the task depends on, once each, and then the task. `path` led here. */
static bool schedule(const json_t *tasks, const char *name, struct strings *path, struct map *order,
                     struct error *error)
{
    if (map_has(order, name))
        return true;
    if (!json_object_get(tasks, name)) {
        struct suggestion suggestion = {.typed = name};
        JSON_EACH_MEMBER (other, task, tasks)
            suggestion_offer(&suggestion, other);
        error_set(error, "there is no task '%s'", name);
        if (path->count)
            error_context(error, "the task '%s'", path->items[path->count - 1]);
        return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best)
                               : error_hint(error, "'kiln task' lists them");
    }
    bool is_cycle = strings_contain(path, name);
    strings_add(path, name);
    if (is_cycle) {
        AUTO_FREE char *chain = strings_join(path, " -> ");
        return error_set(error, "tasks depend on one another: %s", chain);
    }
    if (path->count > DEPTH_LIMIT)
        return error_set(error, "tasks depend on one another more than %d deep", DEPTH_LIMIT);
    JSON_EACH (before, JSON_AT(tasks, name, "depends"))
        if (!schedule(tasks, json_string_value(before), path, order, error))
            return false;
    free(TAKE(path->items[--path->count]));
    map_add(order, name);
    return true;
}

static void print_tasks(const json_t *tasks, const struct map *order, bool json)
{
    AUTO_JSON *list = json_array(), *rows = json_array();
    VECTOR_EACH (entry, order) {
        json_t *task = json_copy(json_object_get(tasks, entry->key));
        AUTO_STRINGS before = {0};
        json_to_strings(json_array_at(task, "depends"), &before);
        AUTO_FREE char *after = strings_join(&before, ", ");
        const char *summary = json_text_at(task, "description") ?: json_text_at(task, "command") ?: after;
        json_array_append_new(rows,
                              json_pack("[ss#]", entry->key, summary, (int)strcspn(summary, "\n")));
        json_object_set_new(task, "name", json_string(entry->key));
        json_array_append_new(list, task);
    }
    if (json)
        json_print(list);
    else
        graph_print_table(rows);
}

static void append_words(struct buffer *script, const char *const *words)
{
    for (; *words; words++) {
        buffer_append_char(script, ' ');
        script_append_word(script, *words);
    }
}

/* The step starts in `folder`. Relative folders stay so, as the setting splits at any space. */
static void append_driver_path(struct buffer *script, const struct strings *driver_path,
                               const char *folder)
{
    AUTO_FREE char *from = realpath(folder, NULL);
    AUTO_STRINGS seen = {0};
    VECTOR_EACH (place, driver_path) {
        AUTO_FREE char *to = from && **place != '/' ? realpath(*place, NULL) : NULL;
        strings_add_owned(&seen, to ? path_relative(from, to) : text_copy(*place));
    }
    AUTO_FREE char *joined = strings_join(&seen, " ");
    append_words(script, (const char *[]){"--driver-path", joined, NULL});
}

/* The environment is installed now, with this command's settings, and entered by another kiln. */
static bool add_step(struct invocation *invocation, const char *file, const char *name,
                     const json_t *task, bool is_last, struct buffer *script, struct error *error)
{
    const struct task_flags *flags = invocation->flags;
    const char *command = json_text_at(task, "command");
    const char *chosen = json_text_at(task, "environment");
    chosen = is_last ? flags->environment ?: chosen : chosen ?: flags->environment;
    AUTO_STRINGS operands = {0};
    if (chosen)
        strings_add(&operands, text_equal(chosen, DEFAULT_ENVIRONMENT) ? "shell" : chosen);
    AUTO_SHELL_ENVIRONMENT environment = {0};
    AUTO_INSTALLATION installation = {0};
    struct development_request request = {&(struct evaluation_flags){.file = (char *)file},
                                          .operands = &operands};
    if (!command)
        return true;
    if (!development_obtain(invocation, request, &environment, &installation, error))
        return error_context(error, "the task '%s'", name);

    AUTO_FREE char *project = path_parent(file);
    AUTO_FREE char *folder = path_join(project, json_text_at(task, "folder") ?: ".");
    AUTO_FREE char *banner =
        text_format("task %s: %.*s", name, (int)strcspn(command, "\n"), command);
    AUTO_BUFFER body = {0};
    JSON_EACH_MEMBER (variable, content, json_object_get(task, "env")) {
        buffer_format(&body, "export %s=", variable);
        script_append_word(&body, json_string_value(content));
        buffer_append_char(&body, '\n');
    }
    buffer_format(&body, "%.*s", SLICE_PRINT(slice_trim(slice_of(command))));
    for (size_t i = 1; is_last && i < invocation->operands.count; i++)
        append_words(&body, (const char *[]){invocation->operands.items[i], NULL});
    if (!invocation->settings.progress.quiet) {
        append_words(script, (const char *[]){"printf", "%s\\n", banner, NULL});
        buffer_append_text(script, " >&2\n");
    }
    append_words(script, (const char *[]){"cd", folder, NULL});
    buffer_format(script, "\n%s\"$0\" develop", is_last ? "exec " : "");
    append_words(script,
                 (const char *[]){"--file", file, operands.count ? operands.items[0] : NULL, NULL});
    append_driver_path(script, &invocation->settings.build.driver_path, folder);
    append_words(script, (const char *[]){"-c", "bash", "-ec", body.data, name, NULL});
    buffer_append_char(script, '\n');
    return true;
}

static bool run_in_order(struct invocation *invocation, const char *file, const json_t *tasks,
                         const struct map *order, struct error *error)
{
    AUTO_BUFFER script = {0};
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    const char *wanted = invocation->operands.items[0];
    if (invocation->operands.count > 1 && !JSON_AT(tasks, wanted, "command"))
        return error_set(error, "the task '%s' has no command to take arguments", wanted);
    buffer_append_text(&script, "set -e\n");
    VECTOR_EACH (entry, order)
        if (!add_step(invocation, file, entry->key, json_object_get(tasks, entry->key),
                      text_equal(entry->key, wanted), &script, error))
            return false;
    const struct settings *settings = &invocation->settings;
    AUTO_FREE char *environments = NULL;
    if (settings->store.root)
        setenv("KILN_STORE", store_root(invocation->store), true);
    if (!settings->environment.editable)
        setenv("KILN_EDITABLE", "false", true);
    if (settings->environment.directory && *settings->environment.directory &&
        path_absolute(settings->environment.directory, &environments, error))
        setenv("KILN_ENVIRONMENTS_DIR", environments, true);
    return invocation_execute_on_host(
        invocation, (char *[]){"/bin/sh", "-c", script.data, program, NULL}, error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct task_flags *flags = invocation->flags;
    AUTO_FREE char *file = NULL;
    AUTO_JSON *tasks = NULL;
    AUTO_STRINGS path = {0};
    AUTO_MAP order = {0};
    if (!load_tasks(invocation, &file, &tasks, error))
        return false;
    if (invocation->operands.count == 0) {
        JSON_EACH_MEMBER (name, task, tasks)
            map_add(&order, name);
        if (order.count == 0 && !flags->json)
            report(invocation->reporter, REPORT_NOTICE,
                   "the project has no tasks; add one, as in: tasks.test = \"pytest\";");
    } else if (!schedule(tasks, invocation->operands.items[0], &path, &order, error)) {
        return false;
    } else if (!flags->dry_run) {
        return run_in_order(invocation, file, tasks, &order, error);
    }
    print_tasks(tasks, &order, flags->json);
    return true;
}

static void complete(struct invocation *line, struct strings *candidates)
{
    AUTO_FREE char *file = NULL;
    AUTO_JSON *tasks = NULL;
    AUTO_ERROR ignored = {0};
    if (line->operands.count == 0 && load_tasks(line, &file, &tasks, &ignored))
        JSON_EACH_MEMBER (name, task, tasks)
            strings_add(candidates, name);
}

#define FIELD(name) offsetof(struct task_flags, name)

static const struct flag flags[] = {
    {"environment", 'e', FLAG_TEXT, FIELD(environment), "NAME",
     .help = "run it in this environment"},
    {"dry-run", 0, FLAG_SWITCH, FIELD(dry_run), .help = "list what would run, in order"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "list tasks as JSON"},
    {"file", 'f', FLAG_TEXT, FIELD(file), "FILE", .help = "take the tasks of this file"},
    {0},
};

const struct command command_task = {
    .name = "task",
    .operands = "[NAME [-- ARGUMENT...]]",
    .summary = "run one of the project's tasks, or list them",
    .description =
        "Runs a command of the attribute 'tasks' in the project's folder and environment,\n"
        "after the tasks that it depends on. It stops at the first that fails, and exits\n"
        "with its status.",
    .examples = "kiln task\n"
                "kiln task test -- -k solver",
    .flags = flags,
    .flags_size = sizeof(struct task_flags),
    .run = run,
    .complete = complete,
};
