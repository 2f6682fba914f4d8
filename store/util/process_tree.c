#include "store/util/process_tree.h"

#include <ctype.h>
#include <signal.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/text.h"

enum { PROC_FILE_LIMIT = 1 << 16 };

static bool read_proc(const char *process, const char *name, struct buffer *text)
{
    AUTO_FREE char *path = text_format("/proc/%s/%s", process, name);
    AUTO_ERROR ignored = {0};
    return file_read(AT_FDCWD, path, PROC_FILE_LIMIT, text, &ignored);
}

/* The field after the state, as in proc(5). The caller frees it. */
static char *parent_of(const char *process)
{
    AUTO_BUFFER status = {0};
    const char *name_end = isdigit(*process) && read_proc(process, "stat", &status)
                               ? strrchr(buffer_text(&status), ')')
                               : NULL;
    struct slice rest = slice_of(name_end ? name_end + 1 : ""), state, parent;
    bool found = slice_next_word(&rest, &state) && slice_next_word(&rest, &parent);
    return slice_copy(found ? parent : SLICE(""));
}

/* Parents come before their children. Not every kernel lists a process's children, so all processes
 * are asked for their parents. */
static void list_tree(pid_t root, struct strings *tree)
{
    AUTO_STRINGS all = {0}, parents = {0};
    AUTO_ERROR ignored = {0};
    AUTO_FREE char *self = NULL;
    strings_add_owned(tree, text_format("%d", (int)root));
    /* The /proc of another PID namespace means other processes by the same numbers. */
    if (file_read_link(AT_FDCWD, "/proc/self", &self, &ignored) &&
        strtol(self, NULL, 10) == getpid())
        directory_list(AT_FDCWD, "/proc", &all, &ignored);
    VECTOR_EACH (process, &all)
        strings_add_owned(&parents, parent_of(*process));
    for (size_t i = 0; i < tree->count && i < all.count; i++)
        for (size_t j = 0; j < all.count; j++)
            if (text_equal(parents.items[j], tree->items[i]))
                strings_add(tree, all.items[j]);
}

bool process_tree_traffic(pid_t root, uint64_t *traffic)
{
    AUTO_STRINGS tree = {0};
    *traffic = 0;
    list_tree(root, &tree);
    VECTOR_EACH (process, &tree) {
        AUTO_BUFFER counts = {0};
        if (read_proc(*process, "io", &counts) &&
            !text_starts_with(buffer_text(&counts), "rchar: 0\n"))
            *traffic += slice_hash(buffer_slice(&counts));
    }
    return *traffic != 0;
}

void process_tree_signal(pid_t root, int signal)
{
    AUTO_STRINGS tree = {0};
    list_tree(root, &tree);
    VECTOR_EACH (process, &tree)
        kill((pid_t)strtol(*process, NULL, 10), signal);
}
