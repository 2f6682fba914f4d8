#include <stdio.h>

#include "src/cli/invocation.h"
#include "src/output/gc_report.h"
#include "src/shell/project_roots.h"
#include "store/link/shared.h"
#include "store/util/json.h"

struct store_gc_flags {
    struct collection collection;
    bool print_roots;
    bool json;
};

#define FIELD(name) offsetof(struct store_gc_flags, name)

/* To the collector 0 means no limit, which is not what "--max 0" asks for. */
static bool apply_limit(void *field, const char *const *values, struct error *error)
{
    static const struct flag size = {"max", 0, FLAG_SIZE, .values = "SIZE"};
    return flag_apply((struct flag_use){.flag = &size, .field = field}, values, error) &&
           (*(uint64_t *)field > 0 || error_set(error, "expected a size above 0"));
}

static const struct flag store_gc_flags_table[] = {
    {"dry-run", 0, FLAG_SWITCH, FIELD(collection.dry_run), .help = "only list what would go"},
    {"max", 0, FLAG_CUSTOM, FIELD(collection.byte_limit), "SIZE", .apply = apply_limit,
     .help = "stop after freeing SIZE, starting with the least recently used"},
    {"older-than", 0, FLAG_DURATION, FIELD(collection.minimum_age), "TIME",
     .help = "keep what entered the store within TIME, and all that it needs"},
    {"print-roots", 0, FLAG_SWITCH, FIELD(print_roots), .help = "list the roots; delete nothing"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the result as JSON"},
    {0},
};

static void show_root(void *list, const char *path, const char *holder)
{
    if (list)
        json_array_append_new(list, json_pack("{ss?, ss}", "holder", holder, "path", path));
    else
        printf("%s -> %s\n", holder, path);
}

static bool run(struct invocation *invocation, struct error *error)
{
    struct store_gc_flags *flags = invocation->flags;
    struct store *store = NULL;
    if (!invocation_store(invocation, &store, error))
        return false;
    if (flags->print_roots) {
        AUTO_JSON *list = flags->json ? json_array() : NULL;
        if (!store_each_root(store, show_root, list, error))
            return false;
        if (list)
            json_print(list);
        return true;
    }
    if (!flags->collection.dry_run && !project_roots_prune(store, error))
        return false;
    struct activity *activity =
        activity_start(invocation->reporter, ACTIVITY_CHECK, "unused paths");
    activity_describe(activity, flags->collection.dry_run ? "listing" : "deleting");
    bool collected = store_collect(store, &flags->collection, error);
    activity_finish(activity, collected);
    if (collected || flags->collection.deleted.count > 0)
        gc_report_show(invocation->reporter, &flags->collection, flags->json);
    return collected && (flags->collection.dry_run || shared_prune(store, error));
}

const struct command command_store_gc = {
    .name = "store gc",
    .summary = "delete the store paths that nothing needs",
    .description = "A path is kept if a result link, a project's last shell, an open shell or a\n"
                   "running command needs it. It is safe to collect at any time.",
    .examples = "kiln store gc\n"
                "kiln store gc --older-than 30d --dry-run\n"
                "kiln store gc --max 10G",
    .flags = store_gc_flags_table,
    .flags_size = sizeof(struct store_gc_flags),
    .run = run,
};
