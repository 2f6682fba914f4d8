/* Which versions of a pinned conda package can stand in for it; private to this folder. */
#pragma once

#include "src/export/job.h"

/* What the files of an output link against. `{0}` is nothing. */
struct linkage {
    struct map folders; /* the set of the store paths on their RPATHs */
    unsigned libstdcxx; /* the highest N of a symbol version GLIBCXX_3.4.N */
};

static inline struct slice conda_specification_name(const char *text)
{
    return (struct slice){text, strcspn(text, " <>=!~[")};
}

void linkage_add(const struct export_job *job, struct linkage *linkage, struct slice file);

/* Appends specifications for `archive`, which the output `user` needs. `linkage` is NULL if it only
 * runs or names it. This may download archives, to read their run_exports. */
bool conda_bounds(const struct export_job *job, const struct component *user,
                  struct conda_address archive, const struct linkage *linkage,
                  struct strings *specifications, struct error *error);
