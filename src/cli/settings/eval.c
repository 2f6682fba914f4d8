#include "src/cli/settings.h"

#define FIELD(name) offsetof(struct eval_settings, name)

const struct flag eval_settings_table[] = {
    {"show-trace", 0, FLAG_SWITCH, FIELD(show_trace),
     .help = "show every frame of an evaluation error"},
    {"trace-verbose", 0, FLAG_SWITCH, FIELD(trace_verbose),
     .help = "let builtins.traceVerbose print"},
    {"abort-on-warn", 0, FLAG_SWITCH, FIELD(abort_on_warn),
     .help = "make builtins.warn an error, to see where it comes from"},
    {"pure-eval", 0, FLAG_SWITCH, FIELD(pure),
     .help = "evaluate every file and expression purely, as kiln.nix is"},
    {"eval-cache", 0, FLAG_SWITCH, FIELD(cache), .initial = "true",
     .help = "open a shell without evaluating, while nothing that it read has changed"},
    {"allow-import-from-derivation", 0, FLAG_SWITCH, FIELD(import_from_derivation),
     .initial = "true", .help = "build an output when an expression reads it"},
    {"eval-system", 0, FLAG_TEXT, FIELD(system), "SYSTEM", "x86_64-linux",
     .help = "the value of builtins.currentSystem"},
    {"tarball-ttl", 0, FLAG_DURATION, FIELD(tarball_ttl), "TIME", "1h",
     .help = "reuse for so long what an expression fetched without a hash"},
    {"max-call-depth", 0, FLAG_NUMBER, FIELD(max_call_depth), "N", "10000",
     .help = "fail when function calls nest more deeply"},
    {"gc-stress", 0, FLAG_NUMBER, FIELD(gc_stress), "N", "0",
     .help = "to test the evaluator, collect garbage after every N allocations"},
    {0},
};
