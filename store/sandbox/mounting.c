/* The root is a tmpfs mounted over the sandbox's own directory, and is the working directory while
 * it is filled: paths inside the sandbox are relative here. */
#include "store/sandbox/mounting.h"

#include <sys/mount.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

static void add_root(const struct sandbox_layout *layout, const char *directory,
                     struct setup *setup)
{
    setup_mount(setup, NULL, "/", MS_REC | MS_PRIVATE, NULL);

    /* Entered first, the directory stays in reach by relative paths once the tmpfs covers it. */
    setup_add(setup, SETUP_ENTER, directory);
    setup_mount(setup, "tmpfs", directory, MS_NOSUID | MS_NODEV, "mode=0755");
    AUTO_FREE char *nix = path_join(directory, "nix");
    setup_add(setup, SETUP_DIRECTORY, nix);
    VECTOR_EACH (entry, layout) {
        if (entry->kind != LAYOUT_WORK)
            continue;
        AUTO_FREE char *path = text_format("%s%s", directory, entry->path);
        setup_add(setup, SETUP_DIRECTORY, path);
        setup_bind(setup, entry->source, path);
    }
    setup_add(setup, SETUP_ENTER, directory);
}

static void add_proc(bool host_proc, struct setup *setup)
{
    /* These control the whole machine, and ask only that the writer be root on the host. */
    static const char *const controls[] = {
        "proc/sys", "proc/sysrq-trigger", "proc/irq",  "proc/bus",
        "proc/fs",  "proc/acpi",          "proc/scsi", "proc/driver"};
    setup_add(setup, SETUP_DIRECTORY, "proc");
    if (host_proc)
        setup_bind(setup, "/proc", "proc");
    else
        setup_mount(setup, "proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(controls); i++) {
        AUTO_FREE char *on_host = path_join("/", controls[i]);
        if (file_exists(AT_FDCWD, on_host)) {
            setup_bind(setup, controls[i], controls[i]);
            setup_add(setup, SETUP_READ_ONLY, controls[i]);
        }
    }
}

static void add_entry(const struct sandbox_layout_entry *entry, bool host_proc, struct setup *setup)
{
    const char *path = entry->path + 1;
    if (entry->kind != LAYOUT_INPUT)
        setup_parents(setup, path);
    switch (entry->kind) {
    case LAYOUT_WORK: break;
    case LAYOUT_TEXT: setup_file(setup, path, entry->source); break;
    case LAYOUT_LINK: setup_link(setup, path, entry->source); break;
    case LAYOUT_INPUT:
    case LAYOUT_HOST: setup_show(setup, entry->source, entry->type, path, !entry->writable); break;
    case LAYOUT_PROCESSES: add_proc(host_proc, setup); break;
    case LAYOUT_TERMINALS:
        setup_add(setup, SETUP_DIRECTORY, path);
        setup_mount(setup, "devpts", path, MS_NOSUID | MS_NOEXEC,
                    "newinstance,mode=0620,ptmxmode=0666");
        break;
    /* As a mount of its own, it stays writable when the root becomes read-only. */
    case LAYOUT_MEMORY: setup_show(setup, path, S_IFDIR, path, false); break;
    case LAYOUT_EMPTY: setup_mount(setup, "tmpfs", path, MS_RDONLY, NULL); break;
    }
}

void mounting_plan(const struct sandbox_layout *layout, const char *directory, bool host_proc,
                   struct setup *setup)
{
    setup_identity(setup, LAYOUT_USER, LAYOUT_GROUP);
    add_root(layout, directory, setup);
    VECTOR_EACH (entry, layout)
        if (!entry->chosen)
            add_entry(entry, host_proc, setup);
    setup_add(setup, SETUP_PIVOT, ".");

    /* The derivation chooses these paths, so they wait until the host is out of reach. */
    VECTOR_EACH (entry, layout)
        if (entry->chosen)
            add_entry(entry, host_proc, setup);
    setup_add(setup, SETUP_READ_ONLY, "/");
    setup_add(setup, SETUP_ENTER, SANDBOX_BUILD_DIRECTORY);
}
