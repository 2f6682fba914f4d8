#include "store/local/process_identity.h"

#include <ctype.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/text.h"

/* The kernel gives the namespace that sees all others this inode. */
#define OUTERMOST_NAMESPACE "pid:[4026531836]"

enum { PROC_FILE_LIMIT = 16384 };

/* Leaves `text` empty on failure. */
static void read_proc(const char *entry, const char *name, struct buffer *text)
{
    AUTO_FREE char *path = text_format("/proc/%s/%s", entry, name);
    AUTO_ERROR ignored = {0};
    buffer_reserve(text, PROC_FILE_LIMIT);
    if (!file_read(AT_FDCWD, path, PROC_FILE_LIMIT, text, &ignored))
        buffer_truncate(text, 0);
}

static char *read_proc_link(const char *entry, const char *name)
{
    AUTO_FREE char *path = text_format("/proc/%s%s", entry, name);
    AUTO_ERROR ignored = {0};
    char *target = NULL;
    return file_read_link(AT_FDCWD, path, &target, &ignored) ? target : text_copy("");
}

/* Of the process at /proc/ENTRY, which knows itself by `number`; NULL unless it is running. */
static char *identity_of(const char *entry, struct slice number)
{
    enum { STATE_FIELD = 3, START_FIELD = 22 }; /* as in proc(5) */
    AUTO_BUFFER status = {0};
    read_proc(entry, "stat", &status);
    const char *name_end = strrchr(buffer_text(&status), ')');
    struct slice rest = slice_of(name_end ? name_end + 1 : "");
    struct slice word = {0};
    for (int field = STATE_FIELD; field <= START_FIELD; field++)
        if (!slice_next_word(&rest, &word) || (field == STATE_FIELD && slice_is(word, "Z")))
            return NULL;
    return text_format("%.*s %.*s", SLICE_PRINT(number), SLICE_PRINT(word));
}

char *process_identity(void)
{
    AUTO_FREE char *number = text_format("%d", (int)getpid());
    return identity_of("self", slice_of(number));
}

char *process_realm(void)
{
    AUTO_FREE char *space = read_proc_link("self", "/ns/pid");
    AUTO_BUFFER boot = {0};
    read_proc("sys", "kernel/random/boot_id", &boot);
    return *space ? text_format("%s %.*s", space, SLICE_PRINT(slice_trim(buffer_slice(&boot))))
                  : NULL;
}

static bool has_identity(const char *entry, struct slice number, struct slice identity)
{
    AUTO_FREE char *actual = identity_of(entry, number);
    return actual && slice_is(identity, actual);
}

/* The last number on the line "NSpid" is the one in the process's own namespace. */
static bool has_inner_identity(const char *entry, struct slice identity)
{
    AUTO_BUFFER status = {0};
    read_proc(entry, "status", &status);
    const char *line = strstr(buffer_text(&status), "\nNSpid:");
    struct slice number = slice_of(entry), word;
    struct slice rest = line ? (struct slice){line + 1, strcspn(line + 1, "\n")} : SLICE("");
    while (slice_next_word(&rest, &word))
        number = word;
    return has_identity(entry, number, identity);
}

/* A namespace shows whole or not at all, so one process of it is enough to vouch for the rest. */
static enum process_presence search(struct slice identity, struct slice space, bool sees_all)
{
    AUTO_STRINGS entries = {0};
    AUTO_ERROR ignored = {0};
    sees_all &= directory_list(AT_FDCWD, "/proc", &entries, &ignored);
    VECTOR_EACH (entry, &entries) {
        AUTO_FREE char *its = isdigit(**entry) ? read_proc_link(*entry, "/ns/pid") : NULL;
        /* That of a process in another user namespace may be unreadable. */
        if (!its || (*its && !slice_is(space, its)))
            continue;
        if (has_inner_identity(*entry, identity))
            return PROCESS_RUNNING;
        sees_all |= *its != '\0';
    }
    return sees_all ? PROCESS_GONE : PROCESS_OUT_OF_SIGHT;
}

enum process_presence process_find(struct slice identity, struct slice realm, bool one_machine)
{
    AUTO_FREE char *ours = process_realm();
    AUTO_FREE char *listed_as = read_proc_link("self", "");
    struct slice number, start, space, boot, our_space, our_boot;
    if (!slice_cut(identity, ' ', &number, &start))
        return PROCESS_GONE;
    bool is_our_proc = strtol(listed_as, NULL, 10) == getpid();
    if (!slice_cut(realm, ' ', &space, &boot) || (is_our_proc && ours && slice_is(realm, ours))) {
        AUTO_FREE char *entry = slice_copy(number);
        return has_identity(entry, number, identity) ? PROCESS_RUNNING : PROCESS_GONE;
    }
    if (!ours || !slice_cut(slice_of(ours), ' ', &our_space, &our_boot))
        return PROCESS_OUT_OF_SIGHT;
    if (!slice_equal(boot, our_boot))
        return one_machine ? PROCESS_GONE : PROCESS_OUT_OF_SIGHT;
    return search(identity, space, slice_is(our_space, OUTERMOST_NAMESPACE));
}
