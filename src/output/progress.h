/* The reporter behind every command. It writes to standard error: a live display on a terminal,
 * plain lines elsewhere. The display is on screen only while an activity runs. */
#pragma once

#include "store/util/reporter.h"

struct progress_settings {
    bool quiet;
    bool verbose;
    bool print_build_logs;
};

/* Keeps the pointer, and follows later changes to the settings. */
struct reporter *progress_create(const struct progress_settings *settings);

/* Ends the thread that redraws the display, as `unshare` requires, and resets the totals.
 * No activity may be running. A later one starts the display again. */
void progress_stop(struct reporter *reporter);

void progress_free(struct reporter *reporter);
