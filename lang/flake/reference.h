/* Flake references: where a tree of files comes from. A reference is a forced set of strings,
 * integers and Booleans, such as `{ type = "github"; owner = "me"; repo = "tool"; }`, which is also
 * what a lock holds. Its text is "github:me/tool". Nothing here looks at the world. */
#pragma once

#include "lang/eval/attrs.h"

/* Without `is_flake`, a URL that does not look like an archive's names a plain file. */
value reference_parse(const char *text, bool is_flake);

/* Checks a set that an expression or a file gave, and spells its URL in the one way. */
value reference_from_set(value set);

const char *reference_print(value reference);

/* The same for messages: with no password, and no hash where a revision says enough. */
const char *reference_show(value reference);

/* The attribute, or NULL. */
value reference_get(value reference, const char *name);
const char *reference_text(value reference, const char *name);

/* False if it is absent. */
bool reference_flag(value reference, const char *name);

/* A copy with this attribute, or without it if `content` is NULL. */
value reference_with(value reference, const char *name, value content);

bool reference_is(value reference, const char *type);

/* Whether it always gives the same files. */
bool reference_is_locked(value reference);

/* Whether it is a path in the tree of the flake that declares it. */
bool reference_is_relative(value reference);

/* Older locks repeat `dir` in the URL, which makes no difference. */
bool reference_equal(value left, value right);

/* The URL to fetch from. */
const char *reference_address(value reference);

/* "file:///a%20b" for "/a b". */
const char *reference_file_url(const char *path);
