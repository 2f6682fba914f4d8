#include "lang/flake/location.h"

#include "lang/builtins/paths.h"
#include "lang/eval/failure.h"
#include "lang/flake/manifest.h"
#include "lang/flake/reference.h"
#include "lang/host/trees.h"
#include "store/util/text.h"

static bool has(const char *folder, const char *name)
{
    return host_probe(path_below(folder, name), NULL) != FILE_MISSING;
}

/* The nearest folder that has `name`, or NULL. The search ends at the top of a repository. */
static const char *nearest_with(const char *folder, const char *name)
{
    while (!has(folder, name)) {
        if (text_equal(folder, "/") || has(folder, ".git"))
            return NULL;
        folder = path_above(folder);
    }
    return folder;
}

/* A linked working tree does not have this file, so only the usual clone is told apart. */
static bool is_shallow(const char *repository)
{
    return has(repository, ".git/shallow");
}

static value in_folder(const char *folder, const char *query)
{
    struct store_path tree;
    bool in_store = store_path_containing(folder, &tree);
    const char *repository = in_store ? NULL : nearest_with(folder, ".git");
    const char *top = in_store ? symbol_text(symbol_from(tree.text)) : repository ?: folder;
    const char *url = reference_file_url(top);
    const char *text = repository ? string_format("git+%s%s", url, query)->bytes
                                  : string_format("path:%s%s", url + strlen("file:"), query)->bytes;
    value reference = reference_parse(text, true);
    if (repository && is_shallow(repository))
        reference = reference_with(reference, "shallow", VALUE_TRUE);
    const char *below = folder + strlen(top);
    return *below ? reference_with(reference, "dir", value_text(below + (*below == '/')))
                  : reference;
}

static value parse(const char *typed, bool needs_flake)
{
    bool has_scheme = typed[strcspn(typed, ":/")] == ':';
    if (has_scheme || (*typed != '.' && *typed != '/')) {
        value reference = reference_parse(typed, true);
        if (!reference_is(reference, "path"))
            return reference;
        return reference_with(reference, "path",
                              value_text(host_absolute(reference_text(reference, "path"))));
    }
    const char *query = strchrnul(typed, '?');
    const char *start = host_absolute(string_format("%.*s", (int)(query - typed), typed)->bytes);
    enum file_kind kind = host_probe(start, &start);
    if (kind == FILE_MISSING)
        fail("path '%s' does not exist", start);
    if (kind != FILE_DIRECTORY && text_ends_with(start, "/" FLAKE_FILE))
        start = path_above(start);
    if (!needs_flake)
        return in_folder(start, query);
    const char *folder = nearest_with(start, FLAKE_FILE);
    if (!folder)
        fail("there is no " FLAKE_FILE " in '%s' or above it", start);
    return in_folder(folder, query);
}

value location_parse(const char *typed)
{
    return parse(typed, true);
}

value location_parse_input(const char *typed)
{
    return parse(typed, false);
}
