/* Flakes and their references, as expressions reach them. The work is in lang/flake. */
#include "lang/eval/builtin.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/flake/flake.h"
#include "lang/flake/registry.h"
#include "store/util/text.h"

/* An expression has no folder that a bare path could start from. */
static value parse_absolute(const char *text)
{
    if (*text == '.')
        fail("'%s' is not a flake reference: a path must be absolute", text);
    return reference_parse(text, true);
}

static void check_purity(const char *builtin, value reference)
{
    if (host_is_pure() && !reference_is_locked(reference) &&
        (reference_is(reference, "indirect") || !reference_get(reference, "narHash")))
        host_refuse(string_format("%s cannot fetch '%s' in pure evaluation, since it may change",
                                  builtin, reference_show(reference)),
                    "give its 'rev' or its 'narHash', or use --impure");
}

BUILTIN(builtin_parse_flake_ref, "parseFlakeRef", 1, .parameters = "reference", .strict = STRICT(0),
        .doc = "The parts of a flake reference, as a set.\n\n"
               "    (builtins.parseFlakeRef \"github:me/tool/v1\").ref  # \"v1\"")
{
    return parse_absolute(force_plain_string(arguments[0])->bytes);
}

BUILTIN(builtin_flake_ref_to_string, "flakeRefToString", 1, .parameters = "parts",
        .strict = STRICT(0),
        .doc = "The opposite of `parseFlakeRef`.\n\n"
               "    builtins.flakeRefToString { type = \"path\"; path = \"/a\"; }  # \"path:/a\"")
{
    return value_text(reference_print(reference_from_set(arguments[0])));
}

BUILTIN(builtin_fetch_tree, "fetchTree", 1, .parameters = "reference", .strict = STRICT(0),
        .global = true,
        .doc = "Copies what a flake reference names to the store. It may be a URL, or a set as "
               "`parseFlakeRef` gives. The result has `outPath` and `narHash`, and whichever of "
               "`rev`, `shortRev`, `revCount`, `lastModified` and `lastModifiedDate` apply. A set "
               "of type `git` is `shallow` unless it says otherwise. Pure evaluation needs a `rev` "
               "or a `narHash`.")
{
    value given = force(arguments[0]);
    value reference = NULL;
    if (value_tag(given) == TAG_ATTRS) {
        reference = reference_from_set(given);
        if (reference_get(reference, "name") || reference_get(reference, "dir"))
            fail("fetchTree takes neither 'name' nor 'dir'");
        if (reference_is(reference, "git") && !reference_get(reference, "shallow"))
            reference = reference_with(reference, "shallow", VALUE_TRUE);
    } else {
        const char *url = force_string(given)->bytes;
        if (url[strcspn(url, ":/")] != ':')
            fail("'%s' is not a URL; a folder is named as in 'path:/a'", url);
        reference = reference_parse(url, true);
    }
    check_purity("fetchTree", reference);
    return source_fetch_described(registry_resolve(reference));
}

BUILTIN(builtin_get_flake, "getFlake", 1, .parameters = "reference", .strict = STRICT(0),
        .doc = "The outputs of a flake, together with its `inputs` and what `fetchTree` says of "
               "its files. No lock is written. Pure evaluation needs a `rev` or a `narHash` in the "
               "reference, and every input in the flake's lock.")
{
    value reference = parse_absolute(force_plain_string(arguments[0])->bytes);
    check_purity("getFlake", reference);
    struct flake flake = flake_open(reference, source_is_complete(reference));
    flake_lock(&flake, &(struct lock_options){.locked_only = host_is_pure()});
    return flake_call(&flake);
}
