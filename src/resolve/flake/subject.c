#include "src/resolve/flake/subject.h"

#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/flake/input_path.h"
#include "lang/flake/location.h"
#include "src/resolve/flake/settings.h"
#include "src/resolve/selection.h"
#include "store/util/text.h"

static value overrides_of(const struct strings *pairs)
{
    struct attrs_builder overrides;
    attrs_begin(&overrides);
    for (size_t i = 0; i + 1 < pairs->count; i += 2) {
        value path = input_path_parse(pairs->items[i]);
        if (path == INPUT_PATH_ROOT)
            fail("--override-input needs the name of an input");
        attrs_add(&overrides, input_path_symbol(path), location_parse_input(pairs->items[i + 1]));
    }
    return attrs_finish_last(&overrides);
}

struct flake flake_subject(struct invocation *invocation, const struct evaluation_flags *flags,
                           const char *reference, struct lock_options options)
{
    const struct flake_flags *chosen = &flags->flake;
    options.overrides = overrides_of(&chosen->overrides);
    if (chosen->no_update)
        options.mode = LOCK_UNCHANGED;
    else if (chosen->no_write || (chosen->overrides.count && options.mode != LOCK_MUST_WRITE))
        options.mode = LOCK_IN_MEMORY_ALOUD;
    else if (options.mode != LOCK_MUST_WRITE)
        options.mode = LOCK_WRITE;
    value parsed = location_parse(*reference ? reference : ".");
    struct flake flake = flake_open(parsed, source_is_complete(parsed));
    flake_settings_consider(invocation, flake.manifest.settings);
    flake_lock(&flake, &options);
    return flake;
}

value flake_outputs(const struct flake *flake)
{
    return attrs_require(as_attrs(flake_call(flake)), SYMBOL("outputs"));
}

/* In the order in which they are tried. */
static const struct place {
    enum installable_purpose purpose; /* PURPOSE_PACKAGE is for all */
    const char *output;
    const char *old_default; /* the output that once held the default; NULL if it has none */
} places[] = {
    {PURPOSE_APP, "apps", "defaultApp"},
    {PURPOSE_SHELL, "devShells", "devShell"},
    {PURPOSE_PACKAGE, "packages", "defaultPackage"},
    {PURPOSE_PACKAGE, "legacyPackages", NULL},
};

static struct list *candidates_for(const char *attribute, enum installable_purpose purpose)
{
    const char *system = host_system();
    struct list_builder paths;
    list_begin(&paths);
    for (const struct place *at = places; at < places + ARRAY_LENGTH(places); at++) {
        if (*attribute == '.' || (at->purpose != purpose && at->purpose != PURPOSE_PACKAGE) ||
            (!*attribute && !at->old_default))
            continue;
        list_add(&paths, string_value(string_format("%s.%s.%s", at->output, system,
                                                    *attribute ? attribute : "default")));
        if (!*attribute)
            list_add(&paths, string_value(string_format("%s.%s", at->old_default, system)));
    }
    if (*attribute)
        list_add(&paths, value_text(attribute + (*attribute == '.')));
    return as_list(list_finish(&paths));
}

static _Noreturn void refuse_missing(const struct flake *flake, const struct list *candidates,
                                     const char *hint)
{
    struct text tried;
    text_begin(&tried);
    for (size_t i = 0; i < candidates->length; i++)
        text_printf(&tried, "\n  %s", as_string(candidates->items[i])->bytes);
    host_refuse(string_format("the flake '%s' has none of:%.*s", reference_show(flake->original),
                              (int)tried.length, tried.bytes),
                hint ?: "'kiln flake show' lists what it has");
}

struct flake_selection flake_select(struct invocation *invocation,
                                    const struct evaluation_flags *flags, const char *operand,
                                    enum installable_purpose purpose)
{
    const char *mark = strchrnul(operand, '#');
    const char *reference = as_string(value_string(operand, (size_t)(mark - operand), 0))->bytes;
    struct flake flake = flake_subject(invocation, flags, reference, (struct lock_options){0});
    value outputs = flake_outputs(&flake);
    const struct list *candidates = candidates_for(mark + (*mark == '#'), purpose);
    const char *hint = NULL;
    for (size_t i = 0; i < candidates->length; i++) {
        const char *path = as_string(candidates->items[i])->bytes;
        const char *suggestion = NULL;
        if (selection_exists(outputs, path, &suggestion))
            return (struct flake_selection){
                outputs, path, string_format("%s#%s", *reference ? reference : ".", path)->bytes};
        hint = hint ?: suggestion;
    }
    refuse_missing(&flake, candidates, hint);
}

struct flake_command {
    struct invocation *invocation;
    struct evaluation_flags flags;
    const char *reference;
    void (*body)(const struct flake *flake, void *data); /* NULL to write the lock */
    void *data;
    const struct strings *updates;
};

static void run_command(void *data)
{
    const struct flake_command *command = data;
    struct lock_options options = {.mode = command->body ? LOCK_WRITE : LOCK_MUST_WRITE};
    if (command->updates) {
        struct list_builder updates;
        list_begin(&updates);
        VECTOR_EACH (name, command->updates)
            list_add(&updates, input_path_parse(*name));
        options.updates = list_finish(&updates);
        options.update_all = updates.length == 0;
    }
    struct flake flake =
        flake_subject(command->invocation, &command->flags, command->reference, options);
    if (command->body)
        command->body(&flake, command->data);
}

static bool run(struct flake_command command, struct error *error)
{
    if (strchr(command.reference, '#'))
        return error_set(error, "'kiln %s' takes a whole flake, with no '#'",
                         command.invocation->command->name);
    command.flags.projectless = command.flags.has_flake = true;
    return evaluation_run(command.invocation, &command.flags, run_command, &command, error);
}

bool flake_command_run(struct invocation *invocation, const struct evaluation_flags *flags,
                       void (*body)(const struct flake *flake, void *data), void *data,
                       struct error *error)
{
    const struct strings *operands = &invocation->operands;
    if (operands->count > 1)
        return error_set(error, "'kiln %s' takes one flake", invocation->command->name);
    const char *reference = operands->count ? operands->items[0] : ".";
    return run((struct flake_command){invocation, *flags, reference, body, .data = data}, error);
}

bool flake_command_lock(struct invocation *invocation, const struct evaluation_flags *flags,
                        const char *reference, const struct strings *updates, struct error *error)
{
    /* What is locked now should be what is there now. */
    invocation->settings.eval.tarball_ttl = 0;
    return run((struct flake_command){invocation, *flags, reference, .updates = updates}, error);
}

const struct flag flake_command_flags_table[] = {
    {"impure", 0, FLAG_SWITCH, offsetof(struct evaluation_flags, impure),
     .help = "let the flake read the environment, and files outside its inputs"},
    {.type = FLAG_GROUP,
     .offset = offsetof(struct evaluation_flags, flake),
     .group = flake_flags_table},
    {0},
};
