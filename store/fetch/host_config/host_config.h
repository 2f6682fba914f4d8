/* What this machine's own package managers are set to use. Each function appends the addresses for
 * a mirror name, best first, and appends nothing if the machine has no opinion. A configuration
 * that exists but cannot be understood is an error: going to a public server instead would be a
 * surprise. */
#pragma once

#include "store/fetch/settings.h"
#include "store/util/buffer.h"
#include "store/util/strings.h"

bool host_config_conda_addresses(const char *channel, struct strings *addresses,
                                 struct error *error);

/* `archive` is "debian" or "debian-security". */
bool host_config_apt_addresses(const char *archive, struct strings *addresses, struct error *error);

/* Whether the machine's apt refuses an index that has expired. Users of a snapshot turn that off.
 */
bool host_config_apt_checks_expiry(bool *checks, struct error *error);

/* With pip's `no-index`, its `find-links` are the addresses, each after FLAT_INDEX. If nothing on
 * the machine knows the main index, DEFAULT_INDEX holds its place. */
#define DEFAULT_INDEX "default"
bool host_config_pip_addresses(const char *name, struct strings *addresses, struct error *error);

/* The address that kiln's pinned uv, or its pinned micromamba for a channel, would use if it had no
 * configuration. The solver is downloaded if need be, and its answer is remembered. */
bool host_config_default_index(const struct fetch_settings *settings, struct strings *addresses,
                               struct error *error);
bool host_config_default_channel(const struct fetch_settings *settings, const char *channel,
                                 struct strings *addresses, struct error *error);

/* How a package manager reaches its servers. `{0}` is empty. One that is told to verify no
 * certificates is not followed in that. */
struct host_route {
    char *certificates;     /* a file or folder of authorities, or NULL */
    struct strings proxies; /* as in `struct fetch_settings` */
};

bool host_config_conda_route(struct host_route *route, struct error *error);
bool host_config_apt_route(struct host_route *route, struct error *error);
bool host_config_pip_route(struct host_route *route, struct error *error);

/* For those above: */

/* Sets `certificates` to a path that may start with "~/". If it is empty, Python's variable counts.
 */
void host_config_trust(struct host_route *route, struct slice path);

/* Runs a client for its output. One that is not installed prints nothing. */
bool host_config_ask(const char *const *arguments, struct buffer *output, struct error *error);

/* The same, for a command in reach of `solvers.SOLVER` of kiln's package set. */
bool host_config_ask_pinned(const struct fetch_settings *settings, const char *solver,
                            const char *const *arguments, struct buffer *output,
                            struct error *error);

/* A client takes long to start, so the address that it gave is kept for a day under a key. */
bool host_config_recall(const char *key, struct buffer *address);
void host_config_remember(const char *key, const struct buffer *address);

/* Reads a file, without its byte order mark. One that is missing, or not ours to read, is empty. */
bool host_config_read(const char *path, struct buffer *contents, struct error *error);

/* Adds `$VARIABLE/name` if the variable is set. With no name, its value. */
void host_config_add_path(struct strings *paths, const char *variable, const char *name);

/* Adds an address as kiln writes them, once: a URL without a final slash. */
void host_config_add_address(struct strings *addresses, struct slice address);
