/* Finding what the user means in an expression's value. For the `body` of an evaluation_run. */
#pragma once

#include "lang/eval/attrs.h"

/* Calls a function with the arguments of --arg and --argstr, and forces any other value. */
value selection_call(value any);

/* Follows a path such as `a."b.c".0`, which may be empty, and calls `use` with what is there.
 * Functions on the way are called with the arguments; the last is not. An error in either names the
 * attributes that led to it. */
void selection_follow(value root, const char *attribute_path, void (*use)(value found, void *data),
                      void *data);

/* The same, giving what is there. */
value selection_find(value root, const char *attribute_path);

/* Whether the path leads through sets to an attribute. If not, `*hint` may suggest a name. */
bool selection_exists(value root, const char *attribute_path, const char **hint);

/* Visits a derivation; or, once each, those in a list or a set, and in the sets within that have
 * `recurseForDerivations = true`. `label` is the attribute path to each, after the given one.
 * With `paths` the visitor gets each `drvPath`, for which workers may be forked; else NULL. */
typedef void derivation_visitor(struct attrs *derivation, const char *path, const char *label,
                                void *data);
void selection_each_derivation(value any, const char *label, bool paths, derivation_visitor *visit,
                               void *data);

/* The forced value of an attribute, if the value is a set that has it; else NULL. */
value selection_member(value any, symbol name);

/* The derivation's `drvPath`, checked. */
const char *selection_derivation_path(struct attrs *derivation);
