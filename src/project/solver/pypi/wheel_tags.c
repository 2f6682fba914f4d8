#include "src/project/solver/pypi/wheel_tags.h"

#include "src/project/requests.h"
#include "src/project/version.h"
#include "store/util/text.h"

/* The kinds of tag, worst first. Within a kind, a later Python is better. */
enum {
    UNFIT,
    PURE_ANYWHERE,
    CPYTHON_ANYWHERE,
    PURE,
    OLDER_STABLE_ABI,
    NO_ABI,
    STABLE_ABI,
    EXACT_ABI
};
enum { ANY_PLATFORM = 1, PLAIN_LINUX = 2, MINOR_LIMIT = 255 };

static unsigned rank_platform(struct slice tag, unsigned glibc)
{
    uint64_t minor = 0;
    if (slice_is(tag, "any"))
        return ANY_PLATFORM;
    if (!slice_skip_suffix(&tag, "_x86_64"))
        return UNFIT;
    if (slice_is(tag, "linux"))
        return PLAIN_LINUX;
    if (!slice_skip_prefix(&tag, "manylinux_2_") || !slice_to_unsigned(tag, &minor))
        minor = slice_is(tag, "manylinux2014")   ? 17
                : slice_is(tag, "manylinux2010") ? 12
                : slice_is(tag, "manylinux1")    ? 5
                                                 : 0;
    return minor && minor <= glibc ? PLAIN_LINUX + (unsigned)minor : UNFIT;
}

static unsigned rank_python(struct slice python, struct slice abi, bool anywhere,
                            struct wheel_target target)
{
    bool is_cpython = slice_skip_prefix(&python, "cp3");
    uint64_t minor = 0;
    if ((!is_cpython && !slice_skip_prefix(&python, "py3")) ||
        (python.length && !slice_to_unsigned(python, &minor)) || minor > target.python)
        return UNFIT;
    bool is_exact = minor == target.python;
    unsigned kind = UNFIT;
    AUTO_FREE char *own_abi = text_format("cp3%u%s", target.python,
                                          target.free_threaded ? "t"
                                          : target.python < 8  ? "m"
                                                               : "");
    if (slice_is(abi, "none") && !is_cpython)
        kind = anywhere ? PURE_ANYWHERE : PURE;
    else if (slice_is(abi, "none") && is_exact)
        kind = anywhere ? CPYTHON_ANYWHERE : NO_ABI;
    else if (is_cpython && !anywhere && slice_is(abi, target.free_threaded ? "abi3t" : "abi3"))
        kind = is_exact ? STABLE_ABI : OLDER_STABLE_ABI;
    else if (is_cpython && !anywhere && is_exact && slice_is(abi, own_abi))
        kind = EXACT_ABI;
    /* A bare "py3" comes right after this very version. */
    unsigned recency = is_exact ? MINOR_LIMIT : python.length ? (unsigned)minor : MINOR_LIMIT - 1;
    return kind ? kind << 8 | recency : UNFIT;
}

uint64_t wheel_rank(const char *file, struct wheel_target target)
{
    struct slice rest = slice_of(file), fields[7];
    size_t count = 0;
    if (!slice_skip_suffix(&rest, ".whl"))
        return UNFIT;
    while (count < ARRAY_LENGTH(fields) && slice_next_field(&rest, '-', &fields[count]))
        count++;
    if (count != 5 && count != 6)
        return UNFIT;
    uint64_t best = UNFIT;
    for (struct slice platforms = fields[count - 1], platform;
         slice_next_field(&platforms, '.', &platform);) {
        unsigned place = rank_platform(platform, target.glibc);
        for (struct slice pythons = fields[count - 3], python;
             place && slice_next_field(&pythons, '.', &python);) {
            for (struct slice abis = fields[count - 2], abi; slice_next_field(&abis, '.', &abi);) {
                uint64_t kind = rank_python(python, abi, place == ANY_PLATFORM, target);
                if (kind && (kind << 8 | place) > best)
                    best = kind << 8 | place;
            }
        }
    }
    uint32_t build = count == 6 ? (uint32_t)strtoul(fields[2].data, NULL, 10) + 1 : 0;
    return best ? best << 32 | build : UNFIT;
}

char *archive_version(const char *file, const char *package)
{
    static const char *const endings[] = {".whl", ".tar.gz", ".zip", ".tar.bz2", ".tgz"};
    struct slice stem = slice_of(file), tags;
    size_t ending = 0;
    while (ending < ARRAY_LENGTH(endings) && !slice_skip_suffix(&stem, endings[ending]))
        ending++;
    size_t length = strlen(package);
    if (ending == ARRAY_LENGTH(endings) || stem.length <= length || stem.data[length] != '-')
        return NULL;
    AUTO_FREE char *start = slice_copy((struct slice){file, length});
    AUTO_FREE char *name = request_name(REGISTRY_PYPI, start);
    struct slice rest = {file + length + 1, stem.length - length - 1};
    if (ending == 0)
        slice_cut(rest, '-', &rest, &tags);
    AUTO_FREE char *version = slice_copy(rest);
    return text_equal(name, package) && version_is_python(version) ? TAKE(version) : NULL;
}
