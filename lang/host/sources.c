/* Copying files into the store. */
#include "lang/host/private.h"

#include "store/local/add.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { SMALL_FILE_LIMIT = 1 << 20 }; /* bytes; such a file or tree joins the batch of .drv files */

/* Sees each entry just before the store reads it. */
struct selection {
    struct nar_filter filter;
    const struct place *root;
    bool everything;
    struct map kept;
};

static bool choose(struct nar_filter *filter, const char *path, enum tree_type type, bool *keep,
                   struct error *error __attribute__((unused)))
{
    static const enum observation_kind observed[] = {
        [TREE_FILE] = OBSERVED_CONTENTS,
        [TREE_DIRECTORY] = OBSERVED_LISTING,
        [TREE_LINK] = OBSERVED_KIND,
        [TREE_SPECIAL] = OBSERVED_KIND,
    };
    const struct selection *selection = CONTAINER_OF(filter, struct selection, filter);
    *keep = selection->everything || map_has(&selection->kept, path);
    if (*keep && host.options.observations && !selection->root->in_store) {
        AUTO_FREE char *physical = path_join(selection->root->physical, path);
        host_observe(observed[type], physical);
    }
    return true;
}

static struct selection selection_start(const struct host_source *source, const struct place *place)
{
    struct selection selection = {{choose}, place, .everything = !source->kept};
    for (size_t i = 0; source->kept && i < source->kept->length; i++)
        map_add(&selection.kept, as_string(source->kept->items[i])->bytes);
    return selection;
}

/* Leaves the tree's NAR in `host.scratch`. If it cannot be read, copy_tree will say why. */
static bool read_small_tree(const struct host_source *source, const struct place *place)
{
    AUTO_ERROR ignored = {0};
    struct selection selection = selection_start(source, place);
    struct buffer_sink archive = buffer_sink(&host.scratch, SMALL_FILE_LIMIT);
    buffer_truncate(&host.scratch, 0);
    bool read = nar_write(AT_FDCWD, place->physical, &selection.filter, &archive.sink, &ignored);
    map_free(&selection.kept);
    return read;
}

static bool copy_tree(const struct host_source *source, const struct place *place,
                      struct content_references references, char **path, struct error *error)
{
    struct selection selection = selection_start(source, place);
    struct store_source request = {
        .file = place->physical,
        .name = source->name,
        .flat = source->flat,
        .expected = source->expected,
        .filter = &selection.filter,
        .references = references,
    };
    bool copied = host.options.read_only
                      ? store_source_path(&request, path, error)
                      : (references.count == 0 || host_flush(error)) &&
                            store_add_source(host.options.store, &request, path, error);
    map_free(&selection.kept);
    return copied;
}

static bool is_small_and_plain(const struct place *place)
{
    struct stat status;
    return place->kind == FILE_REGULAR && stat(place->physical, &status) == 0 &&
           !(status.st_mode & S_IXUSR) && status.st_size <= SMALL_FILE_LIMIT;
}

static symbol add_source(const struct host_source *source)
{
    const struct place *place = place_require(source->path, source->flat);
    if (!store_name_check(slice_of(source->name), &host.error))
        host_check(error_hint(&host.error, "choose a name with: builtins.path "
                                           "{ path = ...; name = \"source\"; }"));
    struct content_references references = context_references(source->references);
    if (!source->flat && !source->expected && is_small_and_plain(place)) {
        struct slice contents = host_read_file(place->path);
        struct content_address address = {CONTENT_NAR, nar_hash_contents(contents, &(uint64_t){0})};
        return object_add_file(source->name, &address, contents, references);
    }

    if (place->kind != FILE_LINK)
        place_observe(place, place->kind == FILE_DIRECTORY ? OBSERVED_LISTING : OBSERVED_CONTENTS);
    if (!source->flat && !source->expected && references.count == 0 && !host.options.read_only &&
        read_small_tree(source, place))
        return object_add_archive(source->name, buffer_slice(&host.scratch));
    char *text = NULL;
    host_check(copy_tree(source, place, references, &text, &host.error));
    symbol path = symbol_from(host_adopt(text));
    object_create(path, references)->withheld = host.options.read_only;
    return path;
}

/* Package sets name one script or tree again and again. */
symbol host_add_source(const struct host_source *source)
{
    if (source->kept || source->expected || source->references)
        return add_source(source);
    const struct string *key = string_format("%s/%d%s", source->name, source->flat, source->path);
    const char *copy = map_get(&host.copies, key->bytes);
    if (!copy) {
        copy = symbol_text(add_source(source));
        map_put(&host.copies, key->bytes, (void *)copy);
    }
    return symbol_from(copy);
}

value host_copy_to_store(const char *path)
{
    if (store_path_is_derivation(path))
        fail("cannot copy '%s' to the store: only derivations may end in '.drv'", path);
    const char *name = text_equal(path, "/") ? "source" : path_base_name(path);
    return host_path_string(host_add_source(&(struct host_source){.path = path, .name = name}));
}
