#include "src/resolve/cuda_releases.h"

#include "lang/eval/force.h"
#include "src/resolve/evaluation.h"
#include "store/util/buffer.h"

int cuda_release_number(const char *release)
{
    struct slice major_text, minor_text;
    uint64_t major, minor;
    if (!slice_cut(slice_of(release), '.', &major_text, &minor_text) ||
        !slice_to_unsigned(major_text, &major) || !slice_to_unsigned(minor_text, &minor))
        return 0;
    return (int)(major % 1000 * 1000 + minor % 100 * 10);
}

static void describe_releases(void *text)
{
    const struct string *json = force_string(evaluation_load_expression(
        "with import <kiln> { }; builtins.toJSON (lib.genAttrs lockedCuda.releases "
        "(release: cuda.${release}.nvcc.gpuCompiler.targets))"));
    buffer_append(text, json->bytes, json->length);
}

bool cuda_releases_list(struct invocation *invocation, json_t **releases, struct error *error)
{
    AUTO_BUFFER text = {0};
    const struct evaluation_flags flags = {.read_only = true, .impure = true};
    return (evaluation_run(invocation, &flags, describe_releases, &text, error) &&
            json_parse(buffer_slice(&text), "the package set", releases, error)) ||
           error_context(error, "cannot list the pinned releases of CUDA");
}

static bool knows_all(const json_t *known, const struct strings *targets)
{
    AUTO_STRINGS names = {0};
    json_to_strings(known, &names);
    VECTOR_EACH (target, targets)
        if (!strings_contain(&names, *target))
            return false;
    return true;
}

const char *cuda_release_for(const json_t *releases, const struct driver_report *report)
{
    const char *runs = NULL, *suits = NULL;
    JSON_EACH_MEMBER (release, known, releases) {
        if (cuda_release_number(release) > report->cuda_version)
            continue;
        runs = release;
        if (knows_all(known, &report->targets))
            suits = release;
    }
    return suits ?: runs;
}
