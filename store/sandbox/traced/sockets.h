/* A private loopback without a network namespace. A builder never gets a socket of the Internet's
 * families: what it takes for one is a Unix socket, whose name socket_names.h translates in each
 * call. So no trick gets a packet out, the host's services are not on the build's 127.0.0.1, and
 * any number of builds can use the same port. There is no IPv6. */
#pragma once

#include "store/sandbox/traced/socket_names.h"

struct sockets {
    struct socket_names names;
    struct map
        unbound; /* inodes of the Internet's sockets; the value is NULL once they have a port */
};

/* With `network`, a builder keeps the host's, and only the paths of Unix sockets are translated. */
void sockets_add_rules(struct sockets *sockets, struct tracer *tracer, bool network);

void sockets_release(struct sockets *sockets);
