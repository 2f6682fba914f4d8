/* A process with its descendants, as far as /proc shows them. A process group would serve, but it
 * would cut them off from the terminal, where ssh asks for a passphrase. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Gives a number that changes whenever one of them reads or writes. False if there is no telling.
 */
bool process_tree_traffic(pid_t root, uint64_t *traffic);

void process_tree_signal(pid_t root, int signal);
