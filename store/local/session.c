/* A session's file is named "PID.tmp-RANDOM". Each line starts with a sign:
 *
 *     +PATH         a temporary root
 *     -PATH         a path that is being deleted
 *     @PID START    a process that keeps the session alive even if it closes the file
 *     =REALM        where that process is, on the line before it
 */
#include "store/local/session.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "store/local/commit.h"
#include "store/local/gc/roots.h"
#include "store/local/invalid_paths.h"
#include "store/local/process_identity.h"
#include "store/local/range_lock.h"
#include "store/local/transaction.h"
#include "store/util/file.h"
#include "store/util/file_system.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define LOCK_SESSION ((struct lock_range){0, 1}) /* held by its owner */
#define LOCK_SWEEPER ((struct lock_range){1, 1}) /* held by whoever cleans up after it */

/* Above the descriptors that shell scripts name. */
enum { INHERITED_DESCRIPTOR = 100 };

enum { OUT_OF_SIGHT_SECONDS = 7 * 24 * 60 * 60 };

static bool create_file(struct store *store, struct error *error)
{
    AUTO_FREE char *process = text_format("%d", (int)getpid());
    AUTO_FREE char *name = file_temporary_name(process);
    AUTO_FREE char *path = path_join(STATE_SESSIONS, name);
    AUTO_CLOSE int file = -1;
    bool held = false;
    if (!directory_create(store->at_state, STATE_SESSIONS, 0755, error) ||
        !file_open(store->at_state, path, O_RDWR | O_CREAT | O_EXCL | O_APPEND, &file, error) ||
        !range_lock_try(file, LOCK_SESSION, LOCK_EXCLUSIVE, &held, error))
        return error_context(error, "in '%s'", store->state_directory);
    /* Until it was locked, a sweeper could take it for dead. */
    if (held && !range_lock_is_taken(file, LOCK_SWEEPER) && file_exists(store->at_state, path)) {
        store->session.name = TAKE(name);
        store->session.file = file_take(&file);
    }
    return true;
}

/* These two need the session's mutex. */

static bool start(struct store *store, struct error *error)
{
    while (!store->session.name)
        if (!create_file(store, error))
            return false;
    return true;
}

static bool append(struct store *store, const struct buffer *lines, struct error *error)
{
    if (!start(store, error))
        return false;
    struct file_sink sink = file_sink(store->session.file, "the store's temporary roots");
    return sink_write(&sink.sink, lines->data, lines->length, error);
}

/* The line break comes first, so that a write that a full disk cut short spoils no later line. */
static void add_line(struct buffer *lines, char sign, const char *text)
{
    buffer_append_char(lines, '\n');
    buffer_append_char(lines, sign);
    buffer_append_text(lines, text);
}

bool store_add_temporary_roots(struct store *store, const struct strings *paths,
                               struct error *error)
{
    if (!store_prepare(store, error))
        return false;
    WITH_MUTEX(&store->session.mutex);
    AUTO_BUFFER lines = {0};
    VECTOR_EACH (path, paths) {
        if (map_has(&store->session.roots, *path))
            continue;
        if (!store_path_check(slice_of(*path), error))
            return false;
        add_line(&lines, '+', *path);
    }
    if (lines.length == 0)
        return true;
    if (!start(store, error) ||
        !range_lock_wait(store, store->locks, LOCK_GATE, LOCK_SHARED, error))
        return false;
    bool added = append(store, &lines, error);
    /* NFS sends a file's writes to the server whenever any range of it is unlocked. */
    range_lock_release(store->session.file, LOCK_SWEEPER);
    range_lock_release(store->locks, LOCK_GATE);
    for (size_t i = 0; added && i < paths->count; i++)
        map_add(&store->session.roots, paths->items[i]);
    return added;
}

bool store_add_temporary_root(struct store *store, const char *path, struct error *error)
{
    char *items[] = {(char *)path};
    return store_add_temporary_roots(store, &(struct strings){items, .count = 1}, error);
}

bool session_note_deletions(struct store *store, const struct strings *paths, struct error *error)
{
    AUTO_BUFFER lines = {0};
    VECTOR_EACH (path, paths)
        add_line(&lines, '-', *path);
    WITH_MUTEX(&store->session.mutex);
    return append(store, &lines, error);
}

bool store_keep_roots_after_exec(struct store *store, struct error *error)
{
    if (!store->session.name)
        return true;
    if (store->database.unsynced && !transactions_sync(store, error))
        return false;
    database_fold_log(&store->database);
    WITH_MUTEX(&store->session.mutex);
    AUTO_FREE char *identity = process_identity();
    AUTO_FREE char *realm = process_realm();
    AUTO_BUFFER line = {0};
    if (realm)
        add_line(&line, '=', realm);
    if (identity)
        add_line(&line, '@', identity);
    if (!append(store, &line, error))
        return false;
    int inherited = fcntl(store->session.file, F_DUPFD, INHERITED_DESCRIPTOR);
    return inherited >= 0 || fcntl(store->session.file, F_SETFD, 0) == 0 ||
           error_system(error, "cannot pass on the store's temporary roots");
}

bool staging_create(struct store *store, struct staging *staging, struct error *error)
{
    if (!store_prepare(store, error))
        return false;
    AUTO_FREE char *path = NULL;
    {
        WITH_MUTEX(&store->session.mutex);
        if (!start(store, error))
            return false;
        path = text_format("%s/" STATE_STAGING "/%s/%u", store->state_directory,
                           store->session.name, store->session.staging_count++);
    }
    int directory = -1;
    if (!directory_create(AT_FDCWD, path, 0700, error) ||
        !file_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, &directory, error))
        return false;
    *staging = (struct staging){TAKE(path), directory};
    return true;
}

/* What cannot be removed now goes when the session ends. */
void staging_free(struct staging *staging)
{
    struct staging freed = TAKE(*staging);
    if (!freed.path)
        return;
    AUTO_ERROR ignored = {0};
    close(freed.descriptor);
    if (rmdir(freed.path) != 0)
        tree_remove(AT_FDCWD, freed.path, &ignored);
    free(freed.path);
}

bool sessions_close_gate(struct store *store, int *gate, struct error *error)
{
    return range_locks_open(store, gate, error) &&
           range_lock_wait(store, *gate, LOCK_GATE, LOCK_EXCLUSIVE, error);
}

/* A directory that nothing has needed yet is empty. */
static bool list_state(struct store *store, const char *directory, struct strings *names,
                       struct error *error)
{
    return !file_exists(store->at_state, directory) ||
           directory_list(store->at_state, directory, names, error);
}

/* `*file` stays -1 if the session has ended meanwhile. */
static bool open_session(struct store *store, const char *name, int *file, struct error *error)
{
    AUTO_FREE char *path = path_join(STATE_SESSIONS, name);
    *file = openat(store->at_state, path, O_RDWR | O_CLOEXEC);
    return *file >= 0 || errno == ENOENT ||
           error_system(error, "cannot open '%s/%s'", store->state_directory, path);
}

static bool read_session(int file, struct buffer *lines, struct error *error)
{
    struct file_source source = file_source(file, "a list of temporary roots");
    for (size_t got = 1; got > 0; buffer_advance(lines, got)) {
        size_t wanted = lines->length + BUFSIZ;
        if (!source_read(&source.source, buffer_reserve(lines, wanted), wanted, &got, error))
            return false;
    }
    return true;
}

static unsigned leading_number(struct slice text)
{
    return (unsigned)strtoul(text.data, NULL, 10);
}

/* One in another container, or on another machine, cannot be asked. Its roots last for a while. */
static bool has_living_process(int file, struct slice lines)
{
    struct slice realm = {0};
    for (struct slice line; slice_next_line(&lines, &line);) {
        if (slice_skip_prefix(&line, "="))
            realm = line;
        if (!slice_skip_prefix(&line, "@"))
            continue;
        enum process_presence presence = process_find(line, realm, file_system_is_local(file));
        struct stat status;
        if (presence == PROCESS_RUNNING ||
            (presence == PROCESS_OUT_OF_SIGHT && fstat(file, &status) == 0 &&
             time(NULL) - status.st_mtime < OUT_OF_SIGHT_SECONDS))
            return true;
    }
    return false;
}

/* Appends the paths on lines that start with one of `signs`. */
static void collect_paths(struct slice lines, const char *signs, struct strings *paths)
{
    for (struct slice line; slice_next_line(&lines, &line);) {
        if (line.length == 0 || !strchr(signs, line.data[0]))
            continue;
        struct slice path = {line.data + 1, line.length - 1};
        if (store_path_is_well_formed(path))
            strings_add_slice(paths, path);
    }
}

bool sessions_each_root(struct store *store, temporary_root_visitor *visit, void *context,
                        struct error *error)
{
    AUTO_STRINGS names = {0};
    if (!list_state(store, STATE_SESSIONS, &names, error))
        return false;
    VECTOR_EACH (name, &names) {
        AUTO_CLOSE int file = -1;
        AUTO_BUFFER lines = {0};
        AUTO_STRINGS paths = {0};
        if (!open_session(store, *name, &file, error))
            return false;
        /* A process writes its "@" before it can lose the lock, so look at the lock first. */
        bool locked = file >= 0 && range_lock_is_taken(file, LOCK_SESSION);
        if (file >= 0 && !read_session(file, &lines, error))
            return false;
        if (locked || has_living_process(file, buffer_slice(&lines)))
            collect_paths(buffer_slice(&lines), "+", &paths);
        VECTOR_EACH (path, &paths)
            visit(context, *path, leading_number(slice_of(*name)));
    }
    return true;
}

static bool remove_state(struct store *store, const char *directory, const char *name,
                         struct error *error)
{
    AUTO_FREE char *path = path_join(directory, name);
    return tree_remove(store->at_state, path, error);
}

static bool sweep_session(struct store *store, const char *name, struct error *error)
{
    AUTO_CLOSE int file = -1;
    AUTO_BUFFER lines = {0};
    bool claimed = false;
    if (!open_session(store, name, &file, error))
        return false;
    if (file < 0 || range_lock_is_taken(file, LOCK_SESSION))
        return true;
    if (!read_session(file, &lines, error))
        return false;
    if (has_living_process(file, buffer_slice(&lines)))
        return true;
    if (!range_lock_try(file, LOCK_SWEEPER, LOCK_EXCLUSIVE, &claimed, error))
        return false;
    /* Its maker may have come to lock it only now. From here on, it will see our claim. */
    if (!claimed || range_lock_is_taken(file, LOCK_SESSION))
        return true;
    AUTO_STRINGS paths = {0};
    collect_paths(buffer_slice(&lines), "+-", &paths);
    return remove_state(store, STATE_STAGING, name, error) &&
           invalid_paths_remove(store, &paths, NULL, error) &&
           remove_state(store, STATE_SESSIONS, name, error);
}

void sessions_sweep(struct store *store)
{
    AUTO_STRINGS names = {0};
    AUTO_ERROR error = {0};
    if (!list_state(store, STATE_SESSIONS, &names, &error))
        report_error(store->reporter, REPORT_DETAIL, &error);
    VECTOR_EACH (name, &names)
        if (!sweep_session(store, *name, &error))
            report_error(store->reporter, REPORT_DETAIL, &error);
}

bool sessions_sweep_staging(struct store *store, struct error *error)
{
    AUTO_STRINGS names = {0};
    if (!list_state(store, STATE_STAGING, &names, error))
        return false;
    VECTOR_EACH (name, &names) {
        AUTO_CLOSE int file = -1;
        if (!open_session(store, *name, &file, error) ||
            (file < 0 && !remove_state(store, STATE_STAGING, *name, error)))
            return false;
    }
    return true;
}

/* Leaves the file for a sweeper unless `tidy`, or if the staging directories will not go. */
static void close_session(struct store *store, bool tidy)
{
    struct store_session *session = &store->session;
    AUTO_FREE char *name = TAKE(session->name);
    AUTO_ERROR ignored = {0};
    if (!name)
        return;
    if (TAKE(session->staging_count) > 0 && !remove_state(store, STATE_STAGING, name, &ignored))
        tidy = false;
    /* NFS would keep a file that is removed while open, under another name. */
    range_locks_close(&session->file);
    if (tidy)
        remove_state(store, STATE_SESSIONS, name, &ignored);
    map_free(&session->roots);
}

void session_end(struct store *store)
{
    if (store->session.left_invalid_paths) {
        close_session(store, false);
        sessions_sweep(store);
    }
    close_session(store, true);
}
