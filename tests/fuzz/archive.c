/* Tar, zip, conda and deb. Unpacking may create nothing beside its folder. */
#include <signal.h>
#include <sys/resource.h>

#include "store/fetch/unpack.h"
#include "tests/fuzz/folder.h"

FUZZ_TARGET(input)
{
    /* A few bytes can stand for a sparse file of any size. */
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit usual;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    AUTO_ERROR error = {0};
    AUTO_FUZZ_FOLDER folder = fuzz_folder_new();
    AUTO_FREE char *path = fuzz_folder_write(&folder, "archive", input);
    AUTO_CLOSE int tree = -1;
    REQUIRE(directory_create(folder.at, "tree", 0755, &error) &&
            file_open(folder.at, "tree", O_DIRECTORY, &tree, &error));

    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, usual.rlim_max}) == 0);
    bool unpacked = unpack_archive(AT_FDCWD, path, tree, &(struct unpack_options){0}, &error);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    REQUIRE(unpacked || error.message);

    AUTO_STRINGS names = {0};
    REQUIRE(directory_list(folder.at, ".", &names, &error) && names.count == 2);
}
