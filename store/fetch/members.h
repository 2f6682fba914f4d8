/* Reads the members of a tar, zip, conda or deb archive, seeing through the wrapping of the last
 * two. Nothing here is checked: the names are the archive's own. For unpack.c only. */
#pragma once

#include "store/format/tree.h"
#include "store/util/stream.h"

/* Holds during one call of `visit`. */
struct archive_member {
    const char *path;
    enum tree_type type;
    const char *target;   /* of a symbolic link */
    const char *original; /* for a hard link, the path of an earlier member; else NULL */
    bool executable;
    uint64_t size;
    int64_t modified; /* seconds since 1970 */
    struct archive *reader;
};

typedef bool archive_visitor(void *context, const struct archive_member *member,
                             struct error *error);

/* `file` is an open regular file, which is read from its start. The control files of a Debian
 * package are visited as if they lay in `control_folder`, unless that is NULL. */
bool archive_each_member(int file, const char *control_folder, archive_visitor *visit,
                         void *context, struct error *error);

/* Streams a file's contents, once. */
bool archive_member_read(const struct archive_member *member, struct sink *sink,
                         struct error *error);
