/* Progress and success are read from the jobs' output files, which costs the controller nothing.
 * Slurm is asked only now and then, to learn of jobs that ended without a word. */
#include "store/slurm/watch.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>

#include "store/slurm/control.h"
#include "store/slurm/events.h"
#include "store/slurm/submission.h"
#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/file_system.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

enum {
    TICK_MILLISECONDS = 100, /* and a millisecond for each file that is followed */
    SUBMISSIONS_PER_TICK = 50,
    LOSS_LIMIT = 3,
};

struct watch {
    struct slurm_batch *batch;
    struct reporter *reporter;
    int64_t next_listing;
    bool held_back;     /* submit nothing until the next listing */
    struct map warned;  /* the set of warnings that were given */
    size_t queued;      /* assignments that are submitted */
    size_t unsettled;   /* assignments that are neither done nor failed */
    size_t followed;    /* output files that were read in this tick */
    size_t submissions; /* in this tick */
    size_t blocked;     /* submitted assignments that wait for others, as of the last tick */
    struct strings ids; /* of jobs to cancel */
};

static void warn_once(struct watch *watch, const char *text)
{
    if (map_add(&watch->warned, text))
        report(watch->reporter, REPORT_WARNING, "%s", text);
}

static void move(struct watch *watch, struct assignment *assignment, enum assignment_state state)
{
    if (assignment->state == ASSIGNMENT_SUBMITTED) {
        watch->queued--;
        batch_forget(watch->batch, assignment);
    }
    watch->queued += state == ASSIGNMENT_SUBMITTED;
    watch->unsettled -= state == ASSIGNMENT_DONE || state == ASSIGNMENT_FAILED;
    assignment->state = state;
}

static void withdraw(struct watch *watch, struct assignment *assignment,
                     enum assignment_state state)
{
    if (assignment->state == ASSIGNMENT_SUBMITTED)
        strings_add_owned(&watch->ids, text_format("%" PRIu64, assignment->id));
    move(watch, assignment, state);
}

static void cancel_withdrawn(struct watch *watch)
{
    AUTO_STRINGS ids = TAKE(watch->ids);
    AUTO_ERROR error = {0};
    if (!slurm_cancel(&ids, &error))
        report_error(watch->reporter, REPORT_WARNING, &error);
}

static const struct derivation_attrs *current_attrs(const struct assignment *assignment)
{
    return &assignment->jobs.items[MIN(assignment->finished, assignment->jobs.count - 1)]->attrs;
}

/* Returns whether to go on. */
static bool fail(struct watch *watch, struct assignment *assignment, struct error *error)
{
    struct cluster *cluster = watch->batch->cluster;
    map_add(&cluster->outcomes, current_attrs(assignment)->path);
    move(watch, assignment, ASSIGNMENT_FAILED);
    if (!cluster->context.settings->keep_going)
        return false;
    report_error(watch->reporter, REPORT_ERROR, error);
    cluster->failures++;
    cluster->exit_status |= error->exit_status;
    error_clear(error);
    return true;
}

static bool follow(struct watch *watch, struct assignment *assignment, struct error *error)
{
    watch->followed++;
    if (!events_read(watch->batch, assignment, error))
        return fail(watch, assignment, error);
    if (assignment->finished == assignment->jobs.count)
        move(watch, assignment, ASSIGNMENT_DONE);
    return true;
}

static bool any_need_is(const struct assignment *assignment, enum assignment_state state)
{
    VECTOR_EACH (need, &assignment->needs)
        if ((*need)->state == state)
            return true;
    return false;
}

/* A job's dependencies name job ids, so it falls, or starts over, with those that it needs. */
static void inherit(struct watch *watch, struct assignment *assignment)
{
    if (assignment->state == ASSIGNMENT_DONE || assignment->state == ASSIGNMENT_FAILED)
        return;
    if (any_need_is(assignment, ASSIGNMENT_FAILED))
        withdraw(watch, assignment, ASSIGNMENT_FAILED);
    else if (any_need_is(assignment, ASSIGNMENT_WAITING))
        withdraw(watch, assignment, ASSIGNMENT_WAITING);
}

static bool explain_ending(const struct assignment *assignment, enum slurm_state state,
                           struct error *error)
{
    static const struct {
        const char *what, *hint;
    } texts[] = {
        [SLURM_COMPLETED] = {"ended, but its output cannot be read here",
                             "the parameter spool must name a folder that the nodes share"},
        [SLURM_FAILED] =
            {"failed outside the build",
             "the nodes must see kiln and the spool; set the parameters program and spool"},
        [SLURM_CANCELLED] = {"was cancelled", "run the command again to carry on from here"},
        [SLURM_TIMED_OUT] = {"reached its time limit",
                             "raise the derivation's requiredMinutes, or the parameter time"},
        [SLURM_OUT_OF_MEMORY] = {"ran out of memory",
                                 "raise the derivation's requiredMemory, or the parameter mem"},
        [SLURM_LOST] = {"was lost too often",
                        "see 'sinfo -R', and run the command again to carry on from here"},
    };
    error_set(error, "Slurm's job %" PRIu64 " for '%s' %s%s", assignment->id,
              current_attrs(assignment)->path, texts[state].what,
              state == SLURM_FAILED ? buffer_text(&assignment->noise) : "");
    error_hint(error, "%s", texts[state].hint);
    return build_failure(error, state == SLURM_TIMED_OUT ? BUILD_TIMED_OUT : BUILD_FAILED);
}

static bool spool_is_local(const struct slurm_address *address)
{
    AUTO_CLOSE int spool = open(address->spool, O_PATH | O_CLOEXEC);
    return file_system_is_local(spool);
}

/* Whether a job that has left the queue may yet turn out to have written its last event. */
static bool may_lag(const struct slurm_address *address, const struct assignment *assignment,
                    const struct slurm_job *job)
{
    if (!job)
        return !spool_is_local(address);
    /* What stands in place of the first event says why kiln did not start. */
    if (job->state == SLURM_FAILED)
        return assignment->node || assignment->noise.length == 0;
    /* The accounts can lag too. */
    return job->state == SLURM_COMPLETED || job->state == SLURM_ACTIVE;
}

/* `job` is NULL if neither the queue nor the accounts know it. */
static bool judge(struct watch *watch, struct assignment *assignment, const struct slurm_job *job,
                  struct error *error)
{
    const struct slurm_address *address = &watch->batch->cluster->address;
    if (!follow(watch, assignment, error))
        return false;
    if (assignment->state != ASSIGNMENT_SUBMITTED)
        return true;
    int64_t now = clock_milliseconds();
    assignment->ended = assignment->ended ?: now;
    if (may_lag(address, assignment, job) &&
        now - assignment->ended < (int64_t)address->lag_seconds * 1000) {
        if (now > assignment->ended)
            warn_once(watch, "a job has ended; waiting for its output to show in the spool");
        return true;
    }
    enum slurm_state state = job && job->state != SLURM_ACTIVE ? job->state : SLURM_LOST;
    /* An earlier run's job did all that it was given. The next round takes up the rest. */
    if (state == SLURM_COMPLETED && assignment->finished > 0) {
        move(watch, assignment, ASSIGNMENT_DONE);
        return true;
    }
    if (state != SLURM_LOST || ++assignment->losses > LOSS_LIMIT)
        return explain_ending(assignment, state, error) || fail(watch, assignment, error);
    report(watch->reporter, REPORT_WARNING, "Slurm lost job %" PRIu64 "%s%s; trying '%s' again",
           assignment->id, assignment->node ? " on " : "", assignment->node ? assignment->node : "",
           current_attrs(assignment)->path);
    move(watch, assignment, ASSIGNMENT_WAITING);
    return true;
}

/* These reasons for waiting do not pass by themselves. */
static void note_reason(struct watch *watch, const struct slurm_job *job)
{
    static const char *const lasting[] = {"PartitionTimeLimit",
                                          "PartitionConfig",
                                          "PartitionNodeLimit",
                                          "PartitionDown",
                                          "ReqNodeNotAvail",
                                          "BadConstraints",
                                          "Held",
                                          "PerJob",
                                          "GrpCPUMinutes",
                                          "GrpGRESMinutes",
                                          "GrpBillingMinutes",
                                          "GrpWall"};
    for (size_t i = 0; i < ARRAY_LENGTH(lasting); i++)
        if (strstr(job->reason, lasting[i])) {
            AUTO_FREE char *text =
                text_format("jobs may wait for long: Slurm says '%s'", job->reason);
            warn_once(watch, text);
        }
}

/* A job whose order is gone was settled or cancelled, and is only winding up. */
static void take_over(struct watch *watch, struct assignment *assignment,
                      const struct slurm_job *job)
{
    AUTO_FREE char *order = batch_order_path(watch->batch, assignment);
    if (!file_exists(AT_FDCWD, order))
        return;
    assignment->id = job->id;
    move(watch, assignment, ASSIGNMENT_SUBMITTED);
    report(watch->reporter, REPORT_DETAIL, "taking over Slurm's job %" PRIu64, job->id);
}

static struct slice key_of(const uint64_t *id)
{
    return (struct slice){(const char *)id, sizeof *id};
}

static struct slurm_job *job_of(const struct map *by_id, const struct assignment *assignment)
{
    struct map_entry *entry = map_find(by_id, key_of(&assignment->id));
    return entry ? entry->value : NULL;
}

/* The controller forgets a job a few minutes after its end, and at some sites within seconds. */
static void look_up_dropped(const struct watch *watch, const struct map *listed,
                            struct slurm_jobs *dropped)
{
    AUTO_STRINGS ids = {0};
    VECTOR_EACH (item, &watch->batch->assignments)
        if ((*item)->state == ASSIGNMENT_SUBMITTED && !job_of(listed, *item))
            strings_add_owned(&ids, text_format("%" PRIu64, (*item)->id));
    slurm_look_up(&ids, dropped);
}

static bool reconcile(struct watch *watch, const struct slurm_jobs *jobs, struct error *error)
{
    AUTO_MAP listed = {0}, accounted = {0}, active = {0};
    VECTOR_EACH (job, jobs) {
        map_insert(&listed, key_of(&job->id))->value = job;
        const struct slurm_job *namesake = map_get(&active, job->name);
        if (job->state == SLURM_ACTIVE && (!namesake || namesake->id < job->id))
            map_put(&active, job->name, job);
    }
    AUTO_SLURM_JOBS dropped = {0};
    look_up_dropped(watch, &listed, &dropped);
    VECTOR_EACH (job, &dropped)
        map_insert(&accounted, key_of(&job->id))->value = job;

    VECTOR_EACH (item, &watch->batch->assignments) {
        struct assignment *assignment = *item;
        const struct slurm_job *earlier = map_get(&active, assignment->name);
        if (assignment->state == ASSIGNMENT_WAITING && earlier)
            take_over(watch, assignment, earlier);
        inherit(watch, assignment);
        if (assignment->state != ASSIGNMENT_SUBMITTED)
            continue;
        const struct slurm_job *job = job_of(&listed, assignment);
        if (job && job->state == SLURM_ACTIVE)
            note_reason(watch, job);
        else if (!any_need_is(assignment, ASSIGNMENT_SUBMITTED) &&
                 !judge(watch, assignment, job ?: job_of(&accounted, assignment), error))
            return false;
    }
    return true;
}

static bool hold_back(struct watch *watch, struct error *error)
{
    if (error->system_code != EAGAIN)
        return false;
    AUTO_FREE char *text = text_format("waiting for Slurm: %s", error->message);
    warn_once(watch, text);
    error_clear(error);
    watch->held_back = true;
    return true;
}

static bool consult(struct watch *watch, struct error *error)
{
    if (clock_milliseconds() < watch->next_listing)
        return true;
    AUTO_SLURM_JOBS jobs = {0};
    watch->held_back = false;
    bool going =
        slurm_list(&jobs, error) ? reconcile(watch, &jobs, error) : hold_back(watch, error);
    watch->next_listing =
        clock_milliseconds() + (int64_t)watch->batch->cluster->address.poll_seconds * 1000;
    return going;
}

static bool submit(struct watch *watch, struct assignment *assignment, struct error *error)
{
    if (submission_send(watch->batch, assignment, error)) {
        move(watch, assignment, ASSIGNMENT_SUBMITTED);
        return true;
    }
    if (hold_back(watch, error))
        return true;
    if (interrupt_signal() == SIGHUP)
        return false;
    batch_forget(watch->batch, assignment);
    if (!interrupt_signal())
        return fail(watch, assignment, error);
    /* sbatch was stopped, perhaps after the job was accepted. */
    AUTO_STRINGS name = {0};
    AUTO_ERROR ignored = {0};
    strings_add_owned(&name, text_format("--name=%s", assignment->name));
    slurm_cancel(&name, &ignored);
    return false;
}

/* Jobs that wait for others get half of the queue, lest a long chain keep out those that can run.
 */
static bool may_submit(const struct watch *watch, const struct assignment *assignment, bool blocked)
{
    uint64_t limit = watch->batch->cluster->address.max_submitted;
    return !watch->held_back && watch->submissions < SUBMISSIONS_PER_TICK &&
           watch->queued < limit && (!blocked || watch->blocked < limit / 2) &&
           !any_need_is(assignment, ASSIGNMENT_WAITING);
}

static bool advance(struct watch *watch, struct error *error)
{
    size_t blocked_count = 0;
    watch->followed = watch->submissions = 0;
    VECTOR_EACH (item, &watch->batch->assignments) {
        struct assignment *assignment = *item;
        inherit(watch, assignment);
        bool blocked = any_need_is(assignment, ASSIGNMENT_SUBMITTED);
        if (assignment->state == ASSIGNMENT_SUBMITTED) {
            if (!blocked && !follow(watch, assignment, error))
                return false;
        } else if (assignment->state == ASSIGNMENT_WAITING &&
                   may_submit(watch, assignment, blocked)) {
            watch->submissions++;
            watch->blocked += blocked;
            if (!submit(watch, assignment, error))
                return false;
        }
        blocked_count += blocked && assignment->state == ASSIGNMENT_SUBMITTED;
    }
    watch->blocked = blocked_count;
    return true;
}

static void wind_up(struct watch *watch)
{
    /* The next run of the same command takes them over. */
    if (interrupt_signal() != SIGHUP)
        VECTOR_EACH (item, &watch->batch->assignments)
            if ((*item)->state == ASSIGNMENT_SUBMITTED)
                withdraw(watch, *item, ASSIGNMENT_FAILED);
    cancel_withdrawn(watch);
    map_free(&watch->warned);
}

bool watch_batch(struct slurm_batch *batch, struct error *error)
{
    CLEANUP(wind_up)
    struct watch watch = {batch, batch->cluster->context.reporter,
                          .unsettled = batch->assignments.count};
    while (interrupt_check(error) && consult(&watch, error)) {
        cancel_withdrawn(&watch);
        if (!advance(&watch, error))
            return false;
        if (watch.unsettled == 0)
            return true;
        if (watch.submissions < SUBMISSIONS_PER_TICK)
            poll(&(struct pollfd){interrupt_descriptor(), POLLIN, 0}, 1,
                 TICK_MILLISECONDS + (int)watch.followed);
    }
    return false;
}
