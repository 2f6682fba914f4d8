/* What an evaluation saw of the world. While all of it still holds, evaluating again would give the
 * same result, which is what the evaluation cache rests on. */
#pragma once

#include "store/util/buffer.h"
#include "store/util/map.h"

enum observation_kind {
    OBSERVED_KIND = 'k',     /* of a file: whether it exists, its type, a link's target */
    OBSERVED_CONTENTS = 'c', /* of a regular file, with its executable bit */
    OBSERVED_LISTING = 'l',  /* of a directory: names and types */
    OBSERVED_ENTRY = 'e',    /* its kind and, if it is a regular file, its contents */
    OBSERVED_TIME = 't',     /* when it was last modified, in seconds */
    OBSERVED_DEADLINE = 'd', /* whether a time, in seconds since 1970, is still to come */
    OBSERVED_VARIABLE = 'v',
    OBSERVED_WORKING_DIRECTORY = 'w',
    OBSERVED_UNREPEATABLE = 'u', /* the clock, or a download without a hash: never holds again */
};

/* `{0}` is empty. */
struct observations {
    struct map seen;
    bool unsteady; /* something changed between two readings */
};

/* Call it before each reading of the subject, which is a physical path or a variable's name. */
void observations_add(struct observations *observations, enum observation_kind kind,
                      const char *subject);

/* Appends the records, once the evaluation is over. Returns false if it cannot be repeated, or if
 * anything changed while it ran: the result may then rest on a state that no record describes. */
bool observations_finish(const struct observations *observations, struct buffer *records);

/* A forked process appends what it has seen from number `*sent` on, and its parent adds that. The
 * first returns false if something has changed meanwhile. */
bool observations_export(const struct observations *observations, size_t *sent,
                         struct buffer *records);
void observations_import(struct observations *observations, struct slice records);

enum observations_state {
    OBSERVATIONS_STALE,
    OBSERVATIONS_HOLD,
    OBSERVATIONS_REFRESHED, /* they hold, and were amended so that the next check is quicker */
};

/* Checks `records`, which may come from another process and may be damaged. A file whose inode,
 * size and times are as they were is not read, where those can be trusted. */
enum observations_state observations_check(struct buffer *records);

void observations_free(struct observations *observations);
#define AUTO_OBSERVATIONS CLEANUP(observations_free) struct observations
