#include "src/cli/settings.h"

#include <strings.h>

#include "store/util/text.h"
#include "store/util/thread.h"

#define PROGRESS(name) offsetof(struct progress_settings, name)

static const struct flag progress_settings_table[] = {
    {"quiet", 0, FLAG_SWITCH, PROGRESS(quiet), .help = "show only warnings and errors"},
    {"verbose", 'v', FLAG_SWITCH, PROGRESS(verbose), .help = "say more about what is being done"},
    {"print-build-logs", 'L', FLAG_SWITCH, PROGRESS(print_build_logs),
     .help = "show the output of builds as they run"},
    {0},
};

#define STORE(name) offsetof(struct store_settings, name)

static const struct flag store_settings_table[] = {
    {"store", 0, FLAG_TEXT, STORE(root), "DIR", .help = "keep the store under DIR"},
    {"store-journal", 0, FLAG_TEXT, STORE(journal), "MODE", "auto",
     .help = "'wal', or 'rollback' for a network file system; 'auto' chooses"},
    {"skip-sync", 0, FLAG_SWITCH, STORE(skip_sync),
     .help = "do not wait for the disk; a power cut may then damage the store"},
    {"lock-timeout", 0, FLAG_DURATION, STORE(lock_timeout), "TIME", "1h",
     .help = "give up on a lock that another process holds for so long"},
    {0},
};

#define EVAL(name) offsetof(struct eval_settings, name)

const struct flag eval_settings_table[] = {
    {"show-trace", 0, FLAG_SWITCH, EVAL(show_trace),
     .help = "show every frame of an evaluation error"},
    {"trace-verbose", 0, FLAG_SWITCH, EVAL(trace_verbose),
     .help = "let builtins.traceVerbose print"},
    {"abort-on-warn", 0, FLAG_SWITCH, EVAL(abort_on_warn),
     .help = "make builtins.warn an error, to see where it comes from"},
    {"pure-eval", 0, FLAG_SWITCH, EVAL(pure),
     .help = "evaluate every file and expression purely, as kiln.nix is"},
    {"eval-cache", 0, FLAG_SWITCH, EVAL(cache), .initial = "true",
     .help = "open a shell without evaluating, while nothing that it read has changed"},
    {"allow-import-from-derivation", 0, FLAG_SWITCH, EVAL(import_from_derivation),
     .initial = "true", .help = "build an output when an expression reads it"},
    {"eval-system", 0, FLAG_TEXT, EVAL(system), "SYSTEM", "x86_64-linux",
     .help = "the value of builtins.currentSystem"},
    {"tarball-ttl", 0, FLAG_DURATION, EVAL(tarball_ttl), "TIME", "1h",
     .help = "reuse for so long what an expression fetched without a hash"},
    {"flake-registry", 0, FLAG_TEXT, EVAL(flake_registry), "FILE",
     .help = "look up the names of flakes in this file"},
    {"accept-flake-config", 0, FLAG_SWITCH, EVAL(accept_flake_config),
     .help = "use the caches, keys and limits in a flake's nixConfig"},
    {"warn-dirty", 0, FLAG_SWITCH, EVAL(warn_dirty), .initial = "true",
     .help = "warn of a repository that has uncommitted changes"},
    {"max-call-depth", 0, FLAG_NUMBER, EVAL(max_call_depth), "N", "10000",
     .help = "fail when function calls nest more deeply"},
    {"eval-cores", 0, FLAG_NUMBER, EVAL(cores), "N", "0",
     .help = "evaluate many attributes in N processes; 0 takes one for each processor, up to 4"},
    {"gc-stress", 0, FLAG_NUMBER, EVAL(gc_stress), "N", "0",
     .help = "to test the evaluator, collect garbage after every N allocations"},
    {0},
};

#define FETCH(name) offsetof(struct fetch_settings, name)

static const struct flag fetch_settings_table[] = {
    {"mirrors", 0, FLAG_WORDS, FETCH(mirrors), "NAME=URL...", .help = "where mirror://NAME points"},
    {"offline", 0, FLAG_SWITCH, FETCH(offline), .help = "use no network"},
    {"netrc-file", 0, FLAG_TEXT, FETCH(netrc_file), "FILE",
     .help = "passwords for servers, in place of ~/.netrc"},
    {"access-tokens", 0, FLAG_WORDS, FETCH(access_tokens), "HOST=TOKEN...",
     .help = "tokens for private flakes on GitHub and GitLab"},
    {"ssl-cert-file", 0, FLAG_TEXT, FETCH(ssl_cert_file), "FILE",
     .help = "the certificate authorities to trust"},
    {"connect-timeout", 0, FLAG_DURATION, FETCH(connect_timeout), "SECONDS", "15",
     .help = "give up connecting after this long"},
    {"stalled-download-timeout", 0, FLAG_DURATION, FETCH(stalled_download_timeout), "SECONDS", "60",
     .help = "give up on a server that is silent for this long"},
    {"download-attempts", 0, FLAG_NUMBER, FETCH(download_attempts), "N", "5",
     .help = "how often to try a request that gains nothing"},
    {"http-connections", 0, FLAG_NUMBER, FETCH(http_connections), "N", "25",
     .help = "how many queries to keep in flight"},
    {0},
};

#define CACHE(name) offsetof(struct cache_settings, name)

static const struct flag cache_settings_table[] = {
    {"substituters", 0, FLAG_WORDS, CACHE(substituters), "URL...",
     .help = "binary caches to ask before building"},
    {"substitute", 0, FLAG_SWITCH, CACHE(substitute), .initial = "true",
     .help = "ask them; --no-substitute builds everything"},
    {"trusted-public-keys", 0, FLAG_WORDS, CACHE(trusted_public_keys), "KEY...",
     .help = "whose signatures count"},
    {"signatures-needed", 0, FLAG_NUMBER, CACHE(signatures_needed), "N", "1",
     .help = "take a path only if N different trusted keys vouch for it"},
    {"require-sigs", 0, FLAG_SWITCH, CACHE(require_signatures), .initial = "true",
     .help = "check signatures; --no-require-sigs takes anything"},
    {"secret-key-files", 0, FLAG_WORDS, CACHE(secret_key_files), "FILE...",
     .help = "keys that sign what is published"},
    {"sign-unsandboxed", 0, FLAG_SWITCH, CACHE(sign_unsandboxed),
     .help = "sign even what was built without the sandbox"},
    {"cache-timeout", 0, FLAG_DURATION, CACHE(query_timeout), "TIME", "10",
     .help = "do without a cache that leaves a query unanswered for so long"},
    {"narinfo-cache-positive-ttl", 0, FLAG_DURATION, CACHE(hit_lifetime), "TIME", "30d",
     .help = "remember for so long that a cache has a path"},
    {"narinfo-cache-negative-ttl", 0, FLAG_DURATION, CACHE(miss_lifetime), "TIME", "1h",
     .help = "remember for so long that it has not"},
    {"refresh", 0, FLAG_SWITCH, CACHE(refresh), .help = "ask again, whatever is remembered"},
    {0},
};

#define BUILD(name) offsetof(struct build_settings, name)

enum { JOB_LIMIT = 4096 };

static bool apply_jobs(void *field, const char *const *values, struct error *error)
{
    uint64_t count = 0;
    if (text_equal(values[0], "auto"))
        count = thread_processor_count();
    else if (!slice_to_unsigned(slice_of(values[0]), &count) || count > JOB_LIMIT)
        return error_set(error, "expected 'auto' or a number up to %d, not '%s'", JOB_LIMIT,
                         values[0]);
    *(unsigned *)field = (unsigned)count;
    return true;
}

static bool apply_sandbox_kind(void *field, const char *const *values, struct error *error)
{
    static const char *const names[] = {[SANDBOX_EITHER] = "auto",
                                        [SANDBOX_ONLY_NAMESPACES] = "namespaces",
                                        [SANDBOX_ONLY_TRACED] = "traced"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (strcasecmp(values[0], names[i]) == 0) {
            *(enum sandbox_choice *)field = (enum sandbox_choice)i;
            return true;
        }
    }
    return error_set(error, "expected 'auto', 'namespaces' or 'traced', not '%s'", values[0]);
}

static const struct flag build_settings_table[] = {
    {"max-jobs", 'j', FLAG_CUSTOM, BUILD(max_jobs), "N", "auto", .apply = apply_jobs,
     .help = "run at most N builders at once; 'auto' is one per processor"},
    {"cores", 0, FLAG_NUMBER, BUILD(cores), "N", "0",
     .help = "let each builder use N processors; 0 is all"},
    {"max-substitution-jobs", 0, FLAG_NUMBER, BUILD(max_substitution_jobs), "N", "16",
     .help = "run at most N downloads at once"},
    {"keep-going", 'k', FLAG_SWITCH, BUILD(keep_going),
     .help = "after a failure, finish whatever does not depend on it"},
    {"keep-failed", 'K', FLAG_SWITCH, BUILD(keep_failed),
     .help = "keep the directory of a failed build"},
    {"build-dir", 0, FLAG_TEXT, BUILD(build_dir), "DIR",
     .help = "let builders work below DIR, and copy their outputs to the store"},
    {"sandbox", 0, FLAG_SWITCH, BUILD(sandbox), .initial = "true",
     .help = "isolate builds; what --no-sandbox builds is marked as such"},
    {"sandbox-kind", 0, FLAG_CUSTOM, BUILD(sandbox_choice), "KIND", "auto",
     .apply = apply_sandbox_kind,
     .help = "use only 'namespaces', or only 'traced'; 'auto' traces where it must"},
    {"vary-sandbox", 0, FLAG_SWITCH, BUILD(vary_sandbox),
     .help = "run a rebuild in the other kind of sandbox"},
    {"vary-clock", 0, FLAG_SWITCH, BUILD(vary_clock), .initial = "true",
     .help = "set the clock of a rebuild over a year ahead"},
    {"timeout", 0, FLAG_DURATION, BUILD(timeout), "TIME",
     .help = "stop a builder that runs for longer"},
    {"max-silent-time", 0, FLAG_DURATION, BUILD(max_silent_time), "TIME",
     .help = "stop a builder that prints nothing for so long"},
    {"max-build-log-size", 0, FLAG_SIZE, BUILD(max_build_log_size), "SIZE",
     .help = "stop a builder that prints more"},
    {"log-lines", 0, FLAG_NUMBER, BUILD(log_lines), "N", "25",
     .help = "show the last N lines of a failed build"},
    {"system-features", 0, FLAG_WORDS, BUILD(system_features), "NAME...",
     .help = "features that this machine has beyond those that kiln detects"},
    {"builders", 0, FLAG_TEXT, BUILD(builders), "URL",
     .help = "build on a cluster: 'slurm://PARTITION?cache=URL'"},
    {"driver-path", 0, FLAG_WORDS, BUILD(driver_path), "FOLDER...",
     .help = "look for NVIDIA's libcuda.so.1 only in these folders"},
    {0},
};

static bool apply_link_mode(void *field, const char *const *values, struct error *error)
{
    static const char *const names[] = {
        [LINK_AUTO] = "auto", [LINK_HARD] = "hardlink", [LINK_COPY] = "copy"};
    for (size_t mode = 0; mode < ARRAY_LENGTH(names); mode++) {
        if (strcasecmp(values[0], names[mode]) == 0) {
            *(enum link_mode *)field = mode;
            return true;
        }
    }
    return error_set(error, "expected 'auto', 'hardlink' or 'copy'");
}

#define ENVIRONMENT(name) offsetof(struct environment_settings, name)

static const struct flag environment_settings_table[] = {
    {"environments-dir", 0, FLAG_TEXT, ENVIRONMENT(directory), "DIR",
     .help = "keep environments under DIR, with links to them in each project"},
    {"link-mode", 0, FLAG_CUSTOM, ENVIRONMENT(link_mode), "MODE", "auto", .apply = apply_link_mode,
     .help = "share files with the store by 'hardlink', or 'copy' them; 'auto' chooses"},
    {"editable", 0, FLAG_SWITCH, ENVIRONMENT(editable), .initial = "true",
     .help = "import the project from its folder; else build it, or take it from a cache"},
    {0},
};

#define LAYER(field, heading)                                           \
    {                                                                   \
        .type = FLAG_GROUP, .offset = offsetof(struct settings, field), \
        .group = field##_settings_table, .help = (heading)              \
    }

const struct flag all_settings[] = {
    LAYER(progress, "Messages"),        LAYER(store, "Store"),
    LAYER(eval, "Evaluation"),          LAYER(fetch, "Downloads"),
    LAYER(cache, "Binary caches"),      LAYER(build, "Builds"),
    LAYER(environment, "Environments"), {0},
};
