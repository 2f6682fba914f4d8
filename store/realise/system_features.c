#include "store/realise/system_features.h"

#include <unistd.h>

#include "store/gpu/driver.h"
#include "store/realise/builtin_table.h"
#include "store/util/text.h"

static bool runs_system(const char *system)
{
    return text_equal(system, NATIVE_SYSTEM) || text_equal(system, "builtin") ||
           (text_equal(system, "i686-linux") && text_equal(NATIVE_SYSTEM, "x86_64-linux"));
}

static bool is_gpu_feature(const char *feature)
{
    return text_equal(feature, "gpu") || text_equal(feature, "cuda") || text_equal(feature, "rocm");
}

/* These only steer work among a farm's machines, and Nix claims them everywhere. */
static bool is_universal(const char *feature)
{
    return text_equal(feature, "benchmark") || text_equal(feature, "big-parallel") ||
           text_equal(feature, "nixos-test");
}

bool system_features_is_known(const char *feature)
{
    return is_universal(feature) || is_gpu_feature(feature) || text_equal(feature, "kvm");
}

bool system_features_wants(const struct derivation_attrs *attrs, const char *feature)
{
    AUTO_STRINGS features = {0};
    AUTO_ERROR ignored = {0}; /* system_features_check reports it */
    derivation_attrs_list(attrs, "requiredSystemFeatures", &features, &ignored);
    return strings_contain(&features, feature);
}

bool system_features_wants_gpu(const struct derivation_attrs *attrs)
{
    return system_features_wants(attrs, "gpu") || system_features_wants(attrs, "cuda") ||
           system_features_wants(attrs, "rocm");
}

static bool has_gpu(const struct build_settings *settings, const char *feature)
{
    AUTO_DRIVER driver = driver_find(&settings->driver_path);
    return (driver.cuda && !text_equal(feature, "rocm")) ||
           (driver_has_amd() && !text_equal(feature, "cuda"));
}

static bool refuse_feature(const char *feature, struct error *error)
{
    if (is_gpu_feature(feature)) {
        error_set(error, "it requires the feature '%s', and this machine has no driver for it",
                  feature);
        return error_hint(error, "'kiln doctor' says more");
    }
    error_set(error, "it requires the feature '%s', which this machine lacks", feature);
    return error_hint(error, "if it does have it, pass '--extra-system-features %s'", feature);
}

static bool has_feature(const struct build_settings *settings, const char *feature)
{
    return is_universal(feature) ||
           (text_equal(feature, "kvm") && access("/dev/kvm", R_OK | W_OK) == 0) ||
           (is_gpu_feature(feature) && has_gpu(settings, feature)) ||
           strings_contain(&settings->system_features, feature);
}

static bool check_builtin(const struct derivation *derivation, struct error *error)
{
    const struct builtin_builder *builtin = builtin_find(derivation->builder);
    if (!builtin) {
        error_set(error, "this kiln has no builder '%s'", derivation->builder);
        return error_hint(error, "if the package set is newer than kiln, upgrade kiln");
    }
    if (derivation->outputs.count != 1 || !derivation_output_path(derivation, "out"))
        return error_set(error, "'%s' makes one output, named 'out'", builtin->name);
    if (builtin->downloads && !builtin->fetches_input && !derivation_is_fixed(derivation))
        return error_set(error, "'%s' uses the network, so it needs an outputHash", builtin->name);
    return true;
}

static bool check(const struct build_settings *settings, const struct derivation_attrs *attrs,
                  struct error *error)
{
    const struct derivation *derivation = &attrs->derivation;
    if (text_starts_with(derivation->builder, BUILTIN_PREFIX))
        return check_builtin(derivation, error);
    if (settings->max_jobs == 0) {
        error_set(error, "no cache provides it, and max-jobs is 0");
        return error_hint(error, "allow builds with '--max-jobs auto'");
    }
    if (!runs_system(derivation->system))
        return error_set(error, "it is for '%s', and this machine is '" NATIVE_SYSTEM "'",
                         derivation->system);
    if (settings->sandbox && derivation_attrs_flag(attrs, "__noChroot", false)) {
        error_set(error, "it asks to be built outside the sandbox, with __noChroot");
        return error_hint(error, "--no-sandbox allows that");
    }
    AUTO_STRINGS features = {0};
    if (!derivation_attrs_list(attrs, "requiredSystemFeatures", &features, error))
        return false;
    VECTOR_EACH (feature, &features)
        if (!has_feature(settings, *feature))
            return refuse_feature(*feature, error);
    return true;
}

bool system_features_check(const struct build_settings *settings,
                           const struct derivation_attrs *attrs, struct error *error)
{
    return check(settings, attrs, error) || error_context(error, "cannot build '%s'", attrs->path);
}
