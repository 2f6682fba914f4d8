#include "store/sandbox/traced/proc.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "store/sandbox/layout.h"
#include "store/trace/lookup.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define PROC "/proc"

enum { FILE_LIMIT = 64 << 20 };

static bool is_process(const char *path)
{
    return isdigit(path[strlen(PROC "/")]);
}

static bool hides(const struct mount *mount, const char *path)
{
    (void)mount;
    if (!is_process(path))
        return false;
    const char *name = path_base_name(path);
    return text_equal(name, "net") || text_equal(name, "mountstats") ||
           !tracer_has((pid_t)strtol(path + strlen(PROC "/"), NULL, 10));
}

/* NVIDIA's driver fails to start unless it can name its threads, and Landlock cannot allow that
 * without allowing every write to /proc. */
static bool discards(const char *path)
{
    return is_process(path) && text_equal(path_base_name(path), "comm");
}

static void list(const struct traced_proc *proc, struct tracer *tracer)
{
    AUTO_STRINGS stale = {0}, names = {0};
    AUTO_ERROR ignored = {0};
    AUTO_CLOSE int listing = open(proc->listing, O_PATH | O_CLOEXEC);
    directory_list(listing, ".", &stale, &ignored);
    VECTOR_EACH (name, &stale)
        if (isdigit(**name))
            unlinkat(listing, *name, AT_REMOVEDIR);
    if (stale.count == 0)
        directory_list(AT_FDCWD, PROC, &names, &ignored);
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *path = path_join(PROC, *name);
        struct stat status;
        if (isdigit(**name) || lstat(path, &status) != 0)
            continue;
        if (S_ISREG(status.st_mode))
            file_write(listing, *name, SLICE(""), 0444, &ignored);
        else
            mkdirat(listing, *name, 0555);
    }
    VECTOR_EACH (call, &tracer->threads) {
        AUTO_FREE char *name = text_format("%d", call_process(*call));
        mkdirat(listing, name, 0555);
    }
}

static void write_mounts(const struct tracer *tracer, bool with_numbers, struct buffer *text)
{
    VECTOR_EACH (entry, &tracer->mounts.by_path) {
        const struct mount *mount = entry->value;
        const char *mode = mount->read_only ? "ro" : "rw";
        if (with_numbers)
            buffer_format(text, "%td 1 0:1 / %s %s,nosuid - traced none %s\n",
                          entry - tracer->mounts.by_path.items + 1, mount->path, mode, mode);
        else
            buffer_format(text, "none %s traced %s,nosuid 0 0\n", mount->path, mode);
    }
}

/* Programs find their own libraries in `maps`, and their user in `status`. */
static void translate_lines(const struct tracer *tracer, const char *file, struct buffer *text)
{
    AUTO_BUFFER original = {0};
    AUTO_ERROR gone = {0};
    file_read(AT_FDCWD, file, FILE_LIMIT, &original, &gone);
    for (struct slice rest = buffer_slice(&original), line; slice_next_line(&rest, &line);) {
        AUTO_FREE char *copy = slice_copy(line);
        char path[PATH_MAX];
        const char *name = strstr(copy, " /");
        unsigned id = copy[0] == 'U' ? LAYOUT_USER : LAYOUT_GROUP;
        if (text_starts_with(copy, "Uid:") || text_starts_with(copy, "Gid:"))
            buffer_format(text, "%.4s\t%u\t%u\t%u\t%u\n", copy, id, id, id, id);
        else if (text_starts_with(copy, "Groups:"))
            buffer_append_text(text, "Groups:\t \n");
        else if (name && mounts_name(&tracer->mounts, name + 1, path))
            buffer_format(text, "%.*s %s\n", (int)(name - copy), copy, path);
        else
            buffer_format(text, "%s\n", copy);
    }
}

/* Returns false if the host's file will do. */
static bool generate(const struct tracer *tracer, const struct lookup *lookup, struct buffer *text)
{
    const char *name = is_process(lookup->path) ? path_base_name(lookup->path) : "";
    if (text_equal(lookup->path, PROC "/sys/kernel/hostname"))
        buffer_append_text(text, LAYOUT_HOST_NAME "\n");
    else if (text_equal(lookup->path, PROC "/sys/kernel/domainname"))
        buffer_append_text(text, LAYOUT_DOMAIN_NAME "\n");
    else if (text_equal(name, "mounts") || text_equal(name, "mountinfo"))
        write_mounts(tracer, text_equal(name, "mountinfo"), text);
    else if (text_equal(name, "maps") || text_equal(name, "smaps") || text_equal(name, "status"))
        translate_lines(tracer, lookup->file, text);
    else if (text_equal(name, "cgroup"))
        buffer_append_text(text, "0::/\n");
    else
        return false;
    return true;
}

static void remove_generated(struct system_call *call)
{
    unlink(call->state);
}

static void opening(struct system_call *call, struct lookup *lookup)
{
    const struct traced_proc *proc = lookup->mount->context;
    AUTO_BUFFER text = {0};
    AUTO_ERROR full = {0}; /* and then the open fails */
    if (lookup_is_mount_point(lookup)) {
        list(proc, call->tracer);
        strcpy(lookup->file, proc->listing);
    } else if (generate(call->tracer, lookup, &text)) {
        call->state = text_format("%s/%d", proc->generated, call->thread);
        call->after = remove_generated;
        file_write(AT_FDCWD, call->state, buffer_slice(&text), 0644, &full);
        snprintf(lookup->file, PATH_MAX, "%s", (const char *)call->state);
    } else {
        return;
    }
    lookup->moved = true;
}

void traced_proc_mount(struct traced_proc *proc, struct tracer *tracer, const char *listing,
                       const char *generated)
{
    snprintf(proc->listing, PATH_MAX, "%s", listing);
    snprintf(proc->generated, PATH_MAX, "%s", generated);
    struct mount *mount = mounts_add(&tracer->mounts, PROC, PROC, S_IFDIR);
    mount->read_only = true;
    mount->hides = hides;
    mount->discards = discards;
    mount->opening = opening;
    mount->context = proc;
}
