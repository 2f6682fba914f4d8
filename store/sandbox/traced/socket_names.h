/* The names under which the kernel knows a traced build's sockets, all of which are Unix sockets.
 *
 *     127.0.0.1:8080    an abstract name that holds the port
 *     an abstract name  another, which no other build has
 *     /build/socket     its path on the host, or a short cut to that if it is too long
 */
#pragma once

#include <netinet/in.h>
#include <sys/un.h>

#include "store/trace/tracer.h"

struct socket_name {
    union {
        sa_family_t family;
        struct sockaddr_in internet;
        struct sockaddr_un local;
        struct sockaddr_storage any;
    };
    socklen_t length;
};

struct socket_names {
    bool network;          /* the host's: only paths are translated */
    char prefix[32];       /* of the abstract names */
    unsigned ports_given;  /* to sockets that asked for any */
    struct map originals;  /* from the kernel's names to the `struct socket_name` that were bound */
    struct map short_cuts; /* from directories to the links that lead there */
};

void socket_names_start(struct socket_names *names, bool network);

/* Returns 0 or a negative errno. Port 0 is a new one, if `binding`. */
int socket_name_to_kernel(struct socket_names *names, struct system_call *call, bool binding,
                          struct socket_name *name);

void socket_name_to_program(const struct socket_names *names, struct socket_name *name);

/* Removes the short cuts. */
void socket_names_release(struct socket_names *names);
