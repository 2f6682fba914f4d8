/* An entry holds the SHA-256 of the rest, the paths one a line, a NUL, and the observations. Its
 * name covers the very program that wrote it, so no other version ever reads it. */
#include "src/resolve/evaluation_cache.h"

#include <inttypes.h>
#include <unistd.h>

#include "lang/host/observations.h"
#include "src/cli/invocation.h"
#include "src/resolve/flake/operand.h"
#include "store/local/gc/roots.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/user_cache.h"

enum { ENTRY_LIMIT = 1 << 30 };

static void add_field(struct buffer *key, const char *text)
{
    if (text)
        buffer_format(key, "%zu:%s", strlen(text), text);
    buffer_append_char(key, ',');
}

static void add_fields(struct buffer *key, const struct strings *texts)
{
    VECTOR_EACH (text, texts)
        add_field(key, *text);
    add_field(key, NULL);
}

struct key_builder {
    struct buffer text;
    const void *last_field;
};

/* A flag that stores something of its own turns the cache off until it is taught here. */
static bool add_flag(const struct flag *flag, void *field, void *context)
{
    struct key_builder *key = context;
    switch (flag->type) {
    case FLAG_SWITCH: buffer_format(&key->text, "%d,", *(bool *)field); break;
    case FLAG_NUMBER: buffer_format(&key->text, "%u,", *(unsigned *)field); break;
    case FLAG_SIZE:
    case FLAG_DURATION: buffer_format(&key->text, "%" PRIu64 ",", *(uint64_t *)field); break;
    case FLAG_TEXT: add_field(&key->text, *(char **)field); break;
    case FLAG_WORDS:
    case FLAG_REPEATED:
    case FLAG_REST: add_fields(&key->text, field); break;
    default: return field == key->last_field;
    }
    key->last_field = field;
    return true;
}

static void add_request(struct buffer *key, const struct installable_request *request)
{
    /* Without names, so that the compiler objects when the struct gains a field. */
    const struct installable_request all = {request->flags,
                                            request->operands,
                                            request->first_choice,
                                            request->preferred,
                                            request->second_best,
                                            request->fallback_set,
                                            request->all_outputs,
                                            request->purpose,
                                            NULL,
                                            NULL};
    const char *names[] = {all.first_choice, all.preferred, all.second_best, all.fallback_set};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        add_field(key, names[i]);
    add_fields(key, all.operands);
    buffer_format(key, "%d %d %d %d", all.all_outputs, all.purpose, all.flags->read_only,
                  all.flags->projectless);
}

/* Everything that can change the result and is not observed. Settings and flags come from the
 * tables that define them, so that none can be forgotten. */
static bool name_entry(struct invocation *invocation, const struct installable_request *request,
                       char **file, struct error *error)
{
    struct evaluation_flags flags = *request->flags;
    AUTO_FREE char *program = NULL;
    AUTO_FREE char *project = NULL;
    struct stat status;
    if (!file_read_link(AT_FDCWD, "/proc/self/exe", &program, error) ||
        stat(program, &status) != 0 || !evaluation_find_project(&flags, &project, error))
        return false;
    AUTO_FREE char *directory = project ? NULL : getcwd(NULL, 0);
    if (project)
        flags.file = NULL; /* however it was named */
    struct key_builder builder = {0};
    bool complete =
        flags_each(eval_settings_table, &invocation->settings.eval, add_flag, &builder) &&
        flags_each(evaluation_flags_table, &flags, add_flag, &builder);
    AUTO_BUFFER key = builder.text;
    buffer_format(&key, "%ju %jd.%ld,", (uintmax_t)status.st_ino, (intmax_t)status.st_ctim.tv_sec,
                  status.st_ctim.tv_nsec);
    const char *places[] = {program, store_root(invocation->store), project, directory};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
        add_field(&key, places[i]);
    add_request(&key, request);
    return complete && user_cache_path("evaluations", key.data, file, error);
}

static void write_entry(const char *file, const struct strings *paths, struct slice records)
{
    AUTO_ERROR ignored = {0};
    AUTO_BUFFER entry = {0};
    buffer_reserve(&entry, SHA256_DIGEST_LENGTH);
    buffer_advance(&entry, SHA256_DIGEST_LENGTH);
    VECTOR_EACH (path, paths)
        buffer_format(&entry, "%s\n", *path);
    buffer_append_char(&entry, '\0');
    buffer_append_slice(&entry, records);
    struct slice body = {entry.data + SHA256_DIGEST_LENGTH, entry.length - SHA256_DIGEST_LENGTH};
    memcpy(entry.data, hash_of(HASH_SHA256, body).bytes, SHA256_DIGEST_LENGTH);
    file_replace(AT_FDCWD, file, buffer_slice(&entry), 0600, false, &ignored);
}

/* Returns whether there is an entry, and it still holds. */
static bool read_entry(const char *file, struct strings *paths)
{
    AUTO_ERROR ignored = {0};
    AUTO_BUFFER entry = {0};
    if (!file_read(AT_FDCWD, file, ENTRY_LIMIT, &entry, &ignored) ||
        entry.length <= SHA256_DIGEST_LENGTH)
        return false;
    struct slice body = {entry.data + SHA256_DIGEST_LENGTH, entry.length - SHA256_DIGEST_LENGTH};
    struct slice listed;
    struct slice observed;
    if (memcmp(entry.data, hash_of(HASH_SHA256, body).bytes, SHA256_DIGEST_LENGTH) != 0 ||
        !slice_cut(body, '\0', &listed, &observed))
        return false;
    strings_add_words(paths, listed);
    AUTO_BUFFER records = {0};
    buffer_append_slice(&records, observed);
    enum observations_state state = observations_check(&records);
    if (state == OBSERVATIONS_REFRESHED)
        write_entry(file, paths, buffer_slice(&records));
    return state != OBSERVATIONS_STALE;
}

/* Where a link such as ./result leads is not observed, and a store path needs no evaluation. */
static bool names_store_path(const struct installable_request *request)
{
    VECTOR_EACH (operand, request->operands)
        if (installable_is_store_path(*operand) && !operand_is_flake(request->flags, *operand))
            return true;
    return false;
}

/* NULL if the request cannot be cached. */
static char *entry_file(struct invocation *invocation, const struct installable_request *request)
{
    AUTO_ERROR unusable = {0};
    AUTO_FREE char *file = NULL;
    bool usable = invocation->settings.eval.cache && !names_store_path(request) &&
                  name_entry(invocation, request, &file, &unusable);
    return usable ? TAKE(file) : NULL;
}

bool evaluation_recall(struct invocation *invocation, const struct installable_request *request,
                       struct strings *paths)
{
    AUTO_FREE char *file = entry_file(invocation, request);
    return file && !invocation->settings.cache.refresh && read_entry(file, paths);
}

static bool evaluate(struct invocation *invocation, const struct installable_request *request,
                     evaluation_producer *produce, struct strings *paths, struct error *error)
{
    strings_free(paths);
    AUTO_FREE char *file = entry_file(invocation, request);
    if (!file)
        return produce(invocation, request, paths, error);

    report(invocation->reporter, REPORT_DETAIL, "evaluating, since no cached result holds");
    AUTO_OBSERVATIONS observations = {0};
    struct evaluation_flags flags = *request->flags;
    struct installable_request observed = *request;
    flags.observations = &observations;
    observed.flags = &flags;
    if (!produce(invocation, &observed, paths, error))
        return false;
    AUTO_BUFFER records = {0};
    if (observations_finish(&observations, &records))
        write_entry(file, paths, buffer_slice(&records));
    return true;
}

bool evaluation_renew(struct invocation *invocation, const struct installable_request *request,
                      evaluation_producer *produce, struct strings *paths, struct error *error)
{
    AUTO_STRINGS needed = {0};
    AUTO_STRINGS collected = {0};
    VECTOR_EACH (word, paths)
        if (**word == '/')
            strings_add(&needed, *word);
    struct store *store = invocation->store;
    if (!store_add_temporary_roots(store, &needed, error) ||
        !store_select_invalid(store, &needed, &collected, error))
        return false;
    return (collected.count == 0 && store_has_files(store, &needed)) ||
           evaluate(invocation, request, produce, paths, error);
}

bool evaluation_cached(struct invocation *invocation, const struct installable_request *request,
                       evaluation_producer *produce, struct strings *paths, struct error *error)
{
    struct store *store = NULL;
    strings_free(paths);
    if (!invocation_store(invocation, &store, error))
        return false;
    bool known = evaluation_recall(invocation, request, paths);
    return (known ? evaluation_renew : evaluate)(invocation, request, produce, paths, error);
}
