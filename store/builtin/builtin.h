/* Builders that are part of kiln: `builder = "builtin:NAME"`. One runs in this process, on a worker
 * thread, beside others. It writes the single output "out"; the caller then treats that like any
 * build's: it checks a fixed hash, scans for references, canonicalises and registers.
 *
 * Each has a line in store/realise/builtin_table.c. */
#pragma once

#include "store/util/reporter.h"

struct builtin_job {
    struct store *store; /* for store_physical_path; every input is valid */
    struct fetcher *fetcher;
    struct reporter *reporter;
    const struct derivation_attrs *attrs; /* for builtin_attribute */
    const struct strings *closure;        /* for builtin_has_input */
    const char *output_path;              /* logical */
    bool fixed_output;                    /* whether the derivation states its output's hash */
    int directory;              /* private, on the store's file system; scratch files may go here */
    const char *directory_path; /* physical */
    const char *entry;          /* the name in `directory` to create as the output */
};

struct builtin_builder {
    const char *name; /* with its prefix: "builtin:fetchurl" */
    bool downloads;   /* waits for the network rather than computes, and needs a fixed output */
    /* Its inputs are downloads, which it does itself: they are not built first, and their hashes
     * take the place of a fixed output. */
    bool fetches_input;
    bool (*run)(const struct builtin_job *job, struct error *error);
};

/* The exit status that a builder gives an error about a download's hash. */
enum { BUILTIN_HASH_MISMATCH = 102 };

#define BUILTIN_PREFIX "builtin:"

/* A text attribute of the derivation, with or without __structuredAttrs; NULL if there is none. */
const char *builtin_attribute(const struct builtin_job *job, const char *name);

/* Whether a logical path is, or lies below, a store path in the closure of the inputs. */
bool builtin_has_input(const struct builtin_job *job, const char *path);
