/* Lock files on disk. doc/lock.md describes the format. */
#pragma once

#include "store/util/json.h"

#define PROJECT_LOCK "kiln.lock"

/* In the order of solving: wheels are chosen for conda's Python. */
enum registry { REGISTRY_CONDA, REGISTRY_PYPI, REGISTRY_DEBIAN, REGISTRY_COUNT };

extern const struct registry_names {
    const char *key;            /* of its list in `requests`, and of its section in a lock */
    const char *title;          /* for messages */
    const char *target;         /* the attribute of `requests` that says what it is solved for */
    const char *target_key;     /* the field of its section that records that */
    const char *default_target; /* or NULL; locks depend on it, so it can never change */
} registries[REGISTRY_COUNT];

/* NAME.lock for NAME.nix. For the caller to free. */
char *lock_file_for(const char *nix_file);

/* A file that does not exist reads as a lock with nothing in it. */
bool lock_file_read(const char *path, json_t **lock, struct error *error);

/* Leaves the file alone if it has these contents already. */
bool lock_file_write(const char *path, const json_t *lock, struct error *error);
