#include "src/export/long_prefix.h"

#include "store/realise/derivation_check.h"
#include "store/util/text.h"

bool long_prefix_is_possible(const struct export_job *job)
{
    const struct component *main = job->main;
    return main->derivation && !component_is_pinned(main) &&
           !derivation_is_fixed(main->derivation) && strlen(main->info->path) < LONG_PREFIX;
}

size_t long_prefix_measure(struct slice text, const char *path)
{
    size_t length = strlen(path);
    while (length < LONG_PREFIX && length < text.length && text.data[length] == '/')
        length++;
    return length < LONG_PREFIX ? strlen(path) : length;
}

/* Lends the text with slashes after each of the paths. */
static const char *lengthen(const struct export_job *job, const char *text,
                            const struct strings *paths, struct strings *kept)
{
    AUTO_BUFFER result = {0};
    struct slice rest = slice_of(text);
    for (const struct component *found; (found = inventory_next_mention(&job->inventory, &rest));) {
        size_t length = strlen(found->info->path);
        slice_skip_prefix(&rest, found->info->path);
        buffer_append(&result, text, (size_t)(rest.data - text));
        text = rest.data;
        while (strings_set_has(paths, found->info->path) && length++ < LONG_PREFIX)
            buffer_append_char(&result, '/');
    }
    buffer_append_text(&result, text);
    strings_add(kept, buffer_text(&result));
    return kept->items[kept->count - 1];
}

static bool write_derivation(struct store *store, const struct derivation *derivation,
                             struct store_path *path, struct error *error)
{
    AUTO_BUFFER text = {0};
    AUTO_STRINGS references = {0};
    derivation_print(derivation, &text);
    VECTOR_EACH (input, &derivation->inputs)
        strings_add(&references, input->path);
    VECTOR_EACH (source, &derivation->sources)
        strings_add(&references, *source);
    strings_make_set(&references);
    AUTO_FREE char *name = text_format("%s.drv", derivation->name);
    struct content_address address = {CONTENT_TEXT, hash_of(HASH_SHA256, buffer_slice(&text))};
    struct content_address_text described = content_address_text(&address);
    struct content_references inputs = {(const char *const *)references.items, references.count,
                                        false};
    struct store_text file = {path->text, buffer_slice(&text), &references, described.text};
    return content_address_path(&address, name, inputs, path, error) &&
           store_add_texts(store, &file, 1, error);
}

/* kiln itself reads these, and takes only exact paths. */
static bool is_directive(const char *variable)
{
    return text_starts_with(variable, "__sandbox") || text_ends_with(variable, "References") ||
           text_ends_with(variable, "Requisites") || text_equal(variable, "outputChecks");
}

static const char *lengthen_variable(const struct export_job *job,
                                     const struct derivation_variable *variable,
                                     const struct strings *paths, struct strings *kept)
{
    AUTO_JSON *attributes =
        text_equal(variable->name, "__json") ? json_loads(variable->value, 0, NULL) : NULL;
    if (!attributes)
        return is_directive(variable->name) ? variable->value
                                            : lengthen(job, variable->value, paths, kept);
    JSON_EACH_MEMBER (name, value, attributes) {
        AUTO_FREE char *text = is_directive(name) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
        if (text)
            json_object_set_new(
                attributes, name,
                json_loads(lengthen(job, text, paths, kept), JSON_DECODE_ANY, NULL));
    }
    strings_add_owned(kept, json_dumps(attributes, JSON_COMPACT));
    return kept->items[kept->count - 1];
}

/* Only paths change for the builder: the variable `name` stays. */
static bool write_renamed(const struct export_job *job, const struct strings *paths,
                          struct store_path *outputs, struct store_path *path, struct error *error)
{
    struct derivation renamed = *job->main->derivation;
    AUTO_BUFFER name = {0};
    buffer_append_text(&name, renamed.name);
    while (name.length < LONG_PREFIX - STORE_NAME_OFFSET)
        buffer_append_char(&name, '_');
    renamed.name = name.data;

    AUTO_STRINGS texts = {0};
    AUTO_VECTOR(const char *) arguments = {0};
    AUTO_VECTOR(struct derivation_variable) variables = {0};
    VECTOR_EACH (argument, &renamed.arguments)
        VECTOR_PUSH(&arguments, lengthen(job, *argument, paths, &texts));
    VECTOR_EACH (variable, &renamed.environment)
        VECTOR_PUSH(&variables,
                    (struct derivation_variable){variable->name,
                                                 lengthen_variable(job, variable, paths, &texts)});
    renamed.arguments.items = arguments.items;
    renamed.environment.items = variables.items;
    if (!derivation_find_outputs(job->store, &renamed, outputs, error))
        return false;

    AUTO_VECTOR(struct derivation_output) places = {0};
    VECTOR_EACH (output, &renamed.outputs)
        VECTOR_PUSH(&places, (struct derivation_output){
                                 output->name, outputs[output - renamed.outputs.items].text});
    renamed.outputs.items = places.items;
    VECTOR_EACH (variable, &variables)
        variable->value = derivation_output_path(&renamed, variable->name) ?: variable->value;
    return write_derivation(job->store, &renamed, path, error);
}

bool long_prefix_export(const struct export_job *job, const struct strings *paths,
                        struct error *error)
{
    const struct component *main = job->main;
    size_t count = main->derivation->outputs.count;
    AUTO_FREE struct store_path *moved = memory_zeroed(count, sizeof *moved);
    struct store_path derivation;
    report(job->request->reporter, REPORT_NOTICE,
           "%s has a store path built in; building it again with longer ones, which conda can "
           "replace",
           main->name);
    if (!write_renamed(job, paths, moved, &derivation, error) ||
        !export_build(job, derivation.text, error))
        return false;

    AUTO_JSON *description = json_deep_copy(job->request->description) ?: json_object();
    AUTO_JSON *facts = json_deep_copy(main->facts) ?: json_object();
    json_object_update_new(facts,
                           json_pack("{ss, ss}", "name", main->name, "version", main->version));
    for (size_t i = 0; i < count; i++)
        json_object_set(json_object_at(description, "components"), moved[i].text, facts);
    AUTO_STRINGS outputs = {0};
    VECTOR_EACH (wanted, job->request->outputs)
        for (size_t i = 0; i < count; i++)
            if (text_equal(*wanted, main->derivation->outputs.items[i].path))
                strings_add(&outputs, moved[i].text);
    struct export_request request = *job->request;
    request.outputs = &outputs;
    request.derivation = derivation.text;
    request.description = description;
    return export_package(&request, job->format, job->written, error);
}
