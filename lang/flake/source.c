#include "lang/flake/source.h"

#include <time.h>

#include "lang/builtins/arguments.h"
#include "lang/builtins/from_json.h"
#include "lang/builtins/to_json.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/operators.h"
#include "lang/eval/print.h"
#include "store/util/text.h"

enum { SHORT_REVISION_LENGTH = 7 };

static const char *name_of(value reference)
{
    return reference_text(reference, "name") ?: "source";
}

static struct hash hash_stated(value reference)
{
    return argument_hash(reference_text(reference, "narHash"), HASH_SHA256);
}

/* Adds what was found, which must agree with what the reference says. */
static value confirm(value reference, const char *name, value found)
{
    value stated = reference_get(reference, name);
    if (stated && !values_equal(stated, found))
        fail("'%s' has the %s %s, not %s", reference_show(reference), name, print_briefly(found),
             print_briefly(stated));
    return reference_with(reference, name, found);
}

static value suggest(value reference, const char *name, value found)
{
    return reference_get(reference, name) ? reference : reference_with(reference, name, found);
}

static struct flake_source source_of(value reference, const struct host_tree *tree)
{
    struct hash stated = reference_get(reference, "narHash") ? hash_stated(reference) : tree->hash;
    if (!hash_equal(&stated, &tree->hash))
        host_refuse(string_format("hash mismatch in '%s':\n  specified: %s\n        got: %s",
                                  reference_show(reference_with(reference, "narHash", NULL)),
                                  hash_text(&stated, HASH_SRI).text,
                                  hash_text(&tree->hash, HASH_SRI).text),
                    "if it is an input and was meant to change, run 'kiln flake update NAME'");
    value hash = value_text(hash_text(&tree->hash, HASH_SRI).text);
    return (struct flake_source){reference_with(reference, "narHash", hash), tree->path};
}

static value abbreviate(const char *revision, const char *suffix)
{
    return string_value(string_format("%.*s%s", SHORT_REVISION_LENGTH, revision, suffix));
}

struct flake_source source_of_checkout(value reference, const struct host_checkout *checkout)
{
    const struct git_commit *commit = &checkout->commit;
    struct flake_source source = source_of(reference, &checkout->tree);
    value locked = confirm(source.locked, "lastModified", value_int(commit->time));
    if (!commit->is_dirty) {
        locked = reference_with(locked, "rev", value_text(commit->revision));
        if (commit->branch)
            locked = suggest(locked, "ref", value_text(commit->branch));
        if (commit->count)
            locked = confirm(locked, "revCount", value_int(commit->count));
    } else if (commit->revision) {
        value dirty = string_value(string_format("%s-dirty", commit->revision));
        locked = reference_with(locked, "dirtyRev", dirty);
        locked = reference_with(locked, "dirtyShortRev", abbreviate(commit->revision, "-dirty"));
    }
    return (struct flake_source){locked, source.path};
}

/* Each function below gets a reference without `dir`. With `is_locked`, only the path is wanted. */

static struct flake_source fetch_git(value reference, bool is_locked)
{
    if (reference_flag(reference, "lfs"))
        fail("'%s' asks for Git LFS, which kiln does not fetch", reference_show(reference));
    struct git_request request = {
        .url = reference_address(reference),
        .ref = reference_text(reference, "ref"),
        .revision = reference_text(reference, "rev"),
        .all_refs = reference_flag(reference, "allRefs"),
        .shallow = reference_flag(reference, "shallow"),
        .submodules = reference_flag(reference, "submodules"),
        .export_ignore = reference_flag(reference, "exportIgnore"),
        .name_branch = !is_locked,
    };
    struct host_checkout checkout = host_fetch_git(request, name_of(reference));
    return is_locked ? source_of(reference, &checkout.tree)
                     : source_of_checkout(reference, &checkout);
}

static struct flake_source fetch_mercurial(value reference)
{
    struct mercurial_request request = {reference_address(reference),
                                        reference_text(reference, "ref"),
                                        .revision = reference_text(reference, "rev")};
    struct mercurial_changeset found;
    struct host_tree tree = host_fetch_mercurial(request, name_of(reference), &found);
    reference = reference_with(reference, "ref", value_text(found.branch));
    if (found.revision)
        reference = confirm(reference_with(reference, "rev", value_text(found.revision)),
                            "revCount", value_int(found.number));
    return source_of(reference, &tree);
}

static struct flake_source fetch_path(value reference)
{
    if (reference_is_relative(reference))
        fail("'%s' is relative, which only an input of a flake may be", reference_show(reference));
    struct host_tree tree = host_copy_folder(host_absolute(reference_text(reference, "path")));
    return source_of(suggest(reference, "lastModified", value_int(tree.modified)), &tree);
}

/* A server may say which fixed address a moving one stands for: `<URL>; rel="immutable"`. */
static value immutable_in(const char *link)
{
    const char *end = strstr(link, ">; rel=\"immutable\"");
    const char *start = end ? memrchr(link, '<', (size_t)(end - link)) : NULL;
    if (!start || (!text_starts_with(start, "<https://") && !text_starts_with(start, "<http://")))
        return NULL;
    return reference_parse(string_format("%.*s", (int)(end - start - 1), start + 1)->bytes, true);
}

static struct flake_source fetch_address(value reference, bool is_locked)
{
    const char *url = reference_address(reference);
    const char *file = host_local_folder(url);
    if (file && !is_locked)
        host_observe(OBSERVED_CONTENTS, file);
    struct host_download download = {.url = file ? reference_file_url(file) : url,
                                     .name = name_of(reference),
                                     .unpack = reference_is(reference, "tarball"),
                                     .as_tree = true};
    const char *link = NULL;
    struct host_tree tree = host_download_tree(&download, &link);
    struct flake_source source = source_of(reference, &tree);
    if (!download.unpack || is_locked)
        return source;
    value locked = immutable_in(link) ?: reference;
    if (tree.modified)
        locked = suggest(locked, "lastModified", value_int(tree.modified));
    return source_of(locked, &tree);
}

static struct flake_source fetch_forge(value reference)
{
    struct forge_project project = {
        .kind = reference_is(reference, "github")   ? FORGE_GITHUB
                : reference_is(reference, "gitlab") ? FORGE_GITLAB
                                                    : FORGE_SOURCEHUT,
        .host = reference_text(reference, "host"),
        .owner = reference_text(reference, "owner"),
        .name = reference_text(reference, "repo"),
    };
    const char *revision = reference_text(reference, "rev");
    if (!revision) {
        /* A branch that has not moved costs no second download. */
        revision = host_find_forge_commit(&project, reference_text(reference, "ref"));
        return source_fetch(
            reference_with(reference_with(reference, "ref", NULL), "rev", value_text(revision)));
    }
    struct host_download download = {.url = reference_show(reference),
                                     .name = "source",
                                     .unpack = true,
                                     .project = &project,
                                     .revision = revision};
    struct host_tree tree = host_download_tree(&download, &(const char *){NULL});
    return source_of(suggest(reference, "lastModified", value_int(tree.modified)), &tree);
}

static struct flake_source fetch(value reference, bool is_locked)
{
    if (reference_is(reference, "indirect"))
        fail("'%s' is only a name, with no files to fetch", reference_show(reference));
    if (reference_is(reference, "git"))
        return fetch_git(reference, is_locked);
    if (reference_is(reference, "hg"))
        return fetch_mercurial(reference);
    if (reference_is(reference, "path"))
        return fetch_path(reference);
    return reference_get(reference, "url") ? fetch_address(reference, is_locked)
                                           : fetch_forge(reference);
}

static const struct string *json_of(value any)
{
    struct text text;
    text_begin(&text);
    to_json(&text, any, 0);
    return as_string(text_finish(&text));
}

/* A source is noted as the list of its two fields. */
static value note_of(struct flake_source source)
{
    return list_from((value[]){source.locked, symbol_value(source.path)}, 2);
}

static struct flake_source source_in(value note)
{
    const struct list *fields = force_list(note);
    if (fields->length != 2)
        fail("the note is damaged");
    return (struct flake_source){reference_from_set(fields->items[0]),
                                 string_symbol(force_string(fields->items[1]))};
}

struct recollection {
    const struct string *text;
    struct flake_source source;
};

static void read_note(void *data)
{
    struct recollection *recalled = data;
    struct flake_source source = source_in(from_json(recalled->text));
    if (store_path_is_well_formed(slice_of(symbol_text(source.path))) &&
        host_has_files(source.path))
        recalled->source = source;
}

/* What is on this machine is always looked at. What is not is taken to stay the same for a while.
 */
static struct flake_source fetch_or_recall(value reference, const char *key)
{
    const char *url = reference_text(reference, "url");
    if (reference_is(reference, "path") || (url && host_local_folder(url)))
        return fetch(reference, false);
    struct recollection recalled = {host_recall(key, !reference_is_locked(reference)), {0}};
    if (recalled.text && !failure_catch(read_note, &recalled) && recalled.source.path)
        return recalled.source;
    struct flake_source source = fetch(reference, false);
    host_remember(key, json_of(note_of(source)));
    return source;
}

static struct flake_source fetch_once(value reference, bool anew)
{
    value whole = reference_with(reference, "dir", NULL);
    const char *key = json_of(whole)->bytes;
    value note = anew ? NULL : *host_import_slot(key);
    if (!note) {
        note = note_of(fetch_or_recall(whole, key));
        *host_import_slot(key) = note;
    }
    struct flake_source source = source_in(note);
    source.locked = reference_with(source.locked, "dir", reference_get(reference, "dir"));
    return source;
}

struct flake_source source_fetch(value reference)
{
    return fetch_once(reference, false);
}

struct flake_source source_fetch_anew(value reference)
{
    return fetch_once(reference, true);
}

/* 0 unless the store or a binary cache has it. */
static symbol find_by_hash(value reference)
{
    struct hash hash = hash_stated(reference);
    symbol path = host_find_content(name_of(reference), false, &hash);
    return path && host_has_files(path) ? path : 0;
}

struct flake_source source_fetch_locked(value locked)
{
    if (!reference_get(locked, "narHash"))
        return source_fetch(locked);
    symbol path = find_by_hash(locked) ?: fetch(reference_with(locked, "dir", NULL), true).path;
    return (struct flake_source){locked, path};
}

bool source_is_complete(value reference)
{
    bool counts = reference_is(reference, "hg") ||
                  (reference_is(reference, "git") && !reference_flag(reference, "shallow"));
    bool is_dated = !reference_is(reference, "hg") && !reference_is(reference, "file");
    return reference_is_locked(reference) && reference_get(reference, "narHash") &&
           (!counts || reference_get(reference, "revCount")) &&
           (!is_dated || reference_get(reference, "lastModified"));
}

value source_describe(struct flake_source source)
{
    static const char *const copied[] = {"narHash",      "rev",      "revCount",
                                         "lastModified", "dirtyRev", "dirtyShortRev"};
    value locked = source.locked;
    struct attrs_builder result;
    attrs_begin(&result);
    attrs_add(&result, SYMBOL("outPath"), host_path_string(source.path));
    for (size_t i = 0; i < ARRAY_LENGTH(copied); i++)
        if (reference_get(locked, copied[i]))
            attrs_add(&result, symbol_from(copied[i]), reference_get(locked, copied[i]));
    if (reference_get(locked, "rev"))
        attrs_add(&result, SYMBOL("shortRev"), abbreviate(reference_text(locked, "rev"), ""));
    if (reference_is(locked, "git"))
        attrs_add(&result, SYMBOL("submodules"), value_bool(reference_flag(locked, "submodules")));
    value modified = reference_get(locked, "lastModified");
    if (modified) {
        char date[32] = "";
        struct tm parts;
        if (gmtime_r(&(time_t){as_int(modified)}, &parts))
            strftime(date, sizeof date, "%Y%m%d%H%M%S", &parts);
        attrs_add(&result, SYMBOL("lastModifiedDate"), value_text(date));
    }
    return attrs_finish(&result);
}

static value fetch_attribute(value reference, value name)
{
    value described = source_describe(source_fetch(reference));
    return attrs_require(as_attrs(described), string_symbol(as_string(name)));
}

static void defer(struct attrs_builder *missing, value reference, symbol name)
{
    attrs_add(missing, name, thunk_defer(fetch_attribute, reference, symbol_value(name)));
}

value source_fetch_described(value reference)
{
    if (source_is_complete(reference))
        return source_describe(source_fetch_locked(reference));
    bool is_git = reference_is(reference, "git");
    symbol path = 0;
    if ((is_git || reference_get(reference, "owner")) && reference_get(reference, "rev") &&
        reference_get(reference, "narHash"))
        path = find_by_hash(reference);
    if (!path)
        return source_describe(source_fetch(reference));
    struct attrs_builder missing;
    attrs_begin(&missing);
    defer(&missing, reference, SYMBOL("lastModified"));
    defer(&missing, reference, SYMBOL("lastModifiedDate"));
    if (is_git && !reference_flag(reference, "shallow"))
        defer(&missing, reference, SYMBOL("revCount"));
    return attrs_update(attrs_finish(&missing),
                        source_describe((struct flake_source){reference, path}));
}

const char *source_folder(value reference)
{
    const char *folder = NULL;
    if (reference_is(reference, "path"))
        folder = host_absolute(reference_text(reference, "path"));
    else if ((reference_is(reference, "git") || reference_is(reference, "hg")) &&
             !reference_get(reference, "ref") && !reference_get(reference, "rev"))
        folder = host_local_folder(reference_text(reference, "url"));
    if (!folder || host_probe(folder, &folder) != FILE_DIRECTORY ||
        text_starts_with(folder, STORE_DIRECTORY "/"))
        return NULL;
    bool is_bare = reference_is(reference, "git") &&
                   host_probe(string_format("%s/.git", folder)->bytes, NULL) == FILE_MISSING;
    return is_bare ? NULL : folder;
}
