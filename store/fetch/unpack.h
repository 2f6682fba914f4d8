/* Unpacks tar (plain or compressed), zip, wheel, conda and deb archives through the confined
 * writer. The format is told from the contents. A conda package yields both of its inner archives,
 * a Debian package its data archive. Only names, contents, link targets and the executable bit are
 * kept. Safe to call from several threads; libarchive is loaded by the first call. */
#pragma once

#include "store/util/buffer.h"

/* For one archive. */
enum { UNPACK_ENTRY_LIMIT = 10 * 1000 * 1000 };
#define UNPACK_SIZE_LIMIT (256ULL << 30)

enum unpack_kind { UNPACK_FILE, UNPACK_DIRECTORY, UNPACK_SYMLINK };

/* One member of an archive, as a `select` hook sees it and may change it. */
struct unpack_entry {
    enum unpack_kind kind;
    struct buffer path;   /* relative, without "." or empty components; if left empty, dropped */
    struct buffer target; /* of a symbolic link; any text, since it is never followed */
    bool executable;
    bool transform; /* set this to have a file's contents pass through the `transform` hook */
};

struct unpack_options {
    const char *name;           /* for messages; NULL stands for the path */
    unsigned strip_components;  /* leading ones, removed before `select` sees the path */
    const char *control_folder; /* for the scripts of a Debian package; NULL leaves them out */
    bool keep_existing;         /* of two entries with one name the first stays, not the last */
    int64_t *newest;            /* is raised to the time of each member; may be NULL */

    /* Returns false to drop the entry. It is also asked about the file that a hard link names, so
     * its answer should depend on the entry alone. May be NULL. */
    bool (*select)(void *context, struct unpack_entry *entry);

    /* Edits a whole file in memory before it is written. May be NULL. */
    bool (*transform)(void *context, const struct unpack_entry *entry, struct buffer *contents,
                      struct error *error);

    void *context;
};

/* Unpacks the file at `path` into the open `directory`, which need not be empty: directories merge,
 * and missing ones are made. Nothing is flushed to disk, and a failure leaves what was written. */
bool unpack_archive(int at, const char *path, int directory, const struct unpack_options *options,
                    struct error *error);
