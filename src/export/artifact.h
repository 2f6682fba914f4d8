/* A file being written to the export's directory, private to this folder. It has a temporary name
 * until it is kept, and is removed otherwise. */
#pragma once

#include "src/export/job.h"

/* `{0}` is none. It must not move once it is created. */
struct artifact {
    struct sink sink;
    struct hasher hasher; /* SHA-256 and size of what was written */
    char *folder;
    char *temporary;
    int descriptor;
};

/* `folder` is below the export's directory, or "". */
bool artifact_create(const struct export_job *job, const char *folder, struct artifact *artifact,
                     struct error *error);

struct hash artifact_hash(const struct artifact *artifact);

/* Gives it its name in the folder, and appends the whole path to `written` unless that is NULL. */
bool artifact_keep(struct artifact *artifact, const char *name, struct strings *written,
                   struct error *error);

/* Sets the error for two packages of one command that come out under one name. */
bool artifact_refuse_repeat(const char *name, struct error *error);

void artifact_free(struct artifact *artifact);
#define AUTO_ARTIFACT CLEANUP(artifact_free) struct artifact

/* Sorted and indented, with a final newline. For the caller to free. */
char *artifact_json_text(const json_t *json);

/* Writes a whole file of that text. */
bool artifact_write_json(const struct export_job *job, const char *folder, const char *name,
                         const json_t *json, struct strings *written, struct error *error);

/* An index that lists the exports in a directory. Other exports wait until it is closed. */
struct artifact_index {
    json_t *json; /* what was there, or an empty object */
    int lock;
};

bool artifact_index_open(const struct export_job *job, const char *folder, const char *name,
                         struct artifact_index *index, struct error *error);
void artifact_index_close(struct artifact_index *index);
#define AUTO_ARTIFACT_INDEX CLEANUP(artifact_index_close) struct artifact_index

/* The same for a look: it creates nothing, and waits for nobody. */
bool artifact_index_read(const struct export_job *job, const char *folder, const char *name,
                         json_t **json, struct error *error);
