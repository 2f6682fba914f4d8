/* A record is a `struct record`, then its subject and a NUL. It never leaves the machine. */
#include "lang/host/observations.h"

#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "lang/host/listing.h"
#include "store/util/file.h"
#include "store/util/file_system.h"
#include "store/util/hash.h"
#include "store/util/text.h"

/* File times are this coarse on some systems, so a younger file can change and keep its stamp. */
enum { SETTLING_SECONDS = 3 };

/* Images that are made reproducibly date every file to 1970 or 1980. */
enum { YEAR_2000 = 946684800 };

struct stamp {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t modified; /* nanoseconds */
    uint64_t changed;
};

struct record {
    uint32_t kind;
    uint32_t trusted; /* whether the same stamp proves the same contents */
    struct stamp stamp;
    uint8_t digest[SHA256_DIGEST_LENGTH];
};

#define NANOSECONDS UINT64_C(1000000000)

/* All zero if there is none. A network file system is made to ask its server. */
static struct stamp stamp_of(enum observation_kind kind, const char *path)
{
    const unsigned wanted = STATX_INO | STATX_SIZE | STATX_MTIME | STATX_CTIME;
    struct statx status;
    int flags = AT_STATX_FORCE_SYNC | (kind == OBSERVED_ENTRY ? AT_SYMLINK_NOFOLLOW : 0);
    if ((kind != OBSERVED_CONTENTS && kind != OBSERVED_LISTING && kind != OBSERVED_ENTRY) ||
        statx(AT_FDCWD, path, flags, wanted, &status) != 0 || (status.stx_mask & wanted) != wanted)
        return (struct stamp){0};
    return (struct stamp){
        (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor,
        status.stx_ino,
        status.stx_size,
        status.stx_mtime.tv_sec * NANOSECONDS + status.stx_mtime.tv_nsec,
        status.stx_ctime.tv_sec * NANOSECONDS + status.stx_ctime.tv_nsec,
    };
}

static bool deserves_trust(const struct stamp *stamp, const char *path)
{
    time_t changed = (time_t)(stamp->changed / NANOSECONDS);
    return changed > YEAR_2000 && changed <= time(NULL) - SETTLING_SECONDS &&
           file_system_keeps_times(path);
}

static void describe_text(struct hasher *hasher, const char *text)
{
    hasher_add(hasher, text, strlen(text) + 1);
}

static enum file_kind describe_kind(struct hasher *hasher, const char *path)
{
    struct stat status;
    enum file_kind kind = lstat(path, &status) == 0 ? file_kind_of(status.st_mode) : FILE_MISSING;
    hasher_add(hasher, &kind, sizeof kind);
    char target[PATH_MAX];
    ssize_t length = kind == FILE_LINK ? readlink(path, target, sizeof target) : 0;
    if (length > 0)
        hasher_add(hasher, target, (size_t)length);
    return kind;
}

static void describe_contents(struct hasher *hasher, const char *path)
{
    AUTO_ERROR ignored = {0};
    AUTO_CLOSE int file = -1;
    struct stat status;
    if (!file_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, &file, &ignored) ||
        fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    describe_text(hasher, status.st_mode & S_IXUSR ? "executable" : "plain");
    struct file_source source = file_source(file, path);
    source_drain(&source.source, &hasher->sink, &ignored);
}

static void describe_listing(struct hasher *hasher, const char *path)
{
    AUTO_ERROR ignored = {0};
    AUTO_STRINGS entries = {0};
    describe_text(hasher, listing_read(path, &entries, &ignored) ? "listed" : "unreadable");
    strings_make_set(&entries);
    VECTOR_EACH (entry, &entries)
        describe_text(hasher, *entry);
}

static void describe_time(struct hasher *hasher, const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        hasher_add(hasher, &status.st_mtime, sizeof status.st_mtime);
}

static struct hash digest_of(enum observation_kind kind, const char *subject)
{
    struct hasher hasher = hasher_start(HASH_SHA256);
    char directory[PATH_MAX];
    switch (kind) {
    case OBSERVED_KIND: describe_kind(&hasher, subject); break;
    case OBSERVED_CONTENTS: describe_contents(&hasher, subject); break;
    case OBSERVED_LISTING: describe_listing(&hasher, subject); break;
    case OBSERVED_ENTRY:
        if (describe_kind(&hasher, subject) == FILE_REGULAR)
            describe_contents(&hasher, subject);
        break;
    case OBSERVED_TIME: describe_time(&hasher, subject); break;
    case OBSERVED_DEADLINE:
        describe_text(&hasher, time(NULL) < strtoll(subject, NULL, 10) ? "ahead" : "past");
        break;
    case OBSERVED_VARIABLE: describe_text(&hasher, getenv(subject) ? getenv(subject) : ""); break;
    case OBSERVED_WORKING_DIRECTORY:
        describe_text(&hasher, getcwd(directory, sizeof directory) ? directory : "");
        break;
    case OBSERVED_UNREPEATABLE: break;
    }
    return hasher_finish(&hasher);
}

static struct record record_of(enum observation_kind kind, const char *subject)
{
    struct record record = {.kind = kind, .stamp = stamp_of(kind, subject)};
    record.trusted = deserves_trust(&record.stamp, subject);
    memcpy(record.digest, digest_of(kind, subject).bytes, sizeof record.digest);
    return record;
}

/* With `untouched`, a file that was written is stale even if it holds the same again. */
static enum observations_state record_check(struct record *record, const char *subject,
                                            bool untouched)
{
    enum observation_kind kind = (enum observation_kind)record->kind;
    struct stamp stamp = stamp_of(kind, subject);
    bool same_stamp = memcmp(&stamp, &record->stamp, sizeof stamp) == 0;
    if (same_stamp && record->trusted)
        return OBSERVATIONS_HOLD;
    if (kind == OBSERVED_UNREPEATABLE || (untouched && !same_stamp))
        return OBSERVATIONS_STALE;
    struct record now = record_of(kind, subject);
    if (memcmp(now.digest, record->digest, sizeof now.digest) != 0)
        return OBSERVATIONS_STALE;
    *record = now;
    return now.trusted ? OBSERVATIONS_REFRESHED : OBSERVATIONS_HOLD;
}

void observations_add(struct observations *observations, enum observation_kind kind,
                      const char *subject)
{
    AUTO_FREE char *key = text_format("%c%s", kind, subject);
    struct map_entry *seen = map_insert(&observations->seen, slice_of(key));
    if (seen->value) {
        struct record first = *(struct record *)seen->value;
        observations->unsteady =
            observations->unsteady || record_check(&first, subject, true) == OBSERVATIONS_STALE;
        return;
    }
    struct record *record = seen->value = NEW(struct record);
    *record = record_of(kind, subject);
}

bool observations_finish(const struct observations *observations, struct buffer *records)
{
    if (observations->unsteady)
        return false;
    VECTOR_EACH (seen, &observations->seen) {
        struct record record = *(struct record *)seen->value;
        const char *subject = seen->key + 1;
        if (record_check(&record, subject, true) == OBSERVATIONS_STALE)
            return false;
        buffer_append(records, &record, sizeof record);
        buffer_append(records, subject, strlen(subject) + 1);
    }
    return true;
}

bool observations_export(const struct observations *observations, size_t *sent,
                         struct buffer *records)
{
    for (; *sent < observations->seen.count; ++*sent) {
        const struct map_entry *seen = &observations->seen.items[*sent];
        buffer_append(records, seen->value, sizeof(struct record));
        buffer_append(records, seen->key, strlen(seen->key) + 1);
    }
    return !observations->unsteady;
}

void observations_import(struct observations *observations, struct slice records)
{
    for (const char *next = records.data; next < records.data + records.length;) {
        struct record theirs;
        memcpy(&theirs, next, sizeof theirs);
        struct slice key = slice_of(next + sizeof theirs);
        struct map_entry *seen = map_insert(&observations->seen, key);
        if (!seen->value)
            *(struct record *)(seen->value = NEW(struct record)) = theirs;
        const struct record *ours = seen->value;
        observations->unsteady |= memcmp(ours->digest, theirs.digest, sizeof theirs.digest) != 0;
        next = key.data + key.length + 1;
    }
}

enum observations_state observations_check(struct buffer *records)
{
    enum observations_state state = OBSERVATIONS_HOLD;
    for (size_t offset = 0; offset < records->length;) {
        struct record record;
        if (records->length - offset <= sizeof record)
            return OBSERVATIONS_STALE;
        char *start = records->data + offset;
        const char *subject = start + sizeof record;
        memcpy(&record, start, sizeof record);
        switch (record_check(&record, subject, false)) {
        case OBSERVATIONS_STALE: return OBSERVATIONS_STALE;
        case OBSERVATIONS_HOLD: break;
        case OBSERVATIONS_REFRESHED:
            memcpy(start, &record, sizeof record);
            state = OBSERVATIONS_REFRESHED;
            break;
        }
        offset += sizeof record + strlen(subject) + 1;
    }
    return state;
}

void observations_free(struct observations *observations)
{
    VECTOR_EACH (seen, &observations->seen)
        free(seen->value);
    map_free(&observations->seen);
}
