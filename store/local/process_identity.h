/* Naming a process so that another can tell later whether it still runs, although its number may
 * have been reused, or may mean nothing in the other's PID namespace. Private to this folder. */
#pragma once

#include "store/util/slice.h"

/* "PID START", which no later process shares; NULL if /proc does not tell. For the caller to free.
 */
char *process_identity(void);

/* "NAMESPACE BOOT", in which that identity holds; likewise. */
char *process_realm(void);

enum process_presence { PROCESS_GONE, PROCESS_RUNNING, PROCESS_OUT_OF_SIGHT };

/* An empty `realm` stands for ours. With `one_machine`, another boot is an earlier one. */
enum process_presence process_find(struct slice identity, struct slice realm, bool one_machine);
