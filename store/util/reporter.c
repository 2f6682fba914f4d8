#include "store/util/reporter.h"

#include "store/util/text.h"

void report(struct reporter *reporter, enum report_level level, const char *format, ...)
{
    if (!reporter)
        return;
    AUTO_FREE char *text = TEXT_FORMAT_ARGUMENTS(format);
    reporter->message(reporter, level, text);
}

void report_error(struct reporter *reporter, enum report_level level, const struct error *error)
{
    if (error->hint)
        report(reporter, level, "%s\nhint: %s", error->message, error->hint);
    else
        report(reporter, level, "%s", error->message);
}

void report_expect(struct reporter *reporter, enum activity_kind kind, int64_t count)
{
    if (reporter)
        reporter->expect(reporter, kind, count);
}

struct activity *activity_start(struct reporter *reporter, enum activity_kind kind,
                                const char *subject)
{
    return reporter ? reporter->start(reporter, kind, subject) : NULL;
}

void activity_progress(struct activity *activity, uint64_t bytes_done, uint64_t bytes_expected)
{
    if (activity)
        activity->reporter->progress(activity, bytes_done, bytes_expected);
}

void activity_saving(struct activity *activity, uint64_t bytes)
{
    if (activity && activity->reporter->saving)
        activity->reporter->saving(activity, bytes);
}

void activity_describe(struct activity *activity, const char *doing)
{
    if (activity && activity->reporter->describe)
        activity->reporter->describe(activity, doing);
}

void activity_log_line(struct activity *activity, struct slice line)
{
    if (activity)
        activity->reporter->log_line(activity, line);
}

void activity_finish(struct activity *activity, bool succeeded)
{
    if (activity)
        activity->reporter->finish(activity, succeeded);
}
