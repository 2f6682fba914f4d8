#include "store/link/folder.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "store/link/cursor.h"
#include "store/link/leftovers.h"
#include "store/util/file.h"
#include "store/util/lock_wait.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* The manifest is its magic and then, for each name, a fingerprint, the name and a NUL. */
#define MANIFEST "manifest"
#define MANIFEST_MAGIC "kiln-manifest-1\n"
#define STAGING "new"

enum { MANIFEST_LIMIT = 1 << 30, FINGERPRINT_SIZE = crypto_shorthash_BYTES };

static const char unknown[FINGERPRINT_SIZE];

struct folder_change {
    const struct layout *layout;
    struct folder_update *update;
    int folder;
    int records;
    struct buffer old;       /* the manifest as it was */
    struct buffer meanwhile; /* as it is while files change */
    struct buffer finished;
    struct link_entries additions;
    VECTOR(const char *) removals; /* in `old` */
};

static void change_free(struct folder_change *change)
{
    file_close(&change->folder);
    file_close(&change->records);
    buffer_free(&change->old);
    buffer_free(&change->meanwhile);
    buffer_free(&change->finished);
    free(change->additions.items);
    free(change->removals.items);
}

bool folder_lock(const char *records, struct reporter *reporter, int *lock, struct error *error)
{
    AUTO_FREE char *file = path_join(records, "lock");
    for (;;) {
        if (!directory_create(AT_FDCWD, records, 0777, error) ||
            !file_open(AT_FDCWD, file, O_RDWR | O_CREAT, lock, error))
            return false;
        if (!lock_wait_for_file(*lock, file, reporter, error))
            return false;
        struct stat status;
        if (fstat(*lock, &status) != 0 || status.st_nlink > 0)
            return true;
        file_close(lock); /* Its holder removed the folder. */
    }
}

static void add_part(struct buffer *parts, const char *text)
{
    buffer_append(parts, text ?: "", strlen(text ?: "") + 1);
}

static void fingerprint(const struct layout *layout, const struct link_entry *entry,
                        struct buffer *parts, char *result)
{
    static const unsigned char key[crypto_shorthash_KEYBYTES];
    buffer_truncate(parts, 0);
    buffer_append_char(parts, (char)(entry->type * 2 + entry->executable));
    if (entry->file && !entry->text) {
        buffer_append_slice(parts, store_path_digest(entry->member->path));
        add_part(parts, entry->file->name);
    }
    if (link_entry_is_copy(entry)) {
        const char *prefix = entry->file && entry->file->placeholder ? layout->target.prefix : NULL;
        const char *texts[] = {entry->text, entry->interpreter, entry->loader, entry->rpath,
                               prefix};
        for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
            add_part(parts, texts[i]);
        VECTOR_EACH (patch, &entry->patches)
            add_part(parts, patch->text);
    }
    crypto_shorthash((unsigned char *)result, (unsigned char *)parts->data, parts->length, key);
}

static void add_record(struct buffer *manifest, const char *print, const char *name)
{
    buffer_append(manifest, print, FINGERPRINT_SIZE);
    buffer_append(manifest, name, strlen(name) + 1);
}

/* Size alone would miss another version that pip put there. The time of a hard link changes with
 * the store's file, as when users touch their files to keep a cleaner away. */
static bool is_as_written(const struct link_entry *entry, const struct stat *status)
{
    if (status->st_mtime == TREE_TIME)
        return link_entry_is_copy(entry) || (uint64_t)status->st_size == entry->file->size;
    AUTO_FREE char *source = path_join(entry->member->physical, entry->file->name);
    struct stat stored;
    return stat(source, &stored) == 0 && stored.st_dev == status->st_dev &&
           stored.st_ino == status->st_ino;
}

/* Python writes bytecode anew when it sees fit, and activation scripts edit their own copies. */
static bool is_intact(struct cursor *cursor, const struct link_entry *entry)
{
    AUTO_ERROR absent = {0};
    int at;
    const char *name;
    struct stat status;
    if (!cursor_seek(cursor, entry->name, &at, &name, &absent) ||
        fstatat(at, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (entry->type != TREE_FILE)
        return entry->type == TREE_LINK ? S_ISLNK(status.st_mode) : S_ISDIR(status.st_mode);
    return S_ISREG(status.st_mode) && (link_entry_is_text(entry) || text_ends_with(name, ".pyc") ||
                                       is_as_written(entry, &status));
}

/* Fills `before`, which has a place for each entry, with the fingerprints of the old manifest. */
static void read_manifest(struct folder_change *change, const char **before)
{
    const struct map *entries = &change->layout->entries;
    struct slice rest = buffer_slice(&change->old);
    if (!slice_skip_prefix(&rest, MANIFEST_MAGIC))
        return;
    for (const char *at = rest.data, *name;
         (name = at + FINGERPRINT_SIZE) < rest.data + rest.length; at = name + strlen(name) + 1) {
        const struct map_entry *slot = map_find(entries, slice_of(name));
        if (slot && !((struct link_entry *)slot->value)->dropped)
            before[slot - entries->items] = at;
        else if (file_name_is_plain(name))
            VECTOR_PUSH(&change->removals, name);
    }
}

static void compare(struct folder_change *change)
{
    const struct map *entries = &change->layout->entries;
    AUTO_FREE const char **before = memory_zeroed(entries->count + 1, sizeof *before);
    AUTO_BUFFER parts = {0};
    AUTO_CURSOR cursor = {.root = change->folder};
    read_manifest(change, before);
    buffer_append_text(&change->meanwhile, MANIFEST_MAGIC);
    buffer_append_text(&change->finished, MANIFEST_MAGIC);
    for (size_t i = 0; i < entries->count; i++) {
        const struct link_entry *entry = entries->items[i].value;
        if (entry->dropped)
            continue;
        char print[FINGERPRINT_SIZE];
        fingerprint(change->layout, entry, &parts, print);
        bool same = before[i] && memcmp(before[i], print, sizeof print) == 0 &&
                    (!change->update->verify || is_intact(&cursor, entry));
        if (!same)
            VECTOR_PUSH(&change->additions, entry);
        add_record(&change->meanwhile, same ? print : unknown, entry->name);
        add_record(&change->finished, print, entry->name);
    }
    VECTOR_EACH (name, &change->removals)
        add_record(&change->meanwhile, unknown, *name);
}

/* A manifest that a power cut emptied would forget which files are to be removed. */
static bool begin(const struct folder_change *change, struct error *error)
{
    return file_replace(change->records, MANIFEST, buffer_slice(&change->meanwhile), 0666,
                        change->update->durable, error) &&
           tree_remove(change->records, FOLDER_STATE, error);
}

static bool move_in(const struct folder_change *change, int staging, struct error *error)
{
    AUTO_CURSOR cursor = {change->folder, .creates = true};
    for (size_t i = 0; i < change->additions.count; i++) {
        const struct link_entry *entry = change->additions.items[i];
        AUTO_FREE char *number = text_format("%zu", i);
        int at;
        const char *name;
        if (!cursor_seek(&cursor, entry->name, &at, &name, error))
            return false;
        bool moved = renameat(staging, number, at, name) == 0;
        /* What was a folder has become a file, or the other way round. */
        if (!moved && (errno == EISDIR || errno == ENOTDIR))
            moved = unlinkat(at, name, errno == EISDIR ? AT_REMOVEDIR : 0) == 0 &&
                    renameat(staging, number, at, name) == 0;
        if (!moved && !(entry->type == TREE_DIRECTORY && errno == ENOTEMPTY))
            return error_system(error, "cannot replace '%s/%s'", change->update->folder,
                                entry->name);
    }
    return true;
}

static bool replace_files(struct folder_change *change, size_t *copies, struct error *error)
{
    AUTO_CLOSE int staging = -1;
    bool replaced =
        tree_remove(change->records, STAGING, error) &&
        directory_create(change->records, STAGING, 0777, error) &&
        file_open(change->records, STAGING, O_DIRECTORY, &staging, error) &&
        writer_write(change->layout, &change->additions,
                     (struct writer_options){staging, change->update->mode, .numbered = true},
                     copies, error) &&
        begin(change, error) &&
        leftovers_remove(change->layout, change->folder, change->removals.items,
                         change->removals.count, &change->additions, error) &&
        move_in(change, staging, error);
    AUTO_ERROR ignored = {0}; /* the next run tries again */
    tree_remove(change->records, STAGING, &ignored);
    return replaced;
}

/* Whether none of the layout's top folders exists, so that no program can be using it. */
static bool is_untouched(const struct folder_change *change)
{
    AUTO_BUFFER top = {0};
    VECTOR_EACH (entry, &change->additions) {
        struct slice name = {(*entry)->name, strcspn((*entry)->name, "/")};
        if (slice_equal(name, buffer_slice(&top)))
            continue;
        buffer_truncate(&top, 0);
        buffer_append_slice(&top, name);
        if (file_exists(change->folder, top.data))
            return false;
    }
    return change->removals.count == 0;
}

bool folder_update(const struct layout *layout, struct folder_update *update, struct error *error)
{
    CLEANUP(change_free)
    struct folder_change change = {layout, update, .folder = -1, .records = -1};
    if (!directory_create(AT_FDCWD, update->folder, 0777, error) ||
        !file_open(AT_FDCWD, update->folder, O_DIRECTORY, &change.folder, error) ||
        !file_open(AT_FDCWD, update->records, O_DIRECTORY, &change.records, error) ||
        (file_exists(change.records, MANIFEST) &&
         !file_read(change.records, MANIFEST, MANIFEST_LIMIT, &change.old, error)))
        return false;
    compare(&change);
    update->written = change.additions.count;
    update->removed = change.removals.count;
    if (!update->written && !update->removed)
        return true;

    size_t copies = 0;
    const struct writer_options directly = {change.folder, .mode = update->mode};
    if (is_untouched(&change) ? !begin(&change, error) || !writer_write(layout, &change.additions,
                                                                        directly, &copies, error)
                              : !replace_files(&change, &copies, error))
        return false;
    /* After a power cut, the manifest must not vouch for copies that never reached the disk. */
    if (update->durable && copies && syncfs(change.folder) != 0)
        return error_system(error, "cannot write to the disk of '%s'", update->folder);
    return file_replace(change.records, MANIFEST, buffer_slice(&change.finished), 0666,
                        update->durable, error);
}
