#include "src/resolve/package_set.h"

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

bool package_set_installed(char **directory, struct error *error)
{
    static const char *const places[] = {"share/kiln/pkgs", "pkgs"};
    AUTO_FREE char *program = NULL;
    if (!file_read_link(AT_FDCWD, "/proc/self/exe", &program, error))
        return false;
    AUTO_FREE char *beside = path_parent(program);
    AUTO_FREE char *prefix = path_parent(beside);
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        AUTO_FREE char *candidate = path_join(prefix, places[i]);
        AUTO_FREE char *entry = path_join(candidate, "default.nix");
        if (file_exists(AT_FDCWD, entry)) {
            *directory = TAKE(candidate);
            return true;
        }
    }
    error_set(error, "cannot find kiln's package set in '%s/%s'", prefix, places[0]);
    return error_hint(error, "install kiln again, or pass '-I kiln=DIRECTORY'");
}
