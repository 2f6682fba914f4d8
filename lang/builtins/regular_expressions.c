/* `match` and `split`, on the engine in regex/. */
#include "lang/builtins/regex/regex.h"
#include "lang/builtins/strings.h"
#include "lang/eval/builtin.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "store/util/slice.h"

#include <stdlib.h>

enum { CACHE_SIZE = 1024 };

/* Patterns are often made on the fly, so the cache is bounded: one entry for each hash value. */
static struct cache_entry {
    char *pattern;
    size_t length;
    struct regex *regex;
} cache[CACHE_SIZE];

/* The result holds until the next call, so nothing may be evaluated while it is in use. */
static const struct regex *compile(const struct string *string)
{
    struct slice pattern = {string->bytes, string->length};
    struct cache_entry *entry = &cache[slice_hash(pattern) % CACHE_SIZE];
    if (entry->regex && slice_equal(pattern, (struct slice){entry->pattern, entry->length})) {
        return entry->regex;
    }
    const char *problem = NULL;
    struct regex *regex = regex_compile(pattern.data, pattern.length, &problem);
    if (!regex) {
        fail("invalid regular expression '%.200s': %s", string->bytes, problem);
    }
    free(entry->pattern);
    regex_free(entry->regex);
    *entry = (struct cache_entry){slice_copy(pattern), pattern.length, regex};
    return regex;
}

struct regex_job {
    const struct string *pattern;
    const struct string *subject;
    size_t group_count;
    struct regex_search *search;
};

static struct regex_job begin(value pattern, value subject)
{
    static struct regex_search *search;
    if (!search) {
        search = regex_search_new();
    }
    struct regex_job job = {.pattern = force_plain_string(pattern), .search = search};
    if (value_tag(value_peek(subject)) == TAG_THUNK) {
        compile(job.pattern); /* an error in the pattern comes before one in the subject */
    }
    job.subject = force_string(subject);
    const struct regex *regex = compile(job.pattern);
    job.group_count = regex_group_count(regex);
    regex_search_begin(search, regex, job.subject->bytes, job.subject->length);
    return job;
}

static bool found(const struct regex_job *job, enum regex_result result)
{
    if (result == REGEX_TOO_COSTLY) {
        fail("the regular expression '%.200s' is too costly to match against %u bytes; simplify "
             "it, or cut the string up first",
             job->pattern->bytes, job->subject->length);
    }
    return result == REGEX_FOUND;
}

static value groups(const struct regex_job *job)
{
    const struct regex_span *spans = regex_search_spans(job->search) + 1;
    struct list *list = list_allocate(job->group_count);
    for (size_t i = 0; i < job->group_count; i++) {
        list->items[i] = spans[i].start == REGEX_UNSET
                             ? VALUE_NULL
                             : string_part(job->subject, spans[i].start, spans[i].end, 0);
    }
    return list_value(list);
}

BUILTIN(builtin_match, "match", 2, .parameters = "regex string", .strict = STRICT(0),
        .doc = "If the POSIX extended regular expression `regex` matches the whole of `string`, "
               "the list of its groups, with `null` for one that took no part; otherwise `null`. "
               "There is no `\\d` or `\\s`: write `[[:digit:]]` and `[[:space:]]`.\n\n"
               "    builtins.match \"sm_([0-9]+)(a)?\" \"sm_90\"  # [ \"90\" null ]")
{
    struct regex_job job = begin(arguments[0], arguments[1]);
    return found(&job, regex_search_whole(job.search)) ? groups(&job) : VALUE_NULL;
}

BUILTIN(builtin_split, "split", 2, .parameters = "regex string", .strict = STRICT(0),
        .doc = "Cuts `string` at each match of `regex`. The result alternates between the pieces "
               "and, for each match, the list of its groups as `match` gives them.\n\n"
               "    builtins.split \"(,)|;\" \"a,b;\"  # [ \"a\" [ \",\" ] \"b\" [ null ] \"\" ]")
{
    struct regex_job job = begin(arguments[0], arguments[1]);
    struct list_builder parts;
    list_begin(&parts);
    size_t done = 0;
    while (found(&job, regex_search_next(job.search))) {
        struct regex_span whole = *regex_search_spans(job.search);
        list_add(&parts, string_part(job.subject, done, whole.start, 0));
        list_add(&parts, groups(&job));
        done = whole.end;
    }
    /* Only a string with no match in it keeps its context. */
    string_context context = parts.length == 0 ? string_context_of(job.subject) : 0;
    list_add(&parts, string_part(job.subject, done, job.subject->length, context));
    return list_finish(&parts);
}
