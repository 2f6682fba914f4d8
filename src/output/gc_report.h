/* What `store gc` and `store delete` print. */
#pragma once

#include "store/local/gc/collect.h"
#include "store/util/reporter.h"

/* Shows the result, and frees it. */
void gc_report_show(struct reporter *reporter, struct collection *collection, bool json);
