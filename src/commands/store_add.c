#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "src/cli/hash_flags.h"
#include "src/cli/invocation.h"
#include "store/local/add.h"
#include "store/local/gc/roots.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/thread.h"

enum { MOST_AT_ONCE = 8 }; /* each takes two threads and their buffers */

struct store_add_flags {
    char *name;
    bool flat;
    enum hash_algorithm algorithm;
    char *out_link;
    bool repair;
    bool dry_run;
};

#define FIELD(name) offsetof(struct store_add_flags, name)

static const struct flag store_add_flags_table[] = {
    {"name", 'n', FLAG_TEXT, FIELD(name), "NAME", .help = "name the store path NAME"},
    {"mode", 0, FLAG_CUSTOM, FIELD(flat), "MODE", "nar", .apply = hash_mode_apply,
     .help = "'nar', or 'flat' to give a file the path that fetchurl would"},
    {"hash-algo", 0, FLAG_CUSTOM, FIELD(algorithm), "NAME", "sha256", .apply = hash_algorithm_apply,
     .help = "md5, sha1, sha256 or sha512"},
    {"out-link", 'o', FLAG_TEXT, FIELD(out_link), "PATH",
     .help = "link to the result, which keeps it from the collector"},
    {"repair", 0, FLAG_SWITCH, FIELD(repair), .help = "replace a copy that is there already"},
    {"dry-run", 0, FLAG_SWITCH, FIELD(dry_run), .help = "only print the path"},
    {0},
};

struct additions {
    const struct invocation *invocation;
    struct store *store;  /* NULL for a dry run */
    char **paths;         /* one for each operand; NULL until it is added */
    struct error *errors; /* likewise */
    atomic_size_t failed; /* an operand that did, or SIZE_MAX */
};

static bool add(struct additions *additions, size_t index, struct error *error)
{
    const struct store_add_flags *flags = additions->invocation->flags;
    const char *operand = additions->invocation->operands.items[index];
    AUTO_FREE char *absolute = NULL;
    if (!path_absolute(operand, &absolute, error))
        return false;
    struct store_source source = {
        .file = operand,
        .name = flags->name ? flags->name : path_base_name(absolute),
        .flat = flags->flat,
        .algorithm = flags->algorithm,
        .likely_new = true,
        .repair = flags->repair,
    };
    if (!store_name_check(slice_of(source.name), error))
        return error_hint(error, "choose another name with --name");
    AUTO_FREE char *path = NULL;
    struct store *store = additions->store;
    if (!(store ? store_add_source(store, &source, &path, error)
                : store_source_path(&source, &path, error)))
        return false;
    if (store && flags->out_link && !store_add_root(store, flags->out_link, path, error))
        return false;
    additions->paths[index] = TAKE(path);
    return true;
}

/* Failing would interrupt the operands before this one, which are still to be printed. */
static bool try_to_add(void *context, size_t index, struct error *error)
{
    struct additions *additions = context;
    if (index < additions->failed && !add(additions, index, &additions->errors[index]))
        additions->failed = index;
    return interrupt_check(error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct store_add_flags *flags = invocation->flags;
    if (invocation->operands.count == 0)
        return error_set(error, "'kiln store add' needs a file or a directory");
    if (flags->out_link && invocation->operands.count > 1)
        return error_set(error, "--out-link takes one file or directory");
    size_t count = invocation->operands.count;
    AUTO_FREE char **paths = memory_zeroed(count, sizeof *paths);
    AUTO_FREE struct error *errors = memory_zeroed(count, sizeof *errors);
    struct additions additions = {invocation, .paths = paths, errors, SIZE_MAX};
    if (!flags->dry_run && !invocation_store(invocation, &additions.store, error))
        return false;
    bool added = parallel_each(count, MIN(thread_processor_count(), MOST_AT_ONCE), try_to_add,
                               &additions, error);

    /* Line N is always operand N's, so the list ends at the first that failed. */
    for (size_t i = 0; i < count && paths[i]; i++)
        puts(paths[i]);
    for (size_t i = 0; i < count; i++) {
        added = added && (paths[i] || error_move(error, &errors[i]));
        error_clear(&errors[i]);
        free(paths[i]);
    }
    return added;
}

const struct command command_store_add = {
    .name = "store add",
    .operands = "PATH...",
    .summary = "copy files into the store",
    .description = "Prints the store path, which follows from the name and the contents. Unless a\n"
                   "root holds it, the next collection deletes it.",
    .examples = "kiln store add ./data -o data-link\n"
                "kiln store add --mode flat ucx-1.13.1.tar.gz",
    .flags = store_add_flags_table,
    .flags_size = sizeof(struct store_add_flags),
    .run = run,
};
