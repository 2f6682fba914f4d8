#include "lang/flake/reference.h"

#include <inttypes.h>

#include "lang/eval/coerce.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/operators.h"
#include "store/fetch/git/git.h"
#include "store/fetch/url.h"
#include "store/util/text.h"

enum layout { LAYOUT_ID, LAYOUT_FORGE, LAYOUT_PATH, LAYOUT_URL };

/* The lists are of names, each between spaces. */
#define FLAGS " allRefs exportIgnore lfs shallow submodules unpack "
#define NUMBERS " lastModified revCount "
#define STAMPS " dir lastModified narHash rev revCount "
#define FORGE(name)                                                                       \
    {                                                                                     \
        name, LAYOUT_FORGE, name ":", " dir host narHash ref rev ", " dir host narHash ", \
            " owner repo ", " lastModified treeHash "                                     \
    }

static const struct kind {
    const char *type;
    enum layout layout;
    const char *prefix;   /* of the text */
    const char *read;     /* the parameters that become attributes */
    const char *written;  /* the attributes that become parameters */
    const char *required; /* attributes */
    const char *others;   /* the attributes that are allowed beside those read and required */
} kinds[] = {
    {"indirect", LAYOUT_ID, "flake:", " dir ", " dir ", " id ", " narHash ref rev "},
    FORGE("github"),
    FORGE("gitlab"),
    FORGE("sourcehut"),
    {"path", LAYOUT_PATH, "path:", STAMPS, STAMPS, " path ", ""},
    {"git", LAYOUT_URL, "git+", " allRefs dir exportIgnore lfs ref rev shallow submodules ",
     " dir exportIgnore lfs ref rev shallow submodules ", " url ",
     " dirtyRev dirtyShortRev lastModified name narHash revCount "},
    {"hg", LAYOUT_URL, "hg+", " dir ref rev ", " dir ref rev ", " url ", " name narHash revCount "},
    {"tarball", LAYOUT_URL, "tarball+", STAMPS, " dir narHash ", " url ", " name unpack "},
    {"file", LAYOUT_URL, "file+", STAMPS, " dir narHash ", " url ", " name unpack "},
};

static bool is_listed(const char *list, const char *name)
{
    return !strchr(name, ' ') && strstr(list, string_format(" %s ", name)->bytes);
}

static const struct kind *kind_named(const char *type)
{
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        if (text_equal(type, kinds[i].type))
            return &kinds[i];
    fail("there is no type of flake reference '%s'", type);
}

value reference_get(value reference, const char *name)
{
    return attrs_get(as_attrs(reference), symbol_from(name));
}

const char *reference_text(value reference, const char *name)
{
    value found = reference_get(reference, name);
    return found ? as_string(found)->bytes : NULL;
}

bool reference_flag(value reference, const char *name)
{
    return reference_get(reference, name) == VALUE_TRUE;
}

value reference_with(value reference, const char *name, value content)
{
    const struct attrs *before = as_attrs(reference);
    symbol key = symbol_from(name);
    struct attrs_builder after;
    attrs_begin(&after);
    for (uint32_t i = 0; i < attrs_count(before); i++)
        if (attrs_name(before, i) != key)
            attrs_add(&after, attrs_name(before, i), before->values[i]);
    if (content)
        attrs_add(&after, key, content);
    return attrs_finish(&after);
}

bool reference_is(value reference, const char *type)
{
    return text_equal(reference_text(reference, "type"), type);
}

bool reference_is_locked(value reference)
{
    if (reference_is(reference, "path") || reference_is(reference, "tarball") ||
        reference_is(reference, "file"))
        return reference_get(reference, "narHash");
    return reference_get(reference, "rev") && !reference_is(reference, "indirect");
}

bool reference_is_relative(value reference)
{
    return reference_is(reference, "path") && reference_text(reference, "path")[0] != '/';
}

/* Queries. */

static value decode(struct slice text)
{
    AUTO_FREE char *decoded = url_decode(text);
    return value_text(decoded);
}

static void append_encoded(struct text *text, const char *before, const char *plain,
                           const char *keep)
{
    AUTO_BUFFER encoded = {0};
    url_append_encoded(&encoded, slice_of(plain), keep);
    text_printf(text, "%s%s", before, buffer_text(&encoded));
}

/* Takes the query off `place`. */
static value take_query(struct slice *place)
{
    struct slice query = {0};
    slice_cut(*place, '?', place, &query);
    struct attrs_builder parameters;
    attrs_begin(&parameters);
    for (struct slice pair, name, content; slice_next_field(&query, '&', &pair);)
        if (slice_cut(pair, '=', &name, &content))
            attrs_add(&parameters, string_symbol(as_string(decode(name))), decode(content));
    return attrs_finish(&parameters);
}

/* In the order of their names; false ones are left out. */
static value with_query(struct slice place, value query)
{
    struct text text;
    text_begin(&text);
    text_append(&text, place.data, place.length);
    const struct attrs *parameters = as_attrs(query);
    const uint32_t *order = attrs_order(parameters);
    const char *separator = "?";
    for (uint32_t i = 0; i < attrs_count(parameters); i++) {
        value content = parameters->values[order[i]];
        if (content == VALUE_FALSE)
            continue;
        append_encoded(&text, separator, symbol_text(attrs_name(parameters, order[i])), ":@/?");
        if (content == VALUE_TRUE || value_type(content) == TYPE_INT)
            text_printf(&text, "=%" PRId64, content == VALUE_TRUE ? 1 : as_int(content));
        else
            append_encoded(&text, "=", as_string(content)->bytes, ":@/?");
        separator = "&";
    }
    return text_finish(&text);
}

const char *reference_address(value reference)
{
    const char *url = reference_text(reference, "url");
    struct slice place = slice_of(url);
    value query = take_query(&place);
    if (!reference_get(query, "dir"))
        return url;
    return as_string(with_query(place, reference_with(query, "dir", NULL)))->bytes;
}

bool reference_equal(value left, value right)
{
    if (reference_get(left, "url") && reference_get(right, "url")) {
        left = reference_with(left, "url", value_text(reference_address(left)));
        right = reference_with(right, "url", value_text(reference_address(right)));
    }
    return values_equal(left, right);
}

const char *reference_file_url(const char *path)
{
    struct text url;
    text_begin(&url);
    append_encoded(&url, "file://", path, ":@/");
    return as_string(text_finish(&url))->bytes;
}

/* From a set. */

static value checked_attribute(const char *name, value content)
{
    if (is_listed(FLAGS, name))
        return value_bool(force_bool(content));
    if (is_listed(NUMBERS, name)) {
        if (force_int(content) < 0)
            fail("the '%s' of a flake reference cannot be negative", name);
        return force(content);
    }
    bool is_path = value_tag(force(content)) == TAG_PATH;
    const char *text = is_path ? as_path(force(content))->bytes : force_string(content)->bytes;
    if (text_equal(name, "rev") && !git_revision_is_valid(text))
        fail("rev '%s' is not a full commit hash; give a branch or a tag as 'ref'", text);
    if (text_equal(name, "ref") &&
        (!*text || *text == '-' || strpbrk(text, " \t\n~^:?*[\\") || strstr(text, "..")))
        fail("'%s' is not the name of a branch or a tag", text);
    if (text_equal(name, "host") && (!*text || strpbrk(text, "/@?#\\: \t\n")))
        fail("'%s' is not the name of a host", text);
    return value_text(text);
}

/* Git also takes a path, and USER@HOST:PATH. */
static value repository_url(const char *url)
{
    if (url[0] == '/')
        return value_text(reference_file_url(url));
    struct slice host, path;
    if (!strstr(url, "://") && !text_starts_with(url, "file:") &&
        slice_cut(slice_of(url), ':', &host, &path)) {
        slice_skip_prefix(&path, "/");
        return string_value(string_format("ssh://%.*s/%s", SLICE_PRINT(host), path.data));
    }
    return value_text(text_starts_with(url, "git+") ? url + strlen("git+") : url);
}

value reference_from_set(value set)
{
    struct attrs *given = force_attrs(set);
    const struct kind *kind = kind_named(force_string(attrs_require(given, SYMBOL("type")))->bytes);
    struct attrs_builder checked;
    attrs_begin(&checked);
    for (uint32_t i = 0; i < attrs_count(given); i++) {
        const char *name = symbol_text(attrs_name(given, i));
        if (!text_equal(name, "type") && !is_listed(kind->read, name) &&
            !is_listed(kind->required, name) && !is_listed(kind->others, name))
            fail("a flake reference of type '%s' takes no attribute '%s'", kind->type, name);
        attrs_add(&checked, attrs_name(given, i), checked_attribute(name, given->values[i]));
    }
    value reference = attrs_finish(&checked);
    struct slice required = slice_of(kind->required);
    for (struct slice name; slice_next_word(&required, &name);)
        if (!attrs_get(as_attrs(reference), symbol_intern(name.data, name.length)))
            fail("a flake reference of type '%s' needs '%.*s'", kind->type, SLICE_PRINT(name));
    if (kind->layout == LAYOUT_FORGE && reference_get(reference, "ref") &&
        reference_get(reference, "rev"))
        fail("a flake reference of type '%s' takes 'ref' or 'rev', not both", kind->type);
    if (!reference_is(reference, "git"))
        return reference;
    return reference_with(reference, "url", repository_url(reference_text(reference, "url")));
}

/* From text. */

static value typed_parameter(const char *name, value content)
{
    struct slice text = slice_of(as_string(content)->bytes);
    uint64_t number = 0;
    if (is_listed(FLAGS, name))
        return value_bool(slice_is(text, "1"));
    if (!is_listed(NUMBERS, name))
        return content;
    if (!slice_to_unsigned(text, &number) || number > INT64_MAX)
        fail("the parameter '%s' of a flake reference must be a number", name);
    return value_int((int64_t)number);
}

static bool is_revision(struct slice text)
{
    return text.length == 40 && strspn(text.data, "0123456789abcdefABCDEF") >= 40;
}

static bool names_archive(struct slice place)
{
    struct slice endings = SLICE(".zip .tar .tgz .tar.gz .tar.xz .tar.bz2 .tar.zst");
    for (struct slice ending; slice_next_word(&endings, &ending);)
        if (place.length > ending.length &&
            memcmp(place.data + place.length - ending.length, ending.data, ending.length) == 0)
            return true;
    return false;
}

/* Takes the prefix off `place`, if it has one. */
static const struct kind *take_kind(struct slice *place, bool is_flake)
{
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        if (slice_skip_prefix(place, kinds[i].prefix))
            return &kinds[i];
    if (text_starts_with(place->data, "git://"))
        return kind_named("git");
    if (url_has_scheme(place->data, "http") || url_has_scheme(place->data, "https") ||
        text_starts_with(place->data, "file:"))
        return is_flake || names_archive(*place) ? kind_named("tarball") : kind_named("file");
    size_t first = strcspn(place->data, "/:?");
    bool is_path = *place->data == '.' || *place->data == '/';
    return is_path && place->data[first] != ':' ? kind_named("path") : kind_named("indirect");
}

static bool next_segment(struct slice *place, struct slice *segment)
{
    bool found = slice_next_field(place, '/', segment) && segment->length > 0;
    while (slice_skip_prefix(place, "/"))
        continue;
    return found;
}

/* Reads ID[/REF][/REV] or OWNER/REPO[/REF or /REV]. */
static bool add_segments(struct attrs_builder *result, enum layout layout, struct slice place,
                         value parameters)
{
    struct slice first = {0}, second = {0};
    if (!next_segment(&place, &first))
        return false;
    if (layout == LAYOUT_FORGE) {
        if (!next_segment(&place, &second))
            return false;
        attrs_add(result, SYMBOL("owner"), decode(first));
        attrs_add(result, SYMBOL("repo"), decode(second));
        int choices = (place.length > 0) + (reference_get(parameters, "ref") != NULL) +
                      (reference_get(parameters, "rev") != NULL);
        if (choices > 1)
            return false;
    } else {
        if (strchr("0123456789_-", *first.data) || strcspn(first.data, ".:%+@") < first.length)
            return false;
        attrs_add(result, SYMBOL("id"), decode(first));
        if (slice_cut(place, '/', &second, &place)) {
            attrs_add(result, SYMBOL("ref"), decode(second));
            if (!is_revision(place))
                return false;
        }
    }
    slice_skip_suffix(&place, "/");
    if (place.length)
        attrs_add(result, is_revision(place) ? SYMBOL("rev") : SYMBOL("ref"), decode(place));
    return true;
}

/* Repeated slashes count as one. */
static value path_in(struct slice place, bool is_encoded)
{
    struct text path;
    text_begin(&path);
    for (size_t i = 0; i < place.length; i++)
        if (i == 0 || place.data[i] != '/' || place.data[i - 1] != '/')
            text_append_char(&path, place.data[i]);
    return is_encoded ? decode((struct slice){path.bytes, path.length}) : text_finish(&path);
}

value reference_parse(const char *text, bool is_flake)
{
    struct slice place = slice_of(text);
    value parameters = take_query(&place);
    const struct kind *kind = take_kind(&place, is_flake);
    bool is_bare_path = kind->layout == LAYOUT_PATH && place.data == text;

    struct attrs_builder result, others;
    attrs_begin(&result);
    attrs_begin(&others);
    attrs_add(&result, SYMBOL("type"), value_text(kind->type));
    for (uint32_t i = 0; i < attrs_count(as_attrs(parameters)); i++) {
        symbol name = attrs_name(as_attrs(parameters), i);
        value content = as_attrs(parameters)->values[i];
        if (is_listed(kind->read, symbol_text(name)))
            attrs_add(&result, name, typed_parameter(symbol_text(name), content));
        else if (!is_listed(kind->others, symbol_text(name)) || !strstr(kind->others, "unpack"))
            attrs_add(&others, name, content);
    }
    bool valid = place.length > 0 && !strpbrk(text, is_bare_path ? "#" : "# ");
    if (kind->layout == LAYOUT_PATH) {
        attrs_add(&result, SYMBOL("path"), path_in(place, !is_bare_path));
        valid = valid && others.count == 0;
    } else if (kind->layout == LAYOUT_URL) {
        attrs_add(&result, SYMBOL("url"), with_query(place, attrs_finish(&others)));
    } else {
        valid = valid && add_segments(&result, kind->layout, place, parameters);
    }
    if (!valid)
        fail("'%s' is not a flake reference", text);
    return reference_from_set(attrs_finish(&result));
}

/* To text. */

static void append_segments(struct text *text, value reference)
{
    static const char *const names[] = {"id", "owner", "repo", "ref", "rev"};
    const char *separator = "";
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (reference_get(reference, names[i])) {
            append_encoded(text, separator, reference_text(reference, names[i]), ":@");
            separator = "/";
        }
    }
}

const char *reference_print(value reference)
{
    const struct kind *kind = kind_named(reference_text(reference, "type"));
    value query = attrs_empty();
    struct text text;
    text_begin(&text);
    if (kind->layout == LAYOUT_URL) {
        struct slice url = slice_of(reference_text(reference, "url"));
        query = take_query(&url);
        bool marked = is_listed(" git hg ", kind->type) && !text_starts_with(url.data, "git://");
        text_printf(&text, "%s%.*s", marked ? kind->prefix : "", SLICE_PRINT(url));
    } else if (kind->layout == LAYOUT_PATH) {
        append_encoded(&text, kind->prefix, reference_text(reference, "path"), ":@/");
    } else {
        text_append_text(&text, kind->prefix);
        append_segments(&text, reference);
    }
    const struct attrs *parts = as_attrs(reference);
    for (uint32_t i = 0; i < attrs_count(parts); i++)
        if (is_listed(kind->written, symbol_text(attrs_name(parts, i))))
            query = reference_with(query, symbol_text(attrs_name(parts, i)), parts->values[i]);
    return as_string(with_query((struct slice){text.bytes, text.length}, query))->bytes;
}

const char *reference_show(value reference)
{
    if (reference_get(reference, "url")) {
        char *redacted = url_redact(reference_text(reference, "url"));
        value url = value_text(redacted);
        free(redacted);
        reference = reference_with(reference, "url", url);
    }
    if (reference_get(reference, "rev"))
        reference = reference_with(reference, "narHash", NULL);
    return reference_print(reference_with(reference, "lastModified", NULL));
}
