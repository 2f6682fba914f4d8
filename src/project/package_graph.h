/* The packages of one environment of a lock, as `list`, `tree`, `why` and `outdated` see them. */
#pragma once

#include "src/project/project.h"

struct graph_flags {
    char *file;
    char *environment;
    bool json;
};

/* For a FLAG_GROUP over a `struct graph_flags`. */
extern const struct flag graph_flags_table[];

struct graph_package {
    enum registry registry;
    const char *name;
    const json_t *entry;
    struct strings requests; /* those that name it */
    bool is_requested;       /* by one of them, or as a local package */
    VECTOR(struct graph_package *) needs, needed_by;
};

struct package_graph {
    struct project project;
    const char *environment;
    VECTOR(struct graph_package) packages; /* by registry, then by name */
};

/* Warns if the lock is stale. */
bool graph_read(struct invocation *invocation, const struct graph_flags *flags,
                struct package_graph *graph, struct error *error);

void graph_free(struct package_graph *graph);
#define AUTO_PACKAGE_GRAPH CLEANUP(graph_free) struct package_graph

bool graph_is_named(const struct graph_package *package, const char *typed);

/* Fails, with a suggestion, unless some package has each of the names. */
bool graph_check_names(const struct package_graph *graph, const struct strings *names,
                       struct error *error);

/* `{name, version, registry, requested, requests, source}`, and `license` and `sha256` if known. */
json_t *graph_describe(const struct graph_package *package);

/* Prints some packages, and under each what it needs, or if `inverted` what
 * needs it. A package's branches appear only once. `depth` is 0 for no limit. */
struct graph_view {
    const struct strings *names; /* of the roots; if empty, the requested packages */
    bool inverted;
    unsigned depth;
    bool json;
};
void graph_print_tree(const struct package_graph *graph, const struct graph_view *tree);

/* Prints an array of arrays of strings, in aligned columns. */
void graph_print_table(const json_t *rows);
