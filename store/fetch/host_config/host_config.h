/* What this machine's own package managers are set to use. Each function appends the addresses for
 * a mirror name, best first, and appends nothing if the machine has no opinion. A configuration
 * that exists but cannot be understood is an error: going to a public server instead would be a
 * surprise. */
#pragma once

#include "store/util/buffer.h"
#include "store/util/strings.h"

bool host_config_conda_addresses(const char *channel, struct strings *addresses,
                                 struct error *error);

/* `archive` is "debian" or "debian-security". */
bool host_config_apt_addresses(const char *archive, struct strings *addresses, struct error *error);

bool host_config_pip_addresses(const char *name, struct strings *addresses, struct error *error);

/* For the three above: */

/* Runs a client for its output. One that is not installed prints nothing. */
bool host_config_ask(const char *const *arguments, struct buffer *output, struct error *error);

/* Reads a file, without its byte order mark. One that is missing, or not ours to read, is empty. */
bool host_config_read(const char *path, struct buffer *contents, struct error *error);

/* Adds `$VARIABLE/name` if the variable is set. With no name, its value. */
void host_config_add_path(struct strings *paths, const char *variable, const char *name);

/* Adds an address as kiln writes them, once: a URL without a final slash. */
void host_config_add_address(struct strings *addresses, struct slice address);
