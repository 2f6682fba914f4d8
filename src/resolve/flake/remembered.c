/* An installable is kept as two words: its path, which the cache checks to be valid, and a note of
 * the rest, in escaped JSON. */
#include "src/resolve/flake/remembered.h"

#include "src/resolve/evaluation_cache.h"
#include "src/resolve/flake/operand.h"
#include "store/fetch/url.h"
#include "store/util/json.h"
#include "store/util/text.h"

static bool produce(struct invocation *invocation, const struct installable_request *request,
                    struct strings *words, struct error *error)
{
    AUTO_INSTALLABLES found = {0};
    if (!installables_find(invocation, request, &found, error))
        return false;
    VECTOR_EACH (each, &found) {
        AUTO_JSON *rest = json_pack("[b o s s b b]", each->target.is_built,
                                    json_from_strings(&each->target.outputs), each->label,
                                    each->program, each->is_preferred, each->is_app);
        if (!rest)
            return error_set(error, "'%s' holds text that is not UTF-8", each->label);
        AUTO_FREE char *text = json_dumps(rest, JSON_COMPACT);
        struct buffer note = {0};
        url_append_encoded(&note, slice_of(text), "");
        strings_add(words, each->target.path);
        strings_add_owned(words, buffer_take(&note));
    }
    return true;
}

static struct installable installable_of(const char *path, const char *note)
{
    AUTO_FREE char *text = url_decode(slice_of(note));
    AUTO_JSON *rest = json_loads(text, 0, NULL);
    struct installable installable = {
        .target = {.path = text_copy(path), .is_built = json_is_true(json_array_get(rest, 0))},
        .label = text_copy(json_string_value(json_array_get(rest, 2))),
        .program = text_copy(json_string_value(json_array_get(rest, 3))),
        .is_preferred = json_is_true(json_array_get(rest, 4)),
        .is_app = json_is_true(json_array_get(rest, 5)),
    };
    json_to_strings(json_array_get(rest, 1), &installable.target.outputs);
    return installable;
}

bool installables_find_remembered(struct invocation *invocation,
                                  const struct installable_request *request,
                                  struct installables *installables, struct error *error)
{
    /* The build that follows needs the flake's settings, which only evaluation reads. */
    size_t flakes = operands_count_flakes(request->flags, request->operands);
    if (flakes == 0 || flakes < request->operands->count || request->flags->observations ||
        invocation->settings.eval.accept_flake_config)
        return installables_find(invocation, request, installables, error);
    AUTO_STRINGS words = {0};
    if (!evaluation_cached(invocation, request, produce, &words, error))
        return false;
    for (size_t i = 0; i + 1 < words.count; i += 2)
        VECTOR_PUSH(installables, installable_of(words.items[i], words.items[i + 1]));
    return true;
}
