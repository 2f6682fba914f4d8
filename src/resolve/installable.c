#include "src/resolve/installable.h"

#include <unistd.h>

#include "lang/eval/coerce.h"
#include "lang/eval/evaluator.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/host/host.h"
#include "src/cli/habits.h"
#include "src/cli/invocation.h"
#include "src/output/progress.h"
#include "src/resolve/flake/operand.h"
#include "src/resolve/flake/remembered.h"
#include "src/resolve/flake/subject.h"
#include "src/resolve/realise.h"
#include "src/resolve/selection.h"
#include "store/local/derivations.h"
#include "store/util/file.h"
#include "store/util/text.h"

enum { OPERANDS_LIMIT = 1 << 30 };

struct resolution {
    struct invocation *invocation;
    struct store *store;
    const struct installable_request *request;
    struct installables *installables;
    /* The operand in hand. */
    char *name; /* without the caret */
    bool is_flake;
    bool has_caret;
    struct strings outputs;
    char *advice; /* for the error, if it names nothing */
};

static struct installable *add(struct resolution *resolution, const char *path, bool is_built,
                               const char *label)
{
    struct installable installable = {
        .target = {.path = text_copy(path), .is_built = is_built},
        .label = text_copy(*label ? label : store_path_name(path)),
        .program = slice_copy(store_name_without_version(store_path_name(path))),
    };
    strings_add_all(&installable.target.outputs, &resolution->outputs);
    struct installables *all = resolution->installables;
    VECTOR_PUSH(all, installable);
    return &all->items[all->count - 1];
}

static void add_default_outputs(struct strings *outputs, value derivation)
{
    value specified = selection_member(derivation, SYMBOL("outputSpecified"));
    value meta =
        specified && force_bool(specified) ? NULL : selection_member(derivation, SYMBOL("meta"));
    value listed = selection_member(meta, SYMBOL("outputsToInstall"));
    for (size_t i = 0; listed && i < force_list(listed)->length; i++)
        strings_add(outputs, force_plain_string(force_list(listed)->items[i])->bytes);
    if (outputs->count == 0) {
        value own = selection_member(derivation, SYMBOL("outputName"));
        strings_add(outputs, own ? force_plain_string(own)->bytes : "out");
    }
    strings_make_set(outputs);
}

static value stand_in_for(value package, const char *name)
{
    value found = name ? selection_member(package, symbol_from(name)) : NULL;
    return found && value_tag(found) == TAG_ATTRS && attrs_is_derivation(as_attrs(found)) ? found
                                                                                          : NULL;
}

static void add_derivation(struct attrs *attrs, const char *path, const char *label, void *data)
{
    struct resolution *resolution = data;
    value package = attrs_value(attrs);
    value stand_in = stand_in_for(package, resolution->request->preferred)
                         ?: stand_in_for(package, resolution->request->second_best) ?: package;
    struct installable *added =
        add(resolution, path ?: selection_derivation_path(as_attrs(stand_in)), true, label);
    added->is_preferred = stand_in != package;
    const struct installable_request *request = resolution->request;
    if (!resolution->has_caret && !request->all_outputs)
        add_default_outputs(&added->target.outputs, stand_in);
    if (request->inspect)
        request->inspect(package, resolution->installables->count - 1, request->context);

    value program =
        selection_member(selection_member(package, SYMBOL("meta")), SYMBOL("mainProgram"));
    program = program ? program : selection_member(package, SYMBOL("pname"));
    if (program && value_tag(program) == TAG_STRING) {
        free(added->program);
        added->program = text_copy(as_string(program)->bytes);
    }
}

/* A path stands for its copy, and a string such as `hello.outPath` for what it depends on. */
static void add_string(struct resolution *resolution, const struct string *text)
{
    size_t count = 0;
    const struct context_element *only = context_elements(string_context_of(text), &count);
    if (count != 1 || !store_path_is_well_formed(slice_of(text->bytes)))
        fail_type("a derivation or a store path", string_value(text));
    bool is_built = only->kind == CONTEXT_OUTPUT;
    struct installable *added =
        add(resolution, symbol_text(only->path), is_built, resolution->name);
    if (is_built && !resolution->has_caret)
        strings_add(&added->target.outputs, symbol_text(only->output));
}

static void add_value(value found, void *data)
{
    struct resolution *resolution = data;
    value called = selection_call(found);
    size_t before = resolution->installables->count;
    if (value_tag(called) == TAG_STRING || value_tag(called) == TAG_PATH)
        add_string(resolution, coerce_string(called, COERCE_COPY));
    else
        selection_each_derivation(called, resolution->name,
                                  !resolution->request->preferred &&
                                      !resolution->request->second_best,
                                  add_derivation, resolution);
    if (resolution->installables->count == before && *resolution->name)
        fail("'%s' holds no derivation", resolution->name);
}

/* A name in quotes may have a slash. */
bool installable_is_store_path(const char *operand)
{
    return strchr(operand, '/') && !strchr(operand, '"');
}

const char *installable_without_flake(const char *operand)
{
    return text_starts_with(operand, ".#") ? operand + 2 : text_equal(operand, ".") ? "" : operand;
}

bool installables_read_operands(struct strings *operands, struct error *error)
{
    AUTO_BUFFER text = {0};
    struct file_source source = file_source(STDIN_FILENO, "standard input");
    struct buffer_sink sink = buffer_sink(&text, OPERANDS_LIMIT);
    if (!source_drain(&source.source, &sink.sink, error))
        return false;
    struct slice words = buffer_slice(&text);
    slice_skip_prefix(&words, "\xef\xbb\xbf");
    strings_add_words(operands, words);
    return true;
}

static bool take_operand(struct resolution *resolution, const char *operand, struct error *error)
{
    struct slice name = slice_of(operand);
    const char *caret = strrchr(operand, '^');
    resolution->has_caret = caret && !strpbrk(caret, "/\"");
    if (resolution->has_caret)
        name.length = (size_t)(caret - operand);
    free(resolution->name);
    AUTO_FREE char *typed = slice_copy(name);
    resolution->is_flake = operand_is_flake(resolution->request->flags, typed);
    resolution->name = text_copy(resolution->is_flake ? typed : installable_without_flake(typed));
    strings_free(&resolution->outputs);
    return !resolution->has_caret ||
           derived_outputs_parse(slice_of(caret + 1), &resolution->outputs, error);
}

static bool add_store_path(struct resolution *resolution, struct error *error)
{
    AUTO_FREE char *path = NULL;
    if (!store_resolve(resolution->store, resolution->name, &path, error))
        return text_ends_with(resolution->name, ".nix") &&
               error_hint(error, "to evaluate a file, write: -f %s", resolution->name);
    if (resolution->has_caret && !store_path_is_derivation(path))
        return error_set(error, "'%s' has no outputs: it is not a derivation", path);
    add(resolution, path, resolution->has_caret, resolution->name);
    return true;
}

static bool has_attribute(value set, const char *name)
{
    return set && value_tag(set) == TAG_ATTRS && attrs_find(as_attrs(set), symbol_from(name));
}

/* "default" is also the name of the first choice. */
static void fall_back(struct resolution *resolution, value subject)
{
    const struct installable_request *request = resolution->request;
    const char *name = *resolution->name ? resolution->name : "default";
    bool is_default = text_equal(name, "default");
    char *other = NULL;
    if (is_default && has_attribute(subject, request->first_choice))
        other = has_attribute(subject, name) ? NULL : text_copy(request->first_choice);
    else if ((!*resolution->name || !has_attribute(subject, name)) &&
             has_attribute(selection_member(subject, symbol_from(request->fallback_set)), name))
        other = text_format("%s.\"%s\"", request->fallback_set, name);
    if (other) {
        free(resolution->name);
        resolution->name = other;
    }
}

/* A name that the project lacks, and has nothing like, is often meant for another command. */
static void advise(struct resolution *resolution, value subject)
{
    const struct installable_request *request = resolution->request;
    const char *name = resolution->name, *near = NULL;
    const char *first = string_format("%.*s", (int)strcspn(name, ".\""), name)->bytes;
    if (request->flags->file || request->flags->expression ||
        selection_exists(subject, first, &near) || near)
        return;
    value others = request->fallback_set
                       ? selection_member(subject, symbol_from(request->fallback_set))
                       : NULL;
    if (others)
        selection_exists(others, first, &near);
    if (has_attribute(selection_member(subject, SYMBOL("tasks")), name))
        resolution->advice = text_format("that is a task: kiln task %s", name);
    else
        resolution->advice =
            near ? text_copy(near)
                 : habit_operand_advice(resolution->invocation->command->name, name);
}

static void add_attribute(struct resolution *resolution, value subject)
{
    if (resolution->request->fallback_set)
        fall_back(resolution, subject);
    const char *first = resolution->request->first_choice;
    const char *defaults[] = {first ? first : "default", "default"};
    for (size_t i = 0; !*resolution->name && i < ARRAY_LENGTH(defaults); i++) {
        if (value_tag(subject) == TAG_ATTRS && !attrs_is_derivation(as_attrs(subject)) &&
            attrs_find(as_attrs(subject), symbol_from(defaults[i]))) {
            free(resolution->name);
            resolution->name = text_copy(defaults[i]);
        }
    }
    advise(resolution, subject);
    selection_follow(subject, resolution->name, add_value, resolution);
}

/* An app stands for all that its program's path depends on. */
static void add_app(struct resolution *resolution, struct attrs *app)
{
    const struct string *program =
        coerce_string(attrs_require(app, SYMBOL("program")), COERCE_COPY);
    struct store_path owner;
    if (!store_path_containing(program->bytes, &owner))
        fail("the program of an app must be in the store, and '%s' is not", program->bytes);
    string_context context =
        string_context_of(program)
            ?: string_context_of(as_string(host_path_string(symbol_from(owner.text))));
    size_t count = 0;
    const struct context_element *elements = context_elements(context, &count);
    for (size_t i = 0; i < count; i++) {
        bool is_built = elements[i].kind == CONTEXT_OUTPUT;
        struct installable *added =
            add(resolution, symbol_text(elements[i].path), is_built, resolution->name);
        if (is_built)
            strings_add(&added->target.outputs, symbol_text(elements[i].output));
        free(added->program);
        added->program = text_copy(program->bytes);
        added->is_app = true;
    }
}

static void add_flake_value(value found, void *data)
{
    struct resolution *resolution = data;
    value type = selection_member(found, SYMBOL("type"));
    if (resolution->request->purpose == PURPOSE_APP && type && value_tag(type) == TAG_STRING &&
        text_equal(as_string(type)->bytes, "app"))
        add_app(resolution, force_attrs(found));
    else
        add_value(found, resolution);
}

static void add_flake(struct resolution *resolution)
{
    const struct installable_request *request = resolution->request;
    struct flake_selection chosen =
        flake_select(resolution->invocation, request->flags, resolution->name, request->purpose);
    free(resolution->name);
    resolution->name = text_copy(chosen.label);
    selection_follow(chosen.outputs, chosen.attribute_path, add_flake_value, resolution);
}

static void resolve_in_evaluator(void *data)
{
    struct resolution *resolution = data;
    const struct strings *operands = resolution->request->operands;
    value subject = NULL;
    for (size_t i = 0; i == 0 || i < operands->count; i++) {
        struct error error = {0};
        if (!take_operand(resolution, operands->count ? operands->items[i] : "", &error))
            host_fail(&error);
        if (resolution->is_flake) {
            add_flake(resolution);
        } else if (!installable_is_store_path(resolution->name)) {
            subject = subject ?: selection_call(evaluation_subject());
            add_attribute(resolution, subject);
        } else if (!add_store_path(resolution, &error)) {
            host_fail(&error);
        }
    }
}

static void resolution_free(struct resolution *resolution)
{
    free(resolution->advice);
    free(resolution->name);
    strings_free(&resolution->outputs);
}

static bool evaluate(struct invocation *invocation, const struct evaluation_flags *flags,
                     struct resolution *resolution, struct error *error)
{
    const struct strings *operands = resolution->request->operands;
    bool named = operands->count && !strchr(operands->items[0], ':'); /* a URL may hold a secret */
    struct activity *activity =
        activity_start(invocation->reporter, ACTIVITY_EVALUATE, named ? operands->items[0] : "");
    bool done = evaluation_run(invocation, flags, resolve_in_evaluator, resolution, error);
    activity_finish(activity, done);
    progress_stop(invocation->reporter);
    if (done)
        evaluator_release();
    if (!done && resolution->advice)
        error_hint(error, "%s", resolution->advice);
    return done;
}

bool installables_find(struct invocation *invocation, const struct installable_request *request,
                       struct installables *installables, struct error *error)
{
    CLEANUP(resolution_free)
    struct resolution resolution = {invocation, .request = request, .installables = installables};
    if (!invocation_store(invocation, &resolution.store, error))
        return false;
    struct evaluation_flags flags = *request->flags;
    flags.has_flake = operands_count_flakes(&flags, request->operands) > 0;
    bool evaluates = flags.has_flake || request->operands->count == 0;
    VECTOR_EACH (operand, request->operands)
        evaluates |= !installable_is_store_path(*operand);
    if (evaluates)
        return evaluate(invocation, &flags, &resolution, error);
    VECTOR_EACH (operand, request->operands)
        if (!take_operand(&resolution, *operand, error) || !add_store_path(&resolution, error))
            return false;
    return true;
}

bool installables_resolve(struct invocation *invocation, const struct evaluation_flags *flags,
                          const struct strings *operands, struct installables *installables,
                          struct error *error)
{
    struct installable_request request = {.flags = flags, .operands = operands};
    return installables_find_remembered(invocation, &request, installables, error);
}

static bool add_deriver(struct store *store, const char *path, struct strings *paths,
                        struct error *error)
{
    AUTO_PATH_INFO info = {0};
    if (!store_query(store, path, &info, NULL, error))
        return false;
    if (!info.deriver)
        return error_set(error, "no derivation is known to have built '%s'", path);
    strings_add(paths, info.deriver);
    return true;
}

static bool add_outputs(struct store *store, const struct derived_path *target,
                        struct strings *paths, struct error *error)
{
    AUTO_DERIVATION derivation = {0};
    if (!store_read_derivation(store, target->path, &derivation, error))
        return false;
    VECTOR_EACH (name, &target->outputs)
        if (!derivation_output_path(&derivation, *name))
            return error_set(error, "derivation '%s' has no output '%s'", target->path, *name);
    VECTOR_EACH (output, &derivation.outputs)
        if (derived_path_wants(target, output->name))
            strings_add(paths, output->path);
    return true;
}

bool installables_paths(struct invocation *invocation, const struct installables *installables,
                        bool derivations, struct strings *paths, struct error *error)
{
    struct store *store = NULL;
    bool succeeded = invocation_store(invocation, &store, error);
    for (size_t i = 0; succeeded && i < installables->count; i++) {
        const struct derived_path *target = &installables->items[i].target;
        if (derivations && !store_path_is_derivation(target->path))
            succeeded = add_deriver(store, target->path, paths, error);
        else if (!derivations && target->is_built)
            succeeded = add_outputs(store, target, paths, error);
        else
            strings_add(paths, target->path);
    }
    return succeeded;
}

bool installables_realise(struct invocation *invocation, const struct installables *installables,
                          struct strings *paths, struct error *error)
{
    AUTO_FREE struct derived_paths borrowed = {0};
    VECTOR_EACH (installable, installables)
        VECTOR_PUSH(&borrowed, installable->target);
    return invocation_realise(invocation, &borrowed, error) &&
           installables_paths(invocation, installables, false, paths, error);
}

void installables_free(struct installables *installables)
{
    VECTOR_EACH (installable, installables) {
        derived_path_free(&installable->target);
        free(installable->label);
        free(installable->program);
    }
    free(installables->items);
    *installables = (struct installables){0};
}
