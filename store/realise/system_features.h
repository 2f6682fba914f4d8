/* Which derivations this machine can build. */
#pragma once

#include "store/local/derivation_attrs.h"
#include "store/realise/settings.h"

#if defined(__x86_64__)
#define NATIVE_SYSTEM "x86_64-linux"
#elif defined(__aarch64__)
#define NATIVE_SYSTEM "aarch64-linux"
#else
#error "kiln does not know this processor"
#endif

/* Whether kiln can tell by itself if a machine has the feature. */
bool system_features_is_known(const char *feature);

bool system_features_wants(const struct derivation_attrs *attrs, const char *feature);

/* Whether it requires one of the features "gpu", "cuda" and "rocm". */
bool system_features_wants_gpu(const struct derivation_attrs *attrs);

/* Fails, and says what is lacking, if the derivation cannot be built here with these settings. */
bool system_features_check(const struct build_settings *settings,
                           const struct derivation_attrs *attrs, struct error *error);
