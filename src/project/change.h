/* One change of a project by `add`, `remove` or `lock`: edit, solve, write, say what changed, and
 * bring the linked environments up to date. */
#pragma once

#include "src/project/relock.h"

struct change_flags {
    char *file;
    bool dry_run;
    bool json;
    bool sync;
    struct solver_flags solver;
};

/* For a FLAG_GROUP over a `struct change_flags`. */
extern const struct flag change_flags_table[];

/* Edits the evaluated project in memory. It is called afresh if a file changes during solving. */
typedef bool project_editor(struct project *project, struct error *error);

/* `edit` may be NULL. After a failure no file has changed, unless the error says so. */
bool project_change(struct invocation *invocation, const struct change_flags *flags,
                    project_editor *edit, struct updates updates, struct error *error);

/* relock_solve, for requests that kiln has just written: a wheel that needs a newer C library
 * raises `requests.glibc`, unless the user has set that. */
bool project_solve_new(struct project *project, struct relock *relock, struct error *error);

/* Reports how `project->lock` differs from the one on disk, or prints that as JSON. */
void project_report_changes(const struct project *project, bool json);
