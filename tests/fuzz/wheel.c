/* The reader of plain zip archives. Unpacking may create nothing beside its folder. */
#include "store/fetch/zip.h"
#include "tests/fuzz/folder.h"

FUZZ_TARGET(input)
{
    AUTO_ERROR error = {0};
    AUTO_FUZZ_FOLDER folder = fuzz_folder_new();
    AUTO_FREE char *path = fuzz_folder_write(&folder, "archive", input);
    AUTO_CLOSE int tree = -1;
    REQUIRE(directory_create(folder.at, "tree", 0755, &error) &&
            file_open(folder.at, "tree", O_DIRECTORY, &tree, &error));
    bool unpacked = false;
    REQUIRE(zip_unpack(path, tree, &unpacked, &error) || error.message);

    AUTO_STRINGS beside = {0};
    AUTO_STRINGS inside = {0};
    REQUIRE(directory_list(folder.at, ".", &beside, &error) && beside.count == 2);
    REQUIRE(directory_list(tree, ".", &inside, &error) && (unpacked || inside.count == 0));
}
