/* Turning built packages into files for people who do not use kiln.
 *
 * The bytes of an export follow from the store paths and the description alone: no time, owner,
 * location or order of this machine enters them. A file appears in the directory whole or not at
 * all. */
#pragma once

#include "store/local/store.h"
#include "store/util/json.h"

struct invocation;

struct export_request {
    struct invocation *invocation; /* for what must yet be downloaded or built */
    struct store *store;
    struct reporter *reporter;
    const char *directory;         /* where the files go; it is created if need be */
    const struct strings *outputs; /* of one package: valid paths, held by roots */
    const char *derivation;        /* that gives them, or NULL to go by their records */
    const char *program;           /* the name in bin/ that an image starts */
    /* What the expression says, or NULL:
     *
     *     {"settings": the package's attribute `export`,
     *      "components": {PATH: {"name", "version", "license", "description", "homepage",
     *                            "cuda": the release that it belongs to,
     *                            "direct": whether the package names it as an input}}}
     */
    const json_t *description;
};

struct export_format;

/* "bundle", "conda", "kernels", "oci", "sbom" or "wheel". */
bool export_format_parse(const char *name, const struct export_format **format,
                         struct error *error);

/* Whether the format makes a file of every output, so that all should be built. */
bool export_format_takes_all_outputs(const struct export_format *format);

/* The attribute of a package that is exported in its place, or NULL. */
const char *export_format_stand_in(const struct export_format *format);

/* Refuses what can be told to fail before anything is built. It looks at no `outputs`. */
bool export_foresee(const struct export_request *request, const struct export_format *format,
                    struct error *error);

/* Appends the names of what it wrote. */
bool export_package(const struct export_request *request, const struct export_format *format,
                    struct strings *written, struct error *error);
