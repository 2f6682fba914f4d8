#include "store/local/derivation_attrs.h"

#include "store/local/derivations.h"
#include "store/util/text.h"

bool derivation_attrs_load(struct store *store, const char *path, struct derivation_attrs *attrs,
                           struct error *error)
{
    *attrs = (struct derivation_attrs){.path = text_copy(path)};
    if (!store_read_derivation(store, path, &attrs->derivation, error))
        return false;
    const char *json = derivation_structured_attributes(&attrs->derivation);
    if (!json)
        return true;
    return json_parse(slice_of(json), path, &attrs->structured, error) &&
           (json_is_object(attrs->structured) ||
            error_set(error, "the structured attributes of '%s' are not a set", path));
}

void derivation_attrs_free(struct derivation_attrs *attrs)
{
    free(attrs->path);
    derivation_free(&attrs->derivation);
    json_decref(attrs->structured);
    *attrs = (struct derivation_attrs){0};
}

const char *derivation_attrs_text(const struct derivation_attrs *attrs, const char *name)
{
    return attrs->structured ? json_text_at(attrs->structured, name)
                             : derivation_variable(&attrs->derivation, name);
}

bool derivation_attrs_flag(const struct derivation_attrs *attrs, const char *name, bool if_absent)
{
    if (attrs->structured) {
        const json_t *value = json_object_get(attrs->structured, name);
        return value ? json_is_true(value) : if_absent;
    }
    const char *text = derivation_variable(&attrs->derivation, name);
    return text ? text_equal(text, "1") : if_absent;
}

bool derivation_attrs_list(const struct derivation_attrs *attrs, const char *name,
                           struct strings *list, struct error *error)
{
    if (attrs->structured) {
        const json_t *value = json_object_get(attrs->structured, name);
        return !value || json_to_strings(value, list) ||
               error_set(error, "the attribute '%s' must be a list of strings", name);
    }
    const char *text = derivation_variable(&attrs->derivation, name);
    if (text)
        strings_add_words(list, slice_of(text));
    return true;
}

bool derivation_attrs_output_path(const struct derivation_attrs *attrs, const char *output,
                                  const char **path, struct error *error)
{
    *path = derivation_output_path(&attrs->derivation, output);
    if (*path)
        return true;
    AUTO_STRINGS names = {0};
    VECTOR_EACH (other, &attrs->derivation.outputs)
        strings_add(&names, other->name);
    AUTO_FREE char *known = strings_join(&names, ", ");
    error_set(error, "'%s' has no output '%s'", attrs->path, output);
    return error_hint(error, "its outputs are: %s", known);
}

bool derivation_attrs_output_paths(const struct derivation_attrs *attrs,
                                   const struct strings *names, struct strings *paths,
                                   struct error *error)
{
    if (!names || names->count == 0) {
        VECTOR_EACH (output, &attrs->derivation.outputs)
            strings_add(paths, output->path);
        return true;
    }
    VECTOR_EACH (name, names) {
        const char *path;
        if (!derivation_attrs_output_path(attrs, *name, &path, error))
            return false;
        strings_add(paths, path);
    }
    return true;
}
