/* The reader of each kind of file, and what they share. */
#pragma once

#include "src/project/import/import.h"
#include "store/util/buffer.h"

bool import_requirements(struct import *import, const char *path, struct error *error);
bool import_environment(struct import *import, const char *path, struct error *error);
bool import_pyproject(struct import *import, const char *path, struct error *error);
bool import_pylock(struct import *import, const char *path, bool as_requests, struct error *error);

/* `workspace` is all of a pixi.toml, or the `tool.pixi` of `pyproject`, which is otherwise NULL. */
bool import_pixi(struct import *import, const char *path, const json_t *workspace,
                 const json_t *pyproject, struct error *error);

/* A line of a requirements file, which may name others, relative to `path`. Packages' paths are
 * relative to the folder `base`. */
bool import_pip_line(struct import *import, const char *path, const char *base, const char *line,
                     struct error *error);

/* UTF-8, or UTF-16 after a byte order mark, which is dropped. */
bool import_read_text(const char *path, struct buffer *text, struct error *error);
bool import_read_toml(struct import *import, const char *path, json_t **document,
                      struct error *error);

/* Says that the versions in another tool's lock are not kept, if the folder has that file. */
void import_warn_of_lock(const struct import *import, const char *folder, const char *name);

/* Appends unless it is there already. Takes `item`. */
void import_append(json_t *list, json_t *item);

/* Checks it, and adds it to its list in `requests`. */
bool import_request(json_t *requests, enum registry registry, const char *request,
                    struct error *error);

/* "./PATH" from the project's folder, for a path that is absolute or relative to `base`; an
 * absolute one outside the folder stays so. For the caller to free. */
char *import_path(const struct import *import, const char *base, const char *path);

/* Adds it to `requests.indexes`, without any credentials, and gives the entry that it made or
 * found. For PyPI itself, that is NULL. */
bool import_index(struct import *import, json_t *requests, const char *base, const char *url,
                  json_t **index, struct error *error);
