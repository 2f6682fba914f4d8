/* For parsers that read or write files: an empty folder in memory, removed at the scope's end. */
#pragma once

#include <unistd.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "tests/fuzz/target.h"

struct fuzz_folder {
    char path[sizeof "/dev/shm/kiln-fuzz-XXXXXX"];
    int at;
};

static inline struct fuzz_folder fuzz_folder_new(void)
{
    AUTO_ERROR error = {0};
    struct fuzz_folder folder = {"/dev/shm/kiln-fuzz-XXXXXX", -1};
    REQUIRE(mkdtemp(folder.path) &&
            file_open(AT_FDCWD, folder.path, O_DIRECTORY, &folder.at, &error));
    return folder;
}

/* Returns the file's path, for the caller to free. */
static inline char *fuzz_folder_write(const struct fuzz_folder *folder, const char *name,
                                      struct slice contents)
{
    AUTO_ERROR error = {0};
    REQUIRE(file_write(folder->at, name, contents, 0644, &error));
    return path_join(folder->path, name);
}

static inline void fuzz_folder_remove(struct fuzz_folder *folder)
{
    AUTO_ERROR error = {0};
    file_close(&folder->at);
    REQUIRE(tree_remove(AT_FDCWD, folder->path, &error));
}
#define AUTO_FUZZ_FOLDER CLEANUP(fuzz_folder_remove) struct fuzz_folder
