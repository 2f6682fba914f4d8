#include "store/unpack/python/install.h"

#include <endian.h>

#include "store/util/json.h"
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
static bool add_script(struct strings *scripts, struct slice line, struct error *error)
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

    strings_add_owned(scripts, text_format("bin/%.*s", SLICE_PRINT(slice_trim(command))));
    char *script = text_format("#!python\n"
                               "import sys\n"
                               "from %.*s import %.*s\n"
                               "if __name__ == \"__main__\":\n"
                               "    sys.exit(%.*s())\n",
                               SLICE_PRINT(module), SLICE_PRINT(object), SLICE_PRINT(function));
    strings_add_owned(scripts, script);
    return true;
}

bool python_wheel_scripts(struct slice entry_points_txt, struct strings *scripts,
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
        else if (in_scripts && !add_script(scripts, line, error))
            return false;
    }
    return true;
}

bool python_conda_scripts(struct slice link_json, struct strings *scripts, struct error *error)
{
    AUTO_JSON *link = NULL;
    if (!json_parse(link_json, "info/link.json", &link, error))
        return false;
    AUTO_STRINGS lines = {0};
    json_to_strings(json_object_get(json_object_get(link, "noarch"), "entry_points"), &lines);
    VECTOR_EACH (line, &lines)
        if (!add_script(scripts, slice_of(*line), error))
            return false;
    return true;
}

/* PEP 552: a version, "\r\n", flags, and either the source's time and size or its hash. */
enum { HEADER = 16, FLAGS_AT = 4, TIME_AT = 8, UNCHECKED_HASH = 1 };

static bool has_flags(const struct buffer *pyc)
{
    enum { FIRST_WITH_FLAGS = 3392, FIRST_OF_PYTHON_2 = 20121 };
    const unsigned char *header = (unsigned char *)pyc->data;
    if (pyc->length < HEADER || header[2] != '\r' || header[3] != '\n')
        return false;
    int version = header[0] | header[1] << 8;
    return version >= FIRST_WITH_FLAGS && version < FIRST_OF_PYTHON_2;
}

void python_trust_bytecode(struct buffer *pyc)
{
    if (has_flags(pyc))
        pyc->data[FLAGS_AT] = UNCHECKED_HASH;
}

void python_date_bytecode(struct buffer *pyc, uint32_t time)
{
    time = htole32(time);
    if (has_flags(pyc) && pyc->data[FLAGS_AT] == 0)
        memcpy(pyc->data + TIME_AT, &time, sizeof time);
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
