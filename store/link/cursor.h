/* Opens the folders of one name after another below a root, private to this folder. It follows no
 * link, and keeps open the folders that the next name is likely to share. */
#pragma once

#include "store/util/buffer.h"
#include "store/util/error.h"
#include "store/util/vector.h"

/* Set `root`, which it borrows, and leave the rest zero. */
struct cursor {
    int root;
    bool creates;       /* makes the folders that are missing */
    struct buffer path; /* of the deepest open folder; each component ends in a slash */
    VECTOR(int) open;
};

/* Gives the folder that holds `name`, until the next call, and the name within that. */
bool cursor_seek(struct cursor *cursor, const char *name, int *at, const char **base_name,
                 struct error *error);

/* Closes all but the root. It may be used again. */
void cursor_close(struct cursor *cursor);
#define AUTO_CURSOR CLEANUP(cursor_close) struct cursor
