#include "store/link/debian_alternatives.h"

#include <ctype.h>
#include <limits.h>

#include "store/util/buffer.h"
#include "store/util/map.h"
#include "store/util/text.h"

struct script_reader {
    struct slice rest;
    struct map variables;
};

static char peek(const struct script_reader *reader)
{
    return reader->rest.length ? *reader->rest.data : '\0';
}

static char take(struct script_reader *reader)
{
    char next = peek(reader);
    if (reader->rest.length)
        reader->rest.data++, reader->rest.length--;
    return next;
}

/* What cannot be expanded leaves its dollar sign, and so is no usable path. */
static void expand(struct script_reader *reader, struct buffer *word)
{
    AUTO_BUFFER name = {0};
    bool braced = slice_skip_prefix(&reader->rest, "{");
    while (isalnum((unsigned char)peek(reader)) || peek(reader) == '_')
        buffer_append_char(&name, take(reader));
    const char *value = map_get(&reader->variables, buffer_text(&name));
    bool known = (!braced || slice_skip_prefix(&reader->rest, "}")) && value;
    buffer_append_text(word, known && word->length < PATH_MAX ? value : "$");
}

/* Reads the words of one simple command. */
static void read_command(struct script_reader *reader, struct strings *words)
{
    AUTO_BUFFER word = {0};
    for (char quote = 0;;) {
        char next = take(reader);
        if (!next || (!quote && strchr(" \t\n;&|()", next))) {
            if (word.length)
                strings_add_owned(words, buffer_take(&word));
            if (next != ' ' && next != '\t')
                return;
        } else if (next == quote || (!quote && (next == '"' || next == '\''))) {
            quote = quote ? '\0' : next;
        } else if (next == '\\' && quote != '\'') {
            if (!slice_skip_prefix(&reader->rest, "\n"))
                buffer_append_char(&word, take(reader));
        } else if (next == '$' && quote != '\'') {
            expand(reader, &word);
        } else if (next == '#' && !quote && !word.length) {
            while (peek(reader) && peek(reader) != '\n')
                take(reader);
        } else {
            buffer_append_char(&word, next);
        }
    }
}

/* `words` are LINK NAME PATH. */
static bool add_pair(struct alternative *alternative, char *const *words)
{
    if (*words[0] != '/' || *words[2] != '/' || strchr(words[0], '$') || strchr(words[2], '$'))
        return false;
    strings_add(&alternative->links, words[0]);
    strings_add(&alternative->links, words[2]);
    return true;
}

static void read_call(const struct strings *words, struct alternatives *alternatives)
{
    struct alternative alternative = {0};
    for (size_t i = 0; i + 3 < words->count; i++) {
        char *const *word = words->items + i;
        if (text_equal(*word, "--install") && !alternative.links.count) {
            if (!add_pair(&alternative, word + 1))
                return;
            slice_to_unsigned(slice_of(word[4] ?: ""), &alternative.priority);
        } else if (text_equal(*word, "--slave") && alternative.links.count) {
            add_pair(&alternative, word + 1);
        }
    }
    if (alternative.links.count)
        VECTOR_PUSH(alternatives, alternative);
}

void alternatives_parse(struct slice script, struct alternatives *alternatives)
{
    struct script_reader reader = {.rest = script};
    while (reader.rest.length) {
        AUTO_STRINGS words = {0};
        struct slice name, value;
        read_command(&reader, &words);
        if (strings_contain(&words, "update-alternatives")) {
            read_call(&words, alternatives);
        } else if (words.count == 1 && slice_cut(slice_of(*words.items), '=', &name, &value)) {
            struct map_entry *variable = map_insert(&reader.variables, name);
            free(variable->value);
            variable->value = slice_copy(value);
        }
    }
    VECTOR_EACH (variable, &reader.variables)
        free(variable->value);
    map_free(&reader.variables);
}

void alternatives_free(struct alternatives *alternatives)
{
    VECTOR_EACH (alternative, alternatives)
        strings_free(&alternative->links);
    free(alternatives->items);
}
