/* The files of a component as entries of an archive, private to this folder. */
#pragma once

#include "src/export/job.h"
#include "src/export/packer.h"

struct contents_visitor {
    /* `file` is the entry's logical path. */
    bool (*visit)(struct contents_visitor *visitor, const char *file, struct packed_entry entry,
                  struct error *error);
};

/* Visits the entries in order, named as if the component were at `root`, which may be "". Refuses a
 * library of the GPU driver. */
bool contents_walk(const struct export_job *job, const struct component *component,
                   const char *root, struct contents_visitor *visitor, struct error *error);

/* Refuses what contents_walk would, in any component, at little cost. */
bool contents_check(const struct export_job *job, struct error *error);
