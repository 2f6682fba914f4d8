#include "store/sandbox/traced/socket_names.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "store/trace/lookup.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum {
    HEAD = offsetof(struct sockaddr_un, sun_path),
    ROOM = sizeof(struct sockaddr_un) - HEAD,
    FIRST_FREE_PORT = 32768,
    FREE_PORTS = 28232,
};

void socket_names_start(struct socket_names *names, bool network)
{
    AUTO_FREE char *prefix = file_temporary_name("kiln");
    *names = (struct socket_names){.network = network};
    snprintf(names->prefix, sizeof names->prefix, "%s", prefix);
}

/* An abstract name with its leading NUL, or a path without its last. */
static struct slice bytes_of(const struct socket_name *name)
{
    const char *start = name->local.sun_path;
    size_t length = name->length - HEAD;
    return (struct slice){start, start[0] ? strnlen(start, length) : length};
}

static void set_local(struct socket_name *name, bool abstract, const char *text)
{
    *name = (struct socket_name){.local = {AF_UNIX}, .length = HEAD + strlen(text) + 1};
    memcpy(name->local.sun_path + abstract, text, strlen(text));
}

static int translate_port(struct socket_names *names, bool binding, struct socket_name *name)
{
    if (name->length < sizeof name->internet)
        return -EINVAL;
    uint32_t host = ntohl(name->internet.sin_addr.s_addr);
    if (host != INADDR_ANY && host >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET)
        return binding ? -EADDRNOTAVAIL : -ENETUNREACH;
    unsigned port = ntohs(name->internet.sin_port);
    if (binding && !port)
        port = FIRST_FREE_PORT + names->ports_given++ % FREE_PORTS;
    AUTO_FREE char *text = text_format("%s:%u", names->prefix, port);
    set_local(name, true, text);
    return 0;
}

/* NULL if there can be none. */
static const char *short_cut(struct socket_names *names, const char *directory)
{
    static const char *const places[] = {"/tmp/k", "/dev/shm/k"};
    for (size_t i = 0; !map_has(&names->short_cuts, directory) && i < ARRAY_LENGTH(places); i++) {
        AUTO_FREE char *link = file_temporary_name(places[i]);
        if (symlink(directory, link) == 0)
            map_put(&names->short_cuts, directory, TAKE(link));
    }
    return map_get(&names->short_cuts, directory);
}

static int translate_path(struct socket_names *names, struct system_call *call, bool binding,
                          struct socket_name *name)
{
    AUTO_FREE char *path = slice_copy(bytes_of(name));
    struct lookup lookup;
    int result = lookup_find(call, AT_FDCWD, path, binding ? LOOKUP_ENTRY : LOOKUP_FOLLOW, &lookup);
    if (result < 0)
        return result;
    if (binding && (lookup.type || lookup_is_read_only(call, &lookup)))
        return lookup.type ? -EADDRINUSE : -EROFS;
    if (!binding && !lookup.type)
        return -ENOENT;
    AUTO_FREE char *file = text_copy(lookup.moved ? lookup.file : path);
    if (strlen(file) >= ROOM) {
        AUTO_FREE char *directory = path_parent(lookup.file);
        free(file);
        file = path_join(short_cut(names, directory) ?: directory, path_base_name(lookup.file));
    }
    if (strlen(file) >= ROOM)
        return -ENAMETOOLONG;
    set_local(name, false, file);
    return 0;
}

int socket_name_to_kernel(struct socket_names *names, struct system_call *call, bool binding,
                          struct socket_name *name)
{
    if (name->family == AF_INET && !names->network)
        return translate_port(names, binding, name);
    if (name->family != AF_UNIX || name->length <= HEAD)
        return 0;
    if (name->length > sizeof name->local)
        return -EINVAL;
    struct socket_name original = *name;
    int result = 0;
    if (!name->local.sun_path[0] && !names->network) {
        struct hash hash = hash_of(HASH_SHA256, bytes_of(name));
        AUTO_FREE char *text =
            text_format("%s-%s", names->prefix, hash_text(&hash, HASH_BASE32).text);
        set_local(name, true, text);
    } else if (name->local.sun_path[0] && call->tracer->mounts.by_path.count) {
        result = translate_path(names, call, binding, name);
        original.length = HEAD + bytes_of(&original).length + 1;
    }
    if (binding && result == 0) {
        struct map_entry *entry = map_insert(&names->originals, bytes_of(name));
        entry->value = entry->value ?: NEW(struct socket_name);
        *(struct socket_name *)entry->value = original;
    }
    return result;
}

void socket_name_to_program(const struct socket_names *names, struct socket_name *name)
{
    if (name->length <= HEAD || name->family != AF_UNIX)
        return;
    struct slice bytes = bytes_of(name);
    const struct map_entry *original = map_find(&names->originals, bytes);
    struct slice rest = {bytes.data + 1, bytes.length - 1};
    uint64_t port;
    if (original)
        *name = *(const struct socket_name *)original->value;
    else if (!bytes.data[0] && slice_skip_prefix(&rest, names->prefix) &&
             slice_skip_prefix(&rest, ":") && slice_to_unsigned(rest, &port))
        *name = (struct socket_name){.internet = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}},
                                     .length = sizeof name->internet};
}

void socket_names_release(struct socket_names *names)
{
    VECTOR_EACH (link, &names->short_cuts) {
        unlink(link->value);
        free(link->value);
    }
    VECTOR_EACH (original, &names->originals)
        free(original->value);
    map_free(&names->short_cuts);
    map_free(&names->originals);
}
