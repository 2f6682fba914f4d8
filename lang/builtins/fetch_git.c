#include "lang/builtins/arguments.h"
#include "lang/eval/builtin.h"
#include "lang/eval/coerce.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/flake/source.h"
#include "store/util/text.h"

static struct git_request read_request(struct attrs *given, value location)
{
    arguments_check(given, "fetchGit",
                    (const char *[]){"url", "name", "ref", "rev", "allRefs", "shallow",
                                     "submodules", "exportIgnore", "narHash", "lastModified",
                                     "revCount", NULL});
    const char *url = coerce_string(location, COERCE_PLAIN)->bytes;
    struct git_request request = {
        .url = text_starts_with(url, "git+") ? url + strlen("git+") : url,
        .ref = argument_text(given, SYMBOL("ref"), NULL),
        .revision = argument_text(given, SYMBOL("rev"), NULL),
        .all_refs = argument_bool(given, SYMBOL("allRefs"), false),
        .shallow = argument_bool(given, SYMBOL("shallow"), false),
        .submodules = argument_bool(given, SYMBOL("submodules"), false),
    };
    request.export_ignore = argument_bool(given, SYMBOL("exportIgnore"), !request.submodules);
    if (request.url[0] != '/' && !strchr(request.url, ':'))
        fail("'%s' is neither a URL nor an absolute path", url);
    if (request.revision && !git_revision_is_valid(request.revision))
        fail("rev '%s' is not a full commit hash; give a branch or a tag as 'ref'",
             request.revision);
    return request;
}

/* Unlike fetchTree, it gives zeroes for what a working tree or a shallow clone lacks. */
static value describe(const struct host_checkout *checkout, const char *url, bool submodules)
{
    struct attrs_builder reference;
    attrs_begin(&reference);
    attrs_add(&reference, SYMBOL("type"), value_text("git"));
    attrs_add(&reference, SYMBOL("url"), value_text(url));
    attrs_add(&reference, SYMBOL("submodules"), value_bool(submodules));
    struct flake_source source = source_of_checkout(attrs_finish(&reference), checkout);
    source.locked = reference_with(source.locked, "revCount", value_int(checkout->commit.count));
    if (checkout->commit.is_dirty)
        source.locked =
            reference_with(source.locked, "rev", string_value(string_format("%040d", 0)));
    return source_describe(source);
}

BUILTIN(builtin_fetch_git, "fetchGit", 1, .parameters = "arguments", .strict = STRICT(0),
        .global = true,
        .doc =
            "Copies a commit of the Git repository at `url` to the store. `rev` is its full hash, "
            "or `ref` names a branch or tag; with neither, a local repository gives its tracked "
            "files as they are now. Also takes `name`, `submodules`, `shallow`, `allRefs`, "
            "`exportIgnore` and `narHash`, or just the URL. The result has `outPath`, `rev`, "
            "`shortRev`, `revCount`, `lastModified`, `lastModifiedDate` and `narHash`. Pure "
            "evaluation needs `rev` or `narHash`.")
{
    value argument = force(arguments[0]);
    bool is_set = value_tag(argument) == TAG_ATTRS;
    struct attrs *given = as_attrs(is_set ? argument : attrs_empty());
    struct git_request request =
        read_request(given, is_set ? attrs_require(given, SYMBOL("url")) : argument);
    const char *digits = argument_text(given, SYMBOL("narHash"), NULL);
    struct hash expected = digits ? argument_hash(digits, HASH_SHA256) : (struct hash){0};
    if (host_is_pure() && !request.revision && !digits)
        host_refuse(string_format("fetchGit needs a rev in pure evaluation"),
                    "pass the commit's full hash as 'rev', or use --impure");

    struct host_checkout checkout =
        host_fetch_git(request, argument_text(given, SYMBOL("name"), "source"));
    if (digits && !hash_equal(&expected, &checkout.tree.hash))
        fail("hash mismatch in '%s':\n  specified: %s\n  got:       %s",
             symbol_text(checkout.tree.path), hash_text(&expected, HASH_SRI).text,
             hash_text(&checkout.tree.hash, HASH_SRI).text);
    return describe(&checkout, request.url, request.submodules);
}
