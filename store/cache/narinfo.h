/* The file "DIGEST.narinfo", in which a cache describes a store path and its archive. */
#pragma once

#include "store/format/path_info.h"
#include "store/util/compression.h"

enum { NARINFO_SIGNATURE_LIMIT = 256, NARINFO_DELTA_LIMIT = 16 };

/* The line "KilnDelta: VERSION BASE BASE-HASH SIZE URL", which offers the path as the difference
 * from another: see delta/format.h. */
struct narinfo_delta {
    char *base;
    struct hash base_hash; /* of its NAR */
    uint64_t size;
    char *url; /* as for the archive */
};

/* It owns everything that it points to. `{0}` is empty. Signatures cover only the path, the NAR's
 * hash and size, and the references. */
struct narinfo {
    struct path_info info;
    char *url; /* of the archive; relative, and sure to stay inside the cache */
    enum compression compression;
    struct hash file_hash; /* of the archive as stored; HASH_UNKNOWN if not given */
    uint64_t file_size;    /* likewise, or 0 */
    VECTOR(struct narinfo_delta) deltas;
};

/* For the caller to free. */
char *narinfo_file_name(const char *path);

/* Refuses a text that describes any path but `path`. Call narinfo_free whether or not it succeeds.
 */
bool narinfo_parse(struct slice text, const char *path, struct narinfo *narinfo,
                   struct error *error);

void narinfo_print(const struct narinfo *narinfo, struct buffer *text);

/* Whether the two describe the same bits, so that a signature on one holds for the other. */
bool narinfo_agree(const struct path_info *a, const struct path_info *b);

/* Takes the next "Name: value" line off `rest`, as a narinfo and nix-cache-info have them. A line
 * without a colon has an empty name. */
bool narinfo_next_field(struct slice *rest, struct slice *name, struct slice *value);

void narinfo_free(struct narinfo *narinfo);
#define AUTO_NARINFO CLEANUP(narinfo_free) struct narinfo
