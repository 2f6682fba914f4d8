/* From a reference to its files in the store. An evaluation fetches each reference once. */
#pragma once

#include "lang/flake/reference.h"
#include "lang/host/trees.h"

struct flake_source {
    value locked; /* the reference, with all that fetching it found out */
    symbol path;  /* in the store */
};

/* Fetches what the reference names now, and checks what it states about that. */
struct flake_source source_fetch(value reference);

/* The same after the folder has been written to. */
struct flake_source source_fetch_anew(value reference);

/* For a reference that came from a lock, and so has nothing left to find out: the store and the
 * binary caches are asked for its `narHash` first. */
struct flake_source source_fetch_locked(value locked);

/* Whether a reference states all that a lock would. */
bool source_is_complete(value reference);

/* Gives `reference` with what a checkout of it found out. */
struct flake_source source_of_checkout(value reference, const struct host_checkout *checkout);

/* The set that expressions get: `outPath`, `narHash`, `rev`, `lastModified` and so on. */
value source_describe(struct flake_source source);

/* Fetches and describes. If the store has the files of a revision already, what else is to be known
 * of it is fetched only when used. */
value source_fetch_described(value reference);

/* The user's folder in which the reference's files can be edited, or NULL. */
const char *source_folder(value reference);
