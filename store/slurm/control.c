#include "store/slurm/control.h"

#include <errno.h>
#include <unistd.h>

#include "store/util/interrupt.h"
#include "store/util/process.h"
#include "store/util/text.h"

static const struct {
    const char *name;
    enum slurm_state state;
} endings[] = {
    {"COMPLETED", SLURM_COMPLETED}, {"FAILED", SLURM_FAILED},
    {"CANCELLED", SLURM_CANCELLED}, {"TIMEOUT", SLURM_TIMED_OUT},
    {"DEADLINE", SLURM_TIMED_OUT},  {"OUT_OF_MEMORY", SLURM_OUT_OF_MEMORY},
    {"NODE_FAIL", SLURM_LOST},      {"BOOT_FAIL", SLURM_LOST},
    {"PREEMPTED", SLURM_LOST},
};

/* Slurm's commands exit with 1 whatever went wrong, so only their words tell. */
static const char *const passing_troubles[] = {
    "MaxSubmit",
    "GrpSubmit",
    "Resource temporarily unavailable",
    "Unable to contact slurm controller",
    "Socket timed out",
    "Job dependency problem",
    "Zero Bytes were transmitted",
};

static bool classify(struct error *error)
{
    if (error->system_code == ENOENT) {
        error_set(error, "cannot build on Slurm: its commands, sbatch and squeue, are not on PATH");
        return error_hint(error, "run kiln on the cluster's login node, or leave out --builders");
    }
    for (size_t i = 0; i < ARRAY_LENGTH(passing_troubles); i++)
        if (strstr(error->message, passing_troubles[i]))
            error->system_code = EAGAIN;
    return false;
}

/* Variables such as SQUEUE_PARTITION and SCANCEL_STATE would narrow the commands. */
static struct strings neutral_environment(void)
{
    struct strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(*variable, "SQUEUE_") && !text_starts_with(*variable, "SCANCEL_") &&
            !text_starts_with(*variable, "SACCT_"))
            strings_add(&variables, *variable);
    return variables;
}

static enum slurm_state state_called(struct slice name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++)
        if (slice_is(name, endings[i].name))
            return endings[i].state;
    return SLURM_ACTIVE;
}

static void add_job(struct slice line, struct slurm_jobs *jobs)
{
    struct slice id, state, name;
    struct slurm_job job = {0};
    if (!slice_next_word(&line, &id) || !slice_to_unsigned(id, &job.id) ||
        !slice_next_word(&line, &state) || !slice_next_word(&line, &name))
        return;
    job.state = state_called(state);
    job.name = slice_copy(name);
    job.reason = slice_copy(slice_trim(line));
    VECTOR_PUSH(jobs, job);
}

void slurm_jobs_parse_queue(struct slice text, struct slurm_jobs *jobs)
{
    for (struct slice line; slice_next_line(&text, &line);)
        add_job(line, jobs);
}

/* A line reads "17|TIMEOUT", or "18|CANCELLED by 1000". */
void slurm_jobs_parse_accounts(struct slice text, struct slurm_jobs *jobs)
{
    uint64_t number;
    for (struct slice line, id, state; slice_next_line(&text, &line);)
        if (slice_cut(line, '|', &id, &line) && slice_to_unsigned(id, &number) &&
            slice_next_word(&line, &state))
            VECTOR_PUSH(jobs, (struct slurm_job){.id = number, .state = state_called(state)});
}

bool slurm_list(struct slurm_jobs *jobs, struct error *error)
{
    static const char *const arguments[] = {
        "squeue", "--me", "--all", "--states=all", "--noheader", "--format=%i %T %j %r", NULL};
    AUTO_STRINGS environment = neutral_environment();
    AUTO_BUFFER text = {0};
    if (!process_capture(
            (struct process){arguments, .environment = (const char **)environment.items}, &text,
            error))
        return classify(error);
    slurm_jobs_parse_queue(buffer_slice(&text), jobs);
    return true;
}

void slurm_look_up(const struct strings *ids, struct slurm_jobs *jobs)
{
    if (ids->count == 0)
        return;
    AUTO_FREE char *list = strings_join(ids, ",");
    AUTO_FREE char *selection = text_format("--jobs=%s", list);
    const char *const arguments[] = {"sacct",       "--allocations",        "--noheader",
                                     "--parsable2", "--format=JobID,State", selection,
                                     NULL};
    AUTO_STRINGS environment = neutral_environment();
    AUTO_BUFFER text = {0};
    AUTO_ERROR no_accounts = {0};
    process_capture((struct process){arguments, .environment = (const char **)environment.items},
                    &text, &no_accounts);
    slurm_jobs_parse_accounts(buffer_slice(&text), jobs);
}

void slurm_jobs_free(struct slurm_jobs *jobs)
{
    VECTOR_EACH (job, jobs) {
        free(job->name);
        free(job->reason);
    }
    free(jobs->items);
    *jobs = (struct slurm_jobs){0};
}

bool slurm_submit(const struct strings *options, const char *script, uint64_t *id,
                  struct error *error)
{
    AUTO_STRINGS arguments = {0};
    strings_add_words(&arguments, SLICE("sbatch --parsable"));
    strings_add_all(&arguments, options);
    AUTO_BUFFER text = {0};
    struct process process = {(const char **)arguments.items, .input = slice_of(script)};
    if (!process_capture(process, &text, error))
        return classify(error);

    /* The last line is "ID" or "ID;CLUSTER". Some sites print a notice before it. */
    struct slice answer = {0}, cluster;
    for (struct slice rest = slice_trim(buffer_slice(&text)); slice_next_line(&rest, &answer);)
        slice_cut(answer, ';', &answer, &cluster);
    return slice_to_unsigned(answer, id) ||
           error_set(error, "sbatch gave no job id, but '%s'", buffer_text(&text));
}

enum { CANCEL_SECONDS = 60 };

bool slurm_cancel(const struct strings *selection, struct error *error)
{
    AUTO_STRINGS arguments = {0};
    strings_add_words(&arguments, SLICE("scancel --quiet"));
    strings_add_owned(&arguments, text_format("--user=%u", geteuid()));
    strings_add_all(&arguments, selection);
    AUTO_STRINGS environment = neutral_environment();
    /* It mostly runs because of an interrupt, which must not stop it too. */
    struct interrupt_scope winding_up = {.timeout = CANCEL_SECONDS, .shielded = true};
    WITH_INTERRUPT_SCOPE(&winding_up);
    struct process process = {(const char **)arguments.items,
                              .environment = (const char **)environment.items};
    int status;
    if (selection->count == 0)
        return true;
    if (!process_run(&process, &status, error))
        return error_context(error, "scancel failed, so jobs may still be running");
    return status == 0 || error_set(error, "scancel failed, so jobs may still be running");
}
