#include "src/cli/settings.h"
#include "store/util/text.h"
#include "store/util/thread.h"

#define FIELD(name) offsetof(struct build_settings, name)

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

const struct flag build_settings_table[] = {
    {"max-jobs", 'j', FLAG_CUSTOM, FIELD(max_jobs), "N", "auto", .apply = apply_jobs,
     .help = "run at most N builders at once; 'auto' is one per processor"},
    {"cores", 0, FLAG_NUMBER, FIELD(cores), "N", "0",
     .help = "let each builder use N processors; 0 is all"},
    {"max-substitution-jobs", 0, FLAG_NUMBER, FIELD(max_substitution_jobs), "N", "16",
     .help = "run at most N downloads at once"},
    {"keep-going", 'k', FLAG_SWITCH, FIELD(keep_going),
     .help = "after a failure, finish whatever does not depend on it"},
    {"keep-failed", 'K', FLAG_SWITCH, FIELD(keep_failed),
     .help = "keep the directory of a failed build"},
    {"sandbox", 0, FLAG_SWITCH, FIELD(sandbox), .initial = "true",
     .help = "isolate builds; what --no-sandbox builds is marked as such"},
    {"vary-clock", 0, FLAG_SWITCH, FIELD(vary_clock), .initial = "true",
     .help = "set the clock of a rebuild over a year ahead"},
    {"timeout", 0, FLAG_DURATION, FIELD(timeout), "TIME",
     .help = "stop a builder that runs for longer"},
    {"max-silent-time", 0, FLAG_DURATION, FIELD(max_silent_time), "TIME",
     .help = "stop a builder that prints nothing for so long"},
    {"max-build-log-size", 0, FLAG_SIZE, FIELD(max_build_log_size), "SIZE",
     .help = "stop a builder that prints more"},
    {"log-lines", 0, FLAG_NUMBER, FIELD(log_lines), "N", "25",
     .help = "show the last N lines of a failed build"},
    {"system-features", 0, FLAG_WORDS, FIELD(system_features), "NAME...",
     .help = "features that this machine has beyond those that kiln detects"},
    {"builders", 0, FLAG_TEXT, FIELD(builders), "URL",
     .help = "build on a cluster: 'slurm://PARTITION?cache=URL'"},
    {"driver-path", 0, FLAG_WORDS, FIELD(driver_path), "FOLDER...",
     .help = "look for NVIDIA's libcuda.so.1 only in these folders"},
    {0},
};
