#include "src/output/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "src/output/display.h"
#include "store/util/clock.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

enum { REDRAW_MILLISECONDS = 100, STORE_HASH_LENGTH = 32 };

struct progress {
    struct reporter reporter;
    const struct progress_settings *settings;
    bool interactive;
    bool colour;

    pthread_mutex_t mutex; /* guards what follows, the tasks and standard error */
    struct display display;
    unsigned lines_on_screen;
    bool redrawing; /* whether `redrawer` runs; clearing it and signalling `stop` ends it */
    pthread_t redrawer;
    pthread_cond_t stop;
};

static struct progress *progress_of(struct reporter *reporter)
{
    return CONTAINER_OF(reporter, struct progress, reporter);
}

static struct task *task_of(struct activity *activity)
{
    return CONTAINER_OF(activity, struct task, activity);
}

/* Replaces the display with `text`, then draws it below, in one write so that nothing flickers. */
static void emit(struct progress *progress, struct slice text)
{
    AUTO_BUFFER output = {0};
    /* Erasing from the top left corner would make tmux save every frame in its history. */
    if (progress->lines_on_screen)
        buffer_format(&output, "\r\x1b[%uA\x1b[C\x1b[J\r\x1b[K", TAKE(progress->lines_on_screen));
    buffer_append_slice(&output, text);
    if (progress->redrawing && progress->display.running.count) {
        /* Without wrapping, wide characters cannot spoil the count of lines. */
        buffer_append_text(&output, "\x1b[?7l");
        progress->lines_on_screen = display_draw(&progress->display, terminal_size(STDERR_FILENO),
                                                 clock_milliseconds(), &output);
        buffer_append_text(&output, "\x1b[?7h");
    }
    fwrite(buffer_text(&output), 1, output.length, stderr);
}

static void emit_line(struct progress *progress, const char *style, const char *label,
                      struct slice text)
{
    /* The two streams may lead to one pipe or file, where results must keep their place. */
    fflush(stdout);
    AUTO_BUFFER line = {0};
    if (progress->colour && *label)
        buffer_format(&line, "%s%s" STYLE_PLAIN, style, label);
    else
        buffer_append_text(&line, label);
    terminal_append_printable(&line, text, SIZE_MAX);
    buffer_append_char(&line, '\n');
    emit(progress, buffer_slice(&line));
}

static void *redraw_until_stopped(void *argument)
{
    struct progress *progress = argument;
    WITH_MUTEX(&progress->mutex);
    while (progress->redrawing) {
        int64_t next = clock_milliseconds() + REDRAW_MILLISECONDS;
        struct timespec deadline = {next / 1000, next % 1000 * 1000000};
        pthread_cond_timedwait(&progress->stop, &progress->mutex, &deadline);
        emit(progress, SLICE(""));
    }
    return NULL;
}

static void show_message(struct reporter *reporter, enum report_level level, const char *text)
{
    struct progress *progress = progress_of(reporter);
    WITH_MUTEX(&progress->mutex);
    if (level == REPORT_ERROR)
        emit_line(progress, STYLE_RED, "error: ", slice_of(text));
    else if (level == REPORT_WARNING)
        emit_line(progress, STYLE_YELLOW, "warning: ", slice_of(text));
    else if (level == REPORT_NOTICE ? !progress->settings->quiet : progress->settings->verbose)
        emit_line(progress, "", "", slice_of(text));
}

static void expect(struct reporter *reporter, enum activity_kind kind, int64_t count)
{
    struct progress *progress = progress_of(reporter);
    WITH_MUTEX(&progress->mutex);
    progress->display.tallies[kind].expected += count;
}

/* "hello-1.0" for a derivation or its output, and the file's name for a URL. */
static char *short_name(const char *subject)
{
    struct slice name = slice_of(path_base_name(subject));
    if (name.length > STORE_HASH_LENGTH + 1 && name.data[STORE_HASH_LENGTH] == '-')
        name = slice_of(name.data + STORE_HASH_LENGTH + 1);
    slice_skip_suffix(&name, ".drv");
    return slice_copy(name);
}

static void announce(struct progress *progress, enum activity_kind kind, const char *subject)
{
    static const char *const verbs[] = {
        [ACTIVITY_BUILD] = "building",      [ACTIVITY_DOWNLOAD] = "downloading",
        [ACTIVITY_SUBSTITUTE] = "fetching", [ACTIVITY_UPLOAD] = "uploading",
        [ACTIVITY_CHECK] = "checking",
    };
    AUTO_FREE char *line = text_format("%s '%s'", verbs[kind], subject);
    emit_line(progress, "", "", slice_of(line));
}

static struct activity *start(struct reporter *reporter, enum activity_kind kind,
                              const char *subject)
{
    struct progress *progress = progress_of(reporter);
    struct task *task = NEW(struct task);
    *task = (struct task){{reporter}, kind, short_name(subject), .started = clock_milliseconds()};

    WITH_MUTEX(&progress->mutex);
    VECTOR_PUSH(&progress->display.running, task);
    progress->display.tallies[kind].started++;
    if (progress->settings->quiet)
        return &task->activity;
    if (progress->interactive && !progress->redrawing) {
        AUTO_ERROR refusal = {0};
        progress->redrawing =
            thread_start(&progress->redrawer, redraw_until_stopped, progress, &refusal);
    }
    /* A command starts with this one, and on a slow disk nothing else may show for seconds. */
    if (kind == ACTIVITY_EVALUATE)
        emit(progress, SLICE(""));
    else if (progress->settings->verbose || (!progress->redrawing && kind != ACTIVITY_CHECK))
        announce(progress, kind, subject);
    return &task->activity;
}

static void note_progress(struct activity *activity, uint64_t bytes_done, uint64_t bytes_expected)
{
    struct progress *progress = progress_of(activity->reporter);
    struct task *task = task_of(activity);
    WITH_MUTEX(&progress->mutex);
    progress->display.tallies[task->kind].bytes += bytes_done - task->bytes_done;
    task->bytes_done = bytes_done;
    task->bytes_expected = bytes_expected;
}

static void note_saving(struct activity *activity, uint64_t bytes)
{
    struct progress *progress = progress_of(activity->reporter);
    struct task *task = task_of(activity);
    WITH_MUTEX(&progress->mutex);
    progress->display.tallies[task->kind].bytes_saved += bytes - task->bytes_saved;
    task->bytes_saved = bytes;
}

static void describe(struct activity *activity, const char *doing)
{
    WITH_MUTEX(&progress_of(activity->reporter)->mutex);
    task_of(activity)->doing = doing;
}

static void show_log_line(struct activity *activity, struct slice line)
{
    struct progress *progress = progress_of(activity->reporter);
    struct task *task = task_of(activity);
    WITH_MUTEX(&progress->mutex);
    if (progress->settings->print_build_logs) {
        AUTO_FREE char *label = text_format("%s> ", task->name);
        emit_line(progress, STYLE_FAINT, label, line);
    } else if (progress->redrawing && slice_trim(line).length) {
        buffer_truncate(&task->last_line, 0);
        buffer_append_slice(&task->last_line, line);
    }
}

static void finish(struct activity *activity, bool succeeded)
{
    struct progress *progress = progress_of(activity->reporter);
    struct display *display = &progress->display;
    struct task *task = task_of(activity);
    WITH_MUTEX(&progress->mutex);
    size_t kept = 0;
    VECTOR_EACH (other, &display->running)
        if (*other != task)
            display->running.items[kept++] = *other;
    display->running.count = kept;
    display->tallies[task->kind].succeeded += succeeded;
    display->tallies[task->kind].failed += !succeeded;
    if (kept == 0)
        emit(progress, SLICE(""));
    buffer_free(&task->last_line);
    free(succeeded ? display->tallies[task->kind].last : task->name);
    if (succeeded)
        display->tallies[task->kind].last = task->name;
    free(task);
}

struct reporter *progress_create(const struct progress_settings *settings)
{
    struct progress *progress = NEW(struct progress);
    *progress = (struct progress){
        .reporter = {show_message, expect, start, note_progress, show_log_line, finish, note_saving,
                     describe},
        .settings = settings,
        .interactive = terminal_is_interactive(STDERR_FILENO),
        .colour = terminal_has_colour(STDERR_FILENO),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&progress->stop, &monotonic);
    return &progress->reporter;
}

/* The display leaves no trace, and without one nobody would know that a cache had been of use. */
static void sum_up(struct progress *progress, enum activity_kind kind, const char *verb,
                   const char *place)
{
    const struct tally *tally = &progress->display.tallies[kind];
    if (!tally->succeeded || progress->settings->quiet)
        return;
    AUTO_FREE char *line = tally->succeeded == 1 ? text_format("%s %s %s", verb, tally->last, place)
                                                 : text_format("%s %" PRId64 " paths %s", verb,
                                                               tally->succeeded, place);
    emit_line(progress, "", "", slice_of(line));
}

void progress_stop(struct reporter *reporter)
{
    struct progress *progress = progress_of(reporter);
    pthread_mutex_lock(&progress->mutex);
    bool was_redrawing = TAKE(progress->redrawing);
    sum_up(progress, ACTIVITY_SUBSTITUTE, "took", "from a cache");
    sum_up(progress, ACTIVITY_UPLOAD, "sent", "to the cache");
    for (size_t kind = 0; kind < ACTIVITY_KIND_COUNT; kind++)
        free(progress->display.tallies[kind].last);
    memset(progress->display.tallies, 0, sizeof progress->display.tallies);
    pthread_cond_signal(&progress->stop);
    pthread_mutex_unlock(&progress->mutex);
    if (was_redrawing)
        pthread_join(progress->redrawer, NULL);
}

void progress_free(struct reporter *reporter)
{
    progress_stop(reporter);
    struct progress *progress = progress_of(reporter);
    free(progress->display.running.items);
    free(progress);
}
