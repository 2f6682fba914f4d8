#include "src/project/template_cuda.h"

#include "src/cli/invocation.h"
#include "src/resolve/cuda_releases.h"
#include "store/util/text.h"

/* Replaces the string that follows each `start`, which ends with its opening quote. */
static void set_string(struct buffer *text, const char *start, const char *value)
{
    AUTO_BUFFER before = TAKE(*text);
    const char *rest = before.data;
    for (const char *at; (at = strstr(rest, start));) {
        buffer_format(text, "%.*s%s%s", (int)(at - rest), rest, start, value);
        rest = strchrnul(at + strlen(start), '"');
    }
    buffer_append_text(text, rest);
}

/* The new element is set apart as the list's first is. */
static void add_target(struct buffer *text, const char *target)
{
    AUTO_FREE char *quoted = text_format("\"%s\"", target);
    if (strstr(text->data, quoted))
        return;
    AUTO_BUFFER before = TAKE(*text);
    const char *rest = before.data;
    for (const char *at; (at = strstr(rest, "gpuTargets = ["));) {
        at += strlen("gpuTargets = [");
        buffer_format(text, "%.*s%s", (int)(at - rest + (ptrdiff_t)strspn(at, " \n")), rest,
                      quoted);
        rest = at;
    }
    buffer_append_text(text, rest);
}

static bool refuse_release(const json_t *releases, const char *wanted, struct error *error)
{
    AUTO_STRINGS names = {0};
    JSON_EACH_MEMBER (release, targets, releases)
        strings_add(&names, release);
    AUTO_FREE char *known = strings_join(&names, ", ");
    error_set(error, "there is no CUDA '%s'", wanted);
    return error_hint(error, "the releases are %s", known);
}

bool template_choose_cuda(struct invocation *invocation, const char *wanted, struct buffer *text,
                          struct error *error)
{
    if (!strstr(text->data, "cudaVersion = \"")) {
        if (!wanted)
            return true;
        error_set(error, "--cuda is for the template 'cuda'");
        return error_hint(error, "with torch, the locked torch decides the release");
    }
    AUTO_DRIVER driver = driver_find(&invocation->settings.build.driver_path);
    AUTO_DRIVER_REPORT machine = {0};
    AUTO_ERROR no_gpu = {0}; /* as on a login node, where the driver still tells its version */
    if (driver.cuda)
        driver_probe_nvidia(&driver, &machine, &no_gpu);
    if (!wanted && !machine.cuda_version)
        return true;
    AUTO_JSON *releases = NULL;
    if (!cuda_releases_list(invocation, &releases, error))
        return false;
    if (wanted && !json_object_get(releases, wanted))
        return refuse_release(releases, wanted, error);
    const char *release = wanted ?: cuda_release_for(releases, &machine);
    if (!release)
        return true;
    if (!wanted)
        report(invocation->reporter, REPORT_NOTICE,
               "taking CUDA %s, the newest that this machine runs; --cuda chooses another",
               release);
    set_string(text, "cudaVersion = \"", release);
    set_string(text, "cudaDriver = \"", release);
    JSON_EACH (target, json_object_get(releases, release))
        if (strings_contain(&machine.targets, json_string_value(target)))
            add_target(text, json_string_value(target));
    return true;
}
