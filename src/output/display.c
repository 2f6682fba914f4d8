#include "src/output/display.h"

#include <inttypes.h>
#include <sys/param.h>

#include "store/util/text.h"

enum { MOST_TASKS_SHOWN = 8, BAR_WIDTH = 20, NAME_WIDTH = 32 };

static const struct {
    const char *doing;
    const char *done;
} words[] = {
    [ACTIVITY_BUILD] = {"building", "built"},
    [ACTIVITY_DOWNLOAD] = {"downloading", "downloaded"},
    [ACTIVITY_SUBSTITUTE] = {"fetching", "fetched"},
    [ACTIVITY_UPLOAD] = {"uploading", "uploaded"},
    [ACTIVITY_CHECK] = {"checking", "checked"},
    [ACTIVITY_EVALUATE] = {"evaluating", "evaluated"},
};

static void draw_bar(struct buffer *line, uint64_t done, uint64_t total)
{
    uint64_t filled = total ? (uint64_t)((double)done / (double)total * BAR_WIDTH) : 0;
    buffer_append_char(line, '[');
    for (uint64_t i = 0; i < BAR_WIDTH; i++)
        buffer_append_char(line, i < filled ? '#' : '-');
    buffer_append_text(line, "] ");
}

static void draw_task(struct buffer *line, const struct task *task, int64_t now)
{
    int64_t seconds = (now - task->started) / 1000;
    buffer_format(line, "%11s %-*.*s %2" PRId64 ":%02" PRId64 " ",
                  task->doing ?: words[task->kind].doing, NAME_WIDTH, NAME_WIDTH, task->name,
                  seconds / 60, seconds % 60);
    if (task->bytes_expected)
        draw_bar(line, task->bytes_done, task->bytes_expected);
    if (task->bytes_done)
        buffer_append_text(line, text_size(task->bytes_done).text);
    else
        buffer_append_slice(line, slice_trim(buffer_slice(&task->last_line)));
    if (task->bytes_saved)
        buffer_format(line, " (a delta, saving %s)", text_size(task->bytes_saved).text);
}

static void draw_summary(struct buffer *line, const struct display *display)
{
    AUTO_BUFFER counts = {0};
    uint64_t finished = 0;
    uint64_t total = 0;
    for (size_t kind = 0; kind < ACTIVITY_KIND_COUNT; kind++) {
        const struct tally *tally = &display->tallies[kind];
        int64_t expected = MAX(tally->expected, tally->started);
        if (expected == 0)
            continue;
        finished += tally->succeeded + tally->failed;
        total += expected;
        buffer_format(&counts, "%s%" PRId64 "/%" PRId64 " %s", counts.length ? ", " : "",
                      tally->succeeded, expected, words[kind].done);
        if (tally->bytes)
            buffer_format(&counts, " (%s)", text_size(tally->bytes).text);
        if (tally->bytes_saved)
            buffer_format(&counts, ", %s saved by deltas", text_size(tally->bytes_saved).text);
        if (tally->failed)
            buffer_format(&counts, ", %" PRId64 " failed", tally->failed);
    }
    draw_bar(line, finished, total);
    buffer_append_slice(line, buffer_slice(&counts));
}

/* A build that only downloads would have two lines. */
static bool is_shown_by_download(const struct display *display, const struct task *task)
{
    VECTOR_EACH (other, &display->running)
        if (task->doing && (*other)->kind == ACTIVITY_DOWNLOAD &&
            text_starts_with((*other)->name, task->name))
            return true;
    return false;
}

static void append_line(struct buffer *output, struct buffer *line, struct terminal_size size)
{
    for (char *space = line->data; (space = strpbrk(space, "\t\n"));)
        *space = ' ';
    terminal_append_printable(output, buffer_slice(line), size.columns - 1);
    buffer_append_char(output, '\n');
    buffer_truncate(line, 0);
}

unsigned display_draw(const struct display *display, struct terminal_size size, int64_t now,
                      struct buffer *output)
{
    AUTO_BUFFER line = {0};
    unsigned shown = 0, most = MIN(MOST_TASKS_SHOWN, size.rows / 3);
    for (size_t i = 0; i < display->running.count && shown < most; i++) {
        if (is_shown_by_download(display, display->running.items[i]))
            continue;
        draw_task(&line, display->running.items[i], now);
        append_line(output, &line, size);
        shown++;
    }
    draw_summary(&line, display);
    append_line(output, &line, size);
    return shown + 1;
}
