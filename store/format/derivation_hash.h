/* Where a derivation's outputs go.
 *
 * Output paths follow from a hash of the derivation in which each input stands for its own such
 * hash, its identity. The identity of a fixed-output derivation covers only what it yields, so
 * changing how a download is made changes no path that is built from it. */
#pragma once

#include "store/format/derivation.h"

struct derivation_identity {
    uint8_t bytes[32];
};

/* In both functions, `inputs` holds the identity of each of the derivation's inputs, in order. */
struct derivation_identity derivation_identity(const struct derivation *derivation,
                                               const struct derivation_identity *inputs);

/* Computes one path for each output. The derivation's own output paths are disregarded, and so are
 * the values of the variables that are named after its outputs. */
bool derivation_compute_outputs(const struct derivation *derivation,
                                const struct derivation_identity *inputs, struct store_path *paths,
                                struct error *error);

struct derivation_hashes {
    struct hash file;
    struct derivation_identity identity;
};

/* Does both for a new derivation, and puts its .drv file in `text`, but prints it only once. The
 * outputs then point into `paths`. The variables named after them get those paths in `text` alone.
 */
bool derivation_complete(struct derivation *derivation, const struct derivation_identity *inputs,
                         struct store_path *paths, struct buffer *text,
                         struct derivation_hashes *hashes, struct error *error);
