/* The text of a .drv file, and the two variations of it that are hashed. */
#include <emmintrin.h>

#include "store/format/derivation_hash.h"
#include "store/util/encoding.h"
#include "store/util/text.h"

/* What differs from the text of the file. */
struct variation {
    const struct derivation_identity *inputs; /* if not NULL, printed for the inputs' paths */
    bool blank_outputs;
};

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

static void print_outputs(struct buffer *text, const struct derivation *derivation, bool blank)
{
    const struct content_address *fixed = &derivation->fixed;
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

static void print_environment(struct buffer *text, const struct derivation *derivation, bool blank)
{
    for (size_t i = 0; i < derivation->environment.count; i++) {
        const struct derivation_variable *variable = &derivation->environment.items[i];
        bool is_blank = blank && derivation_output_path(derivation, variable->name);
        start_tuple(text, i);
        print_string(text, '\0', variable->name);
        print_string(text, ',', is_blank ? "" : variable->value);
        buffer_append_char(text, ')');
    }
}

static void print(struct buffer *text, const struct derivation *derivation,
                  struct variation variation)
{
    buffer_append_text(text, "Derive([");
    print_outputs(text, derivation, variation.blank_outputs);
    buffer_append_text(text, "],[");
    if (variation.inputs)
        print_identities(text, derivation, variation.inputs);
    else
        print_inputs(text, derivation);
    buffer_append_char(text, ']');
    print_words(text, derivation->sources.items, derivation->sources.count);
    print_word(text, ',', derivation->system);
    print_string(text, ',', derivation->builder);
    buffer_append_text(text, ",[");
    for (size_t i = 0; i < derivation->arguments.count; i++)
        print_string(text, separator(i), derivation->arguments.items[i]);
    buffer_append_text(text, "],[");
    print_environment(text, derivation, variation.blank_outputs);
    buffer_append_text(text, "])");
}

void derivation_print(const struct derivation *derivation, struct buffer *text)
{
    print(text, derivation, (struct variation){0});
}

struct derivation_identity derivation_identity(const struct derivation *derivation,
                                               const struct derivation_identity *inputs)
{
    AUTO_BUFFER text = {0};
    if (derivation_is_fixed(derivation))
        buffer_format(&text, "fixed:out:%s%s:%s",
                      derivation->fixed.method == CONTENT_NAR ? "r:" : "",
                      hash_text_prefixed(&derivation->fixed.hash, HASH_BASE16).text,
                      derivation->outputs.items[0].path);
    else
        print(&text, derivation, (struct variation){.inputs = inputs});
    struct derivation_identity identity;
    memcpy(identity.bytes, hash_of(HASH_SHA256, buffer_slice(&text)).bytes, sizeof identity.bytes);
    return identity;
}

bool derivation_compute_outputs(const struct derivation *derivation,
                                const struct derivation_identity *inputs, struct store_path *paths,
                                struct error *error)
{
    if (derivation_is_fixed(derivation))
        return content_address_path(&derivation->fixed, derivation->name,
                                    (struct content_references){0}, paths, error);

    AUTO_BUFFER text = {0};
    print(&text, derivation, (struct variation){.inputs = inputs, .blank_outputs = true});
    struct hash hash = hash_of(HASH_SHA256, buffer_slice(&text));
    for (size_t i = 0; i < derivation->outputs.count; i++) {
        const char *output = derivation->outputs.items[i].name;
        AUTO_FREE char *type = text_format("output:%s", output);
        AUTO_FREE char *name = text_equal(output, "out")
                                   ? text_copy(derivation->name)
                                   : text_format("%s-%s", derivation->name, output);
        if (!store_path_compute(slice_of(type), &hash, name, &paths[i], error))
            return false;
    }
    return true;
}
