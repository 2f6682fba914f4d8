#include "lang/flake/registry.h"

#include "lang/builtins/from_json.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/operators.h"
#include "lang/flake/reference.h"
#include "lang/host/trees.h"

enum { REGISTRY_VERSION = 2, CHAIN_LIMIT = 100 };

static struct list *read_entries(const char *file)
{
    const char *path = host_local_folder(file) ?: host_absolute(file);
    const struct string *text = host_read_anywhere(path);
    if (!text)
        fail("the flake registry '%s' is not a file on this machine", file);
    struct attrs *registry = force_attrs(from_json(text));
    if (force_int(attrs_require(registry, SYMBOL("version"))) != REGISTRY_VERSION)
        fail("the flake registry '%s' is not of version %d", file, REGISTRY_VERSION);
    return force_list(attrs_require(registry, SYMBOL("flakes")));
}

/* "name/branch" is that branch of what "name" stands for. */
static value with_version(value target, value reference)
{
    value ref = reference_get(reference, "ref");
    value rev = reference_get(reference, "rev");
    if (!ref && !rev)
        return target;
    if (reference_get(target, "owner"))
        target = reference_with(reference_with(target, "ref", NULL), "rev", NULL);
    target = ref ? reference_with(target, "ref", ref) : target;
    return reference_from_set(rev ? reference_with(target, "rev", rev) : target);
}

static value look_up(const struct list *entries, value reference)
{
    value name = reference_with(reference_with(reference, "ref", NULL), "rev", NULL);
    for (size_t i = 0; i < entries->length; i++) {
        struct attrs *entry = force_attrs(entries->items[i]);
        value from = attrs_require(entry, SYMBOL("from"));
        if (values_equal(from, reference))
            return reference_from_set(attrs_require(entry, SYMBOL("to")));
        if (attrs_get(entry, SYMBOL("exact")) != VALUE_TRUE && values_equal(from, name))
            return with_version(reference_from_set(attrs_require(entry, SYMBOL("to"))), reference);
    }
    return NULL;
}

value registry_resolve(value reference)
{
    if (!reference_is(reference, "indirect"))
        return reference;
    const char *file = host_settings()->flake_registry;
    if (!file || !*file)
        host_refuse(string_format("'%s' is only a name, and kiln has no registry of flakes",
                                  reference_show(reference)),
                    "give its address, as in 'github:OWNER/REPOSITORY', or name a registry file "
                    "with the setting 'flake-registry'");
    struct note note;
    note_push(&note, 0, "while looking for '%s' in '%s'", reference_show(reference), file);
    const struct list *entries = read_entries(file);
    value directory = reference_get(reference, "dir");
    for (unsigned steps = 0; reference_is(reference, "indirect"); steps++) {
        if (steps == CHAIN_LIMIT)
            fail("the flake registry '%s' leads in a circle", file);
        value target = look_up(entries, reference_with(reference, "dir", NULL));
        if (!target)
            fail("'%s' is not in the flake registry '%s'", reference_show(reference), file);
        directory = reference_get(target, "dir") ?: directory;
        reference = target;
    }
    note_pop(&note);
    return reference_with(reference, "dir", directory);
}
