#include "src/cli/hash_flags.h"

#include <stdio.h>

#include "store/local/add.h"
#include "store/util/json.h"
#include "store/util/text.h"

bool hash_algorithm_apply(void *field, const char *const *values, struct error *error)
{
    return hash_algorithm_parse(slice_of(values[0]), field, error);
}

bool hash_format_apply(void *field, const char *const *values, struct error *error)
{
    return hash_format_parse(slice_of(values[0]), field, error);
}

bool hash_mode_apply(void *field, const char *const *values, struct error *error)
{
    *(bool *)field = text_equal(values[0], "flat");
    return *(bool *)field || text_equal(values[0], "nar") ||
           error_set(error, "expected 'nar' or 'flat', not '%s'", values[0]);
}

#define FIELD(name) offsetof(struct hash_flags, name)

const struct flag hash_flags_table[] = {
    {"algo", 0, FLAG_CUSTOM, FIELD(algorithm), "NAME", "sha256", .apply = hash_algorithm_apply,
     .help = "md5, sha1, sha256 or sha512"},
    {"type", 0, FLAG_CUSTOM, FIELD(algorithm), "NAME", .apply = hash_algorithm_apply,
     .help = "the same as --algo"},
    {"format", 0, FLAG_CUSTOM, FIELD(format), "NAME", "sri", .apply = hash_format_apply,
     .help = "sri, base16, nix32 or base64"},
    {"base16", 0, FLAG_SWITCH, FIELD(base16), .help = "the same as --format base16"},
    {"base32", 0, FLAG_SWITCH, FIELD(base32), .help = "the same as --format nix32"},
    {"base64", 0, FLAG_SWITCH, FIELD(base64), .help = "the same as --format base64"},
    {"sri", 0, FLAG_SWITCH, FIELD(sri), .help = "the same as --format sri"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the hashes as a JSON list"},
    {0},
};

bool hash_operands(struct invocation *invocation, const struct hash_flags *flags, bool flat,
                   struct error *error)
{
    if (invocation->operands.count == 0)
        return error_set(error, "'kiln %s' needs something to hash", invocation->command->name);
    enum hash_format format = flags->sri      ? HASH_SRI
                              : flags->base16 ? HASH_BASE16
                              : flags->base32 ? HASH_BASE32
                              : flags->base64 ? HASH_BASE64
                                              : flags->format;
    AUTO_JSON *hashes = json_array();
    VECTOR_EACH (file, &invocation->operands) {
        struct store_source source = {.file = *file, .flat = flat, .algorithm = flags->algorithm};
        struct hash hash;
        if (!store_source_hash(&source, &hash, error))
            return false;
        json_array_append_new(hashes, json_string(hash_text(&hash, format).text));
        if (!flags->json)
            puts(hash_text(&hash, format).text);
    }
    if (flags->json)
        json_print(hashes);
    return true;
}
