#include "src/project/version.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "store/util/text.h"

enum { RELEASE_PARTS = 8, FINAL_STAGE = 4, MINOR_RELEASES_BEHIND = 3 };

/* The fields are in the order of comparison. */
struct version {
    long epoch;
    long release[RELEASE_PARTS];
    long stage, stage_number; /* 0 for a bare "dev", then alpha, beta, candidate, FINAL_STAGE */
    long post;                /* -1 if none */
    long development;         /* LONG_MAX if none */
    size_t parts;             /* how many of `release` were written */
    const char *rest;         /* such as "+cpu" or ".*" */
};

static long take_number(const char **at)
{
    long number = 0;
    for (; isdigit((unsigned char)**at); ++*at)
        number = number > LONG_MAX / 100 ? number : number * 10 + (**at - '0');
    return number;
}

static bool is_separator(char byte)
{
    return byte == '.' || byte == '-' || byte == '_';
}

/* Takes one of the words, between optional separators, and the number after it. */
static bool take_suffix(const char **at, const char *words, long *number)
{
    const char *start = *at + is_separator(**at);
    struct slice rest = slice_of(words);
    for (struct slice word; slice_next_word(&rest, &word);) {
        if (strncasecmp(start, word.data, word.length) != 0 ||
            isalpha((unsigned char)start[word.length]))
            continue;
        *at = start + word.length;
        *at += is_separator(**at) && isdigit((unsigned char)(*at)[1]);
        *number = take_number(at);
        return true;
    }
    return false;
}

static struct version parse(const char *at)
{
    static const char *const stages[] = {"alpha a", "beta b", "rc c preview pre"};
    struct version version = {.stage = FINAL_STAGE, .post = -1, .development = LONG_MAX};
    at += *at == 'v';
    if (at[strspn(at, "0123456789")] == '!') {
        version.epoch = take_number(&at);
        at++;
    }
    while (version.parts < RELEASE_PARTS && isdigit((unsigned char)*at)) {
        version.release[version.parts++] = take_number(&at);
        if (*at != '.' || !isdigit((unsigned char)at[1]))
            break;
        at++;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(stages) && version.stage == FINAL_STAGE; i++)
        if (take_suffix(&at, stages[i], &version.stage_number))
            version.stage = (long)i + 1;
    if (*at == '-' && isdigit((unsigned char)at[1])) {
        at++;
        version.post = take_number(&at);
    } else {
        take_suffix(&at, "post rev r", &version.post);
    }
    if (take_suffix(&at, "dev", &version.development) && version.stage == FINAL_STAGE &&
        version.post < 0)
        version.stage = 0;
    version.rest = at;
    return version;
}

static int order(long a, long b)
{
    return (a > b) - (a < b);
}

/* Of the first `parts` numbers. */
static int compare_release(const struct version *a, const struct version *b, size_t parts)
{
    int result = order(a->epoch, b->epoch);
    for (size_t i = 0; i < parts && !result; i++)
        result = order(a->release[i], b->release[i]);
    return result;
}

static int compare(const struct version *a, const struct version *b)
{
    return compare_release(a, b, RELEASE_PARTS)
               ?: order(a->stage, b->stage)
               ?: order(a->stage_number, b->stage_number)
               ?: order(a->post, b->post) ?: order(a->development, b->development);
}

bool version_is_python(const char *text)
{
    struct version version = parse(text);
    const char *end = version.rest;
    if (*end == '+') {
        do {
            if (!isalnum((unsigned char)*++end))
                return false;
            while (isalnum((unsigned char)*end))
                end++;
        } while (is_separator(*end));
    }
    return version.parts && !*end;
}

bool version_is_prerelease(const char *text)
{
    struct version version = parse(text);
    return version.stage != FINAL_STAGE || version.development != LONG_MAX;
}

int version_compare(const char *a, const char *b)
{
    struct version first = parse(a), second = parse(b);
    return compare(&first, &second) ?: strverscmp(first.rest, second.rest);
}

/* One comparison, such as ">=1.2", from the front of `*at`. */
static bool clause_excludes(const struct version *version, enum registry registry, const char **at)
{
    *at += strspn(*at, " \t(");
    struct slice sign = {*at, strspn(*at, "<>=!~")};
    const char *start = *at + sign.length + strspn(*at + sign.length, " \t");
    *at = start + strcspn(start, " \t,|;)=[");
    AUTO_FREE char *text = slice_copy((struct slice){start, (size_t)(*at - start)});
    struct version bound = parse(text);
    bool is_prefix = text_equal(bound.rest, ".*") || text_equal(bound.rest, "*");
    if (!bound.parts || (*bound.rest && *bound.rest != '+' && !is_prefix))
        return false;
    is_prefix = is_prefix || (registry == REGISTRY_CONDA && (!sign.length || slice_is(sign, "=")));
    int difference = compare(version, &bound);
    bool same = is_prefix ? compare_release(version, &bound, bound.parts) == 0
                          : !difference && (!*bound.rest || !strcasecmp(bound.rest, version->rest));
    if (slice_is(sign, "~="))
        return difference < 0 || compare_release(version, &bound, bound.parts - 1);
    if (slice_is(sign, "!="))
        return same;
    if (slice_skip_prefix(&sign, "<"))
        return sign.length ? difference > 0 && !same : difference >= 0;
    if (slice_skip_prefix(&sign, ">"))
        return sign.length ? difference < 0 : difference <= 0;
    return !same;
}

bool version_is_excluded(const char *version, enum registry registry, const char *constraint)
{
    struct version parsed = parse(version);
    const char *at = constraint + strspn(constraint, " \t");
    if (registry == REGISTRY_PYPI && *at == '[')
        at += strcspn(at, "]") + (strchr(at, ']') != NULL);
    if (registry == REGISTRY_DEBIAN || !version_is_python(version) ||
        (registry == REGISTRY_CONDA && strchr(at, '(')))
        return false;
    for (bool excluded = false;; at++) {
        excluded = clause_excludes(&parsed, registry, &at) || excluded;
        at += strspn(at, " \t)");
        if (*at != ',' && (*at != '|' || !excluded))
            return excluded;
        excluded = excluded && *at == ',';
    }
}

const char *version_newest(const json_t *versions, enum registry registry, const char *constraint)
{
    const char *best = NULL;
    JSON_EACH (item, versions) {
        const char *version = json_string_value(item);
        if (!version || version_is_excluded(version, registry, constraint))
            continue;
        int steadier = best ? version_is_prerelease(best) - version_is_prerelease(version) : 1;
        if (steadier > 0 || (steadier == 0 && version_compare(version, best) > 0))
            best = version;
    }
    return best;
}

bool version_is_far_behind(const char *version, const char *newest)
{
    struct version ours = parse(version), theirs = parse(newest);
    int major = compare_release(&ours, &theirs, 1);
    return ours.parts && theirs.parts &&
           (major < 0 || (!major && theirs.release[1] - ours.release[1] >= MINOR_RELEASES_BEHIND));
}
