#include "src/cli/arguments.h"

#include <ctype.h>

#include "src/cli/configuration.h"
#include "src/cli/habits.h"
#include "store/util/text.h"

struct argument_parser {
    const char *const *next;
    struct invocation *invocation;
    struct parsed_arguments *parsed;
};

bool command_is_in_family(const struct command *command, const char *family)
{
    return text_starts_with(command->name, family) && command->name[strlen(family)] == ' ';
}

/* Within a family only the last word is compared, lest "store ls" seem a slip for "store gc". */
static bool refuse_command(const char *family, const char *name, struct error *error)
{
    size_t shared = family ? strlen(family) + 1 : 0;
    struct suggestion suggestion = {.typed = name + shared};
    const char *by_last_word = NULL;
    for (const struct command *const *command = all_commands; *command; command++) {
        if (!family || command_is_in_family(*command, family))
            suggestion_offer(&suggestion, (*command)->name + shared);
        const char *space = strchr((*command)->name, ' ');
        if (space && text_equal(space + 1, name))
            by_last_word = (*command)->name;
    }
    error_set(error, "'%s' is not a kiln command", name);
    if (habit_advice(name))
        return error_hint(error, "%s", habit_advice(name));
    if (by_last_word || suggestion.best)
        return error_hint(error, "did you mean 'kiln %.*s%s'?", (int)shared, name,
                          by_last_word ? by_last_word : suggestion.best);
    return error_hint(error, "'kiln %.*s--help' lists the commands", (int)shared, name);
}

static bool take_command_word(struct argument_parser *parser, const char *word, struct error *error)
{
    struct parsed_arguments *parsed = parser->parsed;
    if (!parsed->family && text_equal(word, "help")) {
        parsed->request = REQUEST_HELP;
        return true;
    }
    if (!parsed->family && parsed->request == REQUEST_HELP && text_equal(word, "settings")) {
        parsed->request = REQUEST_SETTINGS_HELP;
        return true;
    }
    if (!parsed->family && parsed->request == REQUEST_HELP && text_equal(word, "manual")) {
        parsed->request = REQUEST_MANUAL;
        return true;
    }
    AUTO_FREE char *family = TAKE(parsed->family);
    AUTO_FREE char *name = family ? text_format("%s %s", family, word) : text_copy(word);
    for (const struct command *const *each = all_commands; *each; each++) {
        if (text_equal((*each)->name, name)) {
            parser->invocation->command = *each;
            parser->invocation->flags = memory_zeroed(1, (*each)->flags_size + 1);
            flags_initialise((*each)->flags, parser->invocation->flags);
            return true;
        }
        if (command_is_in_family(*each, name)) {
            parsed->family = TAKE(name);
            return true;
        }
    }
    return refuse_command(family, name, error);
}

static const struct flag *command_flags(const struct invocation *invocation)
{
    return invocation->command ? invocation->command->flags : NULL;
}

static bool refuse_flag(struct invocation *invocation, const char *dashes, struct slice name,
                        struct error *error)
{
    AUTO_FREE char *whole = text_format("%s%.*s", dashes, SLICE_PRINT(name));
    error_set(error, "unknown flag '%s'", whole);
    const char *command = invocation->command ? invocation->command->name : "";
    if (habit_flag_advice(command, whole))
        return error_hint(error, "%s", habit_flag_advice(command, whole));
    const char *negation = slice_skip_prefix(&name, "no-") ? "no-" : "";
    AUTO_FREE char *typed = slice_copy(name);
    struct suggestion suggestion = {.typed = typed};
    flags_suggest(command_flags(invocation), invocation->flags, &suggestion);
    flags_suggest(all_settings, &invocation->settings, &suggestion);
    if (suggestion.best)
        return error_hint(error, "did you mean '--%s%s'?", negation, suggestion.best);
    if (text_equal(command, "run") && invocation->operands.count)
        return error_hint(error, "a package's own flags go after --; a program of the environment "
                                 "runs with 'kiln develop -c'");
    if (invocation->command)
        return error_hint(error, "'kiln %s --help' lists the flags", invocation->command->name);
    return error_hint(error, "a command's own flags go after its name");
}

/* `attached` is a value that was written in the flag's own argument, or NULL. */
static bool take_values(struct argument_parser *parser, struct flag_use use, const char *attached,
                        struct error *error)
{
    const struct flag *flag = use.flag;
    AUTO_STRINGS values = {0};
    if (attached)
        strings_add(&values, attached);
    while (values.count < flag_arity(flag) && *parser->next)
        strings_add(&values, *parser->next++);
    if (values.count < flag_arity(flag))
        return error_set(error, "'--%s' needs %s", flag->name,
                         flag->values ? flag->values : "a value");
    if (!flag_apply(use, (const char *const *)values.items, error))
        return error_context(error, "--%s", flag->name);
    while (flag->type == FLAG_REST && *parser->next)
        strings_add(use.field, *parser->next++);
    return true;
}

static bool take_option(struct argument_parser *parser, struct error *error)
{
    const char *const *values = parser->next;
    if (!values[0] || !values[1])
        return error_set(error, "'--option' needs NAME VALUE");
    parser->next += 2;
    return configuration_set(&parser->invocation->settings, slice_of(values[0]), values[1],
                             "--option", parser->invocation->reporter, error);
}

static struct flag_use find_long_flag(struct invocation *invocation, struct slice name)
{
    struct flag_use use = flag_find(command_flags(invocation), invocation->flags, name);
    return use.flag ? use : flag_find(all_settings, &invocation->settings, name);
}

static bool take_long_flag(struct argument_parser *parser, const char *text, struct error *error)
{
    struct invocation *invocation = parser->invocation;
    struct slice name = slice_of(text);
    struct slice attached = {0};
    slice_cut(name, '=', &name, &attached);
    struct flag_use use = find_long_flag(invocation, name);
    if (!use.flag && nix_flag_translation(name)) {
        struct slice translation = slice_of(nix_flag_translation(name));
        slice_cut(translation, '=', &translation, &attached);
        use = find_long_flag(invocation, translation);
    }
    if (use.flag)
        return take_values(parser, use, attached.data, error);

    bool takes_value = false;
    if (nix_flag_is_needless(name, &takes_value)) {
        parser->next += takes_value && !attached.data && *parser->next;
        return true;
    }
    if (text_equal(text, "option"))
        return take_option(parser, error);
    if (text_equal(text, "help"))
        parser->parsed->request = REQUEST_HELP;
    else if (text_equal(text, "version"))
        parser->parsed->request = REQUEST_VERSION;
    else
        return refuse_flag(invocation, "--", name, error);
    return true;
}

/* Letters may be joined, and the last may carry its value: `-rS`, `-j4`. */
static bool take_short_flags(struct argument_parser *parser, const char *letters,
                             struct error *error)
{
    struct invocation *invocation = parser->invocation;
    for (; *letters; letters++) {
        struct flag_use use =
            flag_find_letter(command_flags(invocation), invocation->flags, *letters);
        if (!use.flag)
            use = flag_find_letter(all_settings, &invocation->settings, *letters);
        if (!use.flag && *letters == 'h')
            parser->parsed->request = REQUEST_HELP;
        else if (!use.flag)
            return refuse_flag(invocation, "-", (struct slice){letters, 1}, error);
        else if (flag_arity(use.flag) > 0)
            return take_values(parser, use, letters[1] ? letters + 1 : NULL, error);
        else if (!take_values(parser, use, NULL, error))
            return false;
    }
    return true;
}

static bool take_word(struct argument_parser *parser, const char *word, struct error *error)
{
    const struct command *command = parser->invocation->command;
    if (!command)
        return take_command_word(parser, word, error);
    if (!command->operands)
        return error_set(error, "'kiln %s' takes no argument such as '%s'", command->name, word);
    strings_add(&parser->invocation->operands, word);
    return true;
}

bool arguments_parse(const char *const *arguments, struct invocation *invocation,
                     struct parsed_arguments *parsed, struct error *error)
{
    struct argument_parser parser = {arguments, invocation, parsed};
    bool takes_flags = true;
    bool going = true;
    while (going && *parser.next) {
        const char *word = *parser.next++;
        if (takes_flags && text_equal(word, "--"))
            takes_flags = false;
        else if (takes_flags && text_starts_with(word, "--"))
            going = take_long_flag(&parser, word + 2, error);
        else if (takes_flags && word[0] == '-' && isalpha((unsigned char)word[1]))
            going = take_short_flags(&parser, word + 1, error);
        else
            going = take_word(&parser, word, error);
    }
    if (!going || parsed->request != REQUEST_RUN || invocation->command)
        return going;
    if (parsed->family) {
        error_set(error, "'kiln %s' needs a subcommand", parsed->family);
        return error_hint(error, "'kiln %s --help' lists them", parsed->family);
    }
    parsed->request = REQUEST_HELP;
    return true;
}
