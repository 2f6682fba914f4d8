/* The system calls that name a file, led to where the tracer's mounts say that it is.
 *
 * A tracer that confines carries out most of them itself. That saves a stop, and leaves a program
 * no moment in which to swap a name or a link between the check and the deed. Only the calls that
 * must run in the program, such as open and execve, are given the host's name instead. */
#pragma once

#include "store/trace/tracer.h"

/* Adds the rules, those of execve among them. Set `confining` first. */
void path_calls_add(struct tracer *tracer);
