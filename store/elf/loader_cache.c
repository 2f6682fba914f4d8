#include "store/elf/loader_cache.h"

#include "store/util/file.h"
#include "store/util/mapping.h"

#define MAGIC "glibc-ld.so.cache1.1"

enum {
    COUNT_OFFSET = sizeof MAGIC - 1,
    HEADER_SIZE = 48,
    ARCHITECTURE_MASK = 0xff00,
#ifdef __aarch64__
    ARCHITECTURE = 0x0a00,
#else
    ARCHITECTURE = 0x0300,
#endif
};

/* The two strings are offsets from the magic. */
struct entry {
    uint32_t flags;
    uint32_t soname;
    uint32_t path;
    uint32_t unused[3];
};

static struct slice string_at(struct slice cache, uint32_t offset)
{
    if (offset >= cache.length)
        return SLICE("");
    return (struct slice){cache.data + offset, strnlen(cache.data + offset, cache.length - offset)};
}

char *loader_cache_search(struct slice file, const char *soname)
{
    if (file.length < HEADER_SIZE)
        return NULL;
    /* Before glibc 2.32, a table in an older format came first. */
    const char *start = memmem(file.data, file.length - HEADER_SIZE, MAGIC, strlen(MAGIC));
    if (!start)
        return NULL;
    struct slice cache = {start, file.length - (start - file.data)};
    uint32_t count;
    memcpy(&count, start + COUNT_OFFSET, sizeof count);
    for (size_t i = 0; i < count && i < (cache.length - HEADER_SIZE) / sizeof(struct entry); i++) {
        struct entry entry;
        memcpy(&entry, start + HEADER_SIZE + i * sizeof entry, sizeof entry);
        if ((entry.flags & ARCHITECTURE_MASK) == ARCHITECTURE &&
            slice_is(string_at(cache, entry.soname), soname) && string_at(cache, entry.path).length)
            return slice_copy(string_at(cache, entry.path));
    }
    return NULL;
}

char *loader_cache_find(const char *soname)
{
    AUTO_MAPPING file = {0};
    AUTO_ERROR absent = {0};
    return mapping_open(AT_FDCWD, "/etc/ld.so.cache", &file, &absent)
               ? loader_cache_search(file, soname)
               : NULL;
}
