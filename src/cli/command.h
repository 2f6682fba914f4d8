/* A command is one file, src/commands/NAME.c, that defines `const struct command command_NAME`.
 * It prints results to standard output, and everything else through the reporter. */
#pragma once

#include "src/cli/flag.h"
#include "src/cli/settings.h"
#include "store/util/reporter.h"

/* One run of kiln. */
struct invocation {
    const struct command *command;
    struct settings settings;
    void *flags;             /* the struct that `command->flags` describes */
    struct strings operands; /* the arguments that are not flags */
    struct reporter *reporter;
    struct store *store;           /* NULL until invocation_store opens it */
    struct fetcher *fetcher;       /* likewise, for invocation_fetcher */
    struct build_context *context; /* likewise, for invocation_build_context */
    int exit_status;               /* used when `run` succeeds */
    VECTOR(struct deferred) deferred;
};

struct command {
    const char *name;        /* "build", "store gc" */
    const char *operands;    /* as in the usage line: "[INSTALLABLE...]"; NULL if it takes none */
    const char *summary;     /* one line, in lower case */
    const char *description; /* paragraphs, wrapped at 80 columns; may be NULL */
    const char *examples;    /* one or more lines */
    const struct flag *flags;
    size_t flags_size;
    bool (*run)(struct invocation *invocation, struct error *error);
    /* Adds what an operand could be, for a shell's Tab key. It must neither download nor write, and
     * may be NULL. */
    void (*complete)(struct invocation *line, struct strings *candidates);
};

/* Ends in NULL. The build generates it from the files in src/commands. */
extern const struct command *const all_commands[];

struct deferred {
    void (*release)(void *resource);
    void *resource;
};

/* Has `release` called after the command has run, latest first. */
static inline void invocation_defer(struct invocation *invocation, void (*release)(void *),
                                    void *resource)
{
    VECTOR_PUSH(&invocation->deferred, (struct deferred){release, resource});
}

/* Runs what was deferred, and frees all but the reporter. */
void invocation_release(struct invocation *invocation);
