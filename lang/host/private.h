/* What the files of lang/host share. All that must be freed hangs off `host`, so that a failure can
 * unwind through any function here that has no cleanup attribute of its own. */
#pragma once

#include "lang/eval/failure.h"
#include "lang/host/trees.h"
#include "store/format/derivation_hash.h"
#include "store/util/map.h"

/* A name in the file system, reached without going through a link. */
struct place {
    const char *path; /* logical */
    char *physical;
    char *target; /* of a link */
    enum file_kind kind;
    bool in_store; /* strictly below the store's directory, and so immutable */
};

struct object_output {
    symbol name;
    symbol path;
};

/* A store path that is valid, or will be after the next flush. */
struct object {
    VECTOR(symbol) references;            /* sorted by their text */
    VECTOR(struct object_output) outputs; /* only of a derivation, once it has been read */
    struct derivation_identity identity;  /* likewise */
    uint32_t visit;                       /* the latest search for a closure that came by */
    bool withheld;                        /* read-only evaluation did not write it */
};

/* A file that waits for the next flush. */
struct pending_file {
    symbol path;
    struct content_address address;
    size_t offset; /* into `pending_bytes` */
    size_t length;
    bool is_archive; /* the bytes are the NAR of a tree, which refers to nothing */
};

extern struct host {
    struct host_options options;
    struct error error;    /* of the store's call in progress */
    int exit_status;       /* of the latest error that became a failure */
    struct buffer scratch; /* for one function at a time */

    struct map places;         /* by logical path */
    struct strings allowed;    /* the real paths that pure evaluation may read */
    char *package_set;         /* NULL until it is needed */
    struct map import_indexes; /* the imported paths, in the order of `imports` */
    struct list_builder imports;

    VECTOR(struct object *) objects; /* indexed by the symbol of the path; NULL where unknown */
    uint32_t visits;                 /* how many closures have been searched for */
    struct map copies;               /* from a source to the text of its copy's path */
    struct map realised;             /* the output paths that have been built */
    struct map origins;              /* from a copy's path to the text of its folder's */
    VECTOR(struct pending_file) pending;
    struct buffer pending_bytes;
    bool is_worker; /* see workers.h: the batch is handed over, and never written */
} host;

/* For a call that was given `&host.error`. */
static inline void host_check(bool succeeded)
{
    if (!succeeded)
        host_fail(&host.error);
}

/* Copies text into collected memory, and frees it. */
const char *host_adopt(char *text);

/* Whether or not pure evaluation allows the place. */
const struct place *place_reach(const char *path, bool follow);

/* These fail unless pure evaluation allows the place. The second also fails if nothing is there. */
const struct place *place_find(const char *path, bool follow);
const struct place *place_require(const char *path, bool follow);

/* Notes that the contents, or the listing, are about to be read. */
void place_observe(const struct place *place, enum observation_kind kind);

/* NULL unless this evaluation has met the path. */
struct object *object_find(symbol path);

/* These ask the store if need be, and hold the path. If it is not valid, the first gives NULL. */
struct object *object_load(symbol path);
struct object *object_require(symbol path);

/* Whether the path can be read. */
bool object_is_present(symbol path);

/* With its outputs and identity, for which the .drv file is read if need be. */
const struct object *object_derivation(symbol path);

/* The path of one output. Fails if there is none of that name. */
symbol object_output(symbol derivation, symbol name);

/* Records a path, or finds its record. */
struct object *object_create(symbol path, struct content_references references);

/* Adds a plain, not executable file to the batch, unless its path is known already. */
symbol object_add_file(const char *name, const struct content_address *address,
                       struct slice contents, struct content_references references);

/* The same for a small tree, given as its NAR. */
symbol object_add_archive(const char *name, struct slice archive);

void objects_flush_if_full(void);

/* A worker appends the files of the batch from number `*sent` on, and the evaluator adds them. */
void objects_export(size_t *sent, struct buffer *files);
void objects_import(struct slice files);

/* Ends any workers that a failure has left running. */
void workers_close(void);

/* The paths in the context, which has only plain ones. */
struct content_references context_references(string_context context);

/* The path and all that it refers to, directly or not, as plain paths. */
string_context objects_closure(symbol path);

/* A link in the user's cache remembers which store path a download became. If that cache cannot be
 * used the link is NULL, which the others accept. download_remember frees `text`. */
const char *download_link(const struct string *key);
symbol download_recall(const char *link, uint64_t lifetime);
symbol download_remember(const char *link, char *text);

/* For how many seconds a download without a hash may be reused. */
uint64_t download_lifetime(void);

/* With its hash. */
struct host_tree tree_at(symbol path, int64_t modified);

/* Records that a store path holds files of one of the user's folders. */
void origin_add(symbol path, const char *folder);

#define HINT_READ_ONLY \
    "read-only evaluation adds nothing to the store; 'instantiate --eval' takes --read-write-mode"
