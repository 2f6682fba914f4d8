/* The store paths that an evaluation knows. The .drv files, those of `toFile`, and small sources
 * wait in memory, and are written by the thousand: one sync for the files, and one for the trees.
 */
#include "lang/host/private.h"

#include "lang/eval/heap.h"
#include "store/local/add.h"
#include "store/local/commit.h"
#include "store/local/gc/roots.h"

enum { BATCH_BYTES = 8 << 20, BATCH_FILES = 16384 };

static string_context plain_context(symbol path)
{
    return context_of((struct context_element){CONTEXT_PATH, path, 0});
}

value host_path_string(symbol path)
{
    const struct string *text = symbol_string(path);
    return value_string(text->bytes, text->length, plain_context(path));
}

struct object *object_find(symbol path)
{
    return path < host.objects.count ? host.objects.items[path] : NULL;
}

struct object *object_create(symbol path, struct content_references references)
{
    while (host.objects.count <= path)
        VECTOR_PUSH(&host.objects, NULL);
    struct object **object = &host.objects.items[path];
    if (!*object) {
        *object = NEW(struct object);
        for (size_t i = 0; i < references.count; i++)
            VECTOR_PUSH(&(*object)->references, symbol_from(references.paths[i]));
    }
    return *object;
}

static bool load(symbol path, struct error *error)
{
    AUTO_PATH_INFO info = {0};
    bool found = false;
    if (!store_add_temporary_root(host.options.store, symbol_text(path), error) ||
        !store_query(host.options.store, symbol_text(path), &info, &found, error))
        return false;
    if (found)
        object_create(path, (struct content_references){
                                .paths = (const char *const *)info.references.items,
                                .count = info.references.count,
                            });
    return true;
}

struct object *object_load(symbol path)
{
    if (!object_find(path))
        host_check(load(path, &host.error));
    return object_find(path);
}

struct object *object_require(symbol path)
{
    struct object *object = object_load(path);
    if (!object)
        fail("path '%s' is not valid", symbol_text(path));
    return object;
}

bool object_is_present(symbol path)
{
    const struct object *object = object_load(path);
    bool is_present = object != NULL;
    if (object && object->withheld)
        host_check(store_is_valid(host.options.store, symbol_text(path), &is_present, &host.error));
    return is_present;
}

struct content_references context_references(string_context context)
{
    size_t count = 0;
    const struct context_element *elements = context_elements(context, &count);
    const char **paths = heap_allocate_bytes((count + 1) * sizeof *paths);
    for (size_t i = 0; i < count; i++)
        paths[i] = symbol_text(elements[i].path);
    return (struct content_references){.paths = paths, .count = count};
}

string_context host_references(symbol path)
{
    const struct object *object = object_load(path);
    string_context references = 0;
    if (object) {
        VECTOR_EACH (reference, &object->references)
            references = context_union(references, plain_context(*reference));
    }
    return references;
}

string_context objects_closure(symbol path)
{
    uint32_t visit = ++host.visits;
    string_context closure = 0;
    struct list_builder waiting;
    list_begin(&waiting);
    list_add(&waiting, value_int(path));
    while (waiting.length > 0) {
        symbol next = (symbol)as_small_int(waiting.items[--waiting.length]);
        struct object *object = object_require(next);
        if (object->visit == visit)
            continue;
        object->visit = visit;
        closure = context_union(closure, plain_context(next));
        VECTOR_EACH (reference, &object->references)
            list_add(&waiting, value_int(*reference));
    }
    return closure;
}

static void add_pending(struct pending_file file, const char *bytes,
                        struct content_references references)
{
    if (object_find(file.path))
        return;
    object_create(file.path, references)->withheld = host.options.read_only;
    if (host.options.read_only)
        return;
    file.offset = host.pending_bytes.length;
    VECTOR_PUSH(&host.pending, file);
    buffer_append(&host.pending_bytes, bytes, file.length);
}

void objects_flush_if_full(void)
{
    if (!host.is_worker &&
        (host.pending_bytes.length >= BATCH_BYTES || host.pending.count >= BATCH_FILES))
        host_check(host_flush(&host.error));
}

static symbol add_object(const char *name, struct pending_file file, const char *bytes,
                         struct content_references references)
{
    struct store_path text;
    host_check(content_address_path(&file.address, name, references, &text, &host.error));
    file.path = symbol_from(text.text);
    add_pending(file, bytes, references);
    objects_flush_if_full();
    return file.path;
}

symbol object_add_file(const char *name, const struct content_address *address,
                       struct slice contents, struct content_references references)
{
    struct pending_file file = {.address = *address, .length = contents.length};
    return add_object(name, file, contents.data, references);
}

symbol object_add_archive(const char *name, struct slice archive)
{
    struct pending_file file = {.address = {CONTENT_NAR, hash_of(HASH_SHA256, archive)},
                                .length = archive.length,
                                .is_archive = true};
    return add_object(name, file, archive.data, (struct content_references){0});
}

/* For each: its `struct pending_file`, its bytes, its path and references with a NUL each, and one
 * more NUL. */
void objects_export(size_t *sent, struct buffer *files)
{
    for (; *sent < host.pending.count; ++*sent) {
        const struct pending_file *file = &host.pending.items[*sent];
        buffer_append(files, file, sizeof *file);
        buffer_append(files, buffer_text(&host.pending_bytes) + file->offset, file->length);
        buffer_append(files, symbol_text(file->path), symbol_string(file->path)->length + 1);
        VECTOR_EACH (path, &object_find(file->path)->references)
            buffer_append(files, symbol_text(*path), symbol_string(*path)->length + 1);
        buffer_append_char(files, '\0');
    }
    buffer_truncate(&host.pending_bytes, 0);
}

void objects_import(struct slice files)
{
    AUTO_VECTOR(const char *) paths = {0};
    for (const char *next = files.data; next < files.data + files.length; next++) {
        struct pending_file file;
        memcpy(&file, next, sizeof file);
        const char *bytes = next + sizeof file;
        next = bytes + file.length;
        file.path = symbol_from(next);
        paths.count = 0;
        while (*(next += strlen(next) + 1))
            VECTOR_PUSH(&paths, next);
        add_pending(file, bytes,
                    (struct content_references){.paths = paths.items, .count = paths.count});
    }
}

symbol host_add_text(const char *name, struct slice contents, string_context references)
{
    struct content_address address = {CONTENT_TEXT, hash_of(HASH_SHA256, contents)};
    return object_add_file(name, &address, contents, context_references(references));
}

/* What a `struct store_text` points at. */
struct text_parts {
    struct strings references; /* only the array is owned */
    struct content_address_text address;
};

bool host_flush(struct error *error)
{
    size_t count = host.pending.count;
    if (count == 0)
        return true;
    /* This ends a worker, which no longer has the bytes. */
    if (!store_prepare(host.options.store, error))
        return false;
    size_t text_count = 0, archive_start = count;
    AUTO_FREE struct store_text *texts = memory_zeroed(count, sizeof *texts);
    AUTO_FREE struct text_parts *parts = memory_zeroed(count, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        const struct pending_file *file = &host.pending.items[i];
        VECTOR_EACH (reference, &object_find(file->path)->references)
            VECTOR_PUSH(&parts[i].references, (char *)symbol_text(*reference));
        parts[i].address = content_address_text(&file->address);
        texts[file->is_archive ? --archive_start : text_count++] = (struct store_text){
            .path = symbol_text(file->path),
            .contents = {buffer_text(&host.pending_bytes) + file->offset, file->length},
            .references = &parts[i].references,
            .content_address = parts[i].address.text,
        };
    }
    bool added =
        store_add_archives(host.options.store, texts + text_count, count - text_count, error) &&
        store_add_texts(host.options.store, texts, text_count, error);
    for (size_t i = 0; i < count; i++)
        free(parts[i].references.items);
    if (added) {
        host.pending.count = 0;
        buffer_truncate(&host.pending_bytes, 0);
    }
    return added;
}
