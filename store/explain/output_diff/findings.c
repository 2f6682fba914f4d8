#include "store/explain/output_diff/findings.h"

#include <ctype.h>

#include "store/util/text.h"

enum { MOST_SHOWN = 12 };

size_t findings_enter(struct findings *findings, const char *kind, struct slice name)
{
    size_t mark = findings->place.length;
    buffer_format(&findings->place, "%s%s %.*s", mark ? ", " : "", kind, SLICE_PRINT(name));
    return mark;
}

void findings_leave(struct findings *findings, size_t mark)
{
    buffer_truncate(&findings->place, mark);
}

static void append_sample(struct buffer *report, const char *label, struct slice sample)
{
    buffer_format(report, "    %-8s", label);
    for (size_t i = 0; i < sample.length; i++) {
        unsigned char byte = sample.data[i];
        if (isprint(byte))
            buffer_append_char(report, (char)byte);
        else
            buffer_format(report, "\\x%02x", byte);
    }
    buffer_append_char(report, '\n');
}

void findings_add(struct findings *findings, enum cause cause, const struct slice_pair *samples,
                  const char *format, ...)
{
    if (++findings->count > MOST_SHOWN)
        return;
    struct buffer *report = findings->report;
    AUTO_FREE char *what = TEXT_FORMAT_ARGUMENTS(format);
    buffer_format(report, "  %s: %s\n",
                  findings->place.length ? findings->place.data : "the output", what);
    if (samples) {
        append_sample(report, "first:", samples->first);
        append_sample(report, "second:", samples->second);
    }
    if (findings->shows_causes && cause != CAUSE_UNKNOWN)
        buffer_format(report, "    likely cause: %s\n", cause_describe(cause));
}

bool findings_are_full(const struct findings *findings)
{
    return findings->count >= MOST_SHOWN;
}

void findings_finish(struct findings *findings)
{
    if (findings->count > MOST_SHOWN)
        buffer_format(findings->report, "  and %zu more\n", findings->count - MOST_SHOWN);
    buffer_free(&findings->place);
}

static struct strings subtract(const struct strings *set, const struct strings *other)
{
    struct strings rest = {0};
    VECTOR_EACH (name, set)
        if (!strings_set_has(other, *name))
            strings_add(&rest, *name);
    return rest;
}

void names_compare(struct findings *findings, const char *noun, const struct strings *first,
                   const struct strings *second)
{
    AUTO_STRINGS lost = subtract(first, second);
    AUTO_STRINGS gained = subtract(second, first);
    if (lost.count != gained.count) {
        VECTOR_EACH (name, &lost)
            findings_add(findings, CAUSE_UNKNOWN, NULL, "only the first has the %s %s", noun,
                         *name);
        VECTOR_EACH (name, &gained)
            findings_add(findings, CAUSE_UNKNOWN, NULL, "only the second has the %s %s", noun,
                         *name);
        return;
    }
    for (size_t i = 0; i < lost.count; i++) {
        struct slice_pair names = {slice_of(lost.items[i]), slice_of(gained.items[i])};
        enum cause cause = cause_of_text(names.first, names.second);
        findings_add(findings, cause == CAUSE_RANDOM ? CAUSE_TEMPORARY_NAME : cause, &names,
                     "one %s has another name", noun);
    }
}
