#include <inttypes.h>
#include <stdio.h>

#include "src/resolve/chosen_paths.h"
#include "store/local/store.h"
#include "store/util/json.h"
#include "store/util/text.h"

struct path_info_flags {
    bool size;
    bool closure_size;
    bool human_readable;
    bool signatures;
    bool json;
    unsigned json_format;
    struct path_choice choice;
};

#define FIELD(name) offsetof(struct path_info_flags, name)

static const struct flag path_info_flags_table[] = {
    {"size", 's', FLAG_SWITCH, FIELD(size), .help = "print the size of each path's archive"},
    {"closure-size", 'S', FLAG_SWITCH, FIELD(closure_size),
     .help = "print the sum of those sizes over each path's closure"},
    {"human-readable", 'h', FLAG_SWITCH, FIELD(human_readable),
     .help = "print sizes as in '12.3 MiB'"},
    {"sigs", 0, FLAG_SWITCH, FIELD(signatures),
     .help = "print marks, content addresses and signatures"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print everything that is known, as JSON"},
    {"json-format", 0, FLAG_NUMBER, FIELD(json_format), "N", "1",
     .help = "the version of that JSON; there is only 1"},
    {.type = FLAG_GROUP, .offset = FIELD(choice), .group = path_choice_table},
    {0},
};

/* NULL if it is not known, or no builder ran. */
static const char *sandbox_name(const struct path_info *info)
{
    if (info->sandbox == SANDBOX_KIND_UNKNOWN)
        return info->unsandboxed && info->built_here ? "none" : NULL;
    return info->sandbox == SANDBOX_KIND_TRACED ? "traced" : "namespaces";
}

static json_t *describe(const struct path_info *info)
{
    return json_pack("{ss, sI, so, ss?, ss?, so, sI, sb, sb, sb, ss?}", "narHash",
                     hash_text(&info->nar_hash, HASH_SRI).text, "narSize",
                     (json_int_t)info->nar_size, "references", json_from_strings(&info->references),
                     "deriver", info->deriver, "ca", info->content_address, "signatures",
                     json_from_strings(&info->signatures), "registrationTime",
                     (json_int_t)info->registration_time, "ultimate", info->built_here,
                     "unsandboxed", info->unsandboxed, "reproduced", info->reproduced, "sandbox",
                     sandbox_name(info));
}

static void print_size(const struct path_info_flags *flags, uint64_t size)
{
    if (flags->human_readable)
        printf("\t%10s", text_size(size).text);
    else
        printf("\t%11" PRIu64, size);
}

static void print_marks(const struct path_info *info)
{
    AUTO_STRINGS words = {0};
    if (info->built_here)
        strings_add(&words, "ultimate");
    if (info->unsandboxed)
        strings_add(&words, "unsandboxed");
    if (info->reproduced)
        strings_add(&words, "reproduced");
    if (info->content_address)
        strings_add_owned(&words, text_format("ca:%s", info->content_address));
    strings_add_all(&words, &info->signatures);
    AUTO_FREE char *text = strings_join(&words, " ");
    printf("\t%s", text);
}

static void print_line(const struct path_info_flags *flags, const struct path_info *info, int width,
                       uint64_t closure_size)
{
    printf("%-*s", width, info->path);
    if (flags->size)
        print_size(flags, info->nar_size);
    if (flags->closure_size)
        print_size(flags, closure_size);
    if (flags->signatures)
        print_marks(info);
    putchar('\n');
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct path_info_flags *flags = invocation->flags;
    if (flags->json_format != 1)
        return error_set(error, "kiln prints only --json-format 1");
    AUTO_STRINGS paths = {0};
    if (!invocation_chosen_paths(invocation, &flags->choice, &paths, error))
        return false;
    size_t width = 0;
    VECTOR_EACH (path, &paths)
        if ((flags->size || flags->closure_size || flags->signatures) && strlen(*path) > width)
            width = strlen(*path);

    AUTO_JSON *results = json_object();
    AUTO_FREE uint64_t *closure_sizes = memory_zeroed(paths.count + 1, sizeof *closure_sizes);
    if (flags->closure_size &&
        !store_closure_sizes(invocation->store, &paths, closure_sizes, error))
        return false;
    VECTOR_EACH (path, &paths) {
        AUTO_PATH_INFO info = {0};
        bool valid = true;
        uint64_t closure_size = closure_sizes[path - paths.items];
        bool may_be_invalid = flags->json || flags->choice.all;
        if (!store_query(invocation->store, *path, &info, may_be_invalid ? &valid : NULL, error))
            return false;
        if (flags->json) {
            json_t *result = valid ? describe(&info) : json_null();
            if (valid && flags->closure_size)
                json_object_set_new(result, "closureSize", json_integer((json_int_t)closure_size));
            json_object_set_new(results, *path, result);
        } else if (valid) {
            print_line(flags, &info, (int)width, closure_size);
        }
    }
    if (flags->json)
        json_print(results);
    return true;
}

const struct command command_path_info = {
    .name = "path-info",
    .operands = "[INSTALLABLE...]",
    .summary = "show what is known of store paths",
    .description = "Nothing is built. A path that is not in the store is an error, or null with\n"
                   "--json.",
    .examples = "kiln path-info -rsSh ./result\n"
                "kiln path-info -f '<kiln>' examples.hello --json\n"
                "kiln path-info --all -S",
    .flags = path_info_flags_table,
    .flags_size = sizeof(struct path_info_flags),
    .run = run,
};
