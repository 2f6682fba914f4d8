/* Chooses how to make a sandbox on this host. The fullest way is tried first, and each refusal
 * leads to the next best. What worked is remembered, so only a process's first build pays. */
#pragma once

#include "store/sandbox/sandbox.h"

/* `{0}` is namespaces, with nothing missing. */
struct method {
    bool traced;    /* no namespaces at all */
    int missing;    /* CLONE_NEWNET or CLONE_NEWCGROUP */
    bool bare_proc; /* mounts cover parts of /proc, so root first mounts one that is bare */
    bool host_proc; /* they do, and there is no other way than to show the host's */
    bool proc_is_covered;
    bool untraceable;
};

/* What the host would not allow. */
enum refusal {
    REFUSED_NOTHING, /* any failure was of another kind */
    REFUSED_CLONE,
    REFUSED_MOUNTS,
    REFUSED_PROC,
    REFUSED_PTRACE,
};

struct method method_first(enum sandbox_choice choice);

/* Returns false if no way is left. */
bool method_next(struct method *method, enum sandbox_choice choice, enum refusal refusal);

/* Returns whether this is news: none has worked before, or only a fuller one. */
bool method_remember(const struct method *method, enum sandbox_choice choice);

/* The CLONE_* flags for a confined builder. */
int method_namespaces(const struct method *method, bool network);
