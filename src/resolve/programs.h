/* Packages whose programs are about to run. A pinned package can run from a real folder, on the
 * host's loader. Any other runs from its store path, which takes the view of the store. */
#pragma once

#include "src/resolve/installable.h"

/* Whether the host's C library can run real folders. */
bool programs_can_use_folders(void);

/* Whether it can, and would not be given the view as a namespace, which is just as fast. */
bool programs_prefer_folders(struct invocation *invocation, struct store *store);

/* A request for what these operands' programs run from. */
struct installable_request programs_request(const struct evaluation_flags *flags,
                                            const struct strings *operands, bool folders);

/* Replaces each description of a real folder among `homes` with that folder, linking it if need
 * be. `on_host` is whether no store path is left. All stay roots while a program replaces kiln. */
bool programs_link(struct invocation *invocation, struct strings *homes, bool *on_host,
                   struct error *error);

/* Realises a request, through the evaluation cache, and links it. */
bool programs_obtain(struct invocation *invocation, const struct installable_request *request,
                     struct strings *homes, bool *on_host, struct error *error);

/* Where this process finds a file below one of the homes. For the caller to free. */
char *programs_physical_path(struct store *store, const char *file);
