/* Where `mirror://NAME/PATH` is on this machine.
 *
 * The first of these that knows NAME decides alone:
 *  1. the `mirrors` setting: "NAME=ADDRESS", or a bare "ADDRESS" that holds a folder for each name;
 *  2. the machine's own conda, apt or pip configuration;
 *  3. a public archive.
 * A name may have several addresses, which are tried in order. In the setting, the addresses
 * "machine" and "public" stand for what 2 and 3 give. A dated file that the machine's Debian mirror
 * has dropped is sought in 3 as well.
 *
 * A project's own package index is "pypi-NAME", and its own channel "conda-NAME", with "+" for any
 * "/". The project may give their address, which then yields only to a "NAME=ADDRESS" in the
 * setting. */
#pragma once

#include "store/fetch/http.h"

/* How Debian's snapshot service writes a moment, for strftime. */
#define SNAPSHOT_FORMAT "%Y%m%dT%H%M%SZ"
enum { SNAPSHOT_SIZE = sizeof "20250520T000000Z" };

struct mirrors;

/* Borrows both arguments. May be used from several threads at once. */
struct mirrors *mirrors_open(const struct fetch_settings *settings, struct http_client *http);
void mirrors_close(struct mirrors *mirrors);

/* Appends the root URLs of a mirror, at least one, without a final slash: a conda channel, a Debian
 * archive, a Python package index. They may hold credentials. `snapshot` dates Debian's public
 * archive, as in "20250520T000000Z", and may be NULL. */
bool mirrors_addresses(struct mirrors *mirrors, const char *name, const char *snapshot,
                       struct strings *addresses, struct error *error);

/* The same for an index or channel whose address is `from`, unless that is NULL. It gains the user
 * and password of KILN_PYPI_NAME_USERNAME and KILN_PYPI_NAME_PASSWORD, or the like for conda. */
bool mirrors_addresses_from(struct mirrors *mirrors, const char *name, const char *from,
                            struct strings *addresses, struct error *error);

/* Lends the client for a mirror. Unless the setting says where that is, it has the certificate
 * authorities and proxies of the machine's conda, apt or pip. */
bool mirrors_http(struct mirrors *mirrors, const char *name, struct http_client **http,
                  struct error *error);

/* The name of that variable, for the caller to free. `suffix` is "USERNAME" or "PASSWORD". */
char *mirror_credential_variable(const char *name, const char *suffix);

/* Downloads one of these from the first address that has it:
 *     mirror://conda-forge/SUBDIR/FILE
 *     mirror://debian/pool/...[?snapshot=20250520T000000Z]     likewise debian-security
 *     mirror://pypi/PROJECT/FILE
 *     mirror://conda-NAME/SUBDIR/FILE[?from=URL]               likewise pypi-NAME
 *     mirror://nvidia/COMPONENT/PLATFORM/FILE */
bool mirrors_fetch(struct mirrors *mirrors, const char *url, struct sink *sink,
                   struct activity *activity, struct error *error);

/* The same, for a range of bytes as `struct http_exchange` takes it. It may give the whole file. */
bool mirrors_fetch_part(struct mirrors *mirrors, const char *url, const char *range,
                        struct sink *sink, struct error *error);
