/* What `hash file`, `hash path`, `hash convert` and `store add` share. */
#pragma once

#include "src/cli/command.h"
#include "store/util/hash.h"

/* For FLAG_CUSTOM, over an `enum hash_algorithm`, an `enum hash_format`, and a `bool` that says
 * "flat" rather than "nar". */
bool hash_algorithm_apply(void *field, const char *const *values, struct error *error);
bool hash_format_apply(void *field, const char *const *values, struct error *error);
bool hash_mode_apply(void *field, const char *const *values, struct error *error);

struct hash_flags {
    enum hash_algorithm algorithm;
    enum hash_format format;
    bool base16;
    bool base32;
    bool base64;
    bool sri;
    bool json;
};

extern const struct flag hash_flags_table[];

/* Prints the hash of each operand. */
bool hash_operands(struct invocation *invocation, const struct hash_flags *flags, bool flat,
                   struct error *error);
