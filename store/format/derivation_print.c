/* The text of a .drv file, and the two variations of it that are hashed. */
#include <emmintrin.h>

#include "store/format/derivation_hash.h"
#include "store/util/encoding.h"
#include "store/util/hash_pair.h"
#include "store/util/text.h"

/* Where the values of the outputs' variables were left out of a text. */
struct gap {
    size_t offset;
    size_t output; /* its index */
};

/* The long parts of a derivation, printed once for all three texts. */
struct parts {
    struct buffer identities; /* which stand for the inputs */
    struct buffer tail;       /* all that follows the inputs */
    VECTOR(struct gap) gaps;  /* in the tail */
};

static void parts_free(struct parts *parts)
{
    buffer_free(&parts->identities);
    buffer_free(&parts->tail);
    free(parts->gaps.items);
}

/* A path or a name, which has nothing to escape, after `before`. */
static void print_word(struct buffer *text, char before, const char *word)
{
    size_t length = strlen(word);
    char *start = buffer_reserve(text, length + 3);
    char *next = start;
    if (before)
        *next++ = before;
    *next++ = '"';
    next = mempcpy(next, word, length);
    *next++ = '"';
    buffer_advance(text, (size_t)(next - start));
}

/* What follows the backslash. */
static const char escapes[256] = {
    ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};

/* A bit for each of sixteen bytes that needs an escape. */
static unsigned find_specials(__m128i bytes)
{
    __m128i found = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'));
    found |=
        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n'));
    found |=
        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\r')) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\t'));
    return (unsigned)_mm_movemask_epi8(found);
}

/* Most of a derivation is scripts and lists of paths, which pass here sixteen bytes at a time. */
static void print_string(struct buffer *text, char before, const char *string)
{
    size_t length = strlen(string);
    const char *end = string + length;
    char *start = buffer_reserve(text, 2 * length + 3);
    char *next = start;
    if (before)
        *next++ = before;
    *next++ = '"';
    while (string < end) {
        if ((size_t)(end - string) >= sizeof(__m128i)) {
            __m128i bytes = _mm_loadu_si128((const __m128i *)string);
            size_t plain = (size_t)__builtin_ctz(find_specials(bytes) | 1U << sizeof bytes);
            _mm_storeu_si128((__m128i *)next, bytes);
            next += plain;
            string += plain;
            if (plain == sizeof bytes)
                continue;
        }
        char byte = *string++, escaped = escapes[(unsigned char)byte];
        if (escaped)
            *next++ = '\\';
        *next++ = (char)(escaped ?: byte);
    }
    *next++ = '"';
    buffer_advance(text, (size_t)(next - start));
}

static char separator(size_t index)
{
    return index ? ',' : '\0';
}

static void print_words(struct buffer *text, const char *const *words, size_t count)
{
    buffer_append_text(text, ",[");
    for (size_t i = 0; i < count; i++)
        print_word(text, separator(i), words[i]);
    buffer_append_char(text, ']');
}

static void start_tuple(struct buffer *text, size_t index)
{
    buffer_append_text(text, index ? ",(" : "(");
}

/* All that precedes the inputs. */
static void print_head(struct buffer *text, const struct derivation *derivation, bool blank)
{
    const struct content_address *fixed = &derivation->fixed;
    buffer_append_text(text, "Derive([");
    for (size_t i = 0; i < derivation->outputs.count; i++) {
        start_tuple(text, i);
        print_word(text, '\0', derivation->outputs.items[i].name);
        print_word(text, ',', blank ? "" : derivation->outputs.items[i].path);
        if (derivation_is_fixed(derivation))
            buffer_format(text, ",\"%s%s\",\"%s\")", fixed->method == CONTENT_NAR ? "r:" : "",
                          hash_algorithm_name(fixed->hash.algorithm),
                          hash_text(&fixed->hash, HASH_BASE16).text);
        else
            buffer_append_text(text, ",\"\",\"\")");
    }
    buffer_append_text(text, "],[");
}

static void print_inputs(struct buffer *text, const struct derivation *derivation)
{
    for (size_t i = 0; i < derivation->inputs.count; i++) {
        const struct derivation_input *input = &derivation->inputs.items[i];
        start_tuple(text, i);
        print_word(text, '\0', input->path);
        print_words(text, input->outputs.items, input->outputs.count);
        buffer_append_char(text, ')');
    }
}

struct used_output {
    const struct derivation_identity *identity;
    const char *name;
};

static int compare_identities(const struct used_output *a, const struct used_output *b)
{
    return memcmp(a->identity, b->identity, sizeof *a->identity);
}

static int compare_used_outputs(const void *left, const void *right)
{
    const struct used_output *a = left;
    const struct used_output *b = right;
    int order = compare_identities(a, b);
    return order ? order : strcmp(a->name, b->name);
}

/* Inputs with the same identity become one, which needs the outputs of all of them. */
static void print_identities(struct buffer *text, const struct derivation *derivation,
                             const struct derivation_identity *identities)
{
    AUTO_VECTOR(struct used_output) used = {0};
    for (size_t i = 0; i < derivation->inputs.count; i++)
        VECTOR_EACH (name, &derivation->inputs.items[i].outputs)
            VECTOR_PUSH(&used, (struct used_output){&identities[i], *name});
    if (used.count == 0)
        return;
    qsort(used.items, used.count, sizeof *used.items, compare_used_outputs);

    for (size_t i = 0; i < used.count; i++) {
        const struct used_output *output = &used.items[i];
        if (i == 0 || compare_identities(output - 1, output) != 0) {
            char digits[BASE16_LENGTH(sizeof *output->identity) + 1];
            base16_encode(output->identity->bytes, sizeof *output->identity, digits);
            buffer_append_text(text, i ? "]),(" : "(");
            print_word(text, '\0', digits);
            buffer_append_char(text, ',');
            print_word(text, '[', output->name);
        } else if (!text_equal(output[-1].name, output->name)) {
            print_word(text, ',', output->name);
        }
    }
    buffer_append_text(text, "])");
}

/* With `parts`, the outputs' variables are left blank, and it is told where. */
static void print_environment(struct buffer *text, const struct derivation *derivation,
                              struct parts *parts)
{
    for (size_t i = 0; i < derivation->environment.count; i++) {
        const struct derivation_variable *variable = &derivation->environment.items[i];
        const struct derivation_output *output =
            parts ? derivation_find_output(derivation, variable->name) : NULL;
        start_tuple(text, i);
        print_string(text, '\0', variable->name);
        print_string(text, ',', output ? "" : variable->value);
        if (output)
            VECTOR_PUSH(&parts->gaps, (struct gap){text->length - 1,
                                                   (size_t)(output - derivation->outputs.items)});
        buffer_append_char(text, ')');
    }
}

static void print_tail(struct buffer *text, const struct derivation *derivation,
                       struct parts *parts)
{
    buffer_append_char(text, ']');
    print_words(text, derivation->sources.items, derivation->sources.count);
    print_word(text, ',', derivation->system);
    print_string(text, ',', derivation->builder);
    buffer_append_text(text, ",[");
    for (size_t i = 0; i < derivation->arguments.count; i++)
        print_string(text, separator(i), derivation->arguments.items[i]);
    buffer_append_text(text, "],[");
    print_environment(text, derivation, parts);
    buffer_append_text(text, "])");
}

void derivation_print(const struct derivation *derivation, struct buffer *text)
{
    print_head(text, derivation, false);
    print_inputs(text, derivation);
    print_tail(text, derivation, NULL);
}

static struct derivation_identity identity_from(struct hash hash)
{
    struct derivation_identity identity;
    memcpy(identity.bytes, hash.bytes, sizeof identity.bytes);
    return identity;
}

struct derivation_identity derivation_identity(const struct derivation *derivation,
                                               const struct derivation_identity *inputs)
{
    AUTO_BUFFER text = {0};
    if (derivation_is_fixed(derivation)) {
        buffer_format(&text, "fixed:out:%s%s:%s",
                      derivation->fixed.method == CONTENT_NAR ? "r:" : "",
                      hash_text_prefixed(&derivation->fixed.hash, HASH_BASE16).text,
                      derivation->outputs.items[0].path);
    } else {
        print_head(&text, derivation, false);
        print_identities(&text, derivation, inputs);
        print_tail(&text, derivation, NULL);
    }
    return identity_from(hash_of(HASH_SHA256, buffer_slice(&text)));
}

/* A hasher that has had all but the tail. */
static struct hasher hash_start(const struct derivation *derivation, const struct parts *parts,
                                bool blank)
{
    AUTO_BUFFER head = {0};
    print_head(&head, derivation, blank);
    struct hasher hasher = hasher_start(HASH_SHA256);
    hasher_add(&hasher, head.data, head.length);
    hasher_add(&hasher, buffer_text(&parts->identities), parts->identities.length);
    return hasher;
}

static bool compute_outputs(const struct derivation *derivation,
                            const struct derivation_identity *inputs, struct parts *parts,
                            struct store_path *paths, struct error *error)
{
    print_tail(&parts->tail, derivation, parts);
    if (derivation_is_fixed(derivation))
        return content_address_path(&derivation->fixed, derivation->name,
                                    (struct content_references){0}, paths, error);

    print_identities(&parts->identities, derivation, inputs);
    struct hasher hasher = hash_start(derivation, parts, true);
    hasher_add(&hasher, parts->tail.data, parts->tail.length);
    struct hash hash = hasher_finish(&hasher);
    for (size_t i = 0; i < derivation->outputs.count; i++) {
        const char *output = derivation->outputs.items[i].name;
        AUTO_BUFFER type = {0}, name = {0};
        buffer_append_text(&type, "output:");
        buffer_append_text(&type, output);
        buffer_append_text(&name, derivation->name);
        if (!text_equal(output, "out")) {
            buffer_append_char(&name, '-');
            buffer_append_text(&name, output);
        }
        if (!store_path_compute(buffer_slice(&type), &hash, name.data, &paths[i], error))
            return false;
    }
    return true;
}

bool derivation_compute_outputs(const struct derivation *derivation,
                                const struct derivation_identity *inputs, struct store_path *paths,
                                struct error *error)
{
    CLEANUP(parts_free) struct parts parts = {0};
    return compute_outputs(derivation, inputs, &parts, paths, error);
}

static void fill_gaps(struct buffer *text, const struct parts *parts,
                      const struct store_path *paths)
{
    size_t done = 0;
    VECTOR_EACH (gap, &parts->gaps) {
        buffer_append(text, parts->tail.data + done, gap->offset - done);
        buffer_append_text(text, paths[gap->output].text);
        done = gap->offset;
    }
    buffer_append(text, parts->tail.data + done, parts->tail.length - done);
}

bool derivation_complete(struct derivation *derivation, const struct derivation_identity *inputs,
                         struct store_path *paths, struct buffer *text,
                         struct derivation_hashes *hashes, struct error *error)
{
    CLEANUP(parts_free) struct parts parts = {0};
    if (!compute_outputs(derivation, inputs, &parts, paths, error))
        return false;
    for (size_t i = 0; i < derivation->outputs.count; i++)
        derivation->outputs.items[i].path = paths[i].text;
    buffer_truncate(text, 0);
    print_head(text, derivation, false);
    print_inputs(text, derivation);
    size_t tail = text->length;
    fill_gaps(text, &parts, paths);
    if (derivation_is_fixed(derivation)) {
        *hashes = (struct derivation_hashes){hash_of(HASH_SHA256, buffer_slice(text)),
                                             derivation_identity(derivation, inputs)};
        return true;
    }
    struct hasher file = hasher_start(HASH_SHA256),
                  identity = hash_start(derivation, &parts, false);
    hasher_add(&file, text->data, tail);
    hasher_add_pair((struct hasher *[]){&file, &identity},
                    (const char *[]){text->data + tail, text->data + tail}, text->length - tail);
    *hashes =
        (struct derivation_hashes){hasher_finish(&file), identity_from(hasher_finish(&identity))};
    return true;
}
