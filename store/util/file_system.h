/* What kind of file system holds a file. */
#pragma once

#include <stdbool.h>

/* Whether it is of a kind that only this machine can have mounted. Clusters have many others, and
 * gain more, so one that is unknown counts as shared. */
bool file_system_is_local(int descriptor);

/* Whether its kind is known to alter a file's time of change with every write. That of /proc does
 * not, FAT has no such time, and FUSE reports what it likes. */
bool file_system_keeps_times(const char *path);
