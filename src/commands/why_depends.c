#include <fcntl.h>
#include <stdio.h>

#include "src/resolve/chosen_paths.h"
#include "store/format/mentions.h"
#include "store/local/gc/roots.h"
#include "store/util/json.h"
#include "store/util/map.h"
#include "store/util/text.h"

struct why_depends_flags {
    bool all;
    bool precise;
    bool derivation;
    bool json;
    struct evaluation_flags evaluation;
};

#define FIELD(name) offsetof(struct why_depends_flags, name)

static const struct flag why_depends_flags_table[] = {
    {"all", 'a', FLAG_SWITCH, FIELD(all), .help = "show every chain, not only a shortest one"},
    {"precise", 0, FLAG_SWITCH, FIELD(precise), .help = "show the files that hold each reference"},
    {"derivation", 0, FLAG_SWITCH, FIELD(derivation),
     .help = "ask about the .drv files, which shows what is needed to build"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the references as JSON"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

/* A path from which the dependency can be reached. */
struct dependency_node {
    const struct path_info *info;
    size_t distance;
    const struct dependency_node *nearest; /* the next step of a shortest chain */
    bool shown;
};

/* A path whose references are being shown. */
struct print_frame {
    const struct dependency_node *node;
    struct strings next; /* the references that lead on */
    size_t done;
    struct mentions mentions;
    size_t indent; /* the length of its children's indentation */
};

struct mention_survey {
    const struct why_depends_flags *flags;
    struct store *store;
    struct path_infos closure;
    struct dependency_node *nodes;
    struct map leading; /* path to node */
    VECTOR(struct print_frame) frames;
    struct buffer indent;
    json_t *edges;
};

static void pop_frame(struct mention_survey *survey)
{
    struct print_frame *frame = &survey->frames.items[--survey->frames.count];
    strings_free(&frame->next);
    mentions_free(&frame->mentions);
}

static void survey_free(struct mention_survey *survey)
{
    while (survey->frames.count > 0)
        pop_frame(survey);
    free(survey->frames.items);
    path_infos_free(&survey->closure);
    free(survey->nodes);
    map_free(&survey->leading);
    buffer_free(&survey->indent);
    json_decref(survey->edges);
}

/* References come first in the closure, so one pass finds every distance. */
static void measure(struct mention_survey *survey, const char *dependency)
{
    survey->nodes = memory_zeroed(survey->closure.count, sizeof *survey->nodes);
    for (size_t i = 0; i < survey->closure.count; i++) {
        struct dependency_node *node = &survey->nodes[i];
        node->info = &survey->closure.items[i];
        VECTOR_EACH (reference, &node->info->references) {
            const struct dependency_node *next = map_get(&survey->leading, *reference);
            if (next && (!node->nearest || next->distance < node->nearest->distance))
                node->nearest = next;
        }
        node->distance = node->nearest ? node->nearest->distance + 1 : 0;
        if (node->nearest || text_equal(node->info->path, dependency))
            map_put(&survey->leading, node->info->path, node);
    }
}

static bool push_frame(struct mention_survey *survey, struct dependency_node *node,
                       struct error *error)
{
    node->shown = true;
    VECTOR_PUSH(&survey->frames, (struct print_frame){node, .indent = survey->indent.length});
    struct print_frame *frame = &survey->frames.items[survey->frames.count - 1];
    VECTOR_EACH (reference, &node->info->references) {
        const struct dependency_node *next = map_get(&survey->leading, *reference);
        if (next && next != node && (survey->flags->all || next == node->nearest))
            strings_add(&frame->next, *reference);
    }
    AUTO_FREE char *tree = store_physical_path(survey->store, node->info->path);
    return !survey->flags->precise || frame->next.count == 0 ||
           mentions_find(AT_FDCWD, tree, &frame->next, &frame->mentions, error);
}

static void show_edge(struct mention_survey *survey, const struct print_frame *frame,
                      const struct dependency_node *to)
{
    const char *path = to->info->path;
    bool last = frame->done == frame->next.count;
    json_t *files = json_array();
    json_array_append_new(survey->edges, json_pack("{ss, ss, so}", "from", frame->node->info->path,
                                                   "to", path, "files", files));
    buffer_truncate(&survey->indent, frame->indent);
    if (!survey->flags->json)
        printf("%s%s%s%s\n", buffer_text(&survey->indent), last ? "└── " : "├── ", path,
               to->shown && to->nearest ? " (see above)" : "");
    buffer_append_text(&survey->indent, last ? "    " : "│   ");
    VECTOR_EACH (mention, &frame->mentions) {
        if (!text_equal(mention->path, path))
            continue;
        json_array_append_new(files, json_string(mention->file));
        if (!survey->flags->json)
            printf("%sin %s: %s\n", buffer_text(&survey->indent),
                   mention->file[0] ? mention->file : store_path_name(frame->node->info->path),
                   mention->excerpt);
    }
}

static bool show_chains(struct mention_survey *survey, struct dependency_node *start,
                        struct error *error)
{
    if (!survey->flags->json)
        puts(start->info->path);
    if (!push_frame(survey, start, error))
        return false;
    while (survey->frames.count > 0) {
        struct print_frame *frame = &survey->frames.items[survey->frames.count - 1];
        if (frame->done == frame->next.count) {
            pop_frame(survey);
            continue;
        }
        struct dependency_node *next = map_get(&survey->leading, frame->next.items[frame->done++]);
        show_edge(survey, frame, next);
        if (!next->shown && !push_frame(survey, next, error))
            return false;
    }
    return true;
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct why_depends_flags *flags = invocation->flags;
    char **operands = invocation->operands.items;
    if (invocation->operands.count != 2)
        return error_set(error, "'kiln why-depends' needs a package and a dependency");
    AUTO_FREE char *package = NULL;
    AUTO_FREE char *dependency = NULL;
    if (!invocation_chosen_path(invocation, &flags->evaluation, operands[0], flags->derivation,
                                &package, error) ||
        !invocation_chosen_path(invocation, &flags->evaluation, operands[1], flags->derivation,
                                &dependency, error))
        return false;
    CLEANUP(survey_free)
    struct mention_survey survey = {flags, invocation->store, .edges = json_array()};
    if ((flags->precise && !store_add_temporary_root(survey.store, package, error)) ||
        !store_query_closure(survey.store, &(struct strings){&package, .count = 1}, &survey.closure,
                             error))
        return false;
    measure(&survey, dependency);
    struct dependency_node *start = map_get(&survey.leading, package);
    if (!start)
        report(invocation->reporter, REPORT_NOTICE, "'%s' does not depend on '%s'", package,
               dependency);
    else if (!show_chains(&survey, start, error))
        return false;
    if (flags->json)
        json_print(survey.edges);
    return true;
}

const struct command command_why_depends = {
    .name = "why-depends",
    .operands = "PACKAGE DEPENDENCY",
    .summary = "show why one path is in the closure of another",
    .description = "Both are installables. The package must be in the store.",
    .examples = "kiln why-depends -f '<kiln>' examples.cuda-saxpy cuda.cudart\n"
                "kiln why-depends --all --precise ./result /nix/store/...-glibc-2.28",
    .flags = why_depends_flags_table,
    .flags_size = sizeof(struct why_depends_flags),
    .run = run,
};
