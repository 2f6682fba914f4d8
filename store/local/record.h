/* The rows that describe valid paths, private to this folder. */
#pragma once

#include "store/local/transaction.h"

/* The flags of a path_info as one number. Its bits are part of the store's format. A reader ignores
 * those that it does not know, so a new one needs no new version. */
unsigned record_marks(const struct path_info *info);
void record_set_marks(struct path_info *info, uint64_t marks);

/* Refuses an info that cannot be recorded, such as one with a malformed reference. */
bool record_check(const struct path_info *info, struct error *error);

/* The path for a name in a column; a malformed one is damage. */
bool record_path(struct transaction *transaction, struct slice name, struct store_path *path,
                 struct error *error);

/* Appends the path in the first column of each row, and finishes the query. */
bool record_collect_paths(struct transaction *transaction, struct query *query,
                          struct strings *paths, struct error *error);

/* `id` is 0 if the path is not valid. */
bool record_find(struct transaction *transaction, const char *path, int64_t *id,
                 struct error *error);

/* A path that is not valid is an error. */
bool record_require(struct transaction *transaction, const char *path, int64_t *id,
                    struct error *error);

bool record_read(struct transaction *transaction, int64_t id, struct path_info *info,
                 struct error *error);

/* Adds the paths that one refers to, to a set. */
bool record_read_references(struct transaction *transaction, int64_t id, struct strings *references,
                            struct error *error);

/* Registers a path whose references are valid, or rewrites its record if `id` is not 0. */
bool record_write(struct transaction *transaction, int64_t id, const struct path_info *info,
                  struct error *error);

/* Deletes the record unless another path refers to it. */
bool record_delete(struct transaction *transaction, int64_t id, bool *deleted, struct error *error);
