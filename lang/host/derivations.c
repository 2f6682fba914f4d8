/* Adding derivations. Each one's identity is computed once, when it is made or first read, so the
 * cost of a derivation does not grow with the size of the graph below it. */
#include "lang/host/private.h"

#include "lang/eval/attrs.h"
#include "lang/eval/heap.h"
#include "store/util/text.h"

static void remember(struct object *object, const struct derivation *derivation,
                     struct derivation_identity identity)
{
    if (object->outputs.count > 0)
        return;
    object->identity = identity;
    VECTOR_EACH (output, &derivation->outputs)
        VECTOR_PUSH(&object->outputs,
                    (struct object_output){symbol_from(output->name), symbol_from(output->path)});
}

/* Every input has been read already. */
static struct derivation_identity *input_identities(const struct derivation *derivation)
{
    struct derivation_identity *identities =
        heap_allocate_bytes((derivation->inputs.count + 1) * sizeof *identities);
    for (size_t i = 0; i < derivation->inputs.count; i++)
        identities[i] = object_find(symbol_from(derivation->inputs.items[i].path))->identity;
    return identities;
}

/* Remembers the derivation if its inputs are known, and otherwise lists those that are not. */
static bool try_read(symbol path, struct slice text, struct list_builder *unread,
                     struct error *error)
{
    AUTO_DERIVATION derivation = {0};
    if (!derivation_parse(text, symbol_text(path), &derivation, error))
        return false;
    size_t before = unread->length;
    VECTOR_EACH (input, &derivation.inputs) {
        const struct object *known = object_find(symbol_from(input->path));
        if (!known || known->outputs.count == 0)
            list_add(unread, value_int(symbol_from(input->path)));
    }
    if (unread->length == before)
        remember(object_find(path), &derivation,
                 derivation_identity(&derivation, input_identities(&derivation)));
    return true;
}

const struct object *object_derivation(symbol path)
{
    struct list_builder unread;
    list_begin(&unread);
    list_add(&unread, value_int(path));
    while (unread.length > 0) {
        symbol next = (symbol)as_small_int(unread.items[unread.length - 1]);
        if (object_require(next)->outputs.count > 0)
            unread.length--;
        else
            host_check(try_read(next, host_read_file(symbol_text(next)), &unread, &host.error));
    }
    return object_find(path);
}

symbol object_output(symbol derivation, symbol name)
{
    VECTOR_EACH (output, &object_derivation(derivation)->outputs)
        if (output->name == name)
            return output->path;
    fail("derivation '%s' has no output '%s'", symbol_text(derivation), symbol_text(name));
}

value host_derivation_outputs(symbol path)
{
    struct attrs_builder outputs;
    attrs_begin(&outputs);
    VECTOR_EACH (output, &object_derivation(path)->outputs)
        attrs_add(&outputs, output->name, symbol_value(output->path));
    return attrs_finish(&outputs);
}

/* A `drvPath` brings the file's whole closure, and every output of every derivation in that. */
static string_context everything_behind(symbol derivation)
{
    string_context context = objects_closure(derivation);
    size_t count = 0;
    const struct context_element *paths = context_elements(context, &count);
    for (size_t i = 0; i < count; i++) {
        if (!store_path_is_derivation(symbol_text(paths[i].path)))
            continue;
        VECTOR_EACH (output, &object_derivation(paths[i].path)->outputs) {
            struct context_element element = {CONTEXT_OUTPUT, paths[i].path, output->name};
            context = context_union(context, context_of(element));
        }
    }
    return context;
}

static const struct context_element *expand(string_context context, size_t *count)
{
    const struct context_element *elements = context_elements(context, count);
    string_context expanded = context;
    for (size_t i = 0; i < *count; i++)
        if (elements[i].kind == CONTEXT_DERIVATION)
            expanded = context_union(expanded, everything_behind(elements[i].path));
    return expanded == context ? elements : context_elements(expanded, count);
}

/* The elements come sorted, which is the order that a derivation wants. Returns what
 * the .drv file refers to. */
static struct content_references set_inputs(struct derivation *derivation,
                                            const struct context_element *elements, size_t count)
{
    const char **references = heap_allocate_bytes((count + 1) * sizeof *references);
    size_t reference_count = 0;
    struct derivation_input *input = NULL;
    derivation->sources.items = heap_allocate_bytes((count + 1) * sizeof(char *));
    /* The names of the outputs follow the inputs in one block, which keeps them alive. */
    derivation->inputs.items = heap_allocate_bytes((count + 1) * (sizeof *input + sizeof(char *)));
    const char **names = (const char **)(derivation->inputs.items + count);
    for (size_t i = 0; i < count; i++) {
        const char *path = symbol_text(elements[i].path);
        if (i == 0 || elements[i].path != elements[i - 1].path)
            references[reference_count++] = path;
        if (elements[i].kind == CONTEXT_PATH)
            derivation->sources.items[derivation->sources.count++] = path;
        if (elements[i].kind != CONTEXT_OUTPUT)
            continue;
        object_output(elements[i].path, elements[i].output);
        if (!input || input->path != path) {
            input = &derivation->inputs.items[derivation->inputs.count++];
            *input = (struct derivation_input){.path = path, .outputs.items = names + i};
        }
        input->outputs.items[input->outputs.count++] = symbol_text(elements[i].output);
    }
    return (struct content_references){.paths = references, .count = reference_count};
}

symbol host_add_derivation(struct derivation *derivation, string_context context)
{
    size_t count = 0;
    const struct context_element *elements = expand(context, &count);
    struct content_references references = set_inputs(derivation, elements, count);
    struct store_path *paths = heap_allocate_bytes(derivation->outputs.count * sizeof *paths);
    struct derivation_hashes hashes;
    host_check(derivation_complete(derivation, input_identities(derivation), paths, &host.scratch,
                                   &hashes, &host.error));
    /* Nothing that the collector sees holds `paths` from here on. */
    VECTOR_EACH (output, &derivation->outputs)
        output->path = symbol_text(symbol_from(output->path));

    char name[STORE_NAME_LIMIT + sizeof ".drv"];
    stpcpy(stpncpy(name, derivation->name, STORE_NAME_LIMIT), ".drv");
    struct content_address address = {CONTENT_TEXT, hashes.file};
    symbol path = object_add_file(name, &address, buffer_slice(&host.scratch), references);
    remember(object_find(path), derivation, hashes.identity);
    return path;
}
