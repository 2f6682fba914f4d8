/* Finds what a traced thread means by a file name. Working directories and descriptors are the
 * kernel's own, and are asked for through /proc each time, so there is no state to keep in step. */
#pragma once

#include "store/trace/call.h"

enum lookup_ending {
    LOOKUP_FOLLOW,    /* a link at the end is followed, as by stat */
    LOOKUP_KEEP_LINK, /* unless a slash follows it, it is not, as by lstat */
    LOOKUP_ENTRY,     /* it never is, as by rmdir */
};

struct lookup {
    char path[PATH_MAX];   /* as the thread sees it; empty if it has no name, as a pipe has none */
    char file[PATH_MAX];   /* on the host, with no link left to follow but one of /proc's */
    char target[PATH_MAX]; /* if it is a link */
    const struct mount *mount; /* NULL if none holds it */
    mode_t type;               /* 0 if only its directory exists */
    bool moved;                /* given the same name, the kernel would look somewhere else */
    bool in_deep_directory;    /* `file` is an entry of a directory that has no name */
};

/* `directory` is a descriptor of the thread's, or AT_FDCWD. An empty `name` stands for the file
 * that it refers to. Returns 0 or a negative errno, and sets `moved` in either case. */
int lookup_find(struct system_call *call, int directory, const char *name,
                enum lookup_ending ending, struct lookup *lookup);

/* Call before the tracer itself changes the file. If that was found through one of the thread's
 * descriptors, which its other threads can replace at any moment, it is found again through one of
 * the tracer's. The caller closes `held` afterwards. Returns 0 or a negative errno. */
int lookup_hold(const struct system_call *call, struct lookup *lookup, int *held);

/* Whether it lies on a read-only mount, as far as this thread is concerned. */
bool lookup_is_read_only(const struct system_call *call, const struct lookup *lookup);

bool lookup_is_mount_point(const struct lookup *lookup);
