/* The steps of layout_make, private to this folder. */
#pragma once

#include "store/link/layout.h"

/* Each of these adds a member's files as its registry's installer would. */
bool conda_add(struct layout *layout, const struct link_member *member, struct error *error);
bool wheel_add(struct layout *layout, const struct link_member *member, struct error *error);
void debian_add(struct layout *layout, const struct link_member *member);

/* The name in the prefix of a path on Debian, for the caller to free. */
char *debian_name(struct slice path);

/* Adds a file under `name`, once the member's "moves" have rearranged that. */
void moved_add(struct layout *layout, const struct link_member *member, const char *name,
               const struct listed_file *file);

/* Adds scripts that python_wheel_scripts or python_conda_scripts made. */
void python_add_scripts(struct layout *layout, const struct link_member *member,
                        const struct strings *scripts);

/* These run in this order, when all members are there. */
bool debian_finish(struct layout *layout, struct error *error);
bool relocation_finish(struct layout *layout, struct error *error);
void scripts_finish(struct layout *layout);
void python_finish(struct layout *layout);
void libraries_finish(struct layout *layout);
