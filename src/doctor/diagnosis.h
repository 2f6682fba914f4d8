/* What `kiln doctor` finds, as a JSON array of {"check", "status", "detail", "hint"}. */
#pragma once

#include "src/cli/command.h"
#include "store/util/json.h"

enum verdict {
    VERDICT_OK,
    VERDICT_ABSENT, /* and not needed, unless the user wants it */
    VERDICT_WARNING,
    VERDICT_PROBLEM,
};

/* Returns the finding, to which more may be added. */
json_t *diagnosis_add(json_t *diagnosis, const char *check, enum verdict verdict,
                      const char *format, ...) PRINTF_LIKE(4);
json_t *diagnosis_add_error(json_t *diagnosis, const char *check, enum verdict verdict,
                            const struct error *error);

bool diagnosis_has_problem(const json_t *diagnosis);
void diagnosis_print(const json_t *diagnosis);
