/* Source packages whose setup.py imports torch. To learn their needs uv would install gigabytes,
 * and then run a script that wants nvcc; or fail, since many do not declare torch. So torch is
 * first kept out of uv's builds, and a package that fails for that has its needs read from its
 * archive. */
#pragma once

#include "src/project/solver/pypi/uv.h"

/* Adds what has been learned so far to uv's settings. */
void needs_torch_configure(const struct uv *uv, json_t *settings);

/* Learns from uv's complaint. Sets `learned` if solving again can have another result. */
bool needs_torch_learn(struct uv *uv, const char *complaint, bool *learned, struct error *error);

/* Whether this setup.py imports torch, and not just in a function or under a condition. */
bool needs_torch_script(struct slice script);
