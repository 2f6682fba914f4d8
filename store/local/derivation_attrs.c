#include "store/local/derivation_attrs.h"

#include "store/local/derivations.h"
#include "store/util/text.h"

bool recipe_load(struct store *store, const char *path, struct recipe *recipe, struct error *error)
{
    *recipe = (struct recipe){.path = text_copy(path)};
    if (!store_read_derivation(store, path, &recipe->derivation, error))
        return false;
    const char *json = derivation_structured_attributes(&recipe->derivation);
    if (!json)
        return true;
    return json_parse(slice_of(json), path, &recipe->structured, error) &&
           (json_is_object(recipe->structured) ||
            error_set(error, "the structured attributes of '%s' are not a set", path));
}

void recipe_free(struct recipe *recipe)
{
    free(recipe->path);
    derivation_free(&recipe->derivation);
    json_decref(recipe->structured);
    *recipe = (struct recipe){0};
}

const char *recipe_text(const struct recipe *recipe, const char *name)
{
    return recipe->structured ? json_text_at(recipe->structured, name)
                              : derivation_variable(&recipe->derivation, name);
}

bool recipe_flag(const struct recipe *recipe, const char *name, bool if_absent)
{
    if (recipe->structured) {
        const json_t *value = json_object_get(recipe->structured, name);
        return value ? json_is_true(value) : if_absent;
    }
    const char *text = derivation_variable(&recipe->derivation, name);
    return text ? text_equal(text, "1") : if_absent;
}

bool recipe_list(const struct recipe *recipe, const char *name, struct strings *list,
                 struct error *error)
{
    if (recipe->structured) {
        const json_t *value = json_object_get(recipe->structured, name);
        return !value || json_to_strings(value, list) ||
               error_set(error, "the attribute '%s' must be a list of strings", name);
    }
    const char *text = derivation_variable(&recipe->derivation, name);
    if (text)
        strings_add_words(list, slice_of(text));
    return true;
}

bool recipe_output_path(const struct recipe *recipe, const char *output, const char **path,
                        struct error *error)
{
    *path = derivation_output_path(&recipe->derivation, output);
    if (*path)
        return true;
    AUTO_STRINGS names = {0};
    VECTOR_EACH (other, &recipe->derivation.outputs)
        strings_add(&names, other->name);
    AUTO_FREE char *known = strings_join(&names, ", ");
    error_set(error, "'%s' has no output '%s'", recipe->path, output);
    return error_hint(error, "its outputs are: %s", known);
}

bool recipe_output_paths(const struct recipe *recipe, const struct strings *names,
                         struct strings *paths, struct error *error)
{
    if (!names || names->count == 0) {
        VECTOR_EACH (output, &recipe->derivation.outputs)
            strings_add(paths, output->path);
        return true;
    }
    VECTOR_EACH (name, names) {
        const char *path;
        if (!recipe_output_path(recipe, *name, &path, error))
            return false;
        strings_add(paths, path);
    }
    return true;
}
