#include "store/view/accounts.h"

#include <grp.h>
#include <pwd.h>
#include <sys/mount.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { FILE_LIMIT = 64 << 20, ID_FIELD = 3 };

/* Reads the file, and returns whether it has no entry for `id`. */
static bool lacks(const char *file, unsigned id, struct buffer *text)
{
    AUTO_ERROR unreadable = {0};
    if (!file_read(AT_FDCWD, file, FILE_LIMIT, text, &unreadable))
        return false;
    for (struct slice rest = buffer_slice(text), line, field; slice_next_line(&rest, &line);) {
        int count = 0;
        while (count < ID_FIELD && slice_next_field(&line, ':', &field))
            count++;
        uint64_t number;
        if (count == ID_FIELD && slice_to_unsigned(field, &number) && number == id)
            return false;
    }
    return true;
}

/* The entry comes first, since the file may end in a "+" that hands over to NIS. */
static void cover(struct setup *setup, const char *file, const char *entry,
                  const struct buffer *text)
{
    /* Nothing can be bound from the root's own file system while the root is being made. */
    AUTO_FREE char *folder = path_join("nix/var/kiln", path_base_name(file));
    setup_add(setup, SETUP_DIRECTORY, folder);
    setup_mount(setup, "tmpfs", folder, MS_NOSUID | MS_NODEV, "mode=0755");
    AUTO_FREE char *copy = path_join(folder, "copy");
    AUTO_FREE char *contents = text_format("%s\n%s", entry, buffer_text(text));
    setup_file(setup, copy, contents);
    setup_bind(setup, copy, file + 1)->optional = true;
}

void accounts_plan(struct setup *setup)
{
    AUTO_BUFFER users = {0}, groups = {0};
    const struct passwd *user = lacks("/etc/passwd", getuid(), &users) ? getpwuid(getuid()) : NULL;
    if (user) {
        AUTO_FREE char *entry =
            text_format("%s:x:%u:%u:%s:%s:%s", user->pw_name, user->pw_uid, user->pw_gid,
                        strpbrk(user->pw_gecos ?: "", ":\n") ? "" : user->pw_gecos ?: "",
                        user->pw_dir, user->pw_shell);
        cover(setup, "/etc/passwd", entry, &users);
    }
    const struct group *group = lacks("/etc/group", getgid(), &groups) ? getgrgid(getgid()) : NULL;
    if (group) {
        AUTO_FREE char *entry = text_format("%s:x:%u:", group->gr_name, group->gr_gid);
        cover(setup, "/etc/group", entry, &groups);
    }
}
