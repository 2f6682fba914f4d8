#include "store/slurm/batch.h"

#include <inttypes.h>
#include <unistd.h>

#include "store/cache/cache.h"
#include "store/realise/log.h"
#include "store/util/text.h"

enum { GROUP_LIMIT = 100 };

static struct assignment *start_assignment(struct slurm_batch *batch,
                                           const struct derivation_attrs *attrs, const char *avoid)
{
    AUTO_FREE char *identity = text_format("%s %s %d %s", batch->cluster->cache->address.location,
                                           attrs->path, batch->again, avoid ? avoid : "");
    struct hash hash = hash_of(HASH_SHA256, slice_of(identity));
    struct assignment *assignment = NEW(struct assignment);
    assignment->name =
        text_format("kiln-%.40s-%.16s", attrs->derivation.name, hash_text(&hash, HASH_BASE32).text);
    assignment->avoid = text_copy(avoid);
    VECTOR_PUSH(&batch->assignments, assignment);
    return assignment;
}

void batch_add(struct slurm_batch *batch, const struct build_job *job, bool small,
               struct map *assigned)
{
    AUTO_MAP needs = {0};
    VECTOR_EACH (input, &job->inputs) {
        struct assignment *need = map_get(assigned, *input);
        if (need)
            map_put(&needs, need->name, need);
    }
    struct assignment *assignment = small && needs.count == 1 ? needs.items[0].value : NULL;
    if (!assignment || assignment->jobs.count == GROUP_LIMIT) {
        assignment = start_assignment(batch, &job->attrs, NULL);
        VECTOR_EACH (need, &needs)
            VECTOR_PUSH(&assignment->needs, need->value);
    }
    VECTOR_PUSH(&assignment->jobs, job);
    VECTOR_EACH (output, &job->attrs.derivation.outputs)
        map_put(assigned, output->path, assignment);
}

void batch_add_rebuild(struct slurm_batch *batch, const struct build_job *job, const char *avoid)
{
    VECTOR_PUSH(&start_assignment(batch, &job->attrs, avoid)->jobs, job);
}

char *batch_order_path(const struct slurm_batch *batch, const struct assignment *assignment)
{
    return text_format("%s/%s.order", batch->cluster->address.spool, assignment->name);
}

char *batch_output_path(const struct slurm_batch *batch, const struct assignment *assignment)
{
    return text_format("%s/%s.%" PRIu64 ".log", batch->cluster->address.spool, assignment->name,
                       assignment->id);
}

void assignment_end_build(struct assignment *assignment, bool succeeded)
{
    AUTO_ERROR ignored = {0};
    if (assignment->log)
        build_log_finish(assignment->log, &ignored);
    build_log_free(&assignment->log);
    activity_finish(TAKE(assignment->activity), succeeded);
}

void batch_forget(const struct slurm_batch *batch, struct assignment *assignment)
{
    AUTO_FREE char *order = batch_order_path(batch, assignment);
    AUTO_FREE char *output = batch_output_path(batch, assignment);
    unlink(order);
    unlink(output);
    assignment_end_build(assignment, false);
    free(TAKE(assignment->node));
    buffer_free(&assignment->noise);
    assignment->id = 0;
    assignment->finished = 0;
    assignment->offset = 0;
    assignment->ended = 0;
}

void batch_free(struct slurm_batch *batch)
{
    VECTOR_EACH (item, &batch->assignments) {
        struct assignment *assignment = *item;
        assignment_end_build(assignment, false);
        free(assignment->jobs.items);
        free(assignment->needs.items);
        free(assignment->name);
        free(assignment->avoid);
        free(assignment->node);
        buffer_free(&assignment->noise);
        free(assignment);
    }
    free(batch->assignments.items);
}
