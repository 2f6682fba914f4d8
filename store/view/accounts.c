#include "store/view/accounts.h"

#include <grp.h>
#include <pwd.h>
#include <sys/mount.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define USERS "/etc/passwd"
#define GROUPS "/etc/group"

enum { FILE_LIMIT = 64 << 20, ID_FIELD = 3 };

static bool has_entry(struct slice text, unsigned id)
{
    for (struct slice line, field; slice_next_line(&text, &line);) {
        int count = 0;
        while (count < ID_FIELD && slice_next_field(&line, ':', &field))
            count++;
        uint64_t number;
        if (count == ID_FIELD && slice_to_unsigned(field, &number) && number == id)
            return true;
    }
    return false;
}

static void describe_user(unsigned id, struct buffer *entries)
{
    const struct passwd *user = getpwuid(id);
    if (user)
        buffer_format(entries, "%s:x:%u:%u:%s:%s:%s\n", user->pw_name, id, user->pw_gid,
                      user->pw_gecos && !strpbrk(user->pw_gecos, ":\n") ? user->pw_gecos : "",
                      user->pw_dir, user->pw_shell);
}

static void describe_group(unsigned id, struct buffer *entries)
{
    const struct group *group = getgrgid(id);
    if (group)
        buffer_format(entries, "%s:x:%u:\n", group->gr_name, id);
}

/* The file with the entries that it lacks, or NULL if there are none. They come first, since it may
 * end in a "+" that hands over to NIS. */
static char *completed(const char *file, void (*describe)(unsigned id, struct buffer *entries),
                       const unsigned *ids, size_t count)
{
    AUTO_BUFFER text = {0}, entries = {0};
    AUTO_ERROR unreadable = {0};
    if (!file_read(AT_FDCWD, file, FILE_LIMIT, &text, &unreadable))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!has_entry(buffer_slice(&text), ids[i]) && !has_entry(buffer_slice(&entries), ids[i]))
            describe(ids[i], &entries);
    return entries.length ? text_format("%s%s", entries.data, buffer_text(&text)) : NULL;
}

static void plan_cover(struct setup *setup, const char *file, const char *contents)
{
    if (!contents)
        return;
    /* Nothing can be bound from the root's own file system while the root is being made. */
    AUTO_FREE char *folder = path_join("nix/var/kiln", path_base_name(file));
    setup_add(setup, SETUP_DIRECTORY, folder);
    setup_mount(setup, "tmpfs", folder, MS_NOSUID | MS_NODEV, "mode=0755");
    AUTO_FREE char *copy = path_join(folder, "copy");
    setup_file(setup, copy, contents);
    setup_bind(setup, copy, file + 1)->optional = true;
}

/* A user namespace shows no group but the first. */
void accounts_plan(struct setup *setup)
{
    AUTO_FREE char *users = completed(USERS, describe_user, &(unsigned){getuid()}, 1);
    AUTO_FREE char *groups = completed(GROUPS, describe_group, &(unsigned){getgid()}, 1);
    plan_cover(setup, USERS, users);
    plan_cover(setup, GROUPS, groups);
}

static bool mount_cover(struct mounts *mounts, const char *folder, const char *file,
                        const char *contents, struct error *error)
{
    if (!contents)
        return true;
    AUTO_FREE char *copy = path_join(folder, path_base_name(file));
    mounts_add(mounts, file, copy, S_IFREG)->read_only = true;
    return file_write(AT_FDCWD, copy, slice_of(contents), 0644, error);
}

bool accounts_mount(struct mounts *mounts, const char *folder, struct error *error)
{
    int others = getgroups(0, NULL);
    AUTO_FREE gid_t *ids = memory_zeroed(others + 1, sizeof *ids);
    ids[0] = getgid();
    size_t count = 1 + getgroups(others, ids + 1);
    AUTO_FREE char *users = completed(USERS, describe_user, &(unsigned){getuid()}, 1);
    AUTO_FREE char *groups = completed(GROUPS, describe_group, ids, count);
    return mount_cover(mounts, folder, USERS, users, error) &&
           mount_cover(mounts, folder, GROUPS, groups, error);
}
