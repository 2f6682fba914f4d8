#include "src/cli/invocation.h"
#include "src/resolve/chosen_paths.h"
#include "store/cache/trust.h"
#include "store/local/gc/collect.h"
#include "store/local/verify.h"
#include "store/util/json.h"

/* They add up, as in Nix. */
enum { EXIT_DAMAGED = 1, EXIT_UNTRUSTED = 2, EXIT_UNCHECKED = 4 };

struct store_verify_flags {
    bool contents;
    bool trust;
    unsigned signatures_needed;
    bool json;
    struct path_choice choice;
};

#define FIELD(name) offsetof(struct store_verify_flags, name)

static const struct flag store_verify_flags_table[] = {
    {"contents", 0, FLAG_SWITCH, FIELD(contents), .initial = "true",
     .help = "hash the files; --no-contents only sees that each path exists"},
    {"trust", 0, FLAG_SWITCH, FIELD(trust), .initial = "true",
     .help = "check where each path came from; --no-trust does not"},
    {"sigs-needed", 'n', FLAG_NUMBER, FIELD(signatures_needed), "N",
     .help = "demand N trusted signatures, even of what was built here"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the faulty paths as JSON"},
    {.type = FLAG_GROUP, .offset = FIELD(choice), .group = path_choice_table},
    {0},
};

struct policy {
    const struct trust *trust;
    bool own_builds;
};

static bool trusts(void *context, const struct path_info *info, struct error *reason)
{
    const struct policy *policy = context;
    return (policy->own_builds && info->built_here) || trust_accepts(policy->trust, info, reason);
}

static bool verify(struct invocation *invocation, struct error *error)
{
    const struct store_verify_flags *flags = invocation->flags;
    struct cache_settings settings = invocation->settings.cache;
    settings.require_signatures = true;
    if (flags->signatures_needed)
        settings.signatures_needed = flags->signatures_needed;
    AUTO_TRUST trust = {0};
    struct policy policy = {&trust, .own_builds = flags->signatures_needed == 0};
    AUTO_VERIFICATION verification = {flags->contents, flags->trust ? trusts : NULL,
                                      .context = &policy};
    AUTO_PATH_LOCK pause = {0};
    AUTO_STRINGS paths = {0};
    struct store *store = NULL;
    if ((flags->trust && !trust_load(&settings, &trust, error)) ||
        !invocation_store(invocation, &store, error) ||
        !store_pause_collector(store, &pause, error) ||
        (flags->choice.all && !store_check_database(store, error)) ||
        !invocation_chosen_paths(invocation, &flags->choice, &paths, error) ||
        !store_verify(store, &paths, &verification, error))
        return false;
    progress_stop(invocation->reporter);

    size_t damaged = verification.damaged.count;
    size_t untrusted = verification.untrusted.count;
    if (flags->json) {
        AUTO_JSON *result = json_pack("{sI, so, so}", "checked", (json_int_t)paths.count, "damaged",
                                      json_from_strings(&verification.damaged), "untrusted",
                                      json_from_strings(&verification.untrusted));
        json_print(result);
    }
    if (damaged == 0 && untrusted == 0) {
        report(invocation->reporter, REPORT_NOTICE, "checked %zu %s: no faults", paths.count,
               paths.count == 1 ? "path" : "paths");
        return true;
    }
    error_set(error, "checked %zu %s: %zu damaged, %zu not trusted", paths.count,
              paths.count == 1 ? "path" : "paths", damaged, untrusted);
    error->exit_status = (damaged ? EXIT_DAMAGED : 0) + (untrusted ? EXIT_UNTRUSTED : 0);
    return damaged ? error_hint(error, "run 'kiln store repair'")
                   : error_hint(error, "add the signer's key to 'trusted-public-keys'");
}

static bool run(struct invocation *invocation, struct error *error)
{
    bool sound = verify(invocation, error);
    if (!sound && !error->exit_status)
        error->exit_status = EXIT_UNCHECKED;
    return sound;
}

const struct command command_store_verify = {
    .name = "store verify",
    .operands = "[INSTALLABLE...]",
    .summary = "check that store paths are intact and trusted",
    .description =
        "A path is trusted if it was built here, if its name follows from its contents,\n"
        "or if enough trusted keys have signed it. --all also checks the database.\n"
        "\n"
        "The exit status is the sum of 1 if a path is damaged and 2 if one is not\n"
        "trusted, or 4 if the check could not be made.",
    .examples = "kiln store verify --all\n"
                "kiln store verify -r ./result --sigs-needed 2",
    .flags = store_verify_flags_table,
    .flags_size = sizeof(struct store_verify_flags),
    .run = run,
};
