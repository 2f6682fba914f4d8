#include "lang/host/workers.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lang/eval/evaluator.h"
#include "lang/eval/heap.h"
#include "lang/host/private.h"
#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/thread.h"

enum {
    /* Each worker evaluates again what the items share, in a heap of its own. */
    DEFAULT_PROCESSES = 4,
    PROCESS_LIMIT = 64,
    WARM_UP_MS = 25,
    WORTH_FORKING_MS = 400, /* of work that seems to be left, unless workers were asked for */
};

/* In memory that all the processes share. */
struct claims {
    atomic_size_t from_end; /* how many items workers have reached for */
    atomic_bool taken[];
};

/* A worker's log is a run of these, each followed by its bytes. An item's result comes last. */
struct entry {
    enum { ENTRY_FILES, ENTRY_OBSERVATIONS, ENTRY_MESSAGE, ENTRY_RESULT } kind;
    enum report_level level;
    size_t index;
    size_t length;
};

/* What a worker gave for one item, in collected memory. */
struct outcome {
    pid_t worker;
    struct slice messages; /* entries */
    struct slice result;   /* `data` is NULL if there is none */
};

struct worker {
    pid_t process;
    int log;
};

static struct {
    VECTOR(struct worker) running;
    struct claims *claims;
    size_t claims_size;

    struct reporter filter; /* stands in for the evaluator's, from the first fork on */
    struct reporter *shown; /* where it passes messages on to */
    struct map speakers;    /* from a message to the pid_t that said it first */
    pid_t speaker;          /* of the message that is on its way; 0 for the evaluator */

    /* In a worker. */
    bool declined;
    struct buffer messages;
} workers;

static void put_entry(struct buffer *log, struct entry entry, struct slice bytes)
{
    entry.length = bytes.length;
    buffer_append(log, &entry, sizeof entry);
    buffer_append_slice(log, bytes);
}

/* A worker may have been killed in the middle of one. */
static bool take_entry(struct slice *rest, struct entry *entry, struct slice *bytes)
{
    if (rest->length < sizeof *entry)
        return false;
    memcpy(entry, rest->data, sizeof *entry);
    if (entry->length > rest->length - sizeof *entry)
        return false;
    *bytes = (struct slice){rest->data + sizeof *entry, entry->length};
    *rest =
        (struct slice){bytes->data + bytes->length, rest->length - sizeof *entry - bytes->length};
    return true;
}

/* The worker's side. */

static void log_message(struct reporter *reporter, enum report_level level, const char *text)
{
    (void)reporter;
    put_entry(&workers.messages, (struct entry){ENTRY_MESSAGE, .level = level},
              (struct slice){text, strlen(text) + 1});
}

static struct activity *refuse_activity(struct reporter *reporter, enum activity_kind kind,
                                        const char *subject)
{
    (void)reporter, (void)kind, (void)subject;
    _exit(0);
}

static bool refuse_to_realise(void *context, const struct derived_paths *wanted,
                              struct error *error)
{
    (void)context, (void)wanted, (void)error;
    _exit(0);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): host_options gives the type */
static bool refuse_to_find(void *context, char **path, struct error *error)
{
    (void)context, (void)path, (void)error;
    _exit(0);
}

/* The database, the connections and the terminal stay the evaluator's. */
static void become_worker(void)
{
    struct host_options *options = &host.options;
    host.is_worker = true;
    store_disown(options->store);
    options->fetcher = fetcher_open(fetcher_settings(options->fetcher), options->reporter);
    options->realise = refuse_to_realise;
    options->find_package_set = refuse_to_find;
    if (options->reporter) {
        options->reporter->message = log_message;
        options->reporter->start = refuse_activity;
    }
    evaluator_set_reporter(options->reporter);
}

struct assignment {
    size_t next; /* the evaluator has done the items before it, and keeps that one */
    size_t count;
    workers_task *task;
    void *data;
    int log;
};

static void serve(void *argument)
{
    const struct assignment *assignment = argument;
    struct observations *observations = host.options.observations;
    size_t files_sent = host.pending.count, observed = observations ? observations->seen.count : 0;
    struct file_sink log = file_sink(assignment->log, "a worker's log");
    static struct buffer part, entries;
    for (size_t reached; (reached = ++workers.claims->from_end) <= assignment->count;) {
        size_t index = assignment->count - reached;
        if (atomic_exchange(&workers.claims->taken[index], true))
            return;
        struct text result;
        text_begin(&result);
        assignment->task(index, &result, assignment->data);

        objects_export(&files_sent, &part);
        put_entry(&entries, (struct entry){.kind = ENTRY_FILES}, buffer_slice(&part));
        buffer_truncate(&part, 0);
        if (observations && !observations_export(observations, &observed, &part))
            return;
        put_entry(&entries, (struct entry){.kind = ENTRY_OBSERVATIONS}, buffer_slice(&part));
        if (!TAKE(workers.declined)) {
            buffer_append_slice(&entries, buffer_slice(&workers.messages));
            put_entry(&entries, (struct entry){ENTRY_RESULT, .index = index},
                      (struct slice){result.bytes, result.length});
        }
        if (!sink_write(&log.sink, entries.data, entries.length, &host.error))
            return;
        buffer_truncate(&part, 0);
        buffer_truncate(&entries, 0);
        buffer_truncate(&workers.messages, 0);
    }
}

bool workers_decline(void)
{
    return workers.declined = host.is_worker;
}

/* The evaluator's side. */

static void show_once(struct reporter *filter, enum report_level level, const char *text)
{
    (void)filter;
    struct map_entry *first = map_insert(&workers.speakers, slice_of(text));
    if (!first->value)
        *(pid_t *)(first->value = NEW(pid_t)) = workers.speaker;
    if (*(pid_t *)first->value == workers.speaker)
        report(workers.shown, level, "%s", text);
}

/* Where a process cannot be had, the evaluator does more itself. */
static void fork_workers(struct assignment assignment, size_t wanted)
{
    size_t size = sizeof(struct claims) + assignment.count;
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return;
    workers.claims = shared;
    workers.claims_size = size;
    if (!workers.filter.message) {
        workers.filter.message = show_once;
        workers.shown = evaluator_options()->reporter;
        evaluator_set_reporter(&workers.filter);
    }
    workers.claims->taken[assignment.next] = true;
    for (pid_t parent = getpid(); workers.running.count < wanted;) {
        AUTO_CLOSE int log = assignment.log = memfd_create("kiln-worker", MFD_CLOEXEC);
        pid_t process = log < 0 ? -1 : fork();
        if (process < 0)
            return;
        if (process == 0) {
            if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) {
                become_worker();
                failure_catch(serve, &assignment);
            }
            _exit(0);
        }
        VECTOR_PUSH(&workers.running, (struct worker){process, file_take(&log)});
    }
}

static struct slice collected_copy(const char *start, size_t length)
{
    return (struct slice){memcpy(heap_allocate_bytes(length + 1), start, length), length};
}

static size_t read_log(const struct worker *worker, struct outcome *outcomes)
{
    struct stat status;
    if (fstat(worker->log, &status) != 0 || status.st_size == 0)
        return 0;
    void *log = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, worker->log, 0);
    if (log == MAP_FAILED)
        return 0;
    size_t results = 0;
    struct slice rest = {log, (size_t)status.st_size}, bytes;
    const char *messages = NULL;
    for (struct entry entry; take_entry(&rest, &entry, &bytes);) {
        if (entry.kind == ENTRY_FILES)
            objects_import(bytes);
        if (entry.kind == ENTRY_OBSERVATIONS) {
            if (host.options.observations)
                observations_import(host.options.observations, bytes);
            messages = rest.data;
        }
        if (entry.kind == ENTRY_RESULT && messages) {
            size_t length = (size_t)(bytes.data - sizeof entry - messages);
            outcomes[entry.index] =
                (struct outcome){worker->process, collected_copy(messages, length),
                                 collected_copy(bytes.data, bytes.length)};
            results++;
        }
    }
    munmap(log, (size_t)status.st_size);
    return results;
}

/* Waits for the workers and fills in `outcomes`; or, without those, kills them. */
static void dismiss(struct outcome *outcomes)
{
    size_t results = 0;
    VECTOR_EACH (worker, &workers.running) {
        if (!outcomes)
            kill(worker->process, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(worker->process, NULL, 0));
        results += outcomes ? read_log(worker, outcomes) : 0;
        file_close(&worker->log);
    }
    if (results)
        report(host.options.reporter, REPORT_DETAIL, "workers evaluated %zu of the items", results);
    free(TAKE(workers.running).items);
    if (workers.claims)
        munmap(TAKE(workers.claims), workers.claims_size);
}

static void adopt(const struct outcome *outcome, struct text *output)
{
    struct slice rest = outcome->messages, text;
    workers.speaker = outcome->worker;
    for (struct entry entry; take_entry(&rest, &entry, &text);)
        show_once(NULL, entry.level, text.data);
    workers.speaker = 0;
    text_append(output, outcome->result.data, outcome->result.length);
}

static size_t workers_wanted(int64_t started, size_t done, size_t count)
{
    unsigned processes = host.options.settings->cores;
    size_t left = count - done;
    if (processes == 1 || left < 2 || done == 0 || workers.claims || host.is_worker)
        return 0;
    uint64_t elapsed = (uint64_t)(clock_milliseconds() - started);
    if (elapsed < WARM_UP_MS || (!processes && elapsed * left / done < WORTH_FORKING_MS))
        return 0;
    processes = processes ?: MIN(thread_processor_count(), DEFAULT_PROCESSES);
    return MIN(MIN(processes, PROCESS_LIMIT), left) - 1;
}

void workers_map(size_t count, workers_task *task, void *data, struct text *output)
{
    int64_t started = clock_milliseconds();
    size_t index = 0, wanted = 0;
    while (index < count && !(wanted = workers_wanted(started, index, count)))
        task(index++, output, data);
    if (index == count)
        return;

    struct outcome *outcomes = heap_allocate(count * sizeof *outcomes);
    fork_workers((struct assignment){index, count, task, data, -1}, wanted);
    do
        task(index++, output, data);
    while (index < count &&
           !(workers.claims && atomic_exchange(&workers.claims->taken[index], true)));
    dismiss(outcomes);
    objects_flush_if_full();
    for (; index < count; index++) {
        if (outcomes[index].result.data)
            adopt(&outcomes[index], output);
        else
            task(index, output, data);
    }
}

void workers_close(void)
{
    dismiss(NULL);
    VECTOR_EACH (first, &workers.speakers)
        free(first->value);
    map_free(&workers.speakers);
    workers.filter.message = NULL;
}
