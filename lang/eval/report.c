/* A report starts with what went wrong and the user's own line, however deep in a library the
 * failure was. The rest of the trace is folded to fit a screen, unless all of it was asked for. */
#include "lang/eval/report.h"

#include "lang/eval/coerce.h"
#include "lang/eval/evaluator.h"
#include "lang/eval/excerpt.h"
#include "lang/eval/heap.h"
#include "lang/eval/print.h"
#include "store/util/path.h"
#include "store/util/text.h"

#include <limits.h>
#include <unistd.h>

enum {
    SHOWN_FRAMES = 5, /* in a folded trace, and as many notes */
    SHOWN_NAMES = 8,  /* of an attribute path */
    LONGEST_CYCLE = 256,
};

struct report {
    struct text text;
    struct trace_entry *frames; /* innermost first, without those that have nothing to say */
    size_t count;
    const char *roots[2]; /* the folders that hold the user's files */
    bool colour;
    bool whole;
};

static bool is_note(const struct trace_entry *frame)
{
    return frame->kind == ACTIVATION_NOTE || frame->kind == ACTIVATION_CONTEXT;
}

static bool is_below(const char *file, const char *root)
{
    static const char *const libraries[] = {"/lib/", "/lib.nix", "/stdenv/", "/vendor/"};
    if (!root || !path_is_within(file, root)) {
        return false;
    }
    for (size_t index = 0; index < ARRAY_LENGTH(libraries); index++) {
        if (strstr(file + strlen(root) - 1, libraries[index])) {
            return false;
        }
    }
    return true;
}

/* The user's code is what was typed, and the files beside the first one or in the working folder,
 * but for those in the store or in folders that libraries are usually kept in. */
static bool is_users(const struct report *report, position where)
{
    if (!where) {
        return false;
    }
    const char *name = source_at(where)->name;
    if (name[0] != '/') {
        return name[0] != '<';
    }
    return source_at(where) == source_at(1) ||
           (!strstr(name, "/nix/store/") &&
            (is_below(name, report->roots[0]) || is_below(name, report->roots[1])));
}

static void add_faint(struct report *report, const struct string *line)
{
    text_printf(&report->text, report->colour ? "\n  \033[2m%s\033[0m" : "\n  %s", line->bytes);
}

static void add_place(struct report *report, const char *lead, position where, bool quoted)
{
    text_append_text(&report->text, lead);
    text_append_text(&report->text, report->colour ? "\033[1m" : "");
    excerpt_place(&report->text, where);
    text_append_text(&report->text, report->colour ? "\033[0m" : "");
    if (quoted) {
        excerpt_line(&report->text, where, report->colour);
    }
}

static void evaluate_context(void *data)
{
    const void **subject = data;
    *subject = coerce_string((value)*subject, COERCE_PLAIN)->bytes;
}

static void add_frame(struct report *report, const struct trace_entry *frame)
{
    const void *subject = frame->subject;
    if (frame->kind == ACTIVATION_CONTEXT && failure_catch(evaluate_context, &subject)) {
        subject = "(a message of addErrorContext, which failed too)";
    }
    const char *name = subject;
    struct text *text = &report->text;
    if (is_note(frame)) {
        text_printf(text, "\n  %s", name);
    } else if (frame->kind == ACTIVATION_BUILTIN) {
        text_printf(text, "\n  while calling builtins.%s", name);
    } else if (frame->kind == ACTIVATION_CALL) {
        text_printf(text, name ? "\n  while calling '%s'" : "\n  while calling a function", name);
    } else {
        text_printf(text, name ? "\n  while evaluating '%s'" : "\n  while evaluating", name);
    }
    if (frame->where) {
        add_place(report, " at ", frame->where, report->whole);
    }
}

static void add_attribute_path(struct report *report, const struct failure *failure)
{
    size_t count = 0;
    for (size_t index = failure->trace_length; index-- > 0 && count <= SHOWN_NAMES;) {
        const struct trace_entry *frame = &failure->trace[index];
        /* Once code runs, further attributes are those of some other value. */
        if (count > 0 && frame->kind != ACTIVATION_ATTRIBUTE && frame->kind != ACTIVATION_NESTED) {
            break;
        }
        if (frame->kind != ACTIVATION_ATTRIBUTE) {
            continue;
        }
        text_append_text(&report->text, count == 0 ? "\n  in attribute " : ".");
        if (count++ == SHOWN_NAMES) {
            text_append_text(&report->text, "..");
        } else {
            print_name(&report->text, symbol_from(frame->subject));
        }
    }
}

/* The length of the cycle that starts at this frame and comes round at least thrice, or 0. */
static size_t find_cycle(const struct report *report, size_t start, size_t *turns)
{
    const struct trace_entry *frames = report->frames + start;
    size_t count = report->count - start;
    size_t best = 0;
    size_t best_span = 0;
    for (size_t length = 1; length <= LONGEST_CYCLE && 3 * length <= count; length++) {
        size_t span = length;
        while (span < count && frames[span].where == frames[span - length].where &&
               frames[span].kind == frames[span - length].kind) {
            span++;
        }
        if (span >= 3 * length && span > best_span) {
            best = length;
            best_span = span;
            *turns = span / length;
        }
        /* No longer cycle can reach further than one that has outlasted two of the longest. */
        if (best_span > 2 * LONGEST_CYCLE) {
            break;
        }
    }
    return best;
}

struct folding {
    position quoted; /* the position that was shown last */
    size_t frames;   /* shown so far */
    size_t notes;
    size_t hidden;
};

static bool is_worth_showing(const struct report *report, const struct trace_entry *frame,
                             struct folding *folding)
{
    if (report->whole) {
        return frame->kind != ACTIVATION_PLACE;
    }
    if (!is_note(frame) &&
        (frame->where == folding->quoted || !frame->subject || frame->kind == ACTIVATION_PLACE)) {
        folding->hidden += !is_users(report, frame->where);
        return false;
    }
    bool shown = is_note(frame)
                     ? folding->notes++ < SHOWN_FRAMES
                     : is_users(report, frame->where) && folding->frames++ < SHOWN_FRAMES;
    folding->quoted = shown && frame->where ? frame->where : folding->quoted;
    folding->hidden += !shown;
    return shown;
}

static void add_trace(struct report *report, position quoted)
{
    struct folding folding = {.quoted = quoted};
    size_t cycles = 0;
    for (size_t index = 0; index < report->count;) {
        size_t turns = 1;
        size_t length = find_cycle(report, index, &turns);
        folding.quoted =
            length && is_users(report, report->frames[index].where) ? 0 : folding.quoted;
        bool any = false;
        for (size_t step = 0; step < (length ? length : 1); step++) {
            if (is_worth_showing(report, &report->frames[index + step], &folding)) {
                add_frame(report, &report->frames[index + step]);
                any = true;
            }
        }
        if (length && (report->whole || ((any || turns > 100) && cycles++ < 2))) {
            add_faint(report, string_format("(a cycle of %zu frame%s repeats %zu more times)",
                                            length, length == 1 ? "" : "s", turns - 1));
        } else if (length) {
            folding.hidden += length * (turns - 1);
        }
        index += length ? length * turns : 1;
    }
    if (folding.hidden > 0) {
        add_faint(report, string_format("(%zu more frame%s folded; --show-trace shows all)",
                                        folding.hidden, folding.hidden == 1 ? " is" : "s are"));
    }
}

const char *failure_report(const struct failure *failure)
{
    /* A throw with a hint speaks to a user who has no code to correct. */
    if (failure->kind == FAILURE_THROWN && strstr(failure->message, "\nhint: ") &&
        !evaluator_options()->show_trace) {
        return failure->message;
    }
    char working[PATH_MAX];
    struct report report = {
        .frames = heap_allocate(failure->trace_length * sizeof *report.frames),
        .roots = {getcwd(working, sizeof working)},
        .colour = evaluator_options()->colour,
        .whole = evaluator_options()->show_trace,
    };
    position innermost = 0;
    position users = 0;
    for (size_t index = 0; index < failure->trace_length; index++) {
        const struct trace_entry *frame = &failure->trace[index];
        if (frame->where && !innermost) {
            innermost = frame->where;
            report.roots[1] = source_at(1)->directory;
        }
        users = !users && is_users(&report, frame->where) ? frame->where : users;
        if (is_note(frame) || (frame->where && frame->kind != ACTIVATION_ATTRIBUTE)) {
            report.frames[report.count++] = *frame;
        }
    }
    text_begin(&report.text);
    text_append_text(&report.text, failure->message);
    if (users) {
        add_place(&report, "\n  at ", users, true);
    }
    if (innermost != users) {
        add_place(&report, users ? "\n  raised at " : "\n  at ", innermost, true);
    }
    if (failure->hint) {
        text_printf(&report.text, "\n  %s", failure->hint);
    }
    add_attribute_path(&report, failure);
    add_trace(&report, users ? users : innermost);
    return as_string(text_finish(&report.text))->bytes;
}
