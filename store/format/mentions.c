#include "store/format/mentions.h"

#include "store/format/store_path.h"
#include "store/format/tree.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/text.h"

enum { BYTES_BEFORE = 32, BYTES_AFTER = 48 };

struct mention_search {
    struct tree_visitor visitor;
    const struct strings *paths;
    struct mentions *mentions;
};

static bool is_printable(char byte)
{
    return byte >= ' ' && byte <= '~';
}

/* NULL if the text does not hold the digest. */
static char *excerpt_around(struct slice text, struct slice digest)
{
    const char *found =
        text.length ? memmem(text.data, text.length, digest.data, digest.length) : NULL;
    if (!found)
        return NULL;
    const char *start = found;
    const char *end = found + digest.length;
    const char *limit = text.data + text.length;
    while (start > text.data && found - start < BYTES_BEFORE && is_printable(start[-1]))
        start--;
    while (end < limit && (size_t)(end - found) < digest.length + BYTES_AFTER && is_printable(*end))
        end++;
    return text_format("%s%.*s%s", start > text.data && is_printable(start[-1]) ? "..." : "",
                       (int)(end - start), start, end < limit && is_printable(*end) ? "..." : "");
}

static bool search_entry(struct tree_visitor *visitor, struct tree_entry *entry,
                         struct error *error)
{
    struct mention_search *search = CONTAINER_OF(visitor, struct mention_search, visitor);
    AUTO_MAPPING contents = {0};
    AUTO_FREE char *target = NULL;
    if ((entry->type == TREE_FILE && !mapping_open(entry->at, entry->name, &contents, error)) ||
        (entry->type == TREE_LINK && !file_read_link(entry->at, entry->name, &target, error)))
        return false;
    VECTOR_EACH (path, search->paths) {
        struct slice digest = store_path_digest(*path);
        char *excerpt = excerpt_around(target ? slice_of(target) : contents, digest);
        if (!excerpt && entry->path[0])
            excerpt = excerpt_around(slice_of(entry->name), digest);
        if (excerpt)
            VECTOR_PUSH(search->mentions, (struct mention){*path, text_copy(entry->path), excerpt});
    }
    return true;
}

bool mentions_find(int at, const char *tree, const struct strings *paths, struct mentions *mentions,
                   struct error *error)
{
    struct mention_search search = {{.enter = search_entry}, paths, mentions};
    return tree_walk(at, tree, &search.visitor, error);
}

void mentions_free(struct mentions *mentions)
{
    VECTOR_EACH (mention, mentions) {
        free(mention->file);
        free(mention->excerpt);
    }
    free(mentions->items);
    *mentions = (struct mentions){0};
}
