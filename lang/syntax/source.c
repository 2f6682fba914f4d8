#include "lang/syntax/source.h"

#include "lang/syntax/arena.h"

#include <string.h>

struct registered_source {
    struct source_text source;
    position start;
    uint32_t line_count;   /* 0 until the lines have been counted */
    uint32_t *line_starts; /* offsets into the text */
};

/* In order of position. */
static struct registry {
    struct registered_source **sources;
    position *starts; /* of those, close together for searching */
    size_t count;
    position last; /* the highest in use */
    struct arena memory;
} registry;

static const char *keep_text(const char *text)
{
    return arena_copy(&registry.memory, text, strlen(text));
}

position source_register(const struct source_text *source)
{
    /* The end of the text has a position too. */
    if (source->length >= UINT32_MAX - registry.last) {
        return 0;
    }
    struct source_text copy = {
        .name = keep_text(source->name),
        .directory = keep_text(source->directory),
        .text = arena_copy(&registry.memory, source->text, source->length),
        .length = source->length,
    };
    struct registered_source *added =
        ARENA_NEW(&registry.memory, registered_source, .source = copy, .start = registry.last + 1);
    size_t index = registry.count;
    ARENA_APPEND(&registry.memory, registry.starts, index, added->start);
    ARENA_APPEND(&registry.memory, registry.sources, registry.count, added);
    registry.last = added->start + (uint32_t)source->length;
    return added->start;
}

static struct registered_source *find_source(position where)
{
    size_t low = 0;
    for (size_t count = registry.count; count > 1; count -= count / 2) {
        low += registry.starts[low + count / 2] <= where ? count / 2 : 0;
    }
    return registry.sources[low];
}

const struct source_text *source_at(position where)
{
    return &find_source(where)->source;
}

/* A line ends at LF, CR or CRLF. */
static void count_lines(struct registered_source *entry)
{
    const char *text = entry->source.text;
    ARENA_APPEND(&registry.memory, entry->line_starts, entry->line_count, 0);
    for (size_t offset = strcspn(text, "\r\n"); offset < entry->source.length;
         offset += 1 + strcspn(text + offset + 1, "\r\n")) {
        if (text[offset] == '\n' || (text[offset] == '\r' && text[offset + 1] != '\n')) {
            ARENA_APPEND(&registry.memory, entry->line_starts, entry->line_count,
                         (uint32_t)offset + 1);
        }
    }
}

bool source_locate(position where, struct location *location)
{
    if (!where) {
        return false;
    }
    struct registered_source *entry = find_source(where);
    if (!entry->line_count) {
        count_lines(entry);
    }
    uint32_t offset = where - entry->start;
    uint32_t low = 0;
    for (uint32_t high = entry->line_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(entry->line_starts[middle] <= offset ? &low : &high) = middle;
    }
    *location = (struct location){
        .source = &entry->source,
        .offset = offset,
        .line = low + 1,
        .column = offset - entry->line_starts[low] + 1,
    };
    return true;
}

void source_forget_all(void)
{
    arena_free(&registry.memory);
    registry = (struct registry){0};
}
