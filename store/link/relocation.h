/* Frees files from /nix/store, which a real folder cannot count on.
 *
 * A mention of a member becomes the prefix. So does one of a file that the prefix also has, so that
 * a package runs on the environment's Python and libraries. The pinned C library gives way to the
 * host's. Any other store path gets a copy in the shared folder. */
#pragma once

#include "store/link/layout.h"

/* A text of the description, where @prefix@ stands for the prefix. For the caller to free. */
char *relocation_expand(struct layout *layout, const char *text);
