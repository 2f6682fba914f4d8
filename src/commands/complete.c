#include <stdio.h>

#include "lang/eval/force.h"
#include "src/cli/arguments.h"
#include "src/cli/configuration.h"
#include "src/project/completion.h"
#include "src/resolve/evaluation.h"
#include "src/resolve/selection.h"
#include "store/util/map.h"
#include "store/util/text.h"

static void offer(const char *typed, const char *candidate, const char *meaning)
{
    if (text_starts_with(candidate, typed))
        printf("%s\t%s\n", candidate, meaning);
}

static void offer_commands(const char *family, const char *typed)
{
    AUTO_MAP offered = {0};
    for (const struct command *const *each = all_commands; *each; each++) {
        if (family && !command_is_in_family(*each, family))
            continue;
        struct slice word = slice_of((*each)->name + (family ? strlen(family) + 1 : 0));
        struct slice subcommand = {0};
        bool is_family = slice_cut(word, ' ', &word, &subcommand);
        AUTO_FREE char *candidate = slice_copy(word);
        if (map_add(&offered, candidate))
            offer(typed, candidate, is_family ? "" : (*each)->summary);
    }
}

static bool offer_flag(const struct flag *flag, void *field, void *typed)
{
    (void)field;
    bool is_on = flag->type == FLAG_SWITCH && flag->initial && text_equal(flag->initial, "true");
    AUTO_FREE char *candidate = text_format("--%s%s", is_on ? "no-" : "", flag->name);
    offer(typed, candidate, flag->help);
    return true;
}

struct attribute_query {
    const char *typed;
    const char *parent; /* what precedes its last dot */
};

static void print_attributes(void *data)
{
    const struct attribute_query *query = data;
    struct attrs *attrs =
        force_attrs(selection_call(selection_find(evaluation_subject(), query->parent)));
    const uint32_t *order = attrs_order(attrs);
    for (uint32_t i = 0; i < attrs_count(attrs); i++) {
        const char *name = symbol_text(attrs_name(attrs, order[i]));
        /* Names such as "12.4" need quotes, which each shell would have to quote in its own way. */
        if (strpbrk(name, ". \t\n\""))
            continue;
        AUTO_FREE char *candidate =
            text_format("%s%s%s", query->parent, *query->parent ? "." : "", name);
        offer(query->typed, candidate, "");
    }
}

static struct evaluation_flags *find_evaluation_flags(const struct flag *table, char *target)
{
    for (const struct flag *flag = table; flag && flag->type != FLAG_END; flag++) {
        if (flag->group == evaluation_flags_table)
            return (struct evaluation_flags *)(target + flag->offset);
        struct evaluation_flags *inner = find_evaluation_flags(flag->group, target + flag->offset);
        if (inner)
            return inner;
    }
    return NULL;
}

static void offer_attributes(struct invocation *line, const char *typed)
{
    struct evaluation_flags *flags = find_evaluation_flags(line->command->flags, line->flags);
    if (!flags || strchr(typed, '/') || (flags->file && text_equal(flags->file, "-")))
        return;
    flags->read_only = true;
    const char *dot = strrchr(typed, '.');
    AUTO_FREE char *parent = slice_copy((struct slice){typed, dot ? (size_t)(dot - typed) : 0});
    AUTO_ERROR ignored = {0};
    evaluation_run(line, flags, print_attributes, &(struct attribute_query){typed, parent},
                   &ignored);
}

static void offer_candidates(struct invocation *line, const char *typed,
                             void (*complete)(struct invocation *, struct strings *))
{
    AUTO_STRINGS candidates = {0};
    if (complete)
        complete(line, &candidates);
    strings_make_set(&candidates);
    VECTOR_EACH (candidate, &candidates)
        offer(typed, *candidate, "");
}

/* Whether the line, which lacks a flag's value, ends in --environment. */
static bool wants_environment(const struct invocation *line, const struct strings *words)
{
    const char *last = words->count ? words->items[words->count - 1] : "";
    return line->command && (text_equal(last, "-e") || text_equal(last, "--environment")) &&
           flag_find(line->command->flags, line->flags, SLICE("environment")).flag;
}

static bool run(struct invocation *invocation, struct error *error)
{
    struct strings *words = &invocation->operands;
    if (words->count == 0)
        return error_set(error, "'kiln complete' needs the word to complete, which may be empty");
    AUTO_FREE char *typed = TAKE(words->items[--words->count]);

    CLEANUP(invocation_release) struct invocation line = {0};
    flags_initialise(all_settings, &line.settings);
    struct parsed_arguments parsed = {0};
    AUTO_ERROR mistake = {0};
    /* A line that names only a family, such as `kiln store`, is incomplete but not wrong. */
    bool is_sound = configuration_load(&line.settings, NULL, &mistake) &&
                    arguments_parse((const char *const *)words->items, &line, &parsed, &mistake);
    AUTO_FREE char *family = parsed.family;
    /* Pressing Tab must neither download nor write to the store. */
    line.settings.fetch.offline = true;
    if (!is_sound && wants_environment(&line, words))
        offer_candidates(&line, typed, project_complete_environments);
    if (!is_sound && !family)
        return true;

    if (typed[0] == '-') {
        if (line.command)
            flags_each(line.command->flags, line.flags, offer_flag, typed);
        flags_each(all_settings, &line.settings, offer_flag, typed);
    } else if (line.command) {
        offer_candidates(&line, typed, line.command->complete);
        offer_attributes(&line, typed);
    } else {
        offer_commands(family, typed);
    }
    return true;
}

const struct command command_complete = {
    .name = "complete",
    .operands = "-- [WORD...] PREFIX",
    .summary = "list what could come next on a command line",
    .description =
        "Prints the commands, flags, attributes, packages, environments or tasks that\n"
        "start with PREFIX and may follow the words, each with a tab and its meaning. The\n"
        "completions for bash, zsh and fish call this, and offer file names when it\n"
        "prints nothing.",
    .examples = "kiln complete -- build -f '<kiln>' examples.",
    .run = run,
};
