/* Package URLs, by which scanners look up advisories; private to this folder. */
#pragma once

#include "src/export/inventory.h"

/* A package as its registry knows it. `{0}` is empty. */
struct registry_package {
    char *name;
    char *version;
    char *url;
};

/* False unless the origin is an archive of a conda channel, a Python index or Debian. */
bool registry_package_of(const struct origin *origin, struct registry_package *package);

void registry_package_free(struct registry_package *package);
#define AUTO_REGISTRY_PACKAGE CLEANUP(registry_package_free) struct registry_package

/* For what no registry knows. The caller frees it. */
char *package_url_generic(const char *name, const char *version);
