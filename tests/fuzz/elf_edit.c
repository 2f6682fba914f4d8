/* An edit is refused with the file untouched, or its paths are what a reader then finds. */
#include "store/elf/elf_edit.h"
#include "store/util/mapping.h"
#include "tests/fuzz/folder.h"

FUZZ_TARGET(input)
{
    struct elf before, after;
    if (!elf_open(input, &before))
        return;
    const char *interpreter = elf_interpreter(&before).length ? "/another/loader" : NULL;
    AUTO_ERROR error = {0};
    AUTO_FUZZ_FOLDER folder = fuzz_folder_new();
    AUTO_FREE char *path = fuzz_folder_write(&folder, "program", input);
    AUTO_CLOSE int file = -1;
    REQUIRE(file_open(AT_FDCWD, path, O_WRONLY, &file, &error));
    bool edited = elf_edit_paths(file, &before, interpreter, "/one:/two", &error);

    AUTO_MAPPING result = {0};
    REQUIRE(mapping_open(AT_FDCWD, path, &result, &error));
    if (!edited) {
        REQUIRE(slice_equal(result, input));
        return;
    }
    REQUIRE(elf_open(result, &after));
    REQUIRE(slice_is(elf_rpath(&after), "/one:/two"));
    REQUIRE(!interpreter || slice_is(elf_interpreter(&after), interpreter));
}
