/* Whatever the reader returns must lie inside the file. */
#include "store/elf/elf.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    struct elf elf;
    if (!elf_open(input, &elf))
        return;
    REQUIRE(lies_within(elf_interpreter(&elf), input) && lies_within(elf_rpath(&elf), input));
    Elf64_Shdr section;
    for (size_t i = 0; elf_section(&elf, i, &section); i++)
        REQUIRE(lies_within(elf_section_name(&elf, &section), input) &&
                lies_within(elf_section_contents(&elf, &section), input));
    Elf64_Dyn entry;
    for (size_t i = 0; elf_dynamic_entry(&elf, i, &entry); i++)
        REQUIRE(lies_within(elf_dynamic_string(&elf, entry.d_un.d_val), input) &&
                lies_within(elf_at_address(&elf, entry.d_un.d_ptr), input));
}
