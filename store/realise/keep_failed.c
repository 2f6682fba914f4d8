#include "store/realise/keep_failed.h"

#include <errno.h>
#include <stdio.h>

#include "store/realise/build_dir.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

bool keep_failed_move(struct store *store, const char *tree, const char *name, char **kept,
                      struct error *error)
{
    AUTO_FREE char *folder = path_join(store_state_directory(store), STORE_KEPT);
    if (!directory_create(AT_FDCWD, folder, S_IRWXU, error))
        return false;
    /* Moving a directory rewrites its "..", which takes permission to write. */
    struct stat status;
    if (lstat(tree, &status) == 0 && S_ISDIR(status.st_mode))
        chmod(tree, status.st_mode | S_IWUSR);
    for (unsigned number = 1;; number++) {
        AUTO_FREE char *place = text_format("%s/%s-%u", folder, name, number);
        if (file_exists(AT_FDCWD, place))
            continue;
        if (rename(tree, place) == 0) {
            *kept = TAKE(place);
            return true;
        }
        if (errno != EEXIST && errno != ENOTEMPTY)
            return error_system(error, "cannot move '%s' to '%s'", tree, place);
    }
}

void keep_failed_build(const struct build_context *context, const struct staging *work,
                       bool in_build_dir, const char *name)
{
    AUTO_ERROR refusal = {0};
    AUTO_FREE char *kept = NULL;
    if (in_build_dir ? build_dir_keep(work, name, &kept, &refusal)
                     : keep_failed_move(context->store, work->path, name, &kept, &refusal))
        report(context->reporter, REPORT_WARNING, "the files of the failed build are kept in '%s'",
               kept);
    else
        report_error(context->reporter, REPORT_WARNING, &refusal);
}
