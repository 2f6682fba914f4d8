/* Sessions, private to this folder. A handle that holds or writes anything has a file, which stays
 * locked for as long as the handle lives. The file lists its temporary roots, and gives its name to
 * its staging directories. So whoever finds one unlocked knows what its owner may have left. */
#pragma once

#include "store/local/handle.h"

/* Lists paths that are about to be deleted, so that a kill halfway leaves nothing for good. */
bool session_note_deletions(struct store *store, const struct strings *paths, struct error *error);

/* Closes the gate: no root can be added, by any process, until `*gate` is closed. */
bool sessions_close_gate(struct store *store, int *gate, struct error *error);

typedef void temporary_root_visitor(void *context, const char *path, unsigned process);

/* Visits the temporary roots of all living sessions. */
bool sessions_each_root(struct store *store, temporary_root_visitor *visit, void *context,
                        struct error *error);

/* Removes what dead sessions have left. It does what it can, and the collector does the rest. */
void sessions_sweep(struct store *store);

/* Removes staging directories whose session's file is lost, as after a power cut. */
bool sessions_sweep_staging(struct store *store, struct error *error);

void session_end(struct store *store);
