/* Lock files on disk. doc/lock.md describes the format. */
#pragma once

#include "store/util/json.h"

#define PROJECT_LOCK "kiln.lock"
#define DEFAULT_ENVIRONMENT "default"

enum { LOCK_VERSION = 2 };
#define LOCK_PLATFORM "linux-64"

/* In the order of solving: wheels are chosen for conda's Python. */
enum registry { REGISTRY_CONDA, REGISTRY_PYPI, REGISTRY_DEBIAN, REGISTRY_COUNT };

extern const struct registry_names {
    const char *key;   /* of its list in `requests`, and of its section in a lock */
    const char *title; /* for messages */
} registries[REGISTRY_COUNT];

/* NAME.lock for NAME.nix. For the caller to free. */
char *lock_file_for(const char *nix_file);

/* In memory, every environment has its packages in full. A file that does not exist reads as a lock
 * with nothing in it. */
bool lock_file_read(const char *path, json_t **lock, struct error *error);

/* The contents of the file. For the caller to free. */
char *lock_file_text(const json_t *lock);

/* The object that holds an environment's sections, or NULL. */
json_t *lock_environment(const json_t *lock, const char *name);

/* Appends the names of the environments, the default one first. */
void lock_environment_names(const json_t *lock, struct strings *names);

/* The packages of one section of an environment, which may be NULL; NULL if it has none. */
json_t *lock_packages(const json_t *environment, enum registry registry);
