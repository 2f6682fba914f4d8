/* What a shell adds to the user's environment. It is described by a JSON file in the store, whose
 * closure is everything that the shell needs; doc/shells.md gives the format. */
#pragma once

#include "store/local/store.h"
#include "store/util/buffer.h"
#include "store/util/json.h"

enum { SHELL_FORMAT_VERSION = 1 };

/* Owns both. Every name in the description is one that shells accept. */
struct shell_environment {
    char *path;          /* of the file, or NULL if there is none */
    json_t *description; /* "variables", "prepend" and "hook" are always there */
    bool on_host;        /* it is a real folder, whose programs need no view of the store */
};

/* One that adds nothing. */
struct shell_environment shell_environment_empty(void);

bool shell_environment_load(struct store *store, const char *path,
                            struct shell_environment *environment, struct error *error);

/* From the state of a real folder (store/link/environment.h). */
bool shell_environment_of_folder(const json_t *state, struct shell_environment *environment,
                                 struct error *error);

/* Whether a shell accepts this as the name of a variable. */
bool shell_name_is_valid(const char *name);

void shell_environment_set(struct shell_environment *environment, const char *name,
                           const char *text);

/* Adds a directory after those that the search path already gets. */
void shell_environment_extend(struct shell_environment *environment, const char *name,
                              const char *directory);

/* The directories that go before a search path's old value. */
void shell_environment_directories(const struct shell_environment *environment, const char *name,
                                   struct strings *directories);

/* The bash file that defines a package's phases, or NULL for a plain shell. */
const char *shell_environment_phases(const struct shell_environment *environment);

/* Takes out of this process the variables that would win over the environment's own. A module
 * system's CPATH is searched before any other header, so its folders go last instead. */
void shell_environment_clear_way(const struct shell_environment *environment);

/* Appends commands that do the same in any POSIX shell. */
void shell_environment_print_clearing(const struct shell_environment *environment,
                                      struct buffer *script);

/* Sets the variables in this process. */
void shell_environment_apply(const struct shell_environment *environment);

/* Appends commands that set them in any POSIX shell. */
void shell_environment_print(const struct shell_environment *environment, struct buffer *script);

/* Appends a command that runs the hook, if there is one. */
void shell_environment_print_hook(const struct shell_environment *environment,
                                  struct buffer *script);

void shell_environment_free(struct shell_environment *environment);
#define AUTO_SHELL_ENVIRONMENT CLEANUP(shell_environment_free) struct shell_environment

/* Appends `text` as one word. */
void script_append_word(struct buffer *script, const char *text);
