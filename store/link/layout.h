/* The layout of a prefix: each name in it, and where its contents come from. Planning one writes
 * nothing, so that it can be compared with what is on disk. doc/environments.md has the format of
 * the description that it follows. */
#pragma once

#include "store/local/store.h"
#include "store/unpack/file_list.h"
#include "store/util/json.h"

#define HOST_LOADER "/lib64/ld-linux-x86-64.so.2"

/* Debian's packages need Debian's C library, so they have a prefix of their own within the prefix.
 */
#define DEBIAN_FOLDER "debian"
#define DEBIAN_LIBRARIES DEBIAN_FOLDER "/lib/x86_64-linux-gnu"

/* What a prefix is linked for. It borrows everything. */
struct link_target {
    struct store *store;
    const char *prefix; /* absolute, as its programs will see it */
    const char *origin; /* for a real folder: the store path whose closure the members are in */
    const char *glibc;  /* for a store path: the pinned C library's folder; else NULL */
};

enum member_kind {
    MEMBER_CONDA, /* these four are outputs of builtin:archive-1 */
    MEMBER_WHEEL,
    MEMBER_DEBIAN,
    MEMBER_PLAIN,
    MEMBER_BUILT,    /* any other store path that is laid out as a prefix */
    MEMBER_COPY,     /* a store path that keeps its own name, in the shared folder */
    MEMBER_PROGRAMS, /* links to the programs of a shared folder */
    MEMBER_TEXT,     /* files and links that the description spells out */
    MEMBER_KIND_COUNT,
};

struct link_member {
    enum member_kind kind;
    const char *name;
    const char *path; /* logical; NULL for MEMBER_TEXT */
    char *physical;
    bool yields; /* it gives way to others without a warning */
    json_t *json;
    struct file_list files;
};

/* Bytes to write over a copy. */
struct link_patch {
    size_t offset;
    char *text;
};

struct link_entry {
    const char *name;
    const struct link_member *member;
    enum tree_type type;
    bool executable;
    bool dropped;
    const struct listed_file *file; /* what it is made from, unless it has `text` */
    char *text;                     /* a file's whole contents, or a link's target */

    /* Changes to `file`, any of which makes it a copy. So does a placeholder. */
    char *interpreter;
    char *loader;
    char *rpath;
    VECTOR(struct link_patch) patches;
};

struct layout {
    struct link_target target;
    json_t *description;
    VECTOR(struct link_member *) members;
    struct map entries;    /* by name, in the order of the members */
    struct map folders;    /* the names that have entries below them, each with a member */
    struct buffer latest;  /* the folder of the latest entry, which the next is likely to share */
    struct map closure;    /* of the origin, by digest */
    struct strings shared; /* store paths that it needs in the shared folder */
    json_t *clashes;       /* for each pair of packages, the names that both have */
    json_t *findings;      /* what the user should know: [{"kind", "message", "hint", ...}] */
};

/* Call layout_free whether or not this succeeds. */
bool layout_make(struct layout *layout, struct link_target target, json_t *description,
                 struct error *error);

void layout_free(struct layout *layout);
#define AUTO_LAYOUT CLEANUP(layout_free) struct layout

/* NULL if there is none. */
struct link_entry *layout_find(const struct layout *layout, const char *name);

bool link_entry_is_copy(const struct link_entry *entry);

/* Whether it is a copy that is written anew as text. All other files keep the store's time. */
bool link_entry_is_text(const struct link_entry *entry);

/* The rest is for the steps of planning. */

/* The first to claim a name keeps it, so these return NULL if another did. So they do for a name
 * that leads out of the prefix. The last two take `text`. */
struct link_entry *layout_add_file(struct layout *layout, const struct link_member *member,
                                   const char *name, const struct listed_file *file);
struct link_entry *layout_add_text(struct layout *layout, const struct link_member *member,
                                   const char *name, char *text, bool executable);
struct link_entry *layout_add_link(struct layout *layout, const struct link_member *member,
                                   const char *name, char *text);

/* Follows the layout's own links. NULL if the name leads out of the prefix; else for the caller to
 * free. Its last component need not exist. */
char *layout_resolve(const struct layout *layout, const char *name);

/* `hint` may be NULL. Returns the finding, to which more may be added. */
json_t *layout_note(struct layout *layout, const char *kind, const char *hint, const char *format,
                    ...) PRINTF_LIKE(4);

/* Appends a file of a member, or nothing if it has none of that name. */
bool member_read(const struct link_member *member, const char *name, struct buffer *contents,
                 struct error *error);
