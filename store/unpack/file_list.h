/* What linking needs to know about each file of a package, so that it opens only those that it has
 * to change. builtin:archive-1 keeps the list beside the files, as FILE_LIST_NAME.
 *
 * The text is FILE_LIST_MAGIC and a record for each entry. A record is a run of fields that each
 * have a letter, a value and a NUL, and ends in one more NUL. */
#pragma once

#include "store/format/tree.h"
#include "store/util/buffer.h"
#include "store/util/map.h"
#include "store/util/vector.h"

#define FILE_LIST_NAME ".kiln-files"
#define FILE_LIST_MAGIC "kiln-files-1\n"

/* Each text is NULL where it does not apply. A directory is listed only if it is empty. */
struct listed_file {
    const char *name; /* relative; "" if the whole package is one file */
    enum tree_type type;
    bool executable;
    uint64_t size;
    const char *target;      /* of a link */
    const char *interpreter; /* the program that a script names, past any /usr/bin/env */
    const char *placeholder; /* the prefix that a conda package was built in, if the file has it */
    bool binary;             /* so the placeholder is in C strings, which cannot grow */

    /* For an x86-64 ELF file that is linked dynamically. */
    const char *needed; /* its libraries, between spaces */
    const char *loader; /* if it is a program */
    const char *rpath;
    bool runpath; /* it is a DT_RUNPATH, which keeps the program's own RPATH out of the search */
};

/* `{0}` is empty. */
struct file_list {
    struct listed_file *items;
    size_t count;
    size_t capacity;
    struct buffer text; /* holds the items' strings */
};

struct file_list_options {
    const char *metadata;           /* a top folder to leave out, or NULL */
    const struct map *placeholders; /* from a name to its entry in conda's paths.json, or NULL */
};

/* Appends the text that lists a tree. */
bool file_list_print(const char *tree, struct file_list_options options, struct buffer *text,
                     struct error *error);

/* Takes over the text, which need not be trusted: no name leads out of the tree. */
bool file_list_parse(struct buffer *text, struct file_list *list, struct error *error);

void file_list_free(struct file_list *list);

/* Whether it is relative, and has no component that is empty, "." or "..". */
bool file_name_is_plain(const char *name);

/* Splits a script into the word that names its interpreter, and all that follows the word. */
bool script_interpreter(struct slice script, struct slice *word, struct slice *rest);
