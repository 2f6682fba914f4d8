/* Draws the state of the work as lines for a terminal. */
#pragma once

#include "src/output/terminal.h"
#include "store/util/reporter.h"
#include "store/util/vector.h"

struct task {
    struct activity activity;
    enum activity_kind kind;
    char *name;
    int64_t started;
    const char *doing; /* NULL for the usual word of its kind */
    uint64_t bytes_done;
    uint64_t bytes_expected;
    uint64_t bytes_saved;    /* by a delta */
    struct buffer last_line; /* of a build's output */
};

struct tally {
    int64_t expected; /* as announced, which work may skip */
    int64_t started;
    int64_t succeeded;
    int64_t failed;
    uint64_t bytes; /* of running and finished activities */
    uint64_t bytes_saved;
    char *last; /* the name of the latest that succeeded */
};

struct display {
    VECTOR(struct task *) running; /* oldest first */
    struct tally tallies[ACTIVITY_KIND_COUNT];
};

/* Appends lines that each end in a newline and fit the terminal; returns how many. */
unsigned display_draw(const struct display *display, struct terminal_size size, int64_t now,
                      struct buffer *output);
