/* What builders print. The latest log of each derivation is kept, as zstd frames end to end. A
 * frame ends whenever the builder pauses, so that the log of a running build can be read. */
#pragma once

#include "store/realise/build_context.h"
#include "store/util/stream.h"

struct build_log;

/* Replaces any earlier log. Each line also goes to `activity`. */
bool build_log_create(const struct build_context *context, const char *derivation,
                      struct activity *activity, struct build_log **log, struct error *error);

/* Writing no bytes marks a pause. Fails once the log is larger than the settings allow. */
struct sink *build_log_sink(struct build_log *log);

bool build_log_finish(struct build_log *log, struct error *error);

/* Appends the last lines for a message, each after a newline; nothing if there were none. */
void build_log_quote_end(const struct build_log *log, struct buffer *message);

void build_log_free(struct build_log **log);
#define AUTO_BUILD_LOG CLEANUP(build_log_free) struct build_log

/* Copies a stored log to `sink`. If there is none, `error->system_code` is ENOENT. */
bool build_log_read(struct store *store, const char *derivation, struct sink *sink,
                    struct error *error);
