#include "src/project/requests.h"

#include <ctype.h>

#include "store/util/buffer.h"
#include "store/util/text.h"

static struct slice name_in(enum registry registry, const char *request)
{
    struct slice rest = slice_trim(slice_of(request));
    if (registry == REGISTRY_CONDA)
        slice_skip_prefix(&rest, "conda-forge::");
    size_t length = 0;
    while (length < rest.length &&
           (isalnum((unsigned char)rest.data[length]) || strchr("_.+-", rest.data[length])))
        length++;
    return (struct slice){rest.data, length};
}

char *request_name(enum registry registry, const char *request)
{
    struct slice name = name_in(registry, request);
    AUTO_BUFFER spelled = {0};
    for (size_t i = 0; i < name.length; i++) {
        if (registry != REGISTRY_PYPI || !strchr("-_.", name.data[i]))
            buffer_append_char(&spelled, (char)tolower((unsigned char)name.data[i]));
        else if (i == 0 || !strchr("-_.", name.data[i - 1]))
            buffer_append_char(&spelled, '-');
    }
    return buffer_take(&spelled);
}

const char *request_constraint(enum registry registry, const char *request)
{
    struct slice name = name_in(registry, request);
    return name.data + name.length;
}

bool request_check(enum registry registry, const char *request, struct error *error)
{
    static const char *const punctuation[REGISTRY_COUNT] = {
        [REGISTRY_CONDA] = " \t_.+-<>=!~*,|()[]'\"",
        [REGISTRY_PYPI] = " \t_.+-<>=!~*,()[];'\"",
        [REGISTRY_DEBIAN] = " \t.+-<>=~,():",
    };
    struct slice name = name_in(registry, request);
    const char *end = name.data + name.length;
    while (*end && (isalnum((unsigned char)*end) || strchr(punctuation[registry], *end)))
        end++;
    AUTO_FREE char *bare = slice_copy(name);
    bool is_file = text_ends_with(bare, ".whl") || text_ends_with(bare, ".conda") ||
                   text_ends_with(bare, ".deb") || strstr(bare, ".tar.");
    if (*bare && !strchr(".+-", *bare) && !*end && !is_file && !strstr(request, " -"))
        return true;
    error_set(error, "'%s' does not name a %s package", request, registries[registry].title);
    if (strstr(name.data, "::"))
        return error_hint(error, "conda packages come from conda-forge alone: drop the channel");
    return error_hint(error, "write a name and an optional constraint, as in 'zlib>=1.3'; files, "
                             "addresses and repositories cannot be locked");
}

void requests_names(const struct requests *requests, enum registry registry, struct strings *names)
{
    VECTOR_EACH (request, &requests->lists[registry])
        strings_add_owned(names, request_name(registry, *request));
    strings_make_set(names);
}

void requests_free(struct requests *requests)
{
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        strings_free(&requests->lists[registry]);
        free(TAKE(requests->targets[registry]));
    }
}
