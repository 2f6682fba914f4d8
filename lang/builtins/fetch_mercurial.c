#include "lang/builtins/arguments.h"
#include "lang/eval/builtin.h"
#include "lang/eval/coerce.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/host/trees.h"

enum { SHORT_REVISION_LENGTH = 12 };

BUILTIN(builtin_fetch_mercurial, "fetchMercurial", 1, .parameters = "arguments",
        .strict = STRICT(0), .global = true,
        .doc = "Copies a changeset of the Mercurial repository at `url` to the store. `rev` is its "
               "full ID, or names a branch, tag or bookmark; without it, a local repository gives "
               "its tracked files as they are now. Also takes `name`, or just the URL. The result "
               "has `outPath`, `branch`, `rev`, `shortRev` and `revCount`. Pure evaluation needs "
               "the full ID.")
{
    value argument = force(arguments[0]);
    bool is_set = value_tag(argument) == TAG_ATTRS;
    struct attrs *given = as_attrs(is_set ? argument : attrs_empty());
    arguments_check(given, "fetchMercurial", (const char *[]){"url", "name", "rev", NULL});
    value location = is_set ? attrs_require(given, SYMBOL("url")) : argument;
    struct mercurial_request request = {.url = coerce_string(location, COERCE_PLAIN)->bytes};
    if (request.url[0] != '/' && !strchr(request.url, ':'))
        fail("'%s' is neither a URL nor an absolute path", request.url);
    const char *wanted = argument_text(given, SYMBOL("rev"), NULL);
    if (wanted && git_revision_is_valid(wanted))
        request.revision = wanted;
    else
        request.ref = wanted;
    if (host_is_pure() && !request.revision)
        host_refuse(string_format("fetchMercurial needs a rev in pure evaluation"),
                    "pass the changeset's full ID as 'rev', or use --impure");

    struct mercurial_changeset found;
    struct host_tree tree =
        host_fetch_mercurial(request, argument_text(given, SYMBOL("name"), "source"), &found);
    const char *revision = found.revision ?: string_format("%040d", 0)->bytes;
    struct attrs_builder result;
    attrs_begin(&result);
    attrs_add(&result, SYMBOL("outPath"), host_path_string(tree.path));
    attrs_add(&result, SYMBOL("branch"), value_text(found.branch));
    attrs_add(&result, SYMBOL("rev"), value_text(revision));
    attrs_add(&result, SYMBOL("shortRev"), value_string(revision, SHORT_REVISION_LENGTH, 0));
    if (found.revision)
        attrs_add(&result, SYMBOL("revCount"), value_int(found.number));
    return attrs_finish(&result);
}
