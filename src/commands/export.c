#include "src/export/export.h"

#include <stdio.h>

#include "src/export/package_description.h"
#include "src/resolve/installable.h"
#include "store/util/interrupt.h"

struct export_flags {
    const struct export_format *format;
    char *directory;
    bool json;
    struct evaluation_flags evaluation;
};

static bool apply_format(void *field, const char *const *values, struct error *error)
{
    return export_format_parse(values[0], field, error);
}

#define FIELD(name) offsetof(struct export_flags, name)

static const struct flag export_flags_table[] = {
    {"format", 0, FLAG_CUSTOM, FIELD(format), "FORMAT", .apply = apply_format,
     .help = "bundle, conda, kernels, oci, sbom or wheel"},
    {"out-dir", 'o', FLAG_TEXT, FIELD(directory), "DIR", "dist", .help = "write the files to DIR"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print what was written as a JSON list"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

/* Store paths get no description, so the list is filled up to each package's place. */
static void describe(struct tagged_word *package, size_t index, void *descriptions)
{
    while (json_array_size(descriptions) <= index)
        json_array_append_new(descriptions, json_object());
    package_describe(package, json_array_get(descriptions, index));
}

static struct export_request request_for(struct invocation *invocation,
                                         const struct installable *installable,
                                         const json_t *description)
{
    const struct export_flags *flags = invocation->flags;
    return (struct export_request){
        .invocation = invocation,
        .store = invocation->store,
        .reporter = invocation->reporter,
        .directory = flags->directory,
        .derivation = installable->target.is_built ? installable->target.path : NULL,
        .program = installable->program,
        .description = description,
    };
}

static bool export_one(struct invocation *invocation, struct installable *installable,
                       const json_t *description, struct strings *written, struct error *error)
{
    const struct export_flags *flags = invocation->flags;
    AUTO_STRINGS outputs = {0};
    struct export_request request = request_for(invocation, installable, description);
    request.outputs = &outputs;
    return installables_paths(invocation, &(struct installables){installable, .count = 1}, false,
                              &outputs, error) &&
           export_package(&request, flags->format, written, error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct export_flags *flags = invocation->flags;
    if (!flags->format) {
        error_set(error, "'kiln export' needs a format");
        return error_hint(error, "pass --format with bundle, conda, kernels, oci, sbom or wheel");
    }
    if (!flags->directory[0])
        return error_set(error, "--out-dir needs the name of a directory");
    AUTO_JSON *descriptions = json_array();
    struct installable_request request = {
        .flags = &flags->evaluation,
        .operands = &invocation->operands,
        .preferred = export_format_stand_in(flags->format),
        .all_outputs = export_format_takes_all_outputs(flags->format),
        .inspect = describe,
        .context = descriptions,
    };
    AUTO_INSTALLABLES installables = {0};
    AUTO_STRINGS built = {0};
    if (!installables_find(invocation, &request, &installables, error))
        return false;
    VECTOR_EACH (installable, &installables) {
        const json_t *description = json_array_get(descriptions, installable - installables.items);
        struct export_request planned = request_for(invocation, installable, description);
        if (!export_foresee(&planned, flags->format, error))
            return error_context(error, "cannot export '%s'", installable->label);
    }
    if (!installables_realise(invocation, &installables, &built, error))
        return false;

    interrupt_catch();
    AUTO_STRINGS written = {0};
    for (size_t i = 0; i < installables.count; i++)
        if (!export_one(invocation, &installables.items[i], json_array_get(descriptions, i),
                        &written, error))
            return false;
    AUTO_JSON *list = json_from_strings(&written);
    if (flags->json)
        json_print(list);
    for (size_t i = 0; !flags->json && i < written.count; i++)
        puts(written.items[i]);
    return true;
}

const struct command command_export = {
    .name = "export",
    .operands = "[INSTALLABLE...]",
    .summary = "ship packages as wheels, conda packages, images or bundles",
    .description =
        "Builds the packages, writes them in a form that needs no kiln, and prints what\n"
        "it wrote. The same expression always gives the same bytes.\n"
        "\n"
        "  bundle   an archive that runs from any folder on any x86-64 Linux\n"
        "  conda    a conda channel with a package for each output\n"
        "  kernels  a folder that Hugging Face's kernels loads\n"
        "  oci      a container image, in an OCI image layout\n"
        "  sbom     a CycloneDX bill of materials for the closure\n"
        "  wheel    manylinux wheels of a Python package",
    .examples = "kiln export -f '<kiln>' examples.cuda-saxpy --format oci -o image\n"
                "kiln export -f '<kiln>' examples.cuda-wheel --format wheel\n"
                "kiln export mylib --format conda -o channel",
    .flags = export_flags_table,
    .flags_size = sizeof(struct export_flags),
    .run = run,
};
