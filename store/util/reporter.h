/* How long-running work tells the user about itself. Code in store/ and lang/ never prints: it
 * reports, and the command line decides what to show. Every function may be called from any
 * thread, and does nothing when given a NULL reporter or activity. */
#pragma once

#include "store/util/error.h"
#include "store/util/slice.h"

enum report_level {
    REPORT_ERROR,
    REPORT_WARNING,
    REPORT_NOTICE, /* shown unless --quiet */
    REPORT_DETAIL, /* shown with --verbose */
};

enum activity_kind {
    ACTIVITY_BUILD,
    ACTIVITY_DOWNLOAD,
    ACTIVITY_SUBSTITUTE,
    ACTIVITY_UPLOAD,
    ACTIVITY_CHECK,
    ACTIVITY_EVALUATE,
    ACTIVITY_KIND_COUNT,
};

struct reporter;

/* One piece of work in progress. A reporter embeds this in its own record. */
struct activity {
    struct reporter *reporter;
};

struct reporter {
    void (*message)(struct reporter *reporter, enum report_level level, const char *text);
    void (*expect)(struct reporter *reporter, enum activity_kind kind, int64_t count);
    struct activity *(*start)(struct reporter *reporter, enum activity_kind kind,
                              const char *subject);
    void (*progress)(struct activity *activity, uint64_t bytes_done, uint64_t bytes_expected);
    void (*log_line)(struct activity *activity, struct slice line);
    void (*finish)(struct activity *activity, bool succeeded);
    void (*saving)(struct activity *activity, uint64_t bytes);      /* may be NULL */
    void (*describe)(struct activity *activity, const char *doing); /* may be NULL */
};

void report(struct reporter *reporter, enum report_level level, const char *format, ...)
    PRINTF_LIKE(3);

/* Shows an error, with its hint, that does not end the command. */
void report_error(struct reporter *reporter, enum report_level level, const struct error *error);

/* Announces `count` more activities of a kind to come, or fewer if it is negative. */
void report_expect(struct reporter *reporter, enum activity_kind kind, int64_t count);

/* `subject` is a store path, or a URL without credentials. It is copied. */
struct activity *activity_start(struct reporter *reporter, enum activity_kind kind,
                                const char *subject);

/* `bytes_expected` is 0 when unknown. Cheap enough to call for every chunk. */
void activity_progress(struct activity *activity, uint64_t bytes_done, uint64_t bytes_expected);

/* Says how many bytes a delta spares the activity, in place of what was said before. */
void activity_saving(struct activity *activity, uint64_t bytes);

/* Gives a better word than that of its kind, such as "unpacking". It is not copied. */
void activity_describe(struct activity *activity, const char *doing);

/* A line of a build's output, without its newline. */
void activity_log_line(struct activity *activity, struct slice line);

/* Frees the activity. */
void activity_finish(struct activity *activity, bool succeeded);
