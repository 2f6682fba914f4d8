#include "store/realise/reproduction.h"

#include <poll.h>
#include <time.h>

#include "store/explain/output_diff.h"
#include "store/realise/keep_failed.h"
#include "store/util/text.h"

enum { TICK_SECONDS = 2 }; /* the coarsest in common use, which is zip's */

bool reproduction_await_tick(const struct build_run *run, struct error *error)
{
    VECTOR_EACH (output, &run->outputs) {
        AUTO_PATH_INFO stored = {0};
        bool valid;
        if (!store_query(run->context->store, output->info.path, &stored, &valid, error))
            return false;
        struct pollfd cancel = {run->cancel, POLLIN, 0};
        while (valid && llabs(time(NULL) - stored.registration_time) < TICK_SECONDS &&
               poll(&cancel, 1, 100) == 0)
            continue;
    }
    return true;
}

bool reproduction_choose_other_sandbox(const struct build_run *run, enum sandbox_choice *choice,
                                       struct error *error)
{
    *choice = SANDBOX_ONLY_TRACED;
    VECTOR_EACH (output, &run->outputs) {
        AUTO_PATH_INFO stored = {0};
        bool valid;
        if (!store_query(run->context->store, output->info.path, &stored, &valid, error))
            return false;
        if (stored.sandbox == SANDBOX_KIND_TRACED)
            *choice = SANDBOX_ONLY_NAMESPACES;
    }
    return true;
}

static bool describe_difference(struct store *store, const struct build_output *output,
                                struct buffer *text, struct error *error)
{
    const char *path = output->info.path;
    AUTO_FREE char *first = store_physical_path(store, path);
    AUTO_FREE char *second = NULL;
    if (!keep_failed_move(store, output->tree, store_path_name(path), &second, error))
        return false;
    buffer_format(text, "\nthe output '%s' came out different:\n", output->name);
    size_t before = text->length;
    if (!difference_explain(first, second, text, error))
        return false;
    if (text->length == before)
        buffer_append_text(text, "  the stored copy no longer matches its recorded hash\n");
    buffer_format(text, "first build:  %s\nsecond build: %s", first, second);
    return true;
}

static void describe_surplus(const struct strings *references, const struct strings *others,
                             const char *which, struct buffer *text)
{
    VECTOR_EACH (reference, references)
        if (!strings_set_has(others, *reference))
            buffer_format(text, "\n  only the %s refers to %s", which, *reference);
}

/* A signature covers the references, and those of a download are only what its cache claimed. */
static bool compare_references(const struct path_info *stored, const struct build_output *output,
                               struct buffer *text)
{
    AUTO_BUFFER lines = {0};
    describe_surplus(&stored->references, &output->info.references, "first", &lines);
    describe_surplus(&output->info.references, &stored->references, "second", &lines);
    if (lines.length)
        buffer_format(text, "\nthe output '%s' has the same files, but other references:%s",
                      output->name, lines.data);
    return lines.length == 0;
}

bool reproduction_judge(const struct build_run *run, struct error *error)
{
    struct store *store = run->context->store;
    AUTO_BUFFER differences = {0};
    VECTOR_EACH (output, &run->outputs) {
        const char *path = output->info.path;
        AUTO_PATH_INFO stored = {0};
        bool valid;
        if (!store_query(store, path, &stored, &valid, error))
            return false;
        if (!valid)
            continue;
        bool same_files = hash_equal(&stored.nar_hash, &output->info.nar_hash);
        bool same = same_files && compare_references(&stored, output, &differences);
        /* The mark lets `kiln attest` sign, so a sandbox that can be left cannot give it. */
        bool counts = !same || !run->unenforced || stored.unsandboxed;
        if ((counts && !store_mark_reproduced(store, path, same, error)) ||
            (!same_files && !describe_difference(store, output, &differences, error)))
            return false;
        if (same)
            report(run->context->reporter, REPORT_NOTICE,
                   "the two builds of '%s' are bit-identical (%s)", path,
                   hash_text(&stored.nar_hash, HASH_SRI).text);
    }
    if (differences.length == 0)
        return true;
    error_set(error, "'%s' is not reproducible%s", run->job->attrs.path, buffer_text(&differences));
    return build_failure(error, BUILD_NOT_REPRODUCED);
}
