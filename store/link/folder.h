/* Brings a real folder in line with a layout, changing only what differs.
 *
 * A manifest among the folder's records lists each name with a fingerprint of its contents. Names
 * are marked as unknown there before they are touched, so whenever this stops, the next run
 * finishes the work. New files are made aside first and then renamed, so a full disk leaves the
 * folder as it was, and a running program keeps the files that it has open. */
#pragma once

#include "store/link/writer.h"
#include "store/util/reporter.h"

/* Among the records. It says what the folder is, and is there only while the folder is whole. */
#define FOLDER_STATE "state.json"

struct folder_update {
    const char *folder;
    const char *records; /* a folder on the same file system */
    enum link_mode mode;
    bool verify;  /* restores files that are gone, or were replaced */
    bool durable; /* waits for the disk */

    size_t written; /* these two are results */
    size_t removed;
};

/* Creates the records, and waits until no other process is using them. */
bool folder_lock(const char *records, struct reporter *reporter, int *lock, struct error *error);

/* The lock must be held. It removes FOLDER_STATE, if it changes anything. */
bool folder_update(const struct layout *layout, struct folder_update *update, struct error *error);
