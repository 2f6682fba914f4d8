/* A prefix is a store path laid out as bin/, lib/ and so on: a package being unpacked, or one that
 * it depends on. Built-in builders run outside the sandbox, on links that an archive chose, so
 * these functions never follow a link out of a prefix. Names are relative and normalised. */
#pragma once

#include "store/builtin/builtin.h"
#include "store/util/json.h"
#include "store/util/vector.h"

struct prefix {
    const char *path; /* logical; borrowed */
    char *physical;
};

/* The job's output comes first. */
struct prefixes {
    struct prefix *items;
    size_t count;
    size_t capacity;
};

/* Reads the job's `plan` attribute, and lists its output and the paths under `key` in the plan. */
bool prefixes_from_plan(const struct builtin_job *job, const char *key, json_t **plan,
                        struct prefixes *prefixes, struct error *error);
void prefixes_free(struct prefixes *prefixes);

enum prefix_entry {
    PREFIX_NOTHING,
    PREFIX_FILE,
    PREFIX_DIRECTORY,
    PREFIX_ELSEWHERE, /* behind a link to another store path, and taken to exist */
};

/* What `name` leads to. For a file or directory, `*physical` (unless NULL) is its place on disk. */
enum prefix_entry prefix_look_up(const struct prefix *prefix, const char *name, char **physical);

/* Where an input of the job, or a file below one, is on disk. It must be of the kind `wanted`. */
bool prefix_locate_input(const struct builtin_job *job, const char *path, enum prefix_entry wanted,
                         char **physical, struct error *error);

/* The first prefix in which `name` leads to something, or NULL. */
const struct prefix *prefixes_find(const struct prefixes *prefixes, const char *name);

/* Lists the regular files and the links, in a fixed order. */
bool prefix_list(const struct prefix *prefix, struct strings *files, struct strings *links,
                 struct error *error);

/* These two make the parents, and replace a file or link of that name. */
bool prefix_write(const struct prefix *prefix, const char *name, struct slice contents,
                  bool executable, struct error *error);
bool prefix_link(const struct prefix *prefix, const char *name, const char *target,
                 struct error *error);

/* Gives a regular file new contents, in a new inode: an archive may hold hard links. */
bool prefix_rewrite(const struct prefix *prefix, const char *name, struct slice contents,
                    struct error *error);

/* The name that `relative` has when taken from `folder`, or NULL if that lies outside the prefix.
 */
char *prefix_name_from(const char *folder, struct slice relative);
