/* One user namespace for all of a user's views on a machine.
 *
 * The kernel lets no process read the memory or descriptors of one in a sibling user namespace, and
 * MPI, UCX and CUDA's IPC do just that between ranks, each of which `srun` starts through its own
 * kiln. So a view joins the namespace of any other that still runs. Its mounts stay its own.
 *
 * A namespace can be opened only through a process in it. They are listed in a file of /dev/shm,
 * which no other machine sees, and which is locked so that ranks that start together agree. */
#pragma once

#include "store/util/buffer.h"
#include "store/util/reporter.h"

struct shared_namespace {
    int list;              /* the locked file, or -1 */
    struct buffer members; /* its lines that still hold */
};
#define SHARED_NAMESPACE_NONE \
    {                         \
        .list = -1            \
    }

/* Moves this process, which must have a single thread, into the namespace if there is one. It then
 * has every capability there. If there is none, the caller makes it, with its own user and group
 * mapped to themselves, while other processes wait. */
void shared_namespace_join(struct shared_namespace *shared, struct reporter *reporter);

/* Lets others join the namespace that this process has made, if it has, until it ends. */
void shared_namespace_offer(struct shared_namespace *shared);

void shared_namespace_release(struct shared_namespace *shared);
#define AUTO_SHARED_NAMESPACE CLEANUP(shared_namespace_release) struct shared_namespace
