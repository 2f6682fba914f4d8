/* The host: the one way from the language to files, the store, the network and the environment.
 * Purity is enforced here, and here is noted what an evaluation read.
 *
 * Like the evaluator, it belongs to the process. The first five functions are for whoever runs the
 * evaluator. The others are for builtins: they return collected memory and fail as lang/ does, but
 * only after the store's code has returned, and they never call back into the language.
 *
 * A path is absolute, normalised and logical: the store appears at /nix/store wherever it is. */
#pragma once

#include "lang/eval/list.h"
#include "lang/eval/string.h"
#include "lang/host/listing.h"
#include "lang/host/observations.h"
#include "lang/settings.h"
#include "store/fetch/fetcher.h"
#include "store/format/derivation.h"
#include "store/format/derived_path.h"
#include "store/local/store.h"

/* Everything here is borrowed until host_close. */
struct host_options {
    struct store *store;
    struct reporter *reporter;
    const struct eval_settings *settings;
    struct fetcher *fetcher;
    const struct strings *search_path; /* entries as --include takes them */
    struct observations *observations; /* collects what is read; may be NULL */
    bool pure;
    bool read_only;   /* compute store paths, and write only those that are downloaded */
    bool substitutes; /* whether `realise` has binary caches to ask */
    bool (*realise)(void *context, const struct derived_paths *wanted, struct error *error);
    /* Finds the directory that <kiln> stands for, for the host to free. Called at most once. */
    bool (*find_package_set)(void *context, char **path, struct error *error);
    void *context;
};

void host_open(const struct host_options *options);

/* Makes valid all that has been added to the store, which is written in batches. */
bool host_flush(struct error *error);

/* What the process should exit with if evaluation failed: a failed build has its own status. */
int host_exit_status(void);

void host_close(void);

/* Makes a message name the user's own files, where it names their copies in the store. */
void host_name_origins(struct error *error);

/* Raises an error of the store as a failure of the language, and clears it. */
_Noreturn void host_fail(struct error *error);

/* Fails with a hint, which may be NULL. */
_Noreturn void host_refuse(const struct string *message, const char *hint);

void host_warn(const char *format, ...) PRINTF_LIKE(1);
void host_notice(const char *format, ...) PRINTF_LIKE(1);

/* The environment. */

/* For what is read in some other way than through the functions here. */
void host_observe(enum observation_kind kind, const char *subject);

bool host_is_pure(void);
const struct eval_settings *host_settings(void);
const char *host_system(void);
int64_t host_time(void);
const char *host_variable(const char *name); /* "" if unset, and in pure evaluation */
const struct strings *host_search_path(void);
const char *host_package_set(void);

/* A path as typed on the command line or in a search path, made absolute. */
const char *host_absolute(const char *typed);

/* Files. */

/* As `builtins.readFileType` names it. */
value file_kind_name(enum file_kind kind);

/* Lets pure evaluation read this file, or this directory and what is below it. */
void host_allow(const char *path);

/* Whether evaluation may look at the path. The functions below fail if not. */
bool host_allows(const char *path, bool follow);

/* `follow` concerns the last name; links before it are always followed. */
enum file_kind host_examine(const char *path, bool follow);
const char *host_link_target(const char *path);
const char *host_real_path(const char *path);

/* Valid until the next call into the host. */
struct slice host_read_file(const char *path);
struct hash host_hash_file(const char *path, enum hash_algorithm algorithm);

/* A set, as `builtins.readDir` gives it. */
value host_read_directory(const char *path);

/* Where the value of an imported file is remembered; NULL at first. Valid until the next call. Any
 * key that is no path is free for other things that an evaluation computes once. */
value *host_import_slot(const char *path);

/* The store. A symbol is the text of a store path. */

/* The path as a string that has it for its context. */
value host_path_string(symbol path);

struct host_source {
    const char *path; /* if it is a link, the link is copied */
    const char *name;
    bool flat;
    const struct hash *expected; /* may be NULL */
    const struct list *kept;     /* strings: the relative paths to copy; NULL for all */
    string_context references;   /* plain store paths */
};
symbol host_add_source(const struct host_source *source);

/* What "${path}" gives. */
value host_copy_to_store(const char *path);

/* `references` are plain store paths. */
symbol host_add_text(const char *name, struct slice contents, string_context references);

/* Fills in the derivation's inputs, from the context, and its outputs' paths. The variables named
 * after the outputs must be there, and get those paths in the file. Returns the path of the .drv
 * file. */
symbol host_add_derivation(struct derivation *derivation, string_context context);

/* A set from the names of a .drv file's outputs to their paths, without context. */
value host_derivation_outputs(symbol path);

/* What a store path refers to, as plain paths; nothing if it is not valid. */
string_context host_references(symbol path);

/* Whether a store path is valid, and has not been deleted behind kiln's back. */
bool host_has_files(symbol path);

/* Makes a store path valid, from a binary cache if need be. */
void host_require(symbol path);

/* Builds the outputs that the context names: import from derivation. */
void host_realise(string_context context);

/* The path of the content with this name and hash, if the store has it or can get it; else 0. */
symbol host_find_content(const char *name, bool flat, const struct hash *hash);

/* The network. */

struct host_download {
    const char *url;
    const char *name;
    bool unpack;
    bool as_tree;                        /* address even a plain file by its NAR */
    const struct forge_project *project; /* if not NULL, `url` is only for messages */
    const char *revision;                /* of that project */
    const struct hash *expected; /* of the file, or of the unpacked tree's NAR; may be NULL */
};
symbol host_download(const struct host_download *download);
