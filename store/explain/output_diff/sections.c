/* One changed string shifts the addresses in most sections of an ELF file. So the report is about
 * the section that shows a cause, and only names the others. */
#include "store/elf/elf.h"
#include "store/explain/output_diff/contents.h"
#include "store/util/strings.h"

/* Digests of the rest of the file. */
static bool is_derived(struct slice name)
{
    return slice_is(name, ".note.gnu.build-id") || slice_is(name, ".gnu_debuglink");
}

/* Text is a better witness than a number that happens to look like a time. */
static int weight(const struct clue *clue, struct slice section_name)
{
    if (is_derived(section_name))
        return 1;
    switch (clue->cause) {
    case CAUSE_UNKNOWN: return 2;
    case CAUSE_RANDOM:
    case CAUSE_SMALL_NUMBER: return 3;
    case CAUSE_NVCC: return 6;
    default: return memchr(clue->samples.first.data, '\0', clue->samples.first.length) ? 4 : 5;
    }
}

struct witness {
    int weight; /* 0 while no section differs */
    struct slice name;
    struct clue clue;
};

static void report_witness(struct findings *findings, const struct witness *witness,
                           const struct strings *differing)
{
    AUTO_STRINGS others = {0};
    VECTOR_EACH (name, differing)
        if (!slice_is(witness->name, *name) && others.count < 6)
            strings_add(&others, *name);
    if (others.count + 1 < differing->count)
        strings_add(&others, "...");
    AUTO_FREE char *list = strings_join(&others, " ");
    size_t mark = findings_enter(findings, "section", witness->name);
    findings_add(findings, witness->clue.cause, &witness->clue.samples, "differs at byte %zu%s%s",
                 witness->clue.offset, others.count ? "; so do " : "", list);
    findings_leave(findings, mark);
}

void contents_compare_elf(struct findings *findings, struct slice_pair contents)
{
    struct elf first;
    struct elf second;
    if (!elf_open(contents.first, &first) || !elf_open(contents.second, &second))
        return;

    AUTO_STRINGS differing = {0};
    struct witness best = {0};
    Elf64_Shdr ours;
    Elf64_Shdr theirs;
    for (size_t i = 0; elf_section(&first, i, &ours) && elf_section(&second, i, &theirs); i++) {
        struct slice name = elf_section_name(&first, &ours);
        struct slice_pair section = {elf_section_contents(&first, &ours),
                                     elf_section_contents(&second, &theirs)};
        if (slice_equal(section.first, section.second))
            continue;
        strings_add_slice(&differing, name);
        struct clue clue = contents_find_clue(section);
        if (weight(&clue, name) > best.weight)
            best = (struct witness){weight(&clue, name), name, clue};
    }
    if (best.weight)
        report_witness(findings, &best, &differing);
}
