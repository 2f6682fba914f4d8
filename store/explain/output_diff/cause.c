#include "store/explain/output_diff/cause.h"

#include <ctype.h>
#include <pthread.h>
#include <regex.h>
#include <sys/param.h>
#include <time.h>

#include "store/util/memory.h"

/* A rebuild may compare with a result that is years old. */
enum { EARLIEST_BUILD = 1420070400 /* 2015 */, CLOCK_SLACK = 400 * 86400 };

const char *cause_describe(enum cause cause)
{
    static const char *const descriptions[] = {
        [CAUSE_UNKNOWN] = "unknown",
        [CAUSE_TIME] = "a time; take it from SOURCE_DATE_EPOCH instead of the clock",
        [CAUSE_ARCHIVE_TIME] = "a time in an archive; use ar -D, gzip -n or tar --mtime",
        [CAUSE_TEMPORARY_NAME] = "a temporary name; give that file or folder a fixed one",
        [CAUSE_NVCC] = "a temporary name that nvcc made from its process id; use the package "
                       "set's wrapped nvcc",
        [CAUSE_ORDER] = "an order, of a directory or of parallel jobs; sort the list",
        [CAUSE_CORES] = "the number of cores; keep NIX_BUILD_CORES and nproc out of the output",
        [CAUSE_SMALL_NUMBER] = "a process id, the number of cores or a duration",
        [CAUSE_RANDOM] = "a random value, or a digest of something else that differs; fix the seed",
    };
    return descriptions[cause];
}

size_t first_difference(struct slice first, struct slice second)
{
    size_t common = MIN(first.length, second.length);
    size_t offset = 0;
    while (offset < common && first.data[offset] == second.data[offset])
        offset++;
    return offset;
}

/* In seconds, or in thousandths, millionths or billionths of one. */
static bool is_recent_time(uint64_t number)
{
    for (; number >= EARLIEST_BUILD; number /= 1000)
        if (number <= (uint64_t)time(NULL) + CLOCK_SLACK)
            return true;
    return false;
}

/* Finds a match that covers `offset`, or ends there. */
static bool match_at(const regex_t *pattern, struct slice text, size_t offset, struct slice *match)
{
    AUTO_FREE char *terminated = slice_copy(text);
    regmatch_t found;
    for (size_t start = 0;
         start <= offset && regexec(pattern, terminated + start, 1, &found, 0) == 0;
         start += found.rm_eo) {
        if (start + found.rm_so <= offset && offset <= start + found.rm_eo) {
            *match = (struct slice){text.data + start + found.rm_so, found.rm_eo - found.rm_so};
            return true;
        }
    }
    return false;
}

static bool spells_time(struct slice digits)
{
    uint64_t number = 0;
    return slice_to_unsigned(digits, &number) && is_recent_time(number);
}

/* The first that matches in both texts wins, so the more telling ones come first. */
static const struct sign {
    enum cause cause;
    const char *pattern;
    bool (*confirm)(struct slice match);
} signs[] = {
    {CAUSE_NVCC, "tmpxft_[[:alnum:]_-]+|(_GLOBAL__N__|_INTERNAL_|__nv_static_)[[:alnum:]_]+", NULL},
    {CAUSE_TIME, "[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?", NULL},
    {CAUSE_TIME, "\\b20[0-9]{2}[-/.]?[01][0-9][-/.]?[0-3][0-9]([T_-]?[0-9]{4,6})?\\b", NULL},
    {CAUSE_TIME,
     "\\b((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?([0-9]{1,2} )?"
     "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* +[0-9]+(,? [0-9]{4})?",
     NULL},
    {CAUSE_TIME, "[0-9]+", spells_time},
    {CAUSE_TEMPORARY_NAME, "(tmp|temp|/build/)[[:alnum:]/._-]+|\\bcc[[:alnum:]]{6}\\.[a-z]+", NULL},
    {CAUSE_CORES, "(-j|jobs|cores|threads|nproc|cpus|parallel)[^[:alnum:]]{0,3}[0-9]+", NULL},
    {CAUSE_SMALL_NUMBER, "\\b[0-9]{1,7}(\\.[0-9]+)?\\b", NULL},
    {CAUSE_RANDOM, "[[:alnum:]+/=]{6,}|[0-9a-f]{8}-[0-9a-f-]{27}", NULL},
};

/* Compiling costs far more than matching, and an object file may have thousands of sections. */
static regex_t patterns[ARRAY_LENGTH(signs)];
static bool compiled[ARRAY_LENGTH(signs)];

static void compile_patterns(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(signs); i++)
        compiled[i] = regcomp(&patterns[i], signs[i].pattern, REG_EXTENDED | REG_ICASE) == 0;
}

enum cause cause_of_text(struct slice first, struct slice second)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_patterns);
    size_t offset = first_difference(first, second);
    for (size_t i = 0; i < ARRAY_LENGTH(signs); i++) {
        const struct sign *sign = &signs[i];
        struct slice ours;
        struct slice theirs;
        if (compiled[i] && match_at(&patterns[i], first, offset, &ours) &&
            match_at(&patterns[i], second, offset, &theirs) && !slice_equal(ours, theirs) &&
            (!sign->confirm || (sign->confirm(ours) && sign->confirm(theirs))))
            return sign->cause;
    }
    return CAUSE_UNKNOWN;
}

static bool holds_time(struct slice data, size_t start, size_t width, bool big_endian)
{
    if (start + width > data.length)
        return false;
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | (unsigned char)data.data[start + (big_endian ? i : width - 1 - i)];
    return is_recent_time(number);
}

enum cause cause_of_bytes(struct slice first, struct slice second, size_t offset)
{
    /* Only aligned words: at every offset, one in sixty random pairs would pass for times. */
    for (size_t width = 4; width <= 8; width *= 2) {
        size_t start = offset - offset % width;
        for (int big_endian = 0; big_endian < 2; big_endian++)
            if (holds_time(first, start, width, big_endian) &&
                holds_time(second, start, width, big_endian))
                return CAUSE_TIME;
    }
    return CAUSE_UNKNOWN;
}

/* A sum does not depend on the order of its terms. */
static uint64_t sum_of_words(struct slice data)
{
    uint64_t sum = 0;
    size_t start = 0;
    for (size_t i = 0; i <= data.length; i++) {
        if (i < data.length && isalnum((unsigned char)data.data[i]))
            continue;
        if (i > start)
            sum += slice_hash((struct slice){data.data + start, i - start});
        start = i + 1;
    }
    return sum;
}

bool cause_is_order(struct slice first, struct slice second)
{
    return first.length == second.length && sum_of_words(first) == sum_of_words(second);
}
