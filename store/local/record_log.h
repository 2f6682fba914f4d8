/* A second copy of every record, as lines of text, from which a damaged database is rebuilt. It is
 * private to this folder.
 *
 * It is only appended to and never synced, and it still lists paths that were deleted. That is
 * enough, since recovery believes a line only if its checksum holds and the path's contents have
 * the hash that it gives. */
#pragma once

#include "store/local/handle.h"
#include "store/util/buffer.h"

void record_log_format(const struct path_info *info, struct buffer *lines);

/* The caller holds the writer's lock. */
bool record_log_append(struct store *store, struct slice lines, struct error *error);

/* The latest sound record of each path. */
bool record_log_read(struct store *store, struct path_infos *infos, struct error *error);

/* Replaces the record log with what the database holds. */
bool record_log_rewrite(struct store *store, struct error *error);
