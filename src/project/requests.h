/* What a project asks of the registries: the `requests` attribute of its file, as JSON. */
#pragma once

#include "src/resolve/lock_file.h"
#include "store/util/error.h"
#include "store/util/strings.h"

/* As in pkgs/binaries/requests.nix. */
#define DEFAULT_DEBIAN_SUITE "trixie"

/* Whether a PyPI request gives a path or an address, not versions. */
bool request_is_location(const char *request);

/* The same, and without "NAME @" before it. */
bool request_is_bare_location(const char *request);

/* The package that a request names, spelled as in a lock. For a bare path or address, it is a guess
 * from the last part. For the caller to free. */
char *request_name(enum registry registry, const char *request);

/* What follows the name. Points into `request`. */
const char *request_constraint(enum registry registry, const char *request);

/* The CHANNEL of "CHANNEL::NAME", else empty. Points into `request`. */
struct slice request_channel(const char *request);

/* Accepts one package, and nothing that a solver would take for an option. */
bool request_check(enum registry registry, const char *request, struct error *error);

/* Adds the names in an array of requests to a set. */
void requests_names(const json_t *list, enum registry registry, struct strings *names);

/* Checks the names and types of the attributes. */
bool requests_check(const json_t *requests, struct error *error);

/* Whether the text can name an environment, an index or a channel, and so a file or a mirror. */
bool requests_name_is_plain(const char *name);
