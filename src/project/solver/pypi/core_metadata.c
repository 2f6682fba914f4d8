#include "src/project/solver/pypi/core_metadata.h"

#include <string.h>
#include <strings.h>

#include "store/util/buffer.h"

static bool is_field(struct slice name, const char *wanted)
{
    return name.length == strlen(wanted) && strncasecmp(name.data, wanted, name.length) == 0;
}

static json_t *text_of(struct slice text)
{
    text = slice_trim(text);
    return json_stringn(text.data, text.length);
}

/* A section is "[EXTRA]", "[:MARKER]" or "[EXTRA:MARKER]". */
static void add_listed(struct slice listed, json_t *requirements)
{
    struct slice extra = SLICE(""), marker = SLICE("");
    for (struct slice line; slice_next_line(&listed, &line);) {
        line = slice_trim(line);
        if (slice_skip_prefix(&line, "[") && slice_skip_suffix(&line, "]")) {
            if (!slice_cut(line, ':', &extra, &marker))
                extra = line, marker = SLICE("");
            continue;
        }
        if (line.length == 0)
            continue;
        AUTO_BUFFER text = {0};
        buffer_append_slice(&text, line);
        if (marker.length)
            buffer_format(&text, " ; (%.*s)", SLICE_PRINT(marker));
        if (extra.length)
            buffer_format(&text, " %s extra == '%.*s'", marker.length ? "and" : ";",
                          SLICE_PRINT(extra));
        json_array_append_new(requirements, text_of(buffer_slice(&text)));
    }
}

void core_metadata_parse(struct slice headers, struct slice listed, json_t *item)
{
    json_t *requirements = json_array_at(item, "requires-dist");
    /* The description follows an empty line. */
    for (struct slice line, name, value; slice_next_line(&headers, &line) && line.length;) {
        if (!slice_cut(line, ':', &name, &value))
            continue;
        if (is_field(name, "Requires-Dist"))
            json_array_append_new(requirements, text_of(value));
        else if (is_field(name, "Provides-Extra"))
            json_array_append_new(json_array_at(item, "provides-extra"), text_of(value));
        else if (is_field(name, "Requires-Python"))
            json_object_set_new(item, "requires-python", text_of(value));
    }
    if (json_array_size(requirements) == 0)
        add_listed(listed, requirements);
}
