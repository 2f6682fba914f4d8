#include "src/export/artifact.h"

#include <stdio.h>
#include <unistd.h>

#include "store/local/add.h"
#include "store/util/file.h"
#include "store/util/lock_wait.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { INDEX_LIMIT = 1 << 30 };

static bool write_artifact(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct artifact *artifact = CONTAINER_OF(sink, struct artifact, sink);
    struct file_sink file = file_sink(artifact->descriptor, artifact->temporary);
    hasher_add(&artifact->hasher, data, length);
    return sink_write(&file.sink, data, length, error);
}

static char *locate(const struct export_job *job, const char *folder)
{
    return folder[0] ? path_join(job->request->directory, folder)
                     : text_copy(job->request->directory);
}

bool artifact_create(const struct export_job *job, const char *folder, struct artifact *artifact,
                     struct error *error)
{
    AUTO_FREE char *place = locate(job, folder);
    AUTO_FREE char *prefix = path_join(place, ".kiln");
    AUTO_FREE char *temporary = file_temporary_name(prefix);
    int descriptor = -1;
    if (!directory_create(AT_FDCWD, place, 0777, error) ||
        !file_open(AT_FDCWD, temporary, O_WRONLY | O_CREAT | O_EXCL, &descriptor, error))
        return false;
    *artifact = (struct artifact){
        {write_artifact}, hasher_start(HASH_SHA256), TAKE(place), TAKE(temporary), descriptor,
    };
    return true;
}

struct hash artifact_hash(const struct artifact *artifact)
{
    struct hasher copy = artifact->hasher;
    return hasher_finish(&copy);
}

bool artifact_refuse_repeat(const char *name, struct error *error)
{
    error_set(error, "another package has just been exported as '%s'", name);
    return error_hint(error, "give them different names or versions, or different directories");
}

static bool has_contents(const char *path, const struct artifact *artifact)
{
    struct store_source source = {.file = path, .flat = true};
    struct hash expected = artifact_hash(artifact);
    struct hash actual;
    AUTO_ERROR ignored = {0};
    return store_source_hash(&source, &actual, &ignored) && hash_equal(&actual, &expected);
}

bool artifact_keep(struct artifact *artifact, const char *name, struct strings *written,
                   struct error *error)
{
    AUTO_FREE char *path = path_join(artifact->folder, name);
    if (written && strings_contain(written, path))
        return has_contents(path, artifact) || artifact_refuse_repeat(path, error);
    if (close(file_take(&artifact->descriptor)) != 0 || rename(artifact->temporary, path) != 0)
        return error_system(error, "cannot write '%s'", path);
    free(TAKE(artifact->temporary));
    if (written)
        strings_add(written, path);
    return true;
}

void artifact_free(struct artifact *artifact)
{
    if (artifact->temporary) {
        file_close(&artifact->descriptor);
        unlink(artifact->temporary);
    }
    free(artifact->temporary);
    free(artifact->folder);
}

char *artifact_json_text(const json_t *json)
{
    AUTO_FREE char *text = json_dumps(json, JSON_SORT_KEYS | JSON_INDENT(2));
    return text_format("%s\n", text);
}

bool artifact_write_json(const struct export_job *job, const char *folder, const char *name,
                         const json_t *json, struct strings *written, struct error *error)
{
    AUTO_ARTIFACT artifact = {0};
    AUTO_FREE char *text = artifact_json_text(json);
    return artifact_create(job, folder, &artifact, error) &&
           sink_write(&artifact.sink, text, strlen(text), error) &&
           artifact_keep(&artifact, name, written, error);
}

bool artifact_index_read(const struct export_job *job, const char *folder, const char *name,
                         json_t **json, struct error *error)
{
    AUTO_FREE char *place = locate(job, folder);
    AUTO_FREE char *path = path_join(place, name);
    AUTO_BUFFER text = {0};
    if (!file_exists(AT_FDCWD, path))
        *json = json_object();
    else if (!file_read(AT_FDCWD, path, INDEX_LIMIT, &text, error) ||
             !json_parse(buffer_slice(&text), path, json, error))
        return false;
    return json_is_object(*json) ||
           error_set(error, "'%s' is in the way: it is not an index", path);
}

bool artifact_index_open(const struct export_job *job, const char *folder, const char *name,
                         struct artifact_index *index, struct error *error)
{
    AUTO_FREE char *place = locate(job, folder);
    AUTO_CLOSE int lock = -1;
    AUTO_JSON *json = NULL;
    /* NFS cannot lock a directory; there, exports to one directory must not overlap. */
    if (!directory_create(AT_FDCWD, place, 0777, error) ||
        !file_open(AT_FDCWD, place, O_RDONLY | O_DIRECTORY, &lock, error) ||
        !lock_wait_for_file(lock, place, job->request->reporter, error) ||
        !artifact_index_read(job, folder, name, &json, error))
        return false;
    *index = (struct artifact_index){TAKE(json), file_take(&lock)};
    return true;
}

void artifact_index_close(struct artifact_index *index)
{
    if (index->json)
        close(index->lock);
    json_decref(TAKE(index->json));
}
