#include <stdio.h>

#include "src/cli/hash_flags.h"
#include "store/util/json.h"

struct hash_convert_flags {
    enum hash_algorithm algorithm;
    char *from;
    enum hash_format to;
    bool json;
};

#define FIELD(name) offsetof(struct hash_convert_flags, name)

static const struct flag hash_convert_flags_table[] = {
    {"hash-algo", 0, FLAG_CUSTOM, FIELD(algorithm), "NAME", .apply = hash_algorithm_apply,
     .help = "the algorithm of hashes that do not name theirs"},
    {"from", 0, FLAG_TEXT, FIELD(from), "FORMAT", .help = "refuse hashes in any other format"},
    {"to", 0, FLAG_CUSTOM, FIELD(to), "FORMAT", "sri", .apply = hash_format_apply,
     .help = "sri, base16, nix32 or base64"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the hashes as a JSON list"},
    {0},
};

static bool check_format(const char *typed, const struct hash *hash, const char *name,
                         struct error *error)
{
    enum hash_format format;
    if (!hash_format_parse(slice_of(name), &format, error))
        return error_context(error, "--from");
    const char *colon = strchr(typed, ':');
    return strcasecmp(colon ? colon + 1 : typed, hash_text(hash, format).text) == 0 ||
           error_set(error, "the hash '%s' is not in the format '%s'", typed, name);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct hash_convert_flags *flags = invocation->flags;
    if (invocation->operands.count == 0)
        return error_set(error, "'kiln hash convert' needs a hash");
    AUTO_JSON *hashes = json_array();
    VECTOR_EACH (typed, &invocation->operands) {
        struct hash hash;
        if (!hash_parse(slice_of(*typed), flags->algorithm, &hash, error) ||
            (flags->from && !check_format(*typed, &hash, flags->from, error)))
            return false;
        json_array_append_new(hashes, json_string(hash_text(&hash, flags->to).text));
        if (!flags->json)
            puts(hash_text(&hash, flags->to).text);
    }
    if (flags->json)
        json_print(hashes);
    return true;
}

const struct command command_hash_convert = {
    .name = "hash convert",
    .operands = "HASH...",
    .summary = "write a hash in another format",
    .examples = "kiln hash convert --hash-algo md5 900150983cd24fb0d6963f7d28e17f72\n"
                "kiln hash convert --to base16 md5-kAFQmDzST7DWlj99KOF/cg==",
    .flags = hash_convert_flags_table,
    .flags_size = sizeof(struct hash_convert_flags),
    .run = run,
};
