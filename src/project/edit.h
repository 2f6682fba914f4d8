/* Changing a project's requests in memory, in files that people edit too: all else stays as they
 * wrote it. Each function leaves the project evaluated again. An `environment` is a name, which may
 * be DEFAULT_ENVIRONMENT; another is made if need be. */
#pragma once

#include "src/project/project.h"

/* Where nothing else has a say: the newest release lacks many wheels. */
#define DEFAULT_PYTHON "3.12"

/* Adds requests to the Nix file, in place of any for the same packages. Fails if the list is
 * computed rather than written out. */
bool project_add(struct project *project, const char *environment, enum registry registry,
                 const struct strings *additions, struct error *error);

/* Sets `*found` if the list had a request for the package. */
bool project_remove(struct project *project, const char *environment, enum registry registry,
                    const char *typed, bool *found, struct error *error);

/* Writes an attribute of the environment, or with no `key` all of `requests`. Fails rather than
 * overwrite a comment, or a value that is computed. */
bool project_set(struct project *project, const char *environment, const char *key, json_t *value,
                 struct error *error);

/* A value in the Nix language. `line_break` starts a line, at the indentation of the first one. */
void nix_append_value(struct buffer *text, const json_t *value, const char *line_break);

/* A list of requirements in the project's pyproject.toml: `project.dependencies` if both are NULL.
 */
struct pyproject_list {
    const char *extra;
    const char *group;
};

/* The list that the environment stands for, if it is nothing but one extra or one group. */
struct pyproject_list pyproject_list_of(const struct project *project, const char *environment);

/* Adds requirements, in place of any for the same package and marker. If `index` is not NULL, they
 * come from the one of that name, which is declared with `index_url` unless that is NULL. */
bool pyproject_add(struct project *project, struct pyproject_list list,
                   const struct strings *additions, const char *index, const char *index_url,
                   struct error *error);

/* From the list, or from every list if that is NULL. */
bool pyproject_remove(struct project *project, const struct pyproject_list *list, const char *typed,
                      bool *found, struct error *error);
