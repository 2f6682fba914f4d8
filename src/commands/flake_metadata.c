#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "lang/builtins/to_json.h"
#include "src/output/terminal.h"
#include "src/resolve/flake/subject.h"

struct metadata_flags {
    struct evaluation_flags evaluation;
    bool json;
};

struct metadata_request {
    bool json;
    struct buffer printed;
};

static void add_if_any(struct attrs_builder *fields, const char *name, value content)
{
    if (content)
        attrs_add(fields, symbol_from(name), content);
}

static void print_json(const struct flake *flake, struct text *text)
{
    value locked = flake->source.locked;
    struct attrs_builder fields;
    attrs_begin(&fields);
    add_if_any(&fields, "description", flake->manifest.description);
    add_if_any(&fields, "original", flake->original);
    add_if_any(&fields, "originalUrl", value_text(reference_print(flake->original)));
    add_if_any(&fields, "resolved", flake->resolved);
    add_if_any(&fields, "resolvedUrl", value_text(reference_print(flake->resolved)));
    add_if_any(&fields, "locked", locked);
    add_if_any(&fields, "url", value_text(reference_print(locked)));
    add_if_any(&fields, "revision", reference_get(locked, "rev"));
    add_if_any(&fields, "dirtyRevision", reference_get(locked, "dirtyRev"));
    add_if_any(&fields, "revCount", reference_get(locked, "revCount"));
    add_if_any(&fields, "lastModified", reference_get(locked, "lastModified"));
    add_if_any(&fields, "path", symbol_value(flake->source.path));
    add_if_any(&fields, "locks", lock_describe(flake->lock));
    to_json(text, attrs_finish(&fields), 0);
    text_append_char(text, '\n');
}

static void print_field(struct text *text, const char *title, const char *content)
{
    if (content)
        text_printf(text, "%-15s%s\n", title, content);
}

static void print_input(struct lock_edge *edge, value path, void *text)
{
    text_printf(text, "%*s%s: %s\n", 2 * (int)as_list(path)->length, "", symbol_text(edge->name),
                lock_edge_show(edge));
}

static void print_plain(const struct flake *flake, struct text *text)
{
    value locked = flake->source.locked;
    value description = flake->manifest.description;
    value count = reference_get(locked, "revCount");
    value modified = reference_get(locked, "lastModified");
    char date[64] = "";
    struct tm parts;
    if (modified && gmtime_r(&(time_t){as_int(modified)}, &parts))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", &parts);
    print_field(text, "Resolved URL:", reference_show(flake->resolved));
    print_field(text, "Locked URL:", reference_is_locked(locked) ? reference_show(locked) : NULL);
    print_field(text, "Description:", description ? as_string(description)->bytes : NULL);
    print_field(text, "Path:", symbol_text(flake->source.path));
    print_field(text,
                "Revision:", reference_text(locked, "rev") ?: reference_text(locked, "dirtyRev"));
    print_field(text, "Revisions:", count ? string_format("%" PRId64, as_int(count))->bytes : NULL);
    print_field(text, "Last modified:", *date ? date : NULL);
    if (flake->lock->count > 0)
        text_append_text(text, "Inputs:\n");
    lock_walk(flake->lock, print_input, text);
}

static void describe(const struct flake *flake, void *data)
{
    struct metadata_request *request = data;
    struct text text;
    text_begin(&text);
    (request->json ? print_json : print_plain)(flake, &text);
    if (request->json)
        buffer_append(&request->printed, text.bytes, text.length);
    else
        terminal_append_printable(&request->printed, (struct slice){text.bytes, text.length},
                                  SIZE_MAX);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct metadata_flags *flags = invocation->flags;
    struct metadata_request request = {flags->json, {0}};
    bool succeeded = flake_command_run(invocation, &flags->evaluation, describe, &request, error);
    fputs(buffer_text(&request.printed), stdout);
    buffer_free(&request.printed);
    return succeeded;
}

#define FIELD(name) offsetof(struct metadata_flags, name)

static const struct flag flags[] = {
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print JSON"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = flake_command_flags_table},
    {0},
};

const struct command command_flake_metadata = {
    .name = "flake metadata",
    .operands = "[FLAKE]",
    .summary = "show a flake's revision, store path and inputs",
    .examples = "kiln flake metadata\n"
                "kiln flake metadata github:numtide/flake-utils --json",
    .flags = flags,
    .flags_size = sizeof(struct metadata_flags),
    .run = run,
};
