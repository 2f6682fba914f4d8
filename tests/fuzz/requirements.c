/* The input is read as a requirements.txt and as an environment.yml. What is taken over must be one
 * line, and nothing that a solver would read as an option. */
#include "src/project/import.h"
#include "tests/fuzz/folder.h"

static bool has(struct slice input, char byte)
{
    return memchr(input.data, byte, input.length);
}

/* With -r and a slash it could include any of this machine's files. */
static bool may_leave_folder(struct slice input)
{
    return has(input, '/') && (memmem(input.data, input.length, "-r", 2) || has(input, '\0'));
}

static void import_as(const char *name, struct slice input)
{
    AUTO_ERROR error = {0};
    AUTO_FUZZ_FOLDER folder = fuzz_folder_new();
    AUTO_FREE char *path = fuzz_folder_write(&folder, name, input);
    AUTO_REQUESTS requests = {0};
    REQUIRE(import_requests(path, NULL, &requests, &error) || error.message);
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        VECTOR_EACH (request, &requests.lists[registry]) {
            AUTO_FREE char *package = request_name(registry, *request);
            REQUIRE(*package && **request != '-' && !strpbrk(*request, "\r\n"));
        }
    }
}

FUZZ_TARGET(input)
{
    if (may_leave_folder(input))
        return;
    import_as("requirements.txt", input);
    /* YAML can spell a slash as an escape. */
    if (!has(input, '\\'))
        import_as("environment.yml", input);
}
