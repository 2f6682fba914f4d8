#include "src/output/gc_report.h"

#include <stdio.h>

#include "store/util/json.h"
#include "store/util/text.h"

void gc_report_show(struct reporter *reporter, struct collection *collection, bool json)
{
    AUTO_STRINGS paths = TAKE(collection->deleted);
    if (json) {
        AUTO_JSON *result = json_pack("{so, sI}", "paths", json_from_strings(&paths), "bytes",
                                      (json_int_t)collection->bytes);
        json_print(result);
        return;
    }
    VECTOR_EACH (path, &paths) {
        if (collection->dry_run)
            puts(*path);
        else
            report(reporter, REPORT_DETAIL, "deleted '%s'", *path);
    }
    report(reporter, REPORT_NOTICE, "%s %zu %s (%s)",
           collection->dry_run ? "would delete" : "deleted", paths.count,
           paths.count == 1 ? "path" : "paths", text_size(collection->bytes).text);
}
