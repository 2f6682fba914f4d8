/* An entry holds the SHA-256 of the rest, the paths one a line, a NUL, and the observations. Its
 * name covers the very program that wrote it, so no other version ever reads it. */
#include "src/resolve/evaluation_cache.h"

#include <unistd.h>

#include "lang/host/observations.h"
#include "src/cli/invocation.h"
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

/* Everything that can change the result and is not observed. */
static bool name_entry(struct invocation *invocation, const struct installable_request *request,
                       char **file, struct error *error)
{
    const struct evaluation_flags *flags = request->flags;
    const struct eval_settings *settings = &invocation->settings.eval;
    AUTO_FREE char *program = NULL;
    AUTO_FREE char *project = NULL;
    struct stat status;
    if (!file_read_link(AT_FDCWD, "/proc/self/exe", &program, error) ||
        stat(program, &status) != 0 || !evaluation_find_project(flags, &project, error))
        return false;
    AUTO_FREE char *directory = project ? NULL : getcwd(NULL, 0);
    AUTO_BUFFER key = {0};
    buffer_format(&key, "%ju %jd.%ld %d %d %d %u,", (uintmax_t)status.st_ino,
                  (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec, flags->impure,
                  settings->pure, settings->import_from_derivation, settings->max_call_depth);
    const char *fields[] = {program,
                            store_root(invocation->store),
                            settings->system,
                            project,
                            directory,
                            project ? NULL : flags->file,
                            flags->expression,
                            request->first_choice,
                            request->preferred,
                            request->second_best,
                            request->fallback_set};
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
        add_field(&key, fields[i]);
    add_fields(&key, &flags->arguments);
    add_fields(&key, &flags->search_path);
    add_fields(&key, request->operands);
    return user_cache_path("evaluations", key.data, file, error);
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
static bool names_store_path(const struct strings *operands)
{
    VECTOR_EACH (operand, operands)
        if (installable_is_store_path(*operand))
            return true;
    return false;
}

/* NULL if the request cannot be cached. */
static char *entry_file(struct invocation *invocation, const struct installable_request *request)
{
    AUTO_ERROR unusable = {0};
    AUTO_FREE char *file = NULL;
    bool usable = invocation->settings.eval.cache && !names_store_path(request->operands) &&
                  name_entry(invocation, request, &file, &unusable);
    return usable ? TAKE(file) : NULL;
}

bool evaluation_recall(struct invocation *invocation, const struct installable_request *request,
                       struct strings *paths)
{
    AUTO_FREE char *file = entry_file(invocation, request);
    return file && read_entry(file, paths);
}

bool evaluation_cached(struct invocation *invocation, const struct installable_request *request,
                       evaluation_producer *produce, struct strings *paths, struct error *error)
{
    struct store *store = NULL;
    if (!invocation_store(invocation, &store, error))
        return false;
    AUTO_FREE char *file = entry_file(invocation, request);
    if (!file)
        return produce(invocation, request, paths, error);

    if (read_entry(file, paths)) {
        AUTO_STRINGS collected = {0};
        if (!store_add_temporary_roots(store, paths, error) ||
            !store_select_invalid(store, paths, &collected, error))
            return false;
        if (collected.count == 0)
            return true;
    }
    strings_free(paths);

    report(invocation->reporter, REPORT_DETAIL, "evaluating, since no cached result holds");
    AUTO_OBSERVATIONS observations = {0};
    struct evaluation_flags flags = *request->flags;
    struct installable_request observed = *request;
    flags.observations = &observations;
    observed.flags = &flags;
    if (!produce(invocation, &observed, paths, error))
        return false;
    write_entry(file, paths, buffer_slice(&observations.records));
    return true;
}
