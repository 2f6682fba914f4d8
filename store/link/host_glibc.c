#include "store/link/host_glibc.h"

#include <pthread.h>
#include <unistd.h>

#include "store/elf/loader_cache.h"
#include "store/link/layout.h"
#include "store/util/file.h"
#include "store/util/mapping.h"

static uint64_t host_minor; /* of glibc 2; 0 if there is none */

/* "2.28", perhaps with more after it. */
static uint64_t minor_of(struct slice version)
{
    uint64_t minor = 0;
    if (slice_skip_prefix(&version, "2."))
        for (size_t i = 0; i < version.length && version.data[i] >= '0' && version.data[i] <= '9';
             i++)
            minor = minor * 10 + (uint64_t)(version.data[i] - '0');
    return minor;
}

/* The library holds the banner that it prints when it is run. */
static void examine_host(void)
{
    static const char mark[] = "release version ";
    AUTO_FREE char *library = loader_cache_find("libc.so.6");
    AUTO_MAPPING contents = {0};
    AUTO_ERROR absent = {0};
    if (!library || access(HOST_LOADER, X_OK) != 0 ||
        !mapping_open(AT_FDCWD, library, &contents, &absent) || !contents.length)
        return;
    const char *found = memmem(contents.data, contents.length, mark, strlen(mark));
    if (found) {
        found += strlen(mark);
        host_minor = minor_of((struct slice){found, contents.data + contents.length - found});
    }
}

bool host_glibc_offers(const char *version)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine_host);
    uint64_t wanted = minor_of(slice_of(version));
    return wanted && host_minor >= wanted;
}
