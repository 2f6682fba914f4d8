#include "store/unpack/python/install.h"

#include "store/util/text.h"

static bool is_dotted_name(struct slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = text.data[i];
        bool letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
        if (!letter && byte < 0x80 && !(byte >= '0' && byte <= '9') && byte != '_' && byte != '.')
            return false;
    }
    return text.length > 0;
}

/* `line` is "command = package.module:object.function [extras]". */
static bool add_script(const struct prefix *prefix, struct slice line, struct error *error)
{
    struct slice command, reference, module = {0}, function = {0}, ignored;
    if (slice_cut(line, '=', &command, &reference)) {
        slice_cut(reference, '[', &reference, &ignored);
        slice_cut(reference, ':', &module, &function);
    }
    module = slice_trim(module);
    function = slice_trim(function);
    if (!is_dotted_name(module) || !is_dotted_name(function))
        return error_set(error, "'%.*s' is not an entry point", SLICE_PRINT(line));
    struct slice object = function;
    slice_cut(function, '.', &object, &ignored);

    AUTO_FREE char *name = text_format("bin/%.*s", SLICE_PRINT(slice_trim(command)));
    AUTO_FREE char *script =
        text_format("#!python\n"
                    "import sys\n"
                    "from %.*s import %.*s\n"
                    "if __name__ == \"__main__\":\n"
                    "    sys.exit(%.*s())\n",
                    SLICE_PRINT(module), SLICE_PRINT(object), SLICE_PRINT(function));
    return prefix_write(prefix, name, slice_of(script), true, error);
}

bool python_add_wheel_scripts(const struct prefix *prefix, struct slice entry_points_txt,
                              struct error *error)
{
    bool in_scripts = false;
    struct slice line;
    while (slice_next_line(&entry_points_txt, &line)) {
        line = slice_trim(line);
        if (!line.length || line.data[0] == '#' || line.data[0] == ';')
            continue;
        if (line.data[0] == '[')
            in_scripts = slice_is(line, "[console_scripts]") || slice_is(line, "[gui_scripts]");
        else if (in_scripts && !add_script(prefix, line, error))
            return false;
    }
    return true;
}

bool python_add_conda_scripts(const struct prefix *prefix, struct slice link_json,
                              struct error *error)
{
    AUTO_JSON *link = NULL;
    if (!json_parse(link_json, "info/link.json", &link, error))
        return false;
    AUTO_STRINGS lines = {0};
    json_to_strings(json_object_get(json_object_get(link, "noarch"), "entry_points"), &lines);
    VECTOR_EACH (line, &lines)
        if (!add_script(prefix, slice_of(*line), error))
            return false;
    return true;
}

/* PEP 552: a version, "\r\n", and flags, where 1 means a source hash that is never checked. */
void python_trust_bytecode(struct buffer *pyc)
{
    enum { HEADER = 16, FIRST_WITH_FLAGS = 3392, FIRST_OF_PYTHON_2 = 20121, UNCHECKED = 1 };
    unsigned char *header = (unsigned char *)pyc->data;
    if (pyc->length < HEADER || header[2] != '\r' || header[3] != '\n')
        return;
    int version = header[0] | header[1] << 8;
    if (version >= FIRST_WITH_FLAGS && version < FIRST_OF_PYTHON_2)
        header[4] = UNCHECKED;
}

char *python_source_of(const char *name)
{
    const char *folder = strstr(name, "/__pycache__/");
    if (!folder || !text_ends_with(name, ".pyc"))
        return NULL;
    const char *module = folder + strlen("/__pycache__/");
    return text_format("%.*s/%.*s.py", (int)(folder - name), name, (int)strcspn(module, "."),
                       module);
}
