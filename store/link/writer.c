#include "store/link/writer.h"

#include <errno.h>
#include <linux/fs.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "store/elf/elf_edit.h"
#include "store/link/cursor.h"
#include "store/link/scripts.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/stream.h"
#include "store/util/thread.h"

/* Batches are long, since threads that write to one folder wait for each other. */
enum { SHORTEST_BATCH = 128, BATCHES_PER_THREAD = 4, THREAD_LIMIT = 8, LARGE_FILE = 1 << 20 };

struct link_writer {
    const struct layout *layout;
    const struct link_entries *entries;
    struct writer_options options;
    size_t batch_size;
    bool is_root;
    atomic_bool no_reflinks; /* the first refusal settles it */
    atomic_size_t copies;
};

/* A name in an open folder. */
struct file_place {
    int at;
    const char *name;
};

static bool create(struct file_place place, bool executable, int *file, struct error *error)
{
    *file = openat(place.at, place.name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                   executable ? 0777 : 0666);
    return *file >= 0 || error_system(error, "cannot create it");
}

/* NFS reports a full disk only now. */
static bool finish(int *file, struct error *error)
{
    return close(file_take(file)) == 0 || error_system(error, "cannot write it");
}

static bool reflink(struct link_writer *writer, int source, int file)
{
    if (!writer->no_reflinks && ioctl(file, FICLONE, source) != 0)
        writer->no_reflinks = true;
    return !writer->no_reflinks;
}

static bool copy_bytes(struct link_writer *writer, int source, int file, struct error *error)
{
    if (reflink(writer, source, file))
        return true;
    ssize_t sent;
    while ((sent = sendfile(file, source, NULL, 1 << 30)) > 0)
        continue;
    return sent == 0 || error_system(error, "cannot write it");
}

static void replace_placeholder(struct buffer *result, struct slice rest, const char *placeholder,
                                const char *prefix)
{
    const char *found;
    while (rest.length &&
           (found = memmem(rest.data, rest.length, placeholder, strlen(placeholder)))) {
        buffer_append(result, rest.data, (size_t)(found - rest.data));
        buffer_append_text(result, prefix);
        rest = (struct slice){found, rest.length - (size_t)(found - rest.data)};
        slice_skip_prefix(&rest, placeholder);
    }
    buffer_append_slice(result, rest);
}

static bool write_text(const struct link_writer *writer, const struct link_entry *entry,
                       struct slice text, int file, struct error *error)
{
    /* The first line is replaced first: with the prefix in it, it may no longer be one word. */
    AUTO_BUFFER script = {0};
    AUTO_BUFFER replaced = {0};
    if (entry->interpreter) {
        script_retarget(&script, text, entry->interpreter);
        text = buffer_slice(&script);
    }
    if (entry->file && entry->file->placeholder) {
        replace_placeholder(&replaced, text, entry->file->placeholder,
                            writer->layout->target.prefix);
        text = buffer_slice(&replaced);
    }
    struct file_sink sink = file_sink(file, entry->name);
    return sink_write(&sink.sink, text.data, text.length, error);
}

static bool overwrite(int file, size_t offset, struct slice bytes, struct error *error)
{
    return pwrite(file, bytes.data, bytes.length, (off_t)offset) == (ssize_t)bytes.length ||
           error_system(error, "cannot write it");
}

/* Each C string keeps its place, and is padded to its old length. */
static bool patch_placeholders(const struct link_writer *writer, const char *placeholder,
                               struct slice contents, int file, struct error *error)
{
    const char *prefix = writer->layout->target.prefix, *end = contents.data + contents.length;
    if (strlen(prefix) > strlen(placeholder)) {
        error_set(error, "it has room for a prefix of %zu bytes, and '%s' is longer",
                  strlen(placeholder), prefix);
        return error_hint(error, "choose a shorter place with --environments-dir");
    }
    for (const char *at = contents.data;
         at < end && (at = memmem(at, (size_t)(end - at), placeholder, strlen(placeholder)));) {
        struct slice string = {at, strnlen(at, (size_t)(end - at))};
        AUTO_BUFFER replaced = {0};
        replace_placeholder(&replaced, string, placeholder, prefix);
        while (replaced.length < string.length)
            buffer_append_char(&replaced, '\0');
        if (!overwrite(file, (size_t)(at - contents.data), buffer_slice(&replaced), error))
            return false;
        at += string.length;
    }
    return true;
}

static bool edit_copy(const struct link_writer *writer, const struct link_entry *entry,
                      struct file_place place, int file, struct error *error)
{
    AUTO_MAPPING contents = {0};
    struct elf elf;
    if (!mapping_open(place.at, place.name, &contents, error) ||
        (entry->file->placeholder &&
         !patch_placeholders(writer, entry->file->placeholder, contents, file, error)))
        return false;
    VECTOR_EACH (patch, &entry->patches)
        if (!overwrite(file, patch->offset, slice_of(patch->text), error))
            return false;
    return !entry->rpath || ((elf_open(contents, &elf) || error_set(error, "it is no ELF file")) &&
                             elf_edit_paths(file, &elf, entry->loader, entry->rpath, error));
}

static bool may_hard_link(const struct link_writer *writer, const struct link_entry *entry)
{
    enum link_mode mode = writer->options.mode;
    if (link_entry_is_copy(entry) || entry->executable != entry->file->executable)
        return false;
    return mode == LINK_HARD || (mode == LINK_AUTO && writer->no_reflinks &&
                                 (!writer->is_root || entry->file->size >= LARGE_FILE));
}

static bool write_copy(struct link_writer *writer, const struct link_entry *entry,
                       struct file_place from, struct file_place to, struct error *error)
{
    AUTO_CLOSE int source = -1;
    AUTO_CLOSE int file = -1;
    if (!file_open(from.at, from.name, O_RDONLY | O_NOFOLLOW, &source, error) ||
        !create(to, entry->executable, &file, error))
        return false;
    writer->copies++;
    if (link_entry_is_text(entry)) {
        AUTO_MAPPING text = {0};
        return mapping_open(from.at, from.name, &text, error) &&
               write_text(writer, entry, text, file, error) && finish(&file, error);
    }
    if (!copy_bytes(writer, source, file, error) ||
        (link_entry_is_copy(entry) && !edit_copy(writer, entry, to, file, error)))
        return false;
    /* It is then on its way to the disk while the rest is linked. */
    if (entry->file->size >= LARGE_FILE)
        sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    /* With the store's time, a module matches the bytecode that came with it. */
    futimens(file, (struct timespec[]){{.tv_sec = TREE_TIME}, {.tv_sec = TREE_TIME}});
    return finish(&file, error);
}

static bool write_entry(struct link_writer *writer, const struct link_entry *entry,
                        struct file_place from, struct file_place to, struct error *error)
{
    if (entry->type == TREE_DIRECTORY)
        return mkdirat(to.at, to.name, 0777) == 0 || errno == EEXIST ||
               error_system(error, "cannot create it");
    if (entry->type == TREE_LINK)
        return symlinkat(entry->text, to.at, to.name) == 0 ||
               error_system(error, "cannot create it");
    if (entry->text) {
        AUTO_CLOSE int file = -1;
        writer->copies++;
        return create(to, entry->executable, &file, error) &&
               write_text(writer, entry, slice_of(entry->text), file, error) &&
               finish(&file, error);
    }
    /* Another file system, or too many links, leaves copying. */
    return (may_hard_link(writer, entry) && linkat(from.at, from.name, to.at, to.name, 0) == 0) ||
           write_copy(writer, entry, from, to, error);
}

/* The cursors of one batch. */
struct batch_cursors {
    struct cursor source;
    struct cursor destination;
    const struct link_member *member; /* whose store path `source` is in */
};

static void cursors_close(struct batch_cursors *cursors)
{
    cursor_close(&cursors->source);
    cursor_close(&cursors->destination);
    file_close(&cursors->source.root);
}

static bool seek_source(struct batch_cursors *cursors, const struct link_entry *entry,
                        struct file_place *from, struct error *error)
{
    if (!*entry->file->name) {
        *from = (struct file_place){AT_FDCWD, entry->member->physical};
        return true;
    }
    if (cursors->member != entry->member) {
        cursors->member = entry->member;
        cursor_close(&cursors->source);
        file_close(&cursors->source.root);
        if (!file_open(AT_FDCWD, entry->member->physical, O_PATH | O_DIRECTORY | O_NOFOLLOW,
                       &cursors->source.root, error))
            return false;
    }
    return cursor_seek(&cursors->source, entry->file->name, &from->at, &from->name, error);
}

static bool write_batch(void *context, size_t batch, struct error *error)
{
    struct link_writer *writer = context;
    size_t first = batch * writer->batch_size;
    CLEANUP(cursors_close)
    struct batch_cursors cursors = {.source.root = -1,
                                    .destination = {writer->options.folder, .creates = true}};
    for (size_t i = first; i < MIN(first + writer->batch_size, writer->entries->count); i++) {
        const struct link_entry *entry = writer->entries->items[i];
        char number[sizeof "18446744073709551615"];
        struct file_place from = {0}, to = {0};
        if (writer->options.numbered)
            snprintf(number, sizeof number, "%zu", i);
        if ((entry->file && !entry->text && !seek_source(&cursors, entry, &from, error)) ||
            !cursor_seek(&cursors.destination, writer->options.numbered ? number : entry->name,
                         &to.at, &to.name, error) ||
            !write_entry(writer, entry, from, to, error))
            return error_context(error, "cannot link '%s' of %s", entry->name, entry->member->name);
    }
    return true;
}

bool writer_write(const struct layout *layout, const struct link_entries *entries,
                  struct writer_options options, size_t *copies, struct error *error)
{
    size_t threads = MIN(thread_processor_count(), THREAD_LIMIT);
    size_t size = MAX(SHORTEST_BATCH, entries->count / (threads * BATCHES_PER_THREAD));
    struct link_writer writer = {layout, entries, options, size, .is_root = geteuid() == 0};
    bool written =
        parallel_each((entries->count + size - 1) / size, threads, write_batch, &writer, error);
    *copies = writer.copies;
    return written;
}
