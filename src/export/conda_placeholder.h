/* Store paths in a package's files become a placeholder, which conda's installer replaces with the
 * environment's prefix. Private to this folder. */
#pragma once

#include "src/export/job.h"

/* `{0}` is a file that needs none. */
struct placeholder_use {
    struct buffer contents; /* the file's */
    struct buffer placeholder;
    bool is_binary;             /* then no longer prefix than the placeholder fits */
    struct strings short_paths; /* in a binary file, the store paths that leave too little room */
    const struct component *stranded; /* a path in it that has no place in the prefix, or NULL */
};

void placeholder_apply(const struct export_job *job, struct slice contents,
                       struct placeholder_use *use);

void placeholder_use_free(struct placeholder_use *use);
#define AUTO_PLACEHOLDER_USE CLEANUP(placeholder_use_free) struct placeholder_use
