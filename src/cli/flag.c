#include "src/cli/flag.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "store/util/text.h"

bool flags_each(const struct flag *table, void *target, flag_visitor *visit, void *context)
{
    for (const struct flag *flag = table; flag && flag->type != FLAG_END; flag++) {
        void *field = (char *)target + flag->offset;
        if (flag->type == FLAG_GROUP ? !flags_each(flag->group, field, visit, context)
                                     : !visit(flag, field, context))
            return false;
    }
    return true;
}

struct flag_search {
    struct slice name;
    char letter;
    struct flag_use found;
};

static bool keep_searching(const struct flag *flag, void *field, void *context)
{
    struct flag_search *search = context;
    if (search->letter ? flag->letter != search->letter : !slice_is(search->name, flag->name))
        return true;
    search->found = (struct flag_use){.flag = flag, .field = field};
    return false;
}

static struct flag_use find(const struct flag *table, void *target, struct flag_search search)
{
    flags_each(table, target, keep_searching, &search);
    return search.found;
}

struct flag_use flag_find(const struct flag *table, void *target, struct slice name)
{
    struct flag_use use = find(table, target, (struct flag_search){.name = name});
    if (use.flag)
        return use;
    bool negated = slice_skip_prefix(&name, "no-");
    bool extra = !negated && slice_skip_prefix(&name, "extra-");
    use = find(table, target, (struct flag_search){.name = name});
    if (!use.flag || use.flag->type != (negated ? FLAG_SWITCH : FLAG_WORDS))
        return (struct flag_use){0};
    use.negated = negated;
    use.extra = extra;
    return use;
}

struct flag_use flag_find_letter(const struct flag *table, void *target, char letter)
{
    return find(table, target, (struct flag_search){.letter = letter});
}

size_t flag_arity(const struct flag *flag)
{
    if (flag->type != FLAG_REPEATED && flag->type != FLAG_CUSTOM)
        return flag->type != FLAG_SWITCH;
    size_t count = 0;
    struct slice rest = slice_of(flag->values ? flag->values : "");
    for (struct slice word; slice_next_word(&rest, &word);)
        count++;
    return count;
}

static bool parse_switch(const char *text, bool *value, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return error_set(error, "expected true or false, not '%s'", text);
}

/* Digits, then perhaps one of the letters in `units`, which multiplies them by its `factors`. */
static bool parse_scaled(struct slice text, const char *units, const uint64_t *factors,
                         uint64_t *value)
{
    uint64_t factor = 1;
    const char *unit =
        text.length ? strchr(units, tolower((unsigned char)text.data[text.length - 1])) : NULL;
    if (unit) {
        factor = factors[unit - units];
        text.length--;
    }
    return slice_to_unsigned(slice_trim(text), value) &&
           !__builtin_mul_overflow(*value, factor, value);
}

static bool parse_size(const char *text, uint64_t *value, struct error *error)
{
    static const uint64_t factors[] = {1ULL << 10, 1ULL << 20, 1ULL << 30, 1ULL << 40};
    struct slice size = slice_of(text);
    if (!slice_skip_suffix(&size, "iB"))
        slice_skip_suffix(&size, "B");
    return parse_scaled(size, "kmgt", factors, value) ||
           error_set(error, "expected a size such as 500M or 20G, not '%s'", text);
}

static bool parse_duration(const char *text, uint64_t *value, struct error *error)
{
    static const uint64_t factors[] = {1, 60, 3600, 86400};
    return parse_scaled(slice_of(text), "smhd", factors, value) ||
           error_set(error, "expected seconds, or a duration such as 90m or 30d, not '%s'", text);
}

static bool parse_number(const char *text, unsigned *value, struct error *error)
{
    uint64_t number = 0;
    if (!slice_to_unsigned(slice_of(text), &number) || number > UINT_MAX)
        return error_set(error, "expected a whole number, not '%s'", text);
    *value = (unsigned)number;
    return true;
}

bool flag_apply(struct flag_use use, const char *const *values, struct error *error)
{
    switch (use.flag->type) {
    case FLAG_SWITCH: {
        bool value = true;
        if (values && !parse_switch(values[0], &value, error))
            return false;
        *(bool *)use.field = value != use.negated;
        return true;
    }
    case FLAG_TEXT:
        free(*(char **)use.field);
        *(char **)use.field = text_copy(values[0]);
        return true;
    case FLAG_NUMBER: return parse_number(values[0], use.field, error);
    case FLAG_SIZE: return parse_size(values[0], use.field, error);
    case FLAG_DURATION: return parse_duration(values[0], use.field, error);
    case FLAG_WORDS:
        if (!use.extra)
            strings_free(use.field);
        strings_add_words(use.field, slice_of(values[0]));
        return true;
    case FLAG_REPEATED:
    case FLAG_REST:
        for (size_t i = 0; i < flag_arity(use.flag); i++)
            strings_add(use.field, values[i]);
        return true;
    case FLAG_CUSTOM: return use.flag->apply(use.field, values, error);
    case FLAG_END:
    case FLAG_GROUP: break;
    }
    abort();
}

static bool initialise(const struct flag *flag, void *field, void *error)
{
    return !flag->initial ||
           flag_apply((struct flag_use){.flag = flag, .field = field}, &flag->initial, error);
}

void flags_initialise(const struct flag *table, void *target)
{
    struct error error = {0};
    if (!flags_each(table, target, initialise, &error)) {
        fprintf(stderr, "kiln has an invalid default: %s\n", error.message);
        abort();
    }
}

static bool release(const struct flag *flag, void *field, void *context)
{
    (void)context;
    if (flag->type == FLAG_TEXT)
        free(TAKE(*(char **)field));
    else if (flag->type == FLAG_WORDS || flag->type == FLAG_REPEATED || flag->type == FLAG_REST)
        strings_free(field);
    else if (flag->release)
        flag->release(field);
    return true;
}

void flags_release(const struct flag *table, void *target)
{
    flags_each(table, target, release, NULL);
}

static bool offer(const struct flag *flag, void *field, void *suggestion)
{
    (void)field;
    suggestion_offer(suggestion, flag->name);
    return true;
}

void flags_suggest(const struct flag *table, void *target, struct suggestion *suggestion)
{
    flags_each(table, target, offer, suggestion);
}
