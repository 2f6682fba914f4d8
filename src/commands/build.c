#include <stdio.h>

#include "src/cli/invocation.h"
#include "src/resolve/installable.h"
#include "src/resolve/realise.h"
#include "store/local/derivation_attrs.h"
#include "store/local/gc/roots.h"
#include "store/realise/failed_build.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

struct build_flags {
    struct evaluation_flags evaluation;
    char *out_link;
    bool link;
    bool print_out_paths;
    bool json;
    bool rebuild;
    bool dry_run;
    bool shell_on_failure;
    bool standard_input;
};

#define FIELD(name) offsetof(struct build_flags, name)

static const struct flag build_flags_table[] = {
    {"out-link", 'o', FLAG_TEXT, FIELD(out_link), "PATH", "result",
     .help = "name the links to the results PATH, PATH-dev, PATH-1 and so on"},
    {"link", 0, FLAG_SWITCH, FIELD(link), .initial = "true",
     .help = "link to the results, which keeps them from the collector"},
    {"print-out-paths", 0, FLAG_SWITCH, FIELD(print_out_paths),
     .help = "print the store path of each result"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the derivations and results as JSON"},
    {"rebuild", 0, FLAG_SWITCH, FIELD(rebuild),
     .help = "build a second time, under other conditions, and compare"},
    {"dry-run", 0, FLAG_SWITCH, FIELD(dry_run), .help = "only say what would be fetched and built"},
    {"shell-on-failure", 0, FLAG_SWITCH, FIELD(shell_on_failure),
     .help = "open a shell in the sandbox of the first builder that fails"},
    {"stdin", 0, FLAG_SWITCH, FIELD(standard_input),
     .help = "read more installables from standard input"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

static bool present_path(struct invocation *invocation, size_t index, const char *output,
                         const char *path, struct error *error)
{
    const struct build_flags *flags = invocation->flags;
    if (flags->dry_run)
        return true;
    if (flags->print_out_paths && !flags->json)
        puts(path);
    AUTO_BUFFER link = {0};
    buffer_append_text(&link, flags->out_link);
    if (index > 0)
        buffer_format(&link, "-%zu", index);
    if (!text_equal(output, "out"))
        buffer_format(&link, "-%s", output);
    return !flags->link || store_add_root(invocation->store, buffer_text(&link), path, error);
}

static bool present(struct invocation *invocation, size_t index, const struct derived_path *target,
                    json_t *results, struct error *error)
{
    if (!target->is_built) {
        if (store_path_is_derivation(target->path))
            report(invocation->reporter, REPORT_WARNING,
                   "a .drv path names that file; to build its outputs, write '%s^*'", target->path);
        json_array_append_new(results, json_string(target->path));
        return present_path(invocation, index, "out", target->path, error);
    }
    AUTO_DERIVATION_ATTRS attrs = {0};
    if (!derivation_attrs_load(invocation->store, target->path, &attrs, error))
        return false;
    json_t *outputs = json_object();
    json_array_append_new(results,
                          json_pack("{ss, so}", "drvPath", target->path, "outputs", outputs));
    VECTOR_EACH (output, &attrs.derivation.outputs) {
        if (!derived_path_wants(target, output->name))
            continue;
        json_object_set_new(outputs, output->name, json_string(output->path));
        if (!present_path(invocation, index, output->name, output->path, error))
            return false;
    }
    return true;
}

static bool build(struct invocation *invocation, struct error *error)
{
    const struct build_flags *flags = invocation->flags;
    if (flags->rebuild && flags->dry_run)
        return error_set(error, "--rebuild and --dry-run cannot be combined");
    AUTO_INSTALLABLES installables = {0};
    if (flags->standard_input && !installables_read_operands(&invocation->operands, error))
        return false;
    if ((!flags->standard_input || invocation->operands.count > 0) &&
        !installables_resolve(invocation, &flags->evaluation, &invocation->operands, &installables,
                              error))
        return false;
    AUTO_DERIVED_PATHS wanted = {0};
    VECTOR_EACH (installable, &installables)
        VECTOR_PUSH(&wanted, TAKE(installable->target));
    if (!(flags->dry_run   ? invocation_preview(invocation, &wanted, error)
          : flags->rebuild ? invocation_realise_again(invocation, &wanted, error)
                           : invocation_realise(invocation, &wanted, error)))
        return false;

    AUTO_JSON *results = json_array();
    for (size_t i = 0; i < wanted.count; i++)
        if (!present(invocation, i, &wanted.items[i], results, error))
            return false;
    if (flags->json)
        json_print(results);
    return true;
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct build_flags *flags = invocation->flags;
    const struct build_settings *settings = &invocation->settings.build;
    const struct build_context *context = NULL;
    if (!flags->shell_on_failure)
        return build(invocation, error);
    if (!settings->sandbox || (settings->builders && *settings->builders))
        return error_set(error, "--shell-on-failure needs a sandbox on this machine, so it cannot "
                                "be combined with --no-sandbox or --builders");
    if (!invocation_build_context(invocation, &context, error))
        return false;

    AUTO_FAILED_BUILD failed = {0};
    invocation->context->failed_build = &failed;
    bool built = build(invocation, error);
    invocation->context->failed_build = NULL;
    if (built || !failed.name || interrupt_signal())
        return built;
    report_error(invocation->reporter, REPORT_ERROR, error);
    int status = error->exit_status;
    error_clear(error);
    if (failed_build_open_shell(context, &failed, error))
        error_set(error, "the build of %s failed; nothing done in its shell is stored",
                  failed.name);
    return build_failure(error, status);
}

const struct command command_build = {
    .name = "build",
    .operands = "[INSTALLABLE...]",
    .summary = "build packages, or fetch them from caches",
    .description = "Builds what is missing in a sandbox, and leaves a link to each result.\n"
                   "\n"
                   "The exit status is 100 if a build failed, 101 if it timed out, 102 if a hash\n"
                   "was wrong, and 104 if --rebuild found a difference.",
    .examples = "kiln build -f '<kiln>' examples.hello\n"
                "kiln build -f '<kiln>' examples.cuda-saxpy --rebuild -L\n"
                "kiln build 'mylib^out,dev' --no-link --print-out-paths",
    .flags = build_flags_table,
    .flags_size = sizeof(struct build_flags),
    .run = run,
};
