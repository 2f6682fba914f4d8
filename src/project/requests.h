/* What a project asks of the registries: the `requests` attribute of its file. */
#pragma once

#include "src/resolve/lock_file.h"
#include "store/util/error.h"
#include "store/util/strings.h"

struct requests {
    struct strings lists[REGISTRY_COUNT]; /* each in its solver's syntax */
    char *targets[REGISTRY_COUNT];        /* NULL where none is given */
};

/* The package that a request names, spelled as in a lock. For the caller to free. */
char *request_name(enum registry registry, const char *request);

/* What follows the name. Points into `request`. */
const char *request_constraint(enum registry registry, const char *request);

/* Accepts a name with an optional constraint, and nothing that a solver would take for an option,
 * a file, an address or another channel. */
bool request_check(enum registry registry, const char *request, struct error *error);

/* Adds the names in one list to a set. */
void requests_names(const struct requests *requests, enum registry registry, struct strings *names);

void requests_free(struct requests *requests);
#define AUTO_REQUESTS CLEANUP(requests_free) struct requests
