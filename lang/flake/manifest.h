/* What a flake.nix declares, short of its outputs. */
#pragma once

#include "lang/eval/attrs.h"

#define FLAKE_FILE "flake.nix"

struct flake_input;

/* Sorted by the bytes of their names. */
struct flake_inputs {
    struct flake_input *items;
    size_t count;
};

/* Neither `reference` nor `follows` need be given. */
struct flake_input {
    symbol name;
    bool is_flake;
    value reference;
    value follows;              /* an input path, from the flake that declares it */
    struct flake_inputs inputs; /* what it says about the input's own inputs */
};

struct manifest {
    value description; /* a string, or NULL */
    value settings;    /* `nixConfig`: a set, or NULL */
    value self;        /* `inputs.self`: what to add to the flake's own reference, or NULL */
    struct flake_inputs inputs;
};

/* Reads the flake.nix of a directory in the store. */
struct manifest manifest_read(const char *directory);

/* Its `outputs`, a function. */
value manifest_outputs(const char *directory);
