/* execve under a tracer. The kernel would look for a script's interpreter, and for a program's
 * loader, on the host. So the tracer follows "#!" lines itself, and has the kernel start the last
 * file of the chain; loader.h does the rest. */
#pragma once

#include "store/trace/call.h"

/* For execve and execveat. */
void exec_handle(struct system_call *call);
