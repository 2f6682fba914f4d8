#include "src/project/default_package.h"

#include "lang/builtins/to_json.h"
#include "lang/eval/call.h"
#include "lang/eval/evaluator.h"
#include "lang/host/host.h"
#include "src/cli/invocation.h"
#include "src/resolve/package_set.h"
#include "store/util/text.h"

struct guess {
    const char *folder;
    char *package_set;
    json_t *package;
};

static void evaluate_guess(void *data)
{
    struct guess *guess = data;
    host_allow(guess->package_set);
    host_allow(guess->folder);
    value arguments[] = {value_text(guess->package_set),
                         value_path(guess->folder, strlen(guess->folder))};
    value function = evaluation_load_expression("set: import (set + \"/templates/package\")");
    struct text text;
    struct error error = {0};
    text_begin(&text);
    to_json(&text, call_many(function, arguments, ARRAY_LENGTH(arguments)), 0);
    if (!json_parse((struct slice){text.bytes, text.length}, "the package", &guess->package,
                    &error))
        host_fail(&error);
}

void default_package_guess(const struct project *project, json_t **package)
{
    struct guess guess = {.folder = project->folder};
    struct evaluation_flags flags = {.projectless = true, .read_only = true};
    AUTO_ERROR error = {0};
    if (!package_set_installed(&guess.package_set, &error) ||
        !evaluation_run(project->invocation, &flags, evaluate_guess, &guess, &error)) {
        error_context(&error, "writing no 'default' package");
        report_error(project->invocation->reporter, REPORT_WARNING, &error);
    }
    *package = json_is_object(guess.package) ? json_incref(guess.package) : NULL;
    json_decref(guess.package);
    free(guess.package_set);
}

/* Every template has the anchor. */
static void insert_before(struct buffer *template, const char *anchor, const char *addition)
{
    AUTO_BUFFER before = TAKE(*template);
    const char *at = strstr(before.data, anchor) ?: before.data + before.length;
    buffer_format(template, "%.*s%s%s", (int)(at - before.data), before.data, addition, at);
}

void default_package_write(const json_t *package, struct buffer *template)
{
    JSON_EACH (tool, json_object_get(package, "tools")) {
        AUTO_FREE char *line = text_format("      %s\n", json_string_value(tool));
        if (!strstr(template->data, line))
            insert_before(template, "      pkgs.pkg-config\n", line);
    }
    AUTO_FREE char *text = text_format("%s\n", json_text_at(package, "text"));
    insert_before(template, "  tasks = ", text);
}

bool default_package_write_python(const json_t *lock, struct buffer *template)
{
    JSON_EACH_MEMBER (name, package, JSON_AT(lock, "pypi", "packages")) {
        if (!text_equal(json_text_at(package, "path") ?: "", ".") ||
            strstr(template->data, "\n  default = "))
            continue;
        insert_before(template, "  tasks = ",
                      "  # What `kiln build` builds: the project's wheel, in the sandbox.\n"
                      "  default = locked.project.wheel;\n\n");
        return true;
    }
    return false;
}
