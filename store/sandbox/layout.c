#include "store/sandbox/layout.h"

#include "store/format/store_path.h"
#include "store/gpu/exposure.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

static struct sandbox_layout_entry *add(struct sandbox_layout *layout,
                                        enum sandbox_layout_kind kind, const char *path,
                                        const char *source)
{
    VECTOR_PUSH(layout, (struct sandbox_layout_entry){kind, text_copy(path), text_copy(source),
                                                      .type = S_IFDIR});
    return &layout->items[layout->count - 1];
}

/* Shows a file of the host, following links, if the host has it. Read-only matters even for
 * devices: when root runs kiln, the builder owns them and could change their modes. */
static void show(struct sandbox_layout *layout, const char *source, const char *path, bool writable)
{
    struct stat status;
    if (stat(source, &status) != 0)
        return;
    struct sandbox_layout_entry *entry = add(layout, LAYOUT_HOST, path, source);
    entry->type = status.st_mode & S_IFMT;
    entry->writable = writable;
}

static bool add_inputs(const struct sandbox *sandbox, struct sandbox_layout *layout,
                       struct error *error)
{
    VECTOR_EACH (input, sandbox->inputs) {
        AUTO_FREE char *source = path_join(sandbox->store_directory, store_path_base_name(*input));
        struct stat status;
        if (lstat(source, &status) != 0) {
            error_system(error, "cannot find the input '%s'", source);
            return error_hint(error, "'kiln store repair %s' restores it", *input);
        }
        if (!S_ISLNK(status.st_mode))
            add(layout, LAYOUT_INPUT, *input, source)->type = status.st_mode & S_IFMT;
        else if (!file_read_link(AT_FDCWD, source, &add(layout, LAYOUT_LINK, *input, NULL)->source,
                                 error))
            return false;
    }
    return true;
}

static void add_devices(const struct sandbox *sandbox, struct sandbox_layout *layout)
{
    static const char *const devices[] = {"/dev/full",    "/dev/null", "/dev/random",
                                          "/dev/urandom", "/dev/tty",  "/dev/zero"};
    for (size_t i = 0; i < ARRAY_LENGTH(devices); i++)
        show(layout, devices[i], devices[i], false);
    if (sandbox->virtual_machines)
        show(layout, "/dev/kvm", "/dev/kvm", false);
    add(layout, LAYOUT_LINK, "/dev/fd", "/proc/self/fd");
    add(layout, LAYOUT_LINK, "/dev/stdin", "/proc/self/fd/0");
    add(layout, LAYOUT_LINK, "/dev/stdout", "/proc/self/fd/1");
    add(layout, LAYOUT_LINK, "/dev/stderr", "/proc/self/fd/2");
    add(layout, LAYOUT_LINK, "/dev/ptmx", "pts/ptmx");
    add(layout, LAYOUT_TERMINALS, "/dev/pts", NULL);
    add(layout, LAYOUT_MEMORY, "/dev/shm", NULL);
}

static void add_gpu(const struct sandbox *sandbox, struct sandbox_layout *layout)
{
    if (sandbox->gpu)
        VECTOR_EACH (file, &sandbox->gpu->files)
            show(layout, file->source, file->path, file->writable);
    else if (file_exists(AT_FDCWD, "/proc/driver/nvidia"))
        add(layout, LAYOUT_EMPTY, "/proc/driver", NULL);
}

static void add_etc(const struct sandbox *sandbox, struct sandbox_layout *layout)
{
    add(layout, LAYOUT_TEXT, "/etc/passwd",
        "root:x:0:0:root:/build:/noshell\n"
        "nixbld:x:1000:100:builder:/build:/noshell\n"
        "nobody:x:65534:65534:nobody:/:/noshell\n");
    add(layout, LAYOUT_TEXT, "/etc/group", "root:x:0:\nnixbld:!:100:\nnogroup:x:65534:\n");
    if (!sandbox->network) {
        add(layout, LAYOUT_TEXT, "/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n");
        return;
    }
    add(layout, LAYOUT_TEXT, "/etc/nsswitch.conf", "hosts: files dns\nservices: files\n");
    show(layout, "/etc/resolv.conf", "/etc/resolv.conf", false);
    show(layout, "/etc/services", "/etc/services", false);
    show(layout, "/etc/hosts", "/etc/hosts", false);
    if (sandbox->certificates)
        show(layout, sandbox->certificates, "/etc/ssl/certs/ca-certificates.crt", false);
}

bool sandbox_layout_describe(const struct sandbox *sandbox, struct sandbox_layout *layout,
                             struct error *error)
{
    add(layout, LAYOUT_WORK, SANDBOX_BUILD_DIRECTORY, SANDBOX_WORK);
    add(layout, LAYOUT_WORK, "/tmp", SANDBOX_TEMPORARY);
    add(layout, LAYOUT_WORK, STORE_DIRECTORY, SANDBOX_OUTPUTS);
    add(layout, LAYOUT_PROCESSES, "/proc", NULL);
    if (!add_inputs(sandbox, layout, error))
        return false;
    add_devices(sandbox, layout);
    add_gpu(sandbox, layout);
    add_etc(sandbox, layout);
    VECTOR_EACH (link, &sandbox->links)
        add(layout, LAYOUT_LINK, link->path, link->target)->chosen = true;
    return true;
}

void sandbox_layout_free(struct sandbox_layout *layout)
{
    VECTOR_EACH (entry, layout) {
        free(entry->path);
        free(entry->source);
    }
    free(layout->items);
    *layout = (struct sandbox_layout){0};
}
