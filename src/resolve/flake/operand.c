#include "src/resolve/flake/operand.h"

#include "lang/flake/manifest.h"
#include "store/format/store_path.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

static char *reference_in(const char *operand)
{
    size_t length = strcspn(operand, "#^");
    return length ? slice_copy((struct slice){operand, length}) : text_copy(".");
}

static bool has(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    return file_exists(AT_FDCWD, path);
}

char *operand_flake_file(const char *operand, bool *in_git)
{
    AUTO_FREE char *reference = reference_in(operand);
    AUTO_FREE char *folder = strchr("./", *reference) ? realpath(reference, NULL) : NULL;
    char *file = NULL;
    *in_git = false;
    while (folder && !*in_git) {
        if (!file && has(folder, FLAKE_FILE))
            file = path_join(folder, FLAKE_FILE);
        *in_git = has(folder, ".git");
        AUTO_FREE char *below = TAKE(folder);
        folder = text_equal(below, "/") ? NULL : path_parent(below);
    }
    return file;
}

/* A link such as ./result is a store path, whatever it holds. */
static bool is_own_folder(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    struct stat status;
    return real && !strstr(real, STORE_DIRECTORY "/") && stat(real, &status) == 0 &&
           S_ISDIR(status.st_mode);
}

bool operand_is_flake(const struct evaluation_flags *flags, const char *operand)
{
    if (flags->file || flags->expression)
        return false;
    AUTO_FREE char *reference = reference_in(operand);
    if (strchr(reference, '"'))
        return false;
    bool is_here = text_equal(reference, ".");
    if (!is_here && strpbrk(operand, "#:"))
        return !file_exists(AT_FDCWD, operand);
    AUTO_FREE char *project = NULL;
    AUTO_ERROR unknown = {0};
    if (is_here ? !evaluation_find_project(flags, &project, &unknown) || project
                : !strchr("./", *reference) || !is_own_folder(reference))
        return false;
    AUTO_FREE char *file = operand_flake_file(operand, &(bool){false});
    return file;
}

size_t operands_count_flakes(const struct evaluation_flags *flags, const struct strings *operands)
{
    size_t count = operands->count == 0 && operand_is_flake(flags, "");
    VECTOR_EACH (operand, operands)
        count += operand_is_flake(flags, *operand);
    return count;
}
