/* Installs wheels, and makes the prefix's Python keep to the prefix. */
#include <fnmatch.h>

#include "store/link/steps.h"
#include "store/unpack/python/install.h"
#include "store/util/path.h"
#include "store/util/text.h"

static const struct link_member own_files = {MEMBER_TEXT, "kiln", .yields = true};

void python_add_scripts(struct layout *layout, const struct link_member *member,
                        const struct strings *scripts)
{
    for (size_t i = 0; i < scripts->count; i += 2)
        layout_add_text(layout, member, scripts->items[i], text_copy(scripts->items[i + 1]), true);
}

/* "python3.12", of "lib/python3.12/site-packages". */
static struct slice versioned_name(const char *site_packages)
{
    struct slice name = slice_of(site_packages);
    slice_skip_prefix(&name, "lib/");
    slice_skip_suffix(&name, "/site-packages");
    return name;
}

/* Where a file of a wheel goes: NAME.data/ has a folder for each place but site-packages. Returns
 * whether it is such a file. */
static bool place_file(const char *site_packages, struct slice name, struct buffer *placed)
{
    struct slice top, below, scheme, rest;
    buffer_truncate(placed, 0);
    bool is_data = slice_cut(name, '/', &top, &below) && slice_skip_suffix(&top, ".data") &&
                   memchr(top.data, '-', top.length) && slice_cut(below, '/', &scheme, &rest);
    if (is_data && slice_is(scheme, "scripts"))
        buffer_append_text(placed, "bin/");
    else if (is_data && slice_is(scheme, "headers"))
        buffer_format(placed, "include/%.*s/%.*s/", SLICE_PRINT(versioned_name(site_packages)),
                      (int)strcspn(top.data, "-"), top.data);
    else if (!is_data || !slice_is(scheme, "data"))
        buffer_format(placed, "%s/", site_packages);
    buffer_append_slice(placed, is_data ? rest : name);
    return is_data;
}

static void append_recorded(struct buffer *record, const char *site_packages, const char *name)
{
    AUTO_FREE char *from = path_join("/", site_packages);
    AUTO_FREE char *to = path_join("/", name);
    AUTO_FREE char *relative = path_relative(from, to);
    buffer_append_text(record, relative);
}

/* pip removes what RECORD lists, so that must say where the files went. */
static bool rewrite_record(struct link_entry *entry, const char *site_packages,
                           const struct strings *scripts, struct error *error)
{
    AUTO_BUFFER old = {0};
    AUTO_BUFFER record = {0};
    AUTO_BUFFER placed = {0};
    if (!member_read(entry->member, entry->file->name, &old, error))
        return false;
    struct slice rest = buffer_slice(&old), line, name, details;
    while (slice_next_line(&rest, &line)) {
        if (!slice_cut(line, ',', &name, &details) || line.data[0] == '"' ||
            !place_file(site_packages, name, &placed)) {
            buffer_format(&record, "%.*s\n", SLICE_PRINT(line));
            continue;
        }
        append_recorded(&record, site_packages, placed.data);
        bool is_script = text_starts_with(placed.data, "bin/");
        buffer_format(&record, ",%.*s\n", SLICE_PRINT(is_script ? SLICE(",") : details));
    }
    for (size_t i = 0; i < scripts->count; i += 2) {
        append_recorded(&record, site_packages, scripts->items[i]);
        buffer_append_text(&record, ",,\n");
    }
    entry->text = buffer_take(&record);
    return true;
}

static bool is_metadata(const char *name, const char *ending)
{
    return text_ends_with(name, ending) && strchr(name, '/') == strrchr(name, '/');
}

bool wheel_add(struct layout *layout, const struct link_member *member, struct error *error)
{
    const char *site_packages = json_text_at(layout->description, "sitePackages");
    if (json_array_size(json_object_get(member->json, "moves"))) {
        /* It is only an archive then, as NVIDIA's are to a CUDA toolkit. */
        VECTOR_EACH (file, &member->files)
            moved_add(layout, member, file->name, file);
        return true;
    }
    if (!site_packages)
        return error_set(error, "it is a wheel, and there is no Python");
    AUTO_BUFFER placed = {0};
    AUTO_BUFFER entry_points = {0};
    struct link_entry *record = NULL;
    bool has_data = false;
    VECTOR_EACH (file, &member->files) {
        has_data |= place_file(site_packages, slice_of(file->name), &placed);
        struct link_entry *entry = layout_add_file(layout, member, placed.data, file);
        if (entry && text_starts_with(placed.data, "bin/"))
            entry->executable = true;
        if (entry && entry->file && is_metadata(file->name, ".dist-info/RECORD"))
            record = entry;
        if (is_metadata(file->name, ".dist-info/entry_points.txt") &&
            !member_read(member, file->name, &entry_points, error))
            return false;
    }
    AUTO_STRINGS scripts = {0};
    if (!python_wheel_scripts(buffer_slice(&entry_points), &scripts, error))
        return false;
    python_add_scripts(layout, member, &scripts);
    return !record || !(has_data || scripts.count) ||
           rewrite_record(record, site_packages, &scripts, error);
}

/* Python carries a wheel of pip for making virtual environments, and can import from that. */
static void offer_pip(struct layout *layout, const char *site_packages, const char *wheel)
{
    AUTO_FREE char *installed = path_join(site_packages, "pip");
    if (map_has(&layout->folders, installed))
        return;
    AUTO_FREE char *name = path_join(site_packages, "kiln_pip.pth");
    layout_add_text(layout, &own_files, name,
                    text_format("../ensurepip/_bundled/%s\n", path_base_name(wheel)), false);
    AUTO_FREE char *python = path_join(layout->target.prefix, "bin/python3");
    struct slice version = versioned_name(site_packages);
    slice_skip_prefix(&version, "python");
    slice_skip_suffix(&version, "t");
    AUTO_FREE char *versioned = text_format("bin/pip%.*s", SLICE_PRINT(version));
    const char *const programs[] = {"bin/pip", "bin/pip3", versioned};
    for (size_t i = 0; i < ARRAY_LENGTH(programs); i++) {
        AUTO_FREE char *quoted = text_shell_quote(python);
        layout_add_text(layout, &own_files, programs[i],
                        text_format("#!/bin/sh\nexec %s -m pip \"$@\"\n", quoted), true);
    }
}

void python_finish(struct layout *layout)
{
    const char *site_packages = json_text_at(layout->description, "sitePackages");
    if (!site_packages)
        return;
    /* With this file Python leaves ~/.local alone, however it is started. */
    layout_add_text(layout, &own_files, "pyvenv.cfg",
                    text_copy("include-system-site-packages = false\n"), false);
    const char *pip = NULL;
    VECTOR_EACH (slot, &layout->entries) {
        const struct link_entry *entry = slot->value;
        if (entry->member->kind == MEMBER_WHEEL)
            continue;
        if (text_ends_with(entry->name, ".whl") &&
            fnmatch("lib/*/ensurepip/_bundled/pip-*", entry->name, FNM_PATHNAME) == 0)
            pip = entry->name;
        /* Bytecode goes by its source's time and size, which may not tell a rewritten one apart. */
        AUTO_FREE char *source = python_source_of(entry->name);
        const struct link_entry *compiled = source ? layout_find(layout, source) : NULL;
        if (compiled && (link_entry_is_copy(compiled) || compiled->member != entry->member))
            ((struct link_entry *)entry)->dropped = true;
    }
    if (pip && !layout->target.glibc)
        offer_pip(layout, site_packages, pip);
}
