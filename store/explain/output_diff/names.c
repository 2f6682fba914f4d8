#include "store/explain/output_diff/names.h"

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
