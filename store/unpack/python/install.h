/* What installing a Python package takes beyond unpacking it. */
#pragma once

#include "store/util/buffer.h"
#include "store/util/error.h"
#include "store/util/strings.h"

/* These append a name in bin/, and then a script that starts with "#!python", for each entry point.
 */
bool python_wheel_scripts(struct slice entry_points_txt, struct strings *scripts,
                          struct error *error);
bool python_conda_scripts(struct slice link_json, struct strings *scripts, struct error *error);

/* Bytecode is normally checked against its source's time, which the store does not keep, and Python
 * would compile the module again at every start. This marks it as always current. */
void python_trust_bytecode(struct buffer *pyc);

/* Says instead that the source has this time, so that Python still notices an edit. */
void python_date_bytecode(struct buffer *pyc, uint32_t time);

/* For "a/__pycache__/b.cpython-311.pyc", "a/b.py". NULL if `name` is not bytecode. */
char *python_source_of(const char *name);
