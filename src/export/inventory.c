#include "src/export/inventory.h"

#include "store/local/derivations.h"
#include "store/util/text.h"

static bool read_derivations(const struct export_request *request, struct inventory *inventory,
                             struct error *error)
{
    AUTO_STRINGS roots = {0};
    if (request->derivation)
        strings_add(&roots, request->derivation);
    VECTOR_EACH (info, &inventory->closure) {
        bool valid = false;
        if (!request->derivation && info->deriver &&
            !store_is_valid(request->store, info->deriver, &valid, error))
            return false;
        if (valid)
            strings_add(&roots, info->deriver);
    }
    AUTO_STRINGS closure = {0};
    if (!store_closure(request->store, &roots, &closure, error))
        return false;
    VECTOR_EACH (path, &closure) {
        if (!store_path_is_derivation(*path))
            continue;
        struct derivation *derivation = NEW(struct derivation);
        map_put(&inventory->derivations, *path, derivation);
        if (!store_read_derivation(request->store, *path, derivation, error))
            return false;
    }
    return true;
}

static struct origin origin_of(const struct derivation *download)
{
    const char *url = derivation_variable(download, "url");
    return (struct origin){url ?: download->outputs.items[0].path, download->fixed, download};
}

const char *origin_fact(const struct origin *origin, const char *name)
{
    return origin->download ? derivation_variable(origin->download, name) : NULL;
}

static bool is_builtin(const struct derivation *derivation)
{
    return text_starts_with(derivation->builder, "builtin:");
}

/* An archive as it is, which a linked prefix takes its files from and does not refer to. */
static bool is_unpacked_archive(const struct derivation *derivation)
{
    return is_builtin(derivation) && strstr(derivation->builder, "archive-");
}

static void add_downloads(const struct inventory *inventory, const struct derivation *derivation,
                          struct component *component)
{
    VECTOR_EACH (input, &derivation->inputs) {
        const struct derivation *other = map_get(&inventory->derivations, input->path);
        if (other && derivation_is_fixed(other))
            VECTOR_PUSH(&component->origins, origin_of(other));
        else if (other && is_unpacked_archive(other) && !is_unpacked_archive(derivation))
            add_downloads(inventory, other, component);
    }
}

static bool find_origins(struct store *store, const struct inventory *inventory,
                         struct component *component, struct error *error)
{
    const struct derivation *derivation = component->derivation;
    if (derivation_is_fixed(derivation)) {
        VECTOR_PUSH(&component->origins, origin_of(derivation));
        return true;
    }
    add_downloads(inventory, derivation, component);
    VECTOR_EACH (source, &derivation->sources) {
        AUTO_PATH_INFO info = {0};
        if (!store_query(store, *source, &info, NULL, error))
            return false;
        VECTOR_PUSH(&component->origins,
                    (struct origin){*source, {CONTENT_NAR, info.nar_hash}, NULL});
    }
    return true;
}

/* The expression's words go into file names, so they must be fit for a store path too. */
static bool is_plain(const char *word)
{
    AUTO_ERROR ignored = {0};
    return word && store_name_check(slice_of(word), &ignored);
}

static void name_component(struct component *component)
{
    const char *whole = component->derivation ? component->derivation->name
                                              : store_path_name(component->info->path);
    const char *name = json_text_at(component->facts, "name");
    const char *version = json_text_at(component->facts, "version");
    struct slice bare = store_name_without_version(whole);
    bool stated = is_plain(name) && version && !strchr(version, '/');
    component->name = stated ? text_copy(name) : slice_copy(bare);
    component->version = text_copy(stated                      ? version
                                   : whole[bare.length] == '-' ? whole + bare.length + 1
                                                               : "");
}

bool inventory_take(const struct export_request *request, struct inventory *inventory,
                    struct error *error)
{
    if (!store_query_closure(request->store, request->outputs, &inventory->closure, error) ||
        !read_derivations(request, inventory, error))
        return false;
    const json_t *described = json_object_get(request->description, "components");
    VECTOR_EACH (info, &inventory->closure)
        VECTOR_PUSH(&inventory->components,
                    (struct component){info, .output = "out",
                                       .facts = json_object_get(described, info->path)});
    VECTOR_EACH (component, &inventory->components)
        map_insert(&inventory->by_digest, store_path_digest(component->info->path))->value =
            component;

    /* A record's deriver depends on which of several equal derivations came first; this does not.
     */
    VECTOR_EACH (entry, &inventory->derivations) {
        const struct derivation *derivation = entry->value;
        VECTOR_EACH (output, &derivation->outputs) {
            struct component *component =
                (struct component *)inventory_find(inventory, slice_of(output->path));
            if (component && !component->derivation) {
                component->derivation = derivation;
                component->output = output->name;
            }
        }
    }
    VECTOR_EACH (component, &inventory->components) {
        name_component(component);
        if (component->derivation && !find_origins(request->store, inventory, component, error))
            return false;
    }
    return true;
}

const struct component *inventory_find(const struct inventory *inventory, struct slice text)
{
    if (text.length < STORE_NAME_OFFSET)
        return NULL;
    const struct map_entry *entry = map_find(&inventory->by_digest, store_path_digest(text.data));
    const struct component *component = entry ? entry->value : NULL;
    return component && slice_skip_prefix(&text, component->info->path) ? component : NULL;
}

const struct component *inventory_next_mention(const struct inventory *inventory,
                                               struct slice *rest)
{
    struct slice mark = SLICE(STORE_DIRECTORY "/");
    const char *end = rest->data + rest->length;
    for (const char *at = rest->data;
         at < end && (at = memmem(at, (size_t)(end - at), mark.data, mark.length)); at++) {
        struct slice from = {at, (size_t)(end - at)};
        const struct component *component = inventory_find(inventory, from);
        if (component) {
            *rest = from;
            return component;
        }
    }
    return NULL;
}

bool component_is_pinned(const struct component *component)
{
    return component->derivation && is_builtin(component->derivation);
}

bool component_is_prefix(const struct component *component)
{
    return component->derivation &&
           text_starts_with(component->derivation->builder, "builtin:compose-");
}

static bool cut_last(struct slice *text, char separator, struct slice *last)
{
    const char *found = memrchr(text->data, separator, text->length);
    if (!found)
        return false;
    *last = (struct slice){found + 1, (size_t)(text->data + text->length - found - 1)};
    text->length = (size_t)(found - text->data);
    return true;
}

bool conda_address_parse(const char *address, struct conda_address *parts)
{
    struct slice rest = {address, strcspn(address, "?")};
    if (!slice_skip_prefix(&rest, "mirror://conda-") ||
        !slice_cut(rest, '/', &parts->channel, &rest))
        return false;
    if (slice_is(parts->channel, "forge"))
        parts->channel = SLICE("conda-forge");
    return (slice_skip_suffix(&rest, ".conda") || slice_skip_suffix(&rest, ".tar.bz2")) &&
           slice_cut(rest, '/', &parts->subdirectory, &parts->name) &&
           cut_last(&parts->name, '-', &parts->build) &&
           cut_last(&parts->name, '-', &parts->version);
}

void inventory_list_downloads(const struct inventory *inventory,
                              const struct derivation *derivation, struct map *downloads)
{
    AUTO_MAP met = {0};
    map_put(&met, "", (void *)derivation);
    for (size_t i = 0; i < met.count; i++) {
        derivation = met.items[i].value;
        VECTOR_EACH (input, &derivation->inputs) {
            struct derivation *other = map_get(&inventory->derivations, input->path);
            if (other && is_builtin(other))
                map_put(derivation_is_fixed(other) ? downloads : &met, input->path, other);
        }
    }
}

void inventory_free(struct inventory *inventory)
{
    VECTOR_EACH (component, &inventory->components) {
        free(component->name);
        free(component->version);
        free(component->origins.items);
    }
    free(inventory->components.items);
    VECTOR_EACH (entry, &inventory->derivations) {
        derivation_free(entry->value);
        free(entry->value);
    }
    map_free(&inventory->derivations);
    map_free(&inventory->by_digest);
    path_infos_free(&inventory->closure);
}
