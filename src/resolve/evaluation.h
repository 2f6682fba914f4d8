/* Running the evaluator for a command: which expression, with which arguments, how pure. */
#pragma once

#include "src/cli/command.h"

struct flake_flags {
    struct strings overrides; /* --override-input: input, reference, input, ... */
    bool no_write;            /* --no-write-lock-file */
    bool no_update;           /* --no-update-lock-file */
};

extern const struct flag flake_flags_table[];

/* With neither a file nor an expression, the subject is the nearest kiln.nix. */
struct evaluation_flags {
    char *file;                 /* --file: a path, "<name>", a URL, or "-" */
    char *expression;           /* --expr */
    struct strings arguments;   /* --arg and --argstr: name, expression, name, ... */
    struct strings search_path; /* --include */
    bool impure;                /* --impure */
    struct flake_flags flake;
    bool has_flake;   /* an operand is a flake, which is as pure as kiln.nix */
    bool read_only;   /* compute store paths, and write none */
    bool projectless; /* the command can do without a subject: look for no kiln.nix */
    struct observations *observations; /* if not NULL, collects what the evaluation reads */
};

/* For a FLAG_GROUP over a `struct evaluation_flags`. The second lacks --file and --expr. */
extern const struct flag evaluation_flags_table[];
extern const struct flag evaluation_argument_flags_table[];

#define PROJECT_FILE "kiln.nix"

/* The absolute path of the kiln.nix that is the flags' subject, or NULL if the subject is something
 * else or there is none. For the caller to free. */
bool evaluation_find_project(const struct evaluation_flags *flags, char **file,
                             struct error *error);

/* Runs `body` inside the evaluator, where it may call lang/ and fail as lang/ does. On success, all
 * that the evaluation added to the store is valid. */
bool evaluation_run(struct invocation *invocation, const struct evaluation_flags *flags,
                    void (*body)(void *data), void *data, struct error *error);

/* The rest may be called only from a `body`. A `struct tagged_word *` is a `value` of lang/. */

/* The set that --arg and --argstr make. */
struct tagged_word *evaluation_arguments(void);

/* The value of a file as --file takes it, or of an expression in the working directory. */
struct tagged_word *evaluation_load_file(const char *file);
struct tagged_word *evaluation_load_expression(const char *expression);

/* The value of the flags' subject, not yet called with the arguments. */
struct tagged_word *evaluation_subject(void);

/* The absolute path of a file as --file takes it, other than "-". */
const char *evaluation_locate(const char *file);

/* Checks the syntax and scope of a file or an expression, and gives it back as a string. */
struct tagged_word *evaluation_parse(const char *operand, bool is_expression);
