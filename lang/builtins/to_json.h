/* Values as JSON, byte for byte as stock Nix writes it, since it enters derivations. */
#pragma once

#include "lang/eval/string.h"
#include "lang/eval/value.h"

enum to_json_flag {
    TO_JSON_COPY = 1,   /* a path is copied to the store, and stands for the copy */
    TO_JSON_LAZY = 2,   /* fail at a value that is not evaluated yet, instead of evaluating it */
    TO_JSON_INDENT = 4, /* one item a line */
    TO_JSON_SHARE = 8,  /* for printing: workers may help, on the terms of workers.h */
};

/* Appends the JSON, and adds the context of every string in it. `flags` is a union of the above. */
void to_json(struct text *text, value any, unsigned flags);

/* Appends a JSON string. Fails unless the bytes are UTF-8. */
void to_json_string(struct text *text, const char *bytes, size_t length);
