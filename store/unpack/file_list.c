#include "store/unpack/file_list.h"

#include <inttypes.h>

#include "store/elf/elf.h"
#include "store/util/file.h"
#include "store/util/json.h"
#include "store/util/mapping.h"
#include "store/util/text.h"

enum file_field {
    FIELD_FILE = 'f', /* these four start a record, with its name */
    FIELD_EXECUTABLE = 'x',
    FIELD_LINK = 'l',
    FIELD_DIRECTORY = 'd',
    FIELD_SIZE = 's',
    FIELD_TARGET = 't',
    FIELD_INTERPRETER = 'i',
    FIELD_TEXT_PLACEHOLDER = 'p',
    FIELD_BINARY_PLACEHOLDER = 'P',
    FIELD_NEEDED = 'n',
    FIELD_LOADER = 'L',
    FIELD_RPATH = 'r',
    FIELD_RUNPATH = 'R',
};

struct lister {
    struct tree_visitor visitor;
    struct file_list_options options;
    struct buffer *text;
    bool entered_last; /* nothing was seen since the latest directory, so it is empty */
};

bool script_interpreter(struct slice script, struct slice *word, struct slice *rest)
{
    struct slice line = script, body;
    slice_cut(script, '\n', &line, &body);
    if (!slice_skip_prefix(&line, "#!") || !slice_next_word(&line, word) ||
        (slice_is(*word, "/usr/bin/env") && !slice_next_word(&line, word)))
        return false;
    const char *after = word->data + word->length;
    *rest = (struct slice){after, script.data + script.length - after};
    return true;
}

static void add_field(struct buffer *text, enum file_field field, struct slice value)
{
    buffer_append_char(text, (char)field);
    buffer_append(text, value.data, value.length ? strnlen(value.data, value.length) : 0);
    buffer_append_char(text, '\0');
}

static void describe_elf(struct buffer *text, const struct elf *elf)
{
    AUTO_BUFFER needed = {0};
    Elf64_Dyn entry;
    for (size_t i = 0; elf_dynamic_entry(elf, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED)
            buffer_format(&needed, "%s%.*s", needed.length ? " " : "",
                          SLICE_PRINT(elf_dynamic_string(elf, entry.d_un.d_val)));
    if (elf->header.e_machine != EM_X86_64 || !needed.length)
        return;
    add_field(text, FIELD_NEEDED, buffer_slice(&needed));
    if (elf_is_program(elf))
        add_field(text, FIELD_LOADER, elf_interpreter(elf));
    if (elf_find_dynamic_entry(elf, DT_RUNPATH, &entry))
        add_field(text, FIELD_RUNPATH, elf_rpath(elf));
    else if (elf_rpath(elf).length)
        add_field(text, FIELD_RPATH, elf_rpath(elf));
}

static bool describe_file(const struct lister *lister, const struct tree_entry *entry,
                          struct error *error)
{
    struct buffer *text = lister->text;
    bool executable = entry->status.st_mode & S_IXUSR;
    add_field(text, executable ? FIELD_EXECUTABLE : FIELD_FILE, slice_of(entry->path));
    buffer_format(text, "%c%jd%c", FIELD_SIZE, (intmax_t)entry->status.st_size, '\0');

    const struct map *placeholders = lister->options.placeholders;
    const json_t *listed = placeholders ? map_get(placeholders, entry->path) : NULL;
    if (listed) {
        bool binary = text_equal(json_text_at(listed, "file_mode") ?: "", "binary");
        add_field(text, binary ? FIELD_BINARY_PLACEHOLDER : FIELD_TEXT_PLACEHOLDER,
                  slice_of(json_text_at(listed, "prefix_placeholder")));
    }
    /* A wheel's scripts need not be marked as executable. */
    if (!executable && !strstr(entry->name, ".so") && !strstr(entry->path, ".data/scripts/"))
        return true;
    AUTO_MAPPING contents = {0};
    struct elf elf;
    struct slice word, rest;
    if (!mapping_open(entry->at, entry->name, &contents, error))
        return false;
    if (elf_open(contents, &elf))
        describe_elf(text, &elf);
    else if (contents.length > 2 && contents.data[0] == '#' &&
             script_interpreter(contents, &word, &rest))
        add_field(text, FIELD_INTERPRETER, word);
    return true;
}

static bool enter(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    struct lister *lister = CONTAINER_OF(visitor, struct lister, visitor);
    entry->skip = lister->options.metadata && text_equal(entry->path, lister->options.metadata);
    lister->entered_last = entry->type == TREE_DIRECTORY && !entry->skip;
    if (entry->skip || entry->type == TREE_DIRECTORY)
        return true;
    if (entry->type == TREE_LINK) {
        AUTO_FREE char *target = NULL;
        if (!file_read_link(entry->at, entry->name, &target, error))
            return false;
        add_field(lister->text, FIELD_LINK, slice_of(entry->path));
        add_field(lister->text, FIELD_TARGET, slice_of(target));
    } else if (!describe_file(lister, entry, error)) {
        return false;
    }
    buffer_append_char(lister->text, '\0');
    return true;
}

static bool leave(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    (void)error;
    struct lister *lister = CONTAINER_OF(visitor, struct lister, visitor);
    if (TAKE(lister->entered_last)) {
        add_field(lister->text, FIELD_DIRECTORY, slice_of(entry->path));
        buffer_append_char(lister->text, '\0');
    }
    return true;
}

bool file_list_print(const char *tree, struct file_list_options options, struct buffer *text,
                     struct error *error)
{
    struct lister lister = {{.enter = enter, .leave = leave}, options, .text = text};
    buffer_append_text(text, FILE_LIST_MAGIC);
    return tree_walk(AT_FDCWD, tree, &lister.visitor, error);
}

bool file_name_is_plain(const char *name)
{
    for (;;) {
        size_t length = (size_t)(strchrnul(name, '/') - name);
        if (length <= 2 && memcmp(name, "..", length) == 0)
            return false;
        if (!name[length])
            return true;
        name += length + 1;
    }
}

static bool read_field(struct listed_file *file, char field, const char *value)
{
    switch (field) {
    case FIELD_EXECUTABLE: file->executable = true; /* fall through */
    case FIELD_FILE: file->name = value, file->type = TREE_FILE; return true;
    case FIELD_LINK: file->name = value, file->type = TREE_LINK; return true;
    case FIELD_DIRECTORY: file->name = value, file->type = TREE_DIRECTORY; return true;
    case FIELD_SIZE: return slice_to_unsigned(slice_of(value), &file->size);
    case FIELD_TARGET: file->target = value; return *value;
    case FIELD_INTERPRETER: file->interpreter = value; return true;
    case FIELD_BINARY_PLACEHOLDER: file->binary = true; /* fall through */
    case FIELD_TEXT_PLACEHOLDER: file->placeholder = value; return *value;
    case FIELD_NEEDED: file->needed = value; return true;
    case FIELD_LOADER: file->loader = value; return true;
    case FIELD_RUNPATH: file->runpath = true; /* fall through */
    case FIELD_RPATH: file->rpath = value; return true;
    default: return false;
    }
}

bool file_list_parse(struct buffer *text, struct file_list *list, struct error *error)
{
    list->text = TAKE(*text);
    struct slice rest = buffer_slice(&list->text);
    bool valid = slice_skip_prefix(&rest, FILE_LIST_MAGIC);
    struct listed_file file = {0};
    for (const char *at = rest.data; valid && at < rest.data + rest.length; at += strlen(at) + 1) {
        if (*at) {
            valid = read_field(&file, *at, at + 1);
            continue;
        }
        valid = file.name && (!*file.name || file_name_is_plain(file.name)) &&
                (file.type == TREE_LINK) == (file.target != NULL);
        VECTOR_PUSH(list, TAKE(file));
    }
    return (valid && !file.name) || error_set(error, "its list of files is damaged");
}

void file_list_free(struct file_list *list)
{
    free(list->items);
    buffer_free(&list->text);
    *list = (struct file_list){0};
}
