/* The input is read as a requirements.txt and as an environment.yml. What is taken over must be one
 * line, and nothing that a solver would read as an option. */
#include "src/project/import/import.h"
#include "store/util/text.h"
#include "tests/fuzz/folder.h"

static bool has(struct slice input, char byte)
{
    return memchr(input.data, byte, input.length);
}

/* With -r or -c and a slash it could include any of this machine's files. */
static bool may_leave_folder(struct slice input)
{
    return has(input, '/') && (memmem(input.data, input.length, "-r", 2) ||
                               memmem(input.data, input.length, "-c", 2) || has(input, '\0'));
}

static void import_as(const char *name, struct slice input)
{
    AUTO_ERROR error = {0};
    AUTO_FUZZ_FOLDER folder = fuzz_folder_new();
    AUTO_FREE char *path = fuzz_folder_write(&folder, name, input);
    struct invocation invocation = {0};
    AUTO_IMPORT import = import_start(&invocation, folder.path);
    REQUIRE(import_file(&import, path, &error) || error.message);
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        JSON_EACH (item, json_object_get(import.requests, registries[registry].key)) {
            const char *request = json_string_value(item);
            REQUIRE(*request && (*request != '-' || text_starts_with(request, "-e ")));
            REQUIRE(!strpbrk(request, "\r\n") && !strstr(request, " --"));
        }
    }
    strings_free(&invocation.settings.fetch.mirrors);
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
