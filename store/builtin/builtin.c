#include "store/builtin/builtin.h"

#include "store/local/derivation_attrs.h"
#include "store/util/path.h"

const char *builtin_attribute(const struct builtin_job *job, const char *name)
{
    return derivation_attrs_text(job->attrs, name);
}

bool builtin_has_input(const struct builtin_job *job, const char *path)
{
    struct store_path input;
    return path_is_normal(path) && store_path_containing(path, &input) &&
           strings_set_has(job->closure, input.text);
}
