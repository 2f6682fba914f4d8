/* The closure of a package with what is known of each path in it, private to this folder. Versions
 * and licences come from the expression; sources come from the derivations. */
#pragma once

#include "src/export/export.h"
#include "store/format/derivation.h"
#include "store/util/map.h"

/* Something that a component was made from. */
struct origin {
    const char *address; /* a URL, or the store path of the user's own files */
    struct content_address contents;
    const struct derivation *download; /* or NULL */
};

/* What a lock says of it: "pname", "version", "license" or Debian's "suite". NULL if nothing. */
const char *origin_fact(const struct origin *origin, const char *name);

struct component {
    const struct path_info *info;
    char *name;
    char *version;                       /* may be empty */
    const char *output;                  /* "out" unless it is another output of its derivation */
    const json_t *facts;                 /* its entry in the description, or NULL */
    const struct derivation *derivation; /* or NULL */
    VECTOR(struct origin) origins;
};

struct inventory {
    struct path_infos closure;
    VECTOR(struct component) components; /* references before their referrers */
    struct map by_digest;
    struct map derivations; /* by their paths */
};

/* Call inventory_free whether or not this succeeds. */
bool inventory_take(const struct export_request *request, struct inventory *inventory,
                    struct error *error);

/* The component whose path the text starts with, or NULL. */
const struct component *inventory_find(const struct inventory *inventory, struct slice text);

/* Moves `*rest` up to the next path of the closure in it; NULL if there is none. */
const struct component *inventory_next_mention(const struct inventory *inventory,
                                               struct slice *rest);

/* Whether it was only unpacked from pinned archives. */
bool component_is_pinned(const struct component *component);

/* Whether it only joins the paths that it refers to into one tree. */
bool component_is_prefix(const struct component *component);

/* Adds, by their paths, the derivations of the pinned archives that were at hand in a build. */
void inventory_list_downloads(const struct inventory *inventory,
                              const struct derivation *derivation, struct map *downloads);

/* The parts of an address "mirror://conda-forge/SUBDIR/NAME-VERSION-BUILD.conda", or the like for
 * another channel. */
struct conda_address {
    struct slice channel, subdirectory, name, version, build;
};
bool conda_address_parse(const char *address, struct conda_address *parts);

void inventory_free(struct inventory *inventory);
