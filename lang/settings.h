/* How expressions are evaluated. */
#pragma once

#include "store/util/strings.h"

struct eval_settings {
    bool show_trace;
    bool trace_verbose;
    bool abort_on_warn;
    bool pure;
    bool cache; /* reuse the results of `develop` and `shell` */
    bool import_from_derivation;
    bool warn_dirty;
    bool accept_flake_config;
    char *flake_registry;    /* a file, or NULL */
    char *system;            /* `builtins.currentSystem` */
    uint64_t tarball_ttl;    /* seconds for which a download without a hash is reused */
    unsigned max_call_depth; /* calls within calls */
    unsigned cores;          /* processes for many items at once; 0 leaves it to kiln */
    unsigned gc_stress;      /* if not 0, collect after this many allocations */
};
