/* Keeps a traced builder from the host's other processes, and from their System V shared memory,
 * semaphores and queues, as PID and IPC namespaces would. Process ids stay the host's. */
#pragma once

#include "store/trace/tracer.h"

struct ipc_object {
    int control; /* SYS_shmctl, SYS_semctl or SYS_msgctl */
    int id;
};

struct neighbours {
    uint32_t salt; /* makes the build's keys differ from all others */
    VECTOR(struct ipc_object) objects;
};

void neighbours_add_rules(struct neighbours *neighbours, struct tracer *tracer);

/* Removes the objects that the build has left. */
void neighbours_release(struct neighbours *neighbours);
