/* A flake.lock: a graph whose nodes are locked inputs. Versions 5 to 7 are read, and 7 is written.
 */
#pragma once

#include "lang/flake/source.h"

#define FLAKE_LOCK "flake.lock"

/* doc/limits.md */
enum { LOCK_DEPTH_LIMIT = 200, LOCK_NODE_LIMIT = 100000 };

struct lock_edge {
    symbol name;
    value follows;          /* an input path from the root; NULL if the input is a node's own */
    struct lock_node *node; /* for one that follows, NULL until it has been looked up */
};

struct lock_node {
    value original; /* the reference as it was declared; NULL, like the next, for the root */
    value locked;
    value parent; /* for a relative path, the input path of the flake that it is relative to */
    bool is_flake;
    struct lock_edge *edges; /* sorted by the bytes of their names */
    size_t count;

    /* If locking has fetched it, where it is; else all zeroes. */
    struct flake_source source;
    symbol directory; /* within `source.path` */

    value result; /* what expressions see, once outputs.c has been asked for it */
};

/* A node with room for its edges. */
struct lock_node *lock_node_new(size_t count);

/* NULL if there is no such input, or if `node` is NULL. */
struct lock_edge *lock_edge_find(const struct lock_node *node, symbol name);

/* Gives the root. `file` is for messages. */
struct lock_node *lock_parse(const struct string *text, const char *file);

/* The file's JSON, as a set, and its text. */
value lock_describe(const struct lock_node *root);
const struct string *lock_print(const struct lock_node *root);

/* The node that an input path leads to, or NULL. */
struct lock_node *lock_find(struct lock_node *root, value path);

/* Visits every edge below the root, depth first, and goes through no `follows`. */
typedef void lock_visitor(struct lock_edge *edge, value path, void *data);
void lock_walk(const struct lock_node *root, lock_visitor *visit, void *data);

/* Fails unless every `follows` leads somewhere, and fills in where. */
void lock_connect(struct lock_node *root);

/* A line for each input that differs, each starting with a newline. */
const char *lock_differences(const struct lock_node *before, const struct lock_node *after);

/* "'github:me/tool/REV' (2024-05-01)", or "follows 'a/b'". */
const char *lock_edge_show(const struct lock_edge *edge);
