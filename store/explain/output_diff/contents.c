#include "store/explain/output_diff/contents.h"

#include <ctype.h>
#include <sys/param.h>

enum {
    TEXT_CONTEXT = 48,  /* bytes shown on each side of a difference in text */
    BINARY_CONTEXT = 8, /* bytes shown of binary data */
    SHORTEST_TEXT = 4,  /* fewer printable bytes in a row are an accident */
    MOST_ATTEMPTS = 64, /* differing places examined for a known cause */
};

static bool is_text(char byte)
{
    return isprint((unsigned char)byte) || byte == '\t';
}

/* The printable bytes around `offset`. */
static struct slice text_around(struct slice data, size_t offset)
{
    size_t start = offset;
    size_t end = offset;
    while (start > 0 && offset - start < TEXT_CONTEXT && is_text(data.data[start - 1]))
        start--;
    while (end < data.length && end - offset < TEXT_CONTEXT && is_text(data.data[end]))
        end++;
    return (struct slice){data.data + start, end - start};
}

static struct slice bytes_at(struct slice data, size_t offset)
{
    return (struct slice){data.data + offset, MIN(data.length - offset, BINARY_CONTEXT)};
}

static bool is_text_file(struct slice data)
{
    return !memchr(data.data, '\0', MIN(data.length, 4096));
}

static struct clue clue_at(struct slice_pair contents, size_t offset)
{
    struct slice_pair text = {text_around(contents.first, offset),
                              text_around(contents.second, offset)};
    bool is_textual =
        is_text_file(contents.first) || MIN(text.first.length, text.second.length) >= SHORTEST_TEXT;
    if (is_textual && !slice_equal(text.first, text.second))
        return (struct clue){cause_of_text(text.first, text.second), offset, text};
    return (struct clue){cause_of_bytes(contents.first, contents.second, offset),
                         offset,
                         {bytes_at(contents.first, offset), bytes_at(contents.second, offset)}};
}

static struct slice from(struct slice data, size_t offset)
{
    return (struct slice){data.data + offset, data.length - offset};
}

struct clue contents_find_clue(struct slice_pair contents)
{
    size_t offset = first_difference(contents.first, contents.second);
    struct clue earliest = clue_at(contents, offset);
    if (cause_is_order(contents.first, contents.second) && is_text(contents.first.data[offset]))
        earliest.cause = CAUSE_ORDER;

    /* Checksums and offsets, which only follow from the cause, often come before it. */
    struct clue clue = earliest;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (clue.cause != CAUSE_UNKNOWN && clue.cause != CAUSE_RANDOM)
            return clue;
        offset += MAX(clue.samples.first.length, 1);
        if (contents.first.length != contents.second.length || offset >= contents.first.length)
            break;
        offset += first_difference(from(contents.first, offset), from(contents.second, offset));
        if (offset == contents.first.length)
            break;
        clue = clue_at(contents, offset);
    }
    return earliest;
}

static size_t line_number(struct slice text, size_t offset)
{
    size_t number = 1;
    for (size_t i = 0; i < offset; i++)
        number += text.data[i] == '\n';
    return number;
}

void contents_compare(struct findings *findings, struct slice_pair contents)
{
    if (slice_equal(contents.first, contents.second))
        return;
    if (findings_are_full(findings)) {
        findings->count++;
        return;
    }
    size_t before = findings->count;
    contents_compare_elf(findings, contents);
    if (findings->count == before)
        contents_compare_archives(findings, contents);
    if (findings->count > before)
        return;

    struct clue clue = contents_find_clue(contents);
    if (is_text_file(contents.first))
        findings_add(findings, clue.cause, &clue.samples, "differs in line %zu",
                     line_number(contents.first, clue.offset));
    else
        findings_add(findings, clue.cause, &clue.samples, "differs at byte %zu", clue.offset);
}
