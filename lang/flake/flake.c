#include "lang/flake/flake.h"

#include "lang/builtins/paths.h"
#include "lang/eval/failure.h"
#include "lang/eval/operators.h"
#include "lang/flake/input_path.h"
#include "lang/flake/locker.h"
#include "lang/flake/registry.h"
#include "store/util/path.h"

static const char *directory_below(const char *top, value reference)
{
    return path_below(top, string_format("./%s", reference_text(reference, "dir") ?: "")->bytes);
}

static void read_manifest(struct flake *flake, const char *base)
{
    const char *directory = directory_below(base, flake->source.locked);
    if (!path_is_within(directory, symbol_text(flake->source.path)))
        fail("'%s' leads out of the flake's tree", reference_show(flake->original));
    const char *file = path_below(directory, FLAKE_FILE);
    if (host_examine(file, true) == FILE_MISSING) {
        host_check_tracked(file);
        host_refuse(string_format("'%s' has no " FLAKE_FILE, reference_show(flake->original)),
                    "an input that is only files needs 'flake = false'");
    }
    flake->directory = symbol_from(directory);
    flake->manifest = manifest_read(directory);
}

static void load(struct flake *flake, struct flake_source source)
{
    flake->source = source;
    read_manifest(flake, symbol_text(source.path));
}

struct flake flake_open(value reference, bool is_locked)
{
    struct flake flake = {.original = reference, .resolved = registry_resolve(reference)};
    load(&flake, (is_locked ? source_fetch_locked : source_fetch)(flake.resolved));
    if (flake.manifest.self && !is_locked && reference_is(flake.resolved, "git")) {
        value completed = attrs_update(flake.resolved, flake.manifest.self);
        flake.resolved = reference_with(completed, "narHash", NULL);
        load(&flake, source_fetch(flake.resolved));
    }
    return flake;
}

struct flake flake_open_within(value reference, const char *base)
{
    struct store_path tree;
    store_path_containing(base, &tree);
    struct flake flake = {reference, reference, .source = {reference, symbol_from(tree.text)}};
    read_manifest(&flake, path_below(base, reference_text(reference, "path")));
    return flake;
}

struct lock_node *flake_read_lock(const struct flake *flake)
{
    const char *file = path_below(symbol_text(flake->directory), FLAKE_LOCK);
    if (host_examine(file, true) == FILE_MISSING)
        return lock_node_new(0);
    struct slice text = host_read_file(file);
    return lock_parse(as_string(value_string(text.data, text.length, 0)), file);
}

/* Where the user keeps the lock; NULL if the flake is not in a folder of theirs. */
static const char *own_lock_file(const struct flake *flake)
{
    const char *folder = source_folder(flake->resolved);
    return folder ? path_below(directory_below(folder, flake->resolved), FLAKE_LOCK) : NULL;
}

/* To pass over a lock that is only untracked would be to overwrite it. */
static struct lock_node *read_own_lock(const struct flake *flake)
{
    const char *copy = path_below(symbol_text(flake->directory), FLAKE_LOCK);
    const char *file = host_examine(copy, false) == FILE_MISSING ? own_lock_file(flake) : NULL;
    const struct string *text = file ? host_read_anywhere(file) : NULL;
    if (!text)
        return flake_read_lock(flake);
    host_warn("'%s' is not tracked, so nobody else gets these inputs: 'git add' it", file);
    return lock_parse(text, file);
}

static void find_unlocked(struct lock_edge *edge, value path, void *found)
{
    if (!edge->follows && !reference_is_locked(edge->node->locked) &&
        !reference_is_relative(edge->node->locked))
        *(value *)found = path;
}

static void write_lock(struct flake *flake, const char *differences, bool must)
{
    const char *file = own_lock_file(flake);
    if (!file)
        host_refuse(string_format("the lock of '%s' is out of date, and cannot be written:%s",
                                  reference_show(flake->original), differences),
                    "pass --no-write-lock-file to go on with these inputs");
    value unlocked = NULL;
    lock_walk(flake->lock, find_unlocked, &unlocked);
    if (unlocked) {
        const struct string *reason =
            string_format("cannot write '%s': the input '%s' has uncommitted changes", file,
                          input_path_text(unlocked));
        if (must)
            host_refuse(reason, "commit them, or name the input's folder with 'path:'");
        host_warn("%s", reason->bytes);
        return;
    }
    bool is_git = reference_is(flake->resolved, "git");
    host_write_back(file, lock_print(flake->lock), is_git ? source_folder(flake->resolved) : NULL);
    host_notice("wrote %s%s", file, differences);
    load(flake, source_fetch_anew(flake->resolved));
}

void flake_lock(struct flake *flake, const struct lock_options *options)
{
    struct lock_node *before = read_own_lock(flake);
    struct lock_node *root = flake->lock = locker_run(flake, before, options);
    lock_connect(root);
    bool differs = !values_equal(lock_describe(before), lock_describe(root));
    bool writes = options->mode == LOCK_WRITE || options->mode == LOCK_MUST_WRITE;
    const char *differences = differs ? lock_differences(before, root) : "";
    if (differs && options->mode == LOCK_UNCHANGED)
        host_refuse(string_format("the lock of '%s' is out of date:%s",
                                  reference_show(flake->original), differences),
                    "run 'kiln flake lock'");
    if (differs && options->mode == LOCK_IN_MEMORY_ALOUD)
        host_notice("using inputs that are not in the lock:%s", differences);
    if (differs && writes)
        write_lock(flake, differences, options->mode == LOCK_MUST_WRITE);
    root->source = flake->source;
    root->directory = flake->directory;
    /* With other inputs than its own lock's, a commit's name would claim too much. */
    if (differs && !writes)
        root->source.locked =
            reference_with(reference_with(root->source.locked, "rev", NULL), "revCount", NULL);
}
