#include "src/export/conda_placeholder.h"

#include "src/export/conda_record.h"
#include "src/export/long_prefix.h"
#include "store/elf/elf.h"

/* The one that conda has always used. It is shorter than any store path. */
#define PLACEHOLDER "/opt/anaconda1anaconda2anaconda3"

/* conda's bash has no bin/sh: its packages use the host's. */
static bool is_host_shell(const struct component *component, struct slice rest)
{
    return component_is_pinned(component) && slice_skip_prefix(&rest, "/bin/sh") &&
           (rest.length == 0 || strchr(" \t\n\"'", rest.data[0]));
}

struct mention_place {
    const char *path;
    size_t offset;
    size_t length;
    bool is_dropped;
};

struct mention_places {
    struct mention_place *items;
    size_t count;
    size_t capacity;
};

static void find_within(const struct export_job *job, struct slice file, struct slice part,
                        struct mention_places *places, struct placeholder_use *use)
{
    for (const struct component *found; (found = inventory_next_mention(&job->inventory, &part));) {
        size_t offset = (size_t)(part.data - file.data);
        size_t length = long_prefix_measure(part, found->info->path);
        part = (struct slice){part.data + length, part.length - length};
        if (conda_host_provides(found))
            use->stranded = found;
        else
            VECTOR_PUSH(places, (struct mention_place){found->info->path, offset, length,
                                                       is_host_shell(found, part)});
    }
}

/* Of a linked ELF file only what is loaded counts, and not its debug information. */
static void find_all(const struct export_job *job, struct slice file, struct mention_places *places,
                     struct placeholder_use *use)
{
    struct elf elf;
    Elf64_Phdr segment;
    if (!elf_open(file, &elf) || !elf_find_segment(&elf, PT_LOAD, &segment)) {
        find_within(job, file, file, places, use);
        return;
    }
    for (size_t i = 0; elf_segment(&elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            find_within(job, file, elf_at_address(&elf, segment.p_vaddr), places, use);
}

static void replace_in_text(struct slice text, const struct mention_places *places,
                            struct placeholder_use *use)
{
    size_t done = 0;
    buffer_append_text(&use->placeholder, PLACEHOLDER);
    VECTOR_EACH (place, places) {
        buffer_append(&use->contents, text.data + done, place->offset - done);
        buffer_append_text(&use->contents, place->is_dropped ? "" : PLACEHOLDER);
        done = place->offset + place->length;
    }
    buffer_append(&use->contents, text.data + done, text.length - done);
}

/* Nothing may move, and a file has one placeholder, so slashes fill the rest of a longer path. */
static void replace_in_place(struct slice file, const struct mention_places *places,
                             struct placeholder_use *use)
{
    buffer_append_text(&use->placeholder, PLACEHOLDER);
    while (use->placeholder.length < LONG_PREFIX)
        buffer_append_char(&use->placeholder, '_');
    buffer_append_slice(&use->contents, file);
    VECTOR_EACH (place, places) {
        memset(use->contents.data + place->offset, '/', place->length);
        if (place->is_dropped)
            continue;
        if (place->length < LONG_PREFIX)
            strings_add(&use->short_paths, place->path);
        else
            memcpy(use->contents.data + place->offset, use->placeholder.data, LONG_PREFIX);
    }
}

void placeholder_apply(const struct export_job *job, struct slice contents,
                       struct placeholder_use *use)
{
    struct mention_places places = {0};
    find_all(job, contents, &places, use);
    use->is_binary = places.count && memchr(contents.data, '\0', contents.length);
    if (places.count)
        (use->is_binary ? replace_in_place : replace_in_text)(contents, &places, use);
    free(places.items);
}

void placeholder_use_free(struct placeholder_use *use)
{
    buffer_free(&use->contents);
    buffer_free(&use->placeholder);
    strings_free(&use->short_paths);
}
