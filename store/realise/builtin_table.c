#include "store/realise/builtin_table.h"

#include "store/util/text.h"

extern const struct builtin_builder builtin_archive, builtin_compose, builtin_fetchurl,
    builtin_link, builtin_stored_archive, builtin_unpack;

static const struct builtin_builder *const all_builtin_builders[] = {
    &builtin_archive,
    &builtin_compose,
    &builtin_fetchurl,
    &builtin_link,
    &builtin_stored_archive,
    &builtin_unpack,
    NULL,
};

const struct builtin_builder *builtin_find(const char *name)
{
    for (const struct builtin_builder *const *builder = all_builtin_builders; *builder; builder++)
        if (text_equal((*builder)->name, name))
            return *builder;
    return NULL;
}
