#include "src/shell/driver_choice.h"

#include <unistd.h>

#include "src/resolve/lock_file.h"
#include "store/gpu/driver_probe.h"
#include "store/util/file.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

/* Keys are sorted, so this one comes first, and entering an environment need not read a whole lock.
 */
static json_t *read_choices(const char *project_file)
{
    AUTO_FREE char *path = lock_file_for(project_file);
    AUTO_CLOSE int file = -1;
    AUTO_ERROR absent = {0};
    char start[8192] = "";
    if (!file_open(AT_FDCWD, path, O_RDONLY, &file, &absent) ||
        read(file, start, sizeof start - 1) < 0)
        return NULL;
    const char *key = start + strcspn(start, "\"");
    return text_starts_with(key, "\"byDriver\":")
               ? json_loads(strchr(key, ':') + 1, JSON_DISABLE_EOF_CHECK, NULL)
               : NULL;
}

/* As the driver counts: 12040 for "12.4". */
static long parse_cuda_version(const char *text)
{
    char *rest = NULL;
    long major = strtol(text, &rest, 10);
    return major % 1000 * 1000 + (*rest == '.' ? strtol(rest + 1, NULL, 10) % 100 * 10 : 0);
}

/* Loading the driver takes long, so its answer is kept for as long as its file is the same. */
static long find_cuda_version(struct invocation *invocation)
{
    if (getenv("CONDA_OVERRIDE_CUDA"))
        return parse_cuda_version(getenv("CONDA_OVERRIDE_CUDA"));
    AUTO_DRIVER driver = driver_find(&invocation->settings.build.driver_path);
    struct stat status;
    if (!driver.cuda || stat(driver.cuda, &status) != 0)
        return 0;
    AUTO_FREE char *key = text_format("%s %jd %jd.%ld", driver.cuda, (intmax_t)status.st_size,
                                      (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    AUTO_FREE char *memo = NULL;
    AUTO_BUFFER known = {0};
    AUTO_ERROR ignored = {0};
    if (user_cache_path("drivers", key, &memo, &ignored) &&
        file_read(AT_FDCWD, memo, 32, &known, &ignored))
        return strtol(buffer_text(&known), NULL, 10);
    AUTO_DRIVER_REPORT answer = {0};
    driver_probe_nvidia(&driver, &answer, &ignored);
    buffer_format(&known, "%d", answer.cuda_version);
    if (memo && answer.cuda_version)
        file_replace(AT_FDCWD, memo, buffer_slice(&known), 0600, false, &ignored);
    return answer.cuda_version;
}

bool driver_choose_environment(struct invocation *invocation, const char *project_file, char **name,
                               struct error *error)
{
    AUTO_JSON *choices = read_choices(project_file);
    *name = NULL;
    if (!json_array_size(choices))
        return true;
    long cuda = find_cuda_version(invocation);
    JSON_EACH (choice, choices) {
        const char *environment = json_text_at(choice, "environment") ?: DEFAULT_ENVIRONMENT;
        if (parse_cuda_version(json_text_at(choice, "cudaDriver") ?: "0") > cuda ||
            (json_is_true(json_object_get(choice, "amdDriver")) && !driver_has_amd()))
            continue;
        report(invocation->reporter, REPORT_DETAIL,
               "this machine's driver chooses the environment '%s'", environment);
        *name = text_equal(environment, DEFAULT_ENVIRONMENT) ? NULL : text_copy(environment);
        return true;
    }
    if (cuda)
        error_set(error,
                  "no environment of 'byDriver' suits this machine, whose driver has CUDA %ld.%ld",
                  cuda / 1000, cuda % 1000 / 10);
    else
        error_set(error,
                  "no environment of 'byDriver' suits this machine, which has no NVIDIA driver");
    return error_hint(error, "name one, as in 'kiln %s %s'", invocation->command->name,
                      json_text_at(json_array_get(choices, 0), "environment"));
}
