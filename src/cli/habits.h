/* What people type because Nix, uv, conda or pixi takes it, and what kiln makes of that. */
#pragma once

#include "store/util/slice.h"

/* For a long flag that kiln has under another name, that name, perhaps with "=VALUE"; else NULL. */
const char *nix_flag_translation(struct slice name);

/* Whether the flag asks for what kiln always does. */
bool nix_flag_is_needless(struct slice name, bool *takes_value);

/* What to do in place of a command, or of a flag with its dashes, that kiln lacks; else NULL. */
const char *habit_advice(const char *typed);

/* The same for a flag, with its dashes, that this command lacks. */
const char *habit_flag_advice(const char *command, const char *flag);

/* What was probably meant by an operand of the command that names nothing in the project, for the
 * caller to free; or NULL. */
char *habit_operand_advice(const char *command, const char *operand);
