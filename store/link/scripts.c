#include "store/link/scripts.h"

#include "store/link/steps.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* Linux before 5.1 reads no more of the line. */
enum { FIRST_LINE_LIMIT = 127 };

/* The kernel cannot start such an interpreter. Python can be started by a line that it takes for
 * a string. env starts the others: by their path if the line has room, else from PATH. */
static void append_detour(struct buffer *result, const char *interpreter, struct slice rest)
{
    struct slice options = rest, body = {0};
    slice_cut(rest, '\n', &options, &body);
    const char *name = path_base_name(interpreter);
    AUTO_FREE char *quoted = text_shell_quote(interpreter);
    AUTO_FREE char *by_path = text_format("#!/usr/bin/env -S %s%.*s", quoted, SLICE_PRINT(options));
    if (text_starts_with(name, "python")) {
        buffer_format(result, "#!/bin/sh\n'''exec' %s%.*s \"$0\" \"$@\" #'''\n", quoted,
                      SLICE_PRINT(options));
    } else if (strlen(by_path) <= FIRST_LINE_LIMIT) {
        buffer_format(result, "%s\n", by_path);
    } else {
        buffer_format(result, "#!/usr/bin/env %s%s%.*s\n", slice_trim(options).length ? "-S " : "",
                      name, SLICE_PRINT(options));
    }
    buffer_append_slice(result, body);
}

void script_retarget(struct buffer *result, struct slice script, const char *interpreter)
{
    struct slice word, rest;
    if (!script_interpreter(script, &word, &rest)) {
        buffer_append_slice(result, script);
        return;
    }
    const char *end = memchr(rest.data, '\n', rest.length) ?: rest.data + rest.length;
    if (strpbrk(interpreter, " \t") ||
        strlen("#!") + strlen(interpreter) + (size_t)(end - rest.data) > FIRST_LINE_LIMIT) {
        append_detour(result, interpreter, rest);
        return;
    }
    buffer_format(result, "#!%s", interpreter);
    buffer_append_slice(result, rest);
}

/* NULL if the prefix has none. */
static char *find_interpreter(const struct layout *layout, const struct link_entry *entry,
                              struct slice word)
{
    AUTO_FREE char *named = slice_copy(word);
    if (text_equal(named, "/bin/sh"))
        return NULL;
    const char *program = text_equal(named, "pythonw") ? "python" : path_base_name(named);
    bool debian = entry->member->kind == MEMBER_DEBIAN;
    AUTO_FREE char *name = path_join(debian ? DEBIAN_FOLDER "/bin" : "bin", program);
    const struct link_entry *found = layout_find(layout, name);
    return found && found != entry ? path_join(layout->target.prefix, name) : NULL;
}

/* A module that can also be run stays shared with the store. */
static bool is_program(const struct link_entry *entry)
{
    return entry->type == TREE_FILE && entry->executable &&
           (!text_ends_with(entry->name, ".py") || !text_starts_with(entry->name, "lib/"));
}

void scripts_finish(struct layout *layout)
{
    VECTOR_EACH (slot, &layout->entries) {
        struct link_entry *entry = slot->value;
        struct slice word, rest;
        if (!is_program(entry) || entry->member->kind == MEMBER_COPY)
            continue;
        if (entry->file && entry->file->interpreter)
            entry->interpreter =
                find_interpreter(layout, entry, slice_of(entry->file->interpreter));
        else if (entry->text && script_interpreter(slice_of(entry->text), &word, &rest))
            entry->interpreter = find_interpreter(layout, entry, word);
    }
}
