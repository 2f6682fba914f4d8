#include "src/resolve/flake/settings.h"

#include "lang/eval/coerce.h"
#include "lang/eval/force.h"
#include "lang/host/host.h"
#include "src/cli/configuration.h"
#include "store/util/text.h"

/* Consent covers where results come from and how hard builds work. It does not reach the sandbox,
 * the store, or the user's own keys and passwords. */
static bool may_be_set(const char *name)
{
    static const char *const names[] = {"allow-import-from-derivation",
                                        "cores",
                                        "keep-going",
                                        "max-jobs",
                                        "max-silent-time",
                                        "substituters",
                                        "timeout",
                                        "trusted-public-keys"};
    struct slice plain = slice_of(name);
    slice_skip_prefix(&plain, "extra-");
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (slice_is(plain, names[i]))
            return true;
    return false;
}

static const char *text_of(value setting)
{
    if (value_type(force(setting)) == TYPE_BOOL)
        return force_bool(setting) ? "true" : "false";
    return coerce_string(setting, COERCE_MORE)->bytes;
}

void flake_settings_consider(struct invocation *invocation, value settings)
{
    const struct attrs *given = as_attrs(settings ?: attrs_empty());
    const uint32_t *order = attrs_order(given);
    struct text refused;
    text_begin(&refused);
    for (uint32_t i = 0; i < attrs_count(given); i++) {
        const char *name = symbol_text(attrs_name(given, order[i]));
        bool accepted = invocation->settings.eval.accept_flake_config;
        if (!may_be_set(name)) {
            report(invocation->reporter, accepted ? REPORT_WARNING : REPORT_DETAIL,
                   "ignoring '%s' in nixConfig, which no flake may set in kiln", name);
            continue;
        }
        const char *text = text_of(given->values[order[i]]);
        struct error error = {0};
        if (!accepted)
            text_printf(&refused, "\n  %s = %s", name, text);
        else if (!configuration_set(&invocation->settings, slice_of(name), text, "nixConfig",
                                    invocation->reporter, &error))
            host_fail(&error);
    }
    if (refused.length > 0)
        host_warn("ignoring the flake's nixConfig; --accept-flake-config would set:%.*s",
                  (int)refused.length, refused.bytes);
}
