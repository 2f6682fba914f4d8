/* How a client and its jobs talk, through two files in the spool.
 *
 * The client writes NAME.order, a JSON object that only its owner can read, since the cache's URL
 * may hold a password. The job's standard output, NAME.ID.log, has one event a line: a mark, and
 * text. A line without a mark is Slurm's own, or the loader's. */
#pragma once

enum { ORDER_VERSION = 1, ORDER_SIZE_LIMIT = 64 << 20 };

#define EVENT_NODE "@node "         /* its name; the first event */
#define EVENT_BUILDING "@building " /* a derivation, whose builder starts */
#define EVENT_LOG "> "              /* a line of that builder's */
#define EVENT_WARNING "@warning "   /* a JSON string */
#define EVENT_NOTICE "@notice "     /* likewise */
#define EVENT_OUTPUT "@output "     /* the fingerprint of an output, as the node has it */
#define EVENT_DONE "@done "         /* a derivation, whose outputs are in the cache or reproduced */
#define EVENT_FAILED "@failed "     /* {"message", "hint", "status"}; the last event */
