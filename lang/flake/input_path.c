#include "lang/flake/input_path.h"

#include "store/util/slice.h"

value input_path_parse(const char *text)
{
    struct list_builder names;
    list_begin(&names);
    for (struct slice rest = slice_of(text), name; slice_next_field(&rest, '/', &name);)
        if (name.length > 0)
            list_add(&names, symbol_value(symbol_intern(name.data, name.length)));
    return list_finish(&names);
}

symbol input_path_symbol(value path)
{
    const struct list *names = as_list(path);
    struct text text;
    text_begin(&text);
    for (size_t i = 0; i < names->length; i++)
        text_printf(&text, "%s%s", i ? "/" : "", as_string(names->items[i])->bytes);
    return symbol_intern(text.bytes, text.length);
}

const char *input_path_text(value path)
{
    return symbol_text(input_path_symbol(path));
}

value input_path_join(value first, value second)
{
    return list_concatenate((value[]){first, second}, 2);
}

value input_path_below(value path, symbol name)
{
    return input_path_join(path, list_from((value[]){symbol_value(name)}, 1));
}
