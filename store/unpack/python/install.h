/* What installing a Python package takes beyond unpacking it. */
#pragma once

#include "store/unpack/prefix.h"
#include "store/util/buffer.h"

/* These write a script in bin/ for each entry point, starting with "#!python". */
bool python_add_wheel_scripts(const struct prefix *prefix, struct slice entry_points_txt,
                              struct error *error);
bool python_add_conda_scripts(const struct prefix *prefix, struct slice link_json,
                              struct error *error);

/* Bytecode is normally checked against its source's time, which the store does not keep, and Python
 * would compile the module again at every start. This marks it as always current. */
void python_trust_bytecode(struct buffer *pyc);

/* For "a/__pycache__/b.cpython-311.pyc", "a/b.py". NULL if `name` is not bytecode. */
char *python_source_of(const char *name);
