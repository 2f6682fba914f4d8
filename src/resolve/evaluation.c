#include "src/resolve/evaluation.h"

#include <unistd.h>

#include "lang/builtins/paths.h"
#include "lang/eval/evaluator.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/string.h"
#include "lang/host/host.h"
#include "src/cli/invocation.h"
#include "src/output/terminal.h"
#include "src/resolve/flake/operand.h"
#include "src/resolve/lock_file.h"
#include "src/resolve/package_set.h"
#include "src/resolve/realise.h"
#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct evaluation {
    struct invocation *invocation;
    const struct evaluation_flags *flags;
    char *project_file; /* NULL unless the subject is a kiln.nix */
    char *home;
    struct strings search_path;
    struct buffer standard_input;
    void (*body)(void *data);
    void *data;
};

static struct evaluation *running;
static value arguments; /* static, so that the collector sees it */

static bool has_file(const char *directory, const char *name)
{
    AUTO_FREE char *path = path_join(directory, name);
    return file_exists(AT_FDCWD, path);
}

bool evaluation_find_project(const struct evaluation_flags *flags, char **file, struct error *error)
{
    AUTO_FREE char *start = NULL;
    *file = NULL;
    if (flags->expression || (flags->projectless && !flags->file))
        return true;
    if (!path_absolute(flags->file ? flags->file : ".", &start, error))
        return false;
    if (flags->file) {
        if (text_equal(path_base_name(start), PROJECT_FILE))
            *file = TAKE(start);
        else if (has_file(start, PROJECT_FILE) && !has_file(start, "default.nix"))
            *file = path_join(start, PROJECT_FILE);
        return true;
    }
    while (!has_file(start, PROJECT_FILE)) {
        if (text_equal(start, "/"))
            return true;
        AUTO_FREE char *below = TAKE(start);
        start = path_parent(below);
    }
    *file = path_join(start, PROJECT_FILE);
    return true;
}

/* Entries are separated by colons, but for the one in "SCHEME://" and one before a URL's port. */
static void add_search_path(struct strings *entries, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, ":");
        if (text_starts_with(text + length, "://")) {
            length += strlen("://");
            length += strcspn(text + length, "/");
            length += strcspn(text + length, ":");
        }
        if (length > 0)
            strings_add_slice(entries, (struct slice){text, length});
        text += length + (text[length] == ':');
    }
}

static bool realise(void *context, const struct derived_paths *wanted, struct error *error)
{
    const struct evaluation *evaluation = context;
    return invocation_realise(evaluation->invocation, wanted, error);
}

static bool find_package_set(void *context, char **path, struct error *error)
{
    const struct evaluation *evaluation = context;
    *path = NULL;
    const char *subject = evaluation->project_file ?: evaluation->flags->file;
    if (subject && text_ends_with(subject, ".nix") && !strstr(subject, "://")) {
        AUTO_FREE char *beside = lock_file_for(subject);
        AUTO_FREE char *lock = NULL;
        if (!path_absolute(beside, &lock, error))
            return false;
        host_observe(OBSERVED_CONTENTS, lock);
        if (!pin_obtain(evaluation->invocation, lock, path, error))
            return false;
    }
    return *path || package_set_installed(path, error);
}

/* Pure evaluation may read what the command line names. */
static void start(void *data)
{
    const struct evaluation *evaluation = data;
    arguments = NULL;
    if (evaluation->project_file) {
        host_allow(evaluation->project_file);
        host_allow(path_above(evaluation->project_file));
    }
    VECTOR_EACH (entry, &evaluation->flags->search_path) {
        const char *equals = strchr(*entry, '=');
        if (host_is_pure())
            host_allow(host_absolute(equals ? equals + 1 : *entry));
    }
    evaluation->body(evaluation->data);
}

static void evaluation_free(struct evaluation *evaluation)
{
    free(evaluation->project_file);
    free(evaluation->home);
    strings_free(&evaluation->search_path);
    buffer_free(&evaluation->standard_input);
}

static bool run_evaluator(struct evaluation *evaluation, bool pure, struct error *error)
{
    const struct eval_settings *settings = &evaluation->invocation->settings.eval;
    struct evaluator_options options = {
        .copy_to_store = host_copy_to_store,
        .reporter = evaluation->invocation->reporter,
        .home = evaluation->home,
        .pure = pure,
        .show_trace = settings->show_trace,
        .abort_on_warn = settings->abort_on_warn,
        .trace_verbose = settings->trace_verbose,
        .colour = terminal_has_colour(STDERR_FILENO),
        .max_call_depth = settings->max_call_depth,
        .gc_stress = settings->gc_stress,
    };
    running = evaluation;
    bool succeeded = evaluator_run(&options, start, evaluation, error);
    if (!succeeded) {
        error->exit_status = host_exit_status();
        host_name_origins(error);
    }
    running = NULL;
    arguments = NULL;
    return succeeded;
}

bool evaluation_run(struct invocation *invocation, const struct evaluation_flags *flags,
                    void (*body)(void *data), void *data, struct error *error)
{
    if (flags->file && flags->expression)
        return error_set(error, "--file and --expr exclude each other");
    CLEANUP(evaluation_free)
    struct evaluation evaluation = {invocation, flags, .body = body, .data = data};
    const struct settings *settings = &invocation->settings;
    struct host_options options = {
        .reporter = invocation->reporter,
        .settings = &settings->eval,
        .fetcher = invocation_fetcher(invocation),
        .search_path = &evaluation.search_path,
        .observations = flags->observations,
        .read_only = flags->read_only,
        .substitutes = settings->cache.substituters.count > 0 || settings->eval.accept_flake_config,
        .realise = realise,
        .find_package_set = find_package_set,
        .context = &evaluation,
    };
    if (!invocation_store(invocation, &options.store, error) ||
        !evaluation_find_project(flags, &evaluation.project_file, error))
        return false;
    options.pure =
        !flags->impure && (settings->eval.pure || evaluation.project_file || flags->has_flake);
    strings_add_all(&evaluation.search_path, &flags->search_path);
    if (!options.pure) {
        AUTO_ERROR homeless = {0};
        path_home(&evaluation.home, &homeless);
        add_search_path(&evaluation.search_path, getenv("NIX_PATH") ? getenv("NIX_PATH") : "");
        if (flags->observations) {
            observations_add(flags->observations, OBSERVED_VARIABLE, "HOME");
            observations_add(flags->observations, OBSERVED_VARIABLE, "NIX_PATH");
        }
    }

    host_open(&options);
    bool succeeded = run_evaluator(&evaluation, options.pure, error) && host_flush(error);
    host_close();
    return succeeded;
}

static struct source_text text_source(const char *name, struct slice text)
{
    return (struct source_text){name, host_absolute("."), text.data, text.length};
}

value evaluation_arguments(void)
{
    if (arguments)
        return arguments;
    const struct strings *given = &running->flags->arguments;
    struct attrs_builder builder;
    attrs_begin(&builder);
    for (size_t i = 0; i + 1 < given->count; i += 2) {
        struct source_text source = text_source("«argument»", slice_of(given->items[i + 1]));
        attrs_add(&builder, symbol_from(given->items[i]), evaluate_source_lazily(&source, NULL));
    }
    return arguments = attrs_finish_last(&builder);
}

static struct source_text read_standard_input(void)
{
    struct error error = {0};
    struct file_source source = file_source(STDIN_FILENO, "standard input");
    struct buffer_sink sink = buffer_sink(&running->standard_input, STRING_LIMIT);
    if (!source_drain(&source.source, &sink.sink, &error))
        host_fail(&error);
    host_observe(OBSERVED_UNREPEATABLE, "standard input");
    return text_source("«stdin»", buffer_slice(&running->standard_input));
}

const char *evaluation_locate(const char *file)
{
    struct slice name = slice_of(file);
    if (slice_skip_prefix(&name, "<") && slice_skip_suffix(&name, ">")) {
        value search_path = attrs_require(force_attrs(evaluator_globals()), SYMBOL("__nixPath"));
        value bare = value_string(name.data, name.length, 0);
        return as_path(path_search(search_path, as_string(bare)->bytes))->bytes;
    }
    if (url_split(file, &(struct url_parts){0}))
        return symbol_text(
            host_download(&(struct host_download){.url = file, .name = "source", .unpack = true}));
    if (running->project_file && file == running->flags->file)
        return running->project_file;
    const char *path = host_absolute(file);
    host_allow(path);
    if (host_is_pure() && host_examine(path, true) != FILE_DIRECTORY)
        host_allow(path_above(path));
    return path;
}

value evaluation_load_file(const char *file)
{
    if (!text_equal(file, "-"))
        return path_import(evaluation_locate(file));
    struct source_text source = read_standard_input();
    return evaluate_source(&source, NULL);
}

value evaluation_load_expression(const char *expression)
{
    struct source_text source = text_source("«string»", slice_of(expression));
    return evaluate_source(&source, NULL);
}

value evaluation_parse(const char *operand, bool is_expression)
{
    struct source_text source;
    if (is_expression)
        source = text_source("«string»", slice_of(operand));
    else if (text_equal(operand, "-"))
        source = read_standard_input();
    else
        source = path_source(evaluation_locate(operand));
    return evaluate_syntax(&source);
}

value evaluation_subject(void)
{
    if (running->flags->expression)
        return evaluation_load_expression(running->flags->expression);
    if (running->project_file)
        return path_import(running->project_file);
    if (running->flags->file)
        return evaluation_load_file(running->flags->file);
    host_refuse(string_format("there is no " PROJECT_FILE " in this directory or above it"),
                operand_is_flake(running->flags, ".")
                    ? "there is a flake, whose outputs are named as in '.#NAME'"
                    : "start a project with 'kiln init', or name a file: -f '<kiln>' is kiln's "
                      "package set");
}

#define FIELD(name) offsetof(struct evaluation_flags, name)

static bool apply_string_argument(void *field, const char *const *values,
                                  struct error *error __attribute__((unused)))
{
    struct buffer literal = {0};
    buffer_append_char(&literal, '"');
    for (const char *next = values[1]; *next; next++) {
        if (strchr("\"\\$\r", *next))
            buffer_append_char(&literal, '\\');
        buffer_append_char(&literal, *next == '\r' ? 'r' : *next);
    }
    buffer_append_char(&literal, '"');
    strings_add(field, values[0]);
    strings_add_owned(field, buffer_take(&literal));
    return true;
}

static bool apply_file_argument(void *field, const char *const *values, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (!file_read(AT_FDCWD, values[1], STRING_LIMIT, &text, error))
        return false;
    if (strlen(buffer_text(&text)) != text.length)
        return error_set(error, "'%s' holds a NUL byte, which a string cannot", values[1]);
    return apply_string_argument(field, (const char *[]){values[0], buffer_text(&text)}, error);
}

const struct flag evaluation_argument_flags_table[] = {
    {"arg", 0, FLAG_REPEATED, FIELD(arguments), "NAME EXPR",
     .help = "pass this argument to functions that take it"},
    {"argstr", 0, FLAG_CUSTOM, FIELD(arguments), "NAME TEXT", .apply = apply_string_argument,
     .help = "the same, with a string"},
    {"arg-from-file", 0, FLAG_CUSTOM, FIELD(arguments), "NAME FILE", .apply = apply_file_argument,
     .help = "the same, with the text of a file"},
    {"include", 'I', FLAG_REPEATED, FIELD(search_path), "[NAME=]PATH",
     .help = "look there for <NAME>"},
    {"impure", 0, FLAG_SWITCH, FIELD(impure),
     .help = "let kiln.nix or a flake read the environment, and any file"},
    {0},
};

#define FLAKE(name) offsetof(struct flake_flags, name)

const struct flag flake_flags_table[] = {
    {"override-input", 0, FLAG_REPEATED, FLAKE(overrides), "INPUT FLAKE",
     .help = "use this in place of a flake's input, such as 'tools/nixpkgs'"},
    {"no-write-lock-file", 0, FLAG_SWITCH, FLAKE(no_write),
     .help = "lock a flake's new inputs for this run alone"},
    {"no-update-lock-file", 0, FLAG_SWITCH, FLAKE(no_update),
     .help = "fail unless flake.lock has every input"},
    {0},
};

const struct flag evaluation_flags_table[] = {
    {"file", 'f', FLAG_TEXT, FIELD(file), "FILE",
     .help = "take attributes from this file, not from the nearest kiln.nix"},
    {"expr", 0, FLAG_TEXT, FIELD(expression), "EXPR", .help = "take them from this expression"},
    {.type = FLAG_GROUP, .group = evaluation_argument_flags_table},
    {.type = FLAG_GROUP, .offset = FIELD(flake), .group = flake_flags_table},
    {0},
};
