/* Taking over what another tool's files ask for. */
#pragma once

#include "src/cli/command.h"
#include "src/project/requests.h"

struct import {
    struct invocation *invocation;
    char *folder;     /* the project's; paths in the results are relative to it */
    json_t *requests; /* as in a kiln.nix */
    json_t *pins;     /* see `struct relock` */
    json_t *tasks;
    json_t *variables;
    struct strings scripts;  /* lines for the shell's hook */
    struct strings optional; /* environments that no file names: an extra's or a group's */
    char *requires_python;   /* a constraint, or NULL */
    struct strings files;    /* the requirements files that have been read */
};

/* Borrows `invocation`. */
struct import import_start(struct invocation *invocation, const char *folder);
void import_free(struct import *import);
#define AUTO_IMPORT CLEANUP(import_free) struct import

/* Gives the name and the address, without credentials, of an index that was typed as "[NAME=]URL".
 */
bool import_typed_index(struct import *import, const char *typed, char **name, char **url,
                        struct error *error);

/* Adds a channel, given by name or address, to `requests.channels`, and gives its name. */
bool import_channel(struct import *import, json_t *requests, const char *channel, char **name,
                    struct error *error);

/* Adds the file that describes the project in the folder best to `chosen`, and any others that
 * could be imported to `others`. */
bool import_find(struct import *import, struct strings *chosen, struct strings *others,
                 struct error *error);

/* Its name tells what kind of file it is. */
bool import_file(struct import *import, const char *path, struct error *error);
