#include "lang/builtins/regex/regex.h"
#include "lang/eval/call.h"
#include "lang/eval/evaluator.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/print.h"
#include "lang/eval/word_map.h"
#include "lang/host/workers.h"
#include "src/output/terminal.h"
#include "src/project/registry_search.h"
#include "src/resolve/evaluation.h"
#include "store/util/json.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

struct search_flags {
    struct evaluation_flags evaluation;
    struct strings excluded;
    bool json;
    struct registry_search_flags registries;
};

struct search_pattern {
    struct regex *regex;
    bool wanted; /* else it excludes */
};

struct package_search {
    struct invocation *invocation;
    VECTOR(struct search_pattern) patterns;
    struct regex_search *matcher;
    json_t *results; /* by attribute path, in the order of finding */
};

/* One attribute on the way through the package set. */
struct search_place {
    struct package_search *search;
    struct word_map *visited;
    const char *path;
    value content;
    struct text *matches; /* the path, name, version and description of each, with a NUL each */
};

static const char *text_at(struct attrs *attrs, symbol name)
{
    value member = attrs ? attrs_get(attrs, name) : NULL;
    return member && value_tag(force(member)) == TAG_STRING ? force_string(member)->bytes : NULL;
}

static struct attrs *attrs_at(struct attrs *attrs, symbol name)
{
    value member = attrs_get(attrs, name);
    return member && value_tag(force(member)) == TAG_ATTRS ? force_attrs(member) : NULL;
}

static char *lower_case(const char *text)
{
    char *lowered = slice_copy(slice_of(text));
    for (char *byte = lowered; *byte; byte++) {
        *byte = (char)tolower((unsigned char)*byte);
    }
    return lowered;
}

static bool occurs_in(struct package_search *search, const struct regex *regex, const char *text)
{
    AUTO_FREE char *lowered = lower_case(text);
    regex_search_begin(search->matcher, regex, lowered, strlen(lowered));
    return regex_search_next(search->matcher) == REGEX_FOUND;
}

static void consider(const struct search_place *place, struct attrs *package)
{
    struct package_search *search = place->search;
    value parse_name = attrs_require(force_attrs(evaluator_globals()), SYMBOL("__parseDrvName"));
    struct attrs *parts = force_attrs(call(parse_name, attrs_require(package, SYMBOL("name"))));
    const char *name = text_at(parts, SYMBOL("name"));
    const char *version = text_at(parts, SYMBOL("version"));
    const char *description = text_at(attrs_at(package, SYMBOL("meta")), SYMBOL("description"));
    description = description ? description : "";
    VECTOR_EACH (pattern, &search->patterns) {
        bool occurs = occurs_in(search, pattern->regex, place->path) ||
                      occurs_in(search, pattern->regex, name) ||
                      occurs_in(search, pattern->regex, description);
        if (occurs != pattern->wanted) {
            return;
        }
    }
    const char *fields[] = {place->path, name, version, description};
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        text_append(place->matches, fields[i], strlen(fields[i]) + 1);
    }
}

static void visit(void *data);

/* Real sets hold packages that throw, as on other platforms, and those must not end a search. */
static void visit_member(size_t index, struct text *matches, void *data)
{
    const struct search_place *parent = data;
    struct attrs *attrs = as_attrs(parent->content);
    uint32_t place = attrs_order(attrs)[index];
    struct text path;
    text_begin(&path);
    text_printf(&path, "%s%s", parent->path, *parent->path ? "." : "");
    print_name(&path, attrs_name(attrs, place));
    struct search_place member = {parent->search, parent->visited,
                                  as_string(text_finish(&path))->bytes, attrs->values[place],
                                  matches};
    const struct failure *failure = failure_catch(visit, &member);
    if (failure) {
        report(parent->search->invocation->reporter, REPORT_DETAIL, "skipping %s: %s", member.path,
               failure->message);
    }
}

static void visit(void *data)
{
    const struct search_place *place = data;
    value content = force(place->content);
    if (value_tag(content) != TAG_ATTRS) {
        return;
    }
    struct attrs *attrs = as_attrs(content);
    value recurse = attrs_get(attrs, SYMBOL("recurseForDerivations"));
    if (attrs_is_derivation(attrs)) {
        consider(place, attrs);
    } else if ((!*place->path || (recurse && force_bool(recurse))) && !workers_decline() &&
               word_map_add(place->visited, (uintptr_t)attrs)) {
        struct activation level;
        activation_enter(&level, ACTIVATION_NESTED, NULL, 0);
        struct search_place parent = *place;
        parent.content = content;
        workers_map(attrs_count(attrs), visit_member, &parent, place->matches);
        activation_leave(&level);
    }
}

static void search_subject(void *data)
{
    struct package_search *search = data;
    const struct search_flags *flags = search->invocation->flags;
    bool named = flags->evaluation.file || flags->evaluation.expression;
    value subject = named ? evaluation_subject() : evaluation_load_file("<kiln>");
    subject = call_automatically(subject, as_attrs(evaluation_arguments()));
    struct text matches;
    text_begin(&matches);
    visit(&(struct search_place){search, &(struct word_map){0}, "", subject, &matches});
    for (const char *next = matches.bytes; next < matches.bytes + matches.length;) {
        const char *fields[4];
        for (size_t i = 0; i < ARRAY_LENGTH(fields); i++, next += strlen(next) + 1) {
            fields[i] = next;
        }
        json_object_set_new(search->results, fields[0],
                            json_pack("{ss ss ss}", "pname", fields[1], "version", fields[2],
                                      "description", fields[3]));
    }
}

static bool add_patterns(struct package_search *search, const struct strings *texts, bool wanted,
                         struct error *error)
{
    VECTOR_EACH (text, texts) {
        AUTO_FREE char *lowered = lower_case(*text);
        const char *problem = NULL;
        struct regex *regex = regex_compile(lowered, strlen(lowered), &problem);
        if (!regex) {
            return error_set(error, "invalid regular expression '%s': %s", *text, problem);
        }
        VECTOR_PUSH(&search->patterns, (struct search_pattern){regex, wanted});
    }
    return true;
}

static void print_results(json_t *results)
{
    bool colour = terminal_has_colour(STDOUT_FILENO);
    const char *path = NULL;
    json_t *package = NULL;
    json_object_foreach (results, path, package) {
        const char *version = json_text_at(package, "version");
        const char *description = json_text_at(package, "description");
        printf("* %s%s%s", colour ? STYLE_BOLD : "", path, colour ? STYLE_PLAIN : "");
        printf(*version ? " (%s)\n" : "%s\n", version);
        if (*description) {
            printf("  %s\n", description);
        }
    }
}

static void search_free(struct package_search *search)
{
    VECTOR_EACH (pattern, &search->patterns) {
        regex_free(pattern->regex);
    }
    free(search->patterns.items);
    regex_search_free(search->matcher);
    json_decref(search->results);
}

static bool run(struct invocation *invocation, struct error *error)
{
    struct search_flags *flags = invocation->flags;
    if (registry_search_is_wanted(&flags->registries))
        return flags->evaluation.file || flags->evaluation.expression || flags->excluded.count
                   ? error_set(error, "--file, --expr and --exclude are for package sets, not "
                                      "for a registry")
                   : registry_search(invocation, &flags->registries, flags->json, error);
    flags->evaluation.read_only = flags->evaluation.projectless = true;
    CLEANUP(search_free)
    struct package_search search = {invocation, .matcher = regex_search_new(),
                                    .results = json_object()};
    if (!add_patterns(&search, &invocation->operands, true, error) ||
        !add_patterns(&search, &flags->excluded, false, error) ||
        !evaluation_run(invocation, &flags->evaluation, search_subject, &search, error)) {
        return false;
    }
    if (flags->json) {
        json_print(search.results);
    } else if (json_object_size(search.results) > 0) {
        print_results(search.results);
    } else {
        error_set(error, "no package matches");
        return error_hint(error, "--conda, --pypi and --debian search the registries, and 'kiln "
                                 "add' takes any of their packages");
    }
    return true;
}

static const struct flag flags[] = {
    {"exclude", 'e', FLAG_REPEATED, offsetof(struct search_flags, excluded), .values = "REGEX",
     .help = "leave out the packages that match"},
    {"json", 0, FLAG_SWITCH, offsetof(struct search_flags, json), .help = "print JSON"},
    {.type = FLAG_GROUP,
     .offset = offsetof(struct search_flags, registries),
     .group = registry_search_flags_table},
    {.type = FLAG_GROUP,
     .offset = offsetof(struct search_flags, evaluation),
     .group = evaluation_flags_table},
    {0},
};

const struct command command_search = {
    .name = "search",
    .operands = "[REGEX...]",
    .summary = "find packages in the package set, conda-forge, PyPI or Debian",
    .description =
        "Lists the packages of <kiln>, or of --file, whose attribute, name or\n"
        "description matches every REGEX, in any letter case. It looks inside the sets\n"
        "that have 'recurseForDerivations = true', and skips what fails to evaluate.\n"
        "\n"
        "With --conda, --pypi or --debian, it lists the packages of those registries that\n"
        "have one of the words in their names. There a word is no REGEX, but may hold *.",
    .examples = "kiln search cuda\n"
                "kiln search --conda --pypi cupy\n"
                "kiln search 'nvcc|hipcc' --exclude 12.2 --json",
    .flags = flags,
    .flags_size = sizeof(struct search_flags),
    .run = run,
};
