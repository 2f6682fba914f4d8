#include "store/cache/narinfo.h"

#include <ctype.h>
#include <inttypes.h>

#include "store/cache/delta/format.h"
#include "store/format/store_path.h"
#include "store/util/text.h"

char *narinfo_file_name(const char *path)
{
    return text_format("%.*s.narinfo", SLICE_PRINT(store_path_digest(path)));
}

bool narinfo_next_field(struct slice *rest, struct slice *name, struct slice *value)
{
    slice_skip_prefix(rest, "\xef\xbb\xbf");
    for (struct slice line; slice_next_line(rest, &line);) {
        line = slice_trim(line);
        if (line.length == 0)
            continue;
        *name = SLICE("");
        *value = line;
        slice_cut(line, ':', name, value);
        *value = slice_trim(*value);
        return true;
    }
    return false;
}

static bool is_made_of(struct slice text, const char *punctuation)
{
    for (size_t i = 0; i < text.length; i++) {
        if (!isalnum((unsigned char)text.data[i]) &&
            !(text.data[i] && strchr(punctuation, text.data[i])))
            return false;
    }
    return true;
}

/* No signature covers the URL. Without colons, escapes and dots that climb, it cannot lead to
 * another server or folder. Some servers that make archives on demand add a query. */
static bool stays_inside(struct slice url)
{
    struct slice query = SLICE(""), component;
    slice_cut(url, '?', &url, &query);
    if (url.length == 0 || !is_made_of(url, "-_.~+=/") || !is_made_of(query, "-_.~+=&%"))
        return false;
    while (slice_next_field(&url, '/', &component)) {
        if (component.length == 0 || component.data[0] == '.')
            return false;
    }
    return true;
}

static bool set_text(char **field, struct slice value, struct error *error)
{
    if (*field)
        return error_set(error, "it is given twice");
    *field = slice_copy(value);
    return true;
}

static bool parse_size(struct slice value, uint64_t *size, struct error *error)
{
    return (slice_to_unsigned(value, size) && *size < 1ULL << 60) ||
           error_set(error, "it is not a size");
}

static bool parse_references(struct slice value, struct strings *references, struct error *error)
{
    struct store_path path;
    for (struct slice word; slice_next_word(&value, &word);) {
        if (!store_path_from_base_name(word, &path, error))
            return false;
        strings_add(references, path.text);
    }
    return true;
}

/* The archive will do, so a line that is damaged, or of another version, is passed over. */
static void parse_delta(struct slice value, struct narinfo *narinfo)
{
    enum { VERSION, BASE, BASE_HASH, SIZE, URL, WORD_COUNT };
    struct slice words[WORD_COUNT];
    for (size_t i = 0; i < WORD_COUNT; i++)
        if (!slice_next_word(&value, &words[i]))
            return;
    AUTO_ERROR ignored = {0};
    struct narinfo_delta delta = {0};
    struct store_path base;
    uint64_t version;
    if (!slice_to_unsigned(words[VERSION], &version) || version != DELTA_VERSION ||
        !store_path_from_base_name(words[BASE], &base, &ignored) ||
        !hash_parse(words[BASE_HASH], HASH_SHA256, &delta.base_hash, &ignored) ||
        !parse_size(words[SIZE], &delta.size, &ignored) || !stays_inside(words[URL]) ||
        narinfo->deltas.count == NARINFO_DELTA_LIMIT)
        return;
    delta.base = text_copy(base.text);
    delta.url = slice_copy(words[URL]);
    VECTOR_PUSH(&narinfo->deltas, delta);
}

static bool parse_field(struct slice name, struct slice value, struct narinfo *narinfo,
                        struct error *error)
{
    struct path_info *info = &narinfo->info;
    struct store_path deriver;
    if (slice_is(name, "StorePath"))
        return set_text(&info->path, value, error);
    if (slice_is(name, "URL"))
        return stays_inside(value) ? set_text(&narinfo->url, value, error)
                                   : error_set(error, "it leads outside the cache");
    if (slice_is(name, "Compression") && value.length)
        return compression_parse(value, &narinfo->compression, error);
    if (slice_is(name, "FileHash"))
        return hash_parse(value, HASH_UNKNOWN, &narinfo->file_hash, error);
    if (slice_is(name, "FileSize"))
        return parse_size(value, &narinfo->file_size, error);
    if (slice_is(name, "NarHash"))
        return hash_parse(value, HASH_SHA256, &info->nar_hash, error);
    if (slice_is(name, "NarSize"))
        return parse_size(value, &info->nar_size, error);
    if (slice_is(name, "References"))
        return parse_references(value, &info->references, error);
    if (slice_is(name, "Deriver") && value.length && !slice_is(value, "unknown-deriver"))
        return store_path_from_base_name(value, &deriver, error) &&
               set_text(&info->deriver, slice_of(deriver.text), error);
    if (slice_is(name, "CA") && value.length)
        return set_text(&info->content_address, value, error);
    if (slice_is(name, "Sig") && value.length) {
        if (info->signatures.count == NARINFO_SIGNATURE_LIMIT)
            return error_set(error, "there are more than %d", NARINFO_SIGNATURE_LIMIT);
        if (memchr(value.data, ' ', value.length))
            return error_set(error, "it holds a space");
        strings_add_slice(&info->signatures, value);
    }
    if (slice_is(name, "KilnDelta"))
        parse_delta(value, narinfo);
    info->unsandboxed |= slice_is(name, "KilnUnsandboxed");
    return true;
}

/* Values turn up in messages, so they may not steer the terminal. */
static bool is_printable(struct slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (iscntrl((unsigned char)text.data[i]))
            return false;
    }
    return true;
}

bool narinfo_parse(struct slice text, const char *path, struct narinfo *narinfo,
                   struct error *error)
{
    *narinfo = (struct narinfo){.compression = COMPRESSION_BZIP2}; /* as the oldest caches have */
    struct path_info *info = &narinfo->info;
    for (struct slice name, value; narinfo_next_field(&text, &name, &value);) {
        if (name.length == 0 || !is_made_of(name, "-_") || !is_printable(value))
            return error_set(error, "its narinfo is not made of 'Name: value' lines");
        if (!parse_field(name, value, narinfo, error))
            return error_context(error, "its narinfo has a bad %.*s", SLICE_PRINT(name));
    }
    const char *missing = !info->path                               ? "StorePath"
                          : !narinfo->url                           ? "URL"
                          : info->nar_hash.algorithm != HASH_SHA256 ? "NarHash"
                          : info->nar_size == 0                     ? "NarSize"
                                                                    : NULL;
    if (missing)
        return error_set(error, "its narinfo has no %s", missing);
    if (!text_equal(info->path, path))
        return error_set(error, "its narinfo describes another path, '%.300s'", info->path);
    strings_make_set(&info->references);
    strings_make_set(&info->signatures);
    return true;
}

void narinfo_print(const struct narinfo *narinfo, struct buffer *text)
{
    const struct path_info *info = &narinfo->info;
    buffer_format(text, "StorePath: %s\nURL: %s\nCompression: %s\n", info->path, narinfo->url,
                  compression_name(narinfo->compression));
    if (narinfo->file_hash.algorithm != HASH_UNKNOWN)
        buffer_format(text, "FileHash: %s\n",
                      hash_text_prefixed(&narinfo->file_hash, HASH_BASE32).text);
    if (narinfo->file_size)
        buffer_format(text, "FileSize: %" PRIu64 "\n", narinfo->file_size);
    /* Nix needs the space after the colon even if nothing follows. */
    buffer_format(text, "NarHash: %s\nNarSize: %" PRIu64 "\nReferences: ",
                  hash_text_prefixed(&info->nar_hash, HASH_BASE32).text, info->nar_size);
    VECTOR_EACH (reference, &info->references)
        buffer_format(text, "%s%s", reference == info->references.items ? "" : " ",
                      store_path_base_name(*reference));
    buffer_append_char(text, '\n');
    if (info->deriver)
        buffer_format(text, "Deriver: %s\n", store_path_base_name(info->deriver));
    VECTOR_EACH (signature, &info->signatures)
        buffer_format(text, "Sig: %s\n", *signature);
    if (info->content_address)
        buffer_format(text, "CA: %s\n", info->content_address);
    if (info->unsandboxed)
        buffer_append_text(text, "KilnUnsandboxed: 1\n");
    VECTOR_EACH (delta, &narinfo->deltas)
        buffer_format(text, "KilnDelta: %d %s %s %" PRIu64 " %s\n", DELTA_VERSION,
                      store_path_base_name(delta->base),
                      hash_text_prefixed(&delta->base_hash, HASH_BASE32).text, delta->size,
                      delta->url);
}

bool narinfo_agree(const struct path_info *a, const struct path_info *b)
{
    AUTO_FREE char *first = path_info_fingerprint(a);
    AUTO_FREE char *second = path_info_fingerprint(b);
    return text_equal(first, second);
}

void narinfo_free(struct narinfo *narinfo)
{
    VECTOR_EACH (delta, &narinfo->deltas) {
        free(delta->base);
        free(delta->url);
    }
    free(narinfo->deltas.items);
    path_info_free(&narinfo->info);
    free(narinfo->url);
    *narinfo = (struct narinfo){0};
}
