#include "store/slurm/events.h"

#include <unistd.h>

#include "store/realise/log.h"
#include "store/slurm/protocol.h"
#include "store/util/file.h"
#include "store/util/text.h"

enum { READ_SIZE = 256 * 1024, NOISE_LIMIT = 2000 };

static json_t *decode(struct slice text)
{
    return json_loadb(text.data, text.length, JSON_DECODE_ANY, NULL);
}

static const char *node_of(const struct assignment *assignment)
{
    return assignment->node ? assignment->node : "a node";
}

static bool start_build(const struct build_context *context, struct assignment *assignment,
                        struct slice derivation, struct error *error)
{
    assignment_end_build(assignment, true);
    AUTO_FREE char *path = slice_copy(derivation);
    if (!store_path_check(derivation, error))
        return false;
    assignment->activity = activity_start(context->reporter, ACTIVITY_BUILD, path);
    report(context->reporter, REPORT_DETAIL, "'%s' is on %s", path, node_of(assignment));
    return build_log_create(context, path, assignment->activity, &assignment->log, error);
}

static void finish_build(struct cluster *cluster, struct assignment *assignment, struct slice path)
{
    /* A job that an earlier run submitted may have been given other derivations. */
    bool built = assignment->activity;
    struct map_entry *outcome = map_insert(&cluster->outcomes, path);
    free(outcome->value);
    outcome->value = built ? text_copy(assignment->node) : NULL;
    map_insert(&cluster->published, path);
    assignment_end_build(assignment, true);
    if (assignment->finished < assignment->jobs.count &&
        slice_is(path, assignment->jobs.items[assignment->finished]->attrs.path))
        assignment->finished++;
}

static void note_output(struct cluster *cluster, const struct assignment *assignment,
                        struct slice fingerprint)
{
    AUTO_FREE char *result = text_format("%s %.*s", node_of(assignment), SLICE_PRINT(fingerprint));
    map_add(&cluster->results, result);
}

/* Only once, since every job says the same about its node's sandbox. */
static void relay(struct cluster *cluster, const struct assignment *assignment,
                  enum report_level level, struct slice text)
{
    AUTO_JSON *message = decode(text);
    if (json_is_string(message) && map_add(&cluster->relayed, json_string_value(message)))
        report(cluster->context.reporter, level, "on %s: %s", node_of(assignment),
               json_string_value(message));
}

static bool take_failure(const struct assignment *assignment, struct slice text,
                         struct error *error)
{
    AUTO_JSON *failure = decode(text);
    error_set(error, "on %s: %s", node_of(assignment),
              json_text_at(failure, "message") ?: "it failed");
    if (json_text_at(failure, "hint"))
        error_hint(error, "%s", json_text_at(failure, "hint"));
    return build_failure(error, (int)json_integer_value(json_object_get(failure, "status")));
}

static bool take_event(struct cluster *cluster, struct assignment *assignment, struct slice line,
                       struct error *error)
{
    const struct build_context *context = &cluster->context;
    if (assignment->log && slice_skip_prefix(&line, EVENT_LOG)) /* with the newline that follows */
        return sink_write(build_log_sink(assignment->log), line.data, line.length + 1, error);
    if (slice_skip_prefix(&line, EVENT_BUILDING))
        return start_build(context, assignment, line, error);
    if (slice_skip_prefix(&line, EVENT_FAILED))
        return take_failure(assignment, line, error);
    if (slice_skip_prefix(&line, EVENT_NODE)) {
        free(assignment->node);
        assignment->node = slice_copy(line);
    } else if (slice_skip_prefix(&line, EVENT_DONE))
        finish_build(cluster, assignment, line);
    else if (slice_skip_prefix(&line, EVENT_OUTPUT))
        note_output(cluster, assignment, line);
    else if (slice_skip_prefix(&line, EVENT_WARNING))
        relay(cluster, assignment, REPORT_WARNING, line);
    else if (slice_skip_prefix(&line, EVENT_NOTICE))
        relay(cluster, assignment, REPORT_NOTICE, line);
    else if (assignment->noise.length < NOISE_LIMIT)
        buffer_format(&assignment->noise, "\n> %.*s", SLICE_PRINT(line));
    return true;
}

bool events_read(const struct slurm_batch *batch, struct assignment *assignment,
                 struct error *error)
{
    /* NFS promises fresh contents only to one who opens the file anew. And it would remember that
     * the file was missing, so whoever comes first, the job or this, creates it. */
    AUTO_FREE char *path = batch_output_path(batch, assignment);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    off_t start = assignment->offset;
    AUTO_BUFFER text = {0};
    for (ssize_t length;
         file >= 0 && (length = pread(file, buffer_reserve(&text, READ_SIZE), READ_SIZE,
                                      assignment->offset + (off_t)text.length)) > 0;) {
        buffer_advance(&text, length);
        struct slice rest = buffer_slice(&text), line;
        while (slice_cut(rest, '\n', &line, &rest)) {
            assignment->offset += (off_t)line.length + 1;
            if (!take_event(batch->cluster, assignment, line, error))
                return false;
        }
        memmove(text.data, rest.data, rest.length);
        buffer_truncate(&text, rest.length);
    }
    return !assignment->log || assignment->offset == start ||
           sink_write(build_log_sink(assignment->log), "", 0, error);
}
