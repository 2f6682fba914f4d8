/* The input is a pyproject.toml that `add` and `remove` edit. An edit may leave a strange document
 * invalid, which kiln notices before it writes, but must never put an item in another place. */
#include "lang/builtins/from_toml.h"
#include "lang/eval/evaluator.h"
#include "lang/eval/force.h"
#include "src/project/toml_text.h"
#include "tests/fuzz/target.h"

struct reading {
    const struct buffer *text;
    size_t dependencies;
};

static value member(value table, const char *name)
{
    return table && value_tag(table) == TAG_ATTRS ? attrs_get(as_attrs(table), symbol_from(name))
                                                  : NULL;
}

static void count_dependencies(void *data)
{
    struct reading *reading = data;
    value text = value_string(buffer_text(reading->text), reading->text->length, 0);
    value list = member(member(toml_read_leniently(as_string(text)), "project"), "dependencies");
    reading->dependencies = list ? force_list(list)->length : 0;
}

static bool read_document(struct reading *reading)
{
    AUTO_ERROR error = {0};
    return evaluator_run(&(struct evaluator_options){0}, count_dependencies, reading, &error);
}

FUZZ_TARGET(input)
{
    static const char *const list[] = {"project", "dependencies", NULL};
    AUTO_BUFFER text = {0};
    AUTO_ERROR error = {0};
    AUTO_JSON *item = json_string("a \"b\"");
    buffer_append_slice(&text, input);
    struct reading before = {.text = &text}, added = before, removed = before;
    if (memchr(input.data, '\0', input.length) || !read_document(&before) ||
        !toml_edit_array(&text, list, SIZE_MAX, item, &error) || !read_document(&added))
        return;
    REQUIRE(added.dependencies == before.dependencies + 1);
    REQUIRE(toml_edit_array(&text, list, 0, NULL, &error) && read_document(&removed));
    REQUIRE(removed.dependencies == before.dependencies);
    toml_set(&text, (const char *[]){"tool", "uv", "sources", "a", NULL}, item);
}
