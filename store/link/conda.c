/* Installs a conda package. Its placeholders are replaced as its files are written. */
#include "store/link/steps.h"
#include "store/unpack/python/install.h"
#include "store/util/path.h"
#include "store/util/text.h"

static void note_post_link(struct layout *layout, const struct link_member *member,
                           const char *script)
{
    /* Unless it is named, the default environment may be chosen by the GPU's driver. */
    AUTO_FREE char *name = text_format(" %s", path_base_name(layout->target.prefix));
    AUTO_FREE char *hint =
        text_format("if it is needed: kiln develop%s -c bash -c "
                    "'PREFIX=$CONDA_PREFIX PKG_NAME=%s bash \"$CONDA_PREFIX/%s\"'",
                    text_equal(name, " default") ? "" : name, member->name, script);
    json_object_set_new(layout_note(layout, "post-link", hint,
                                    "the post-link script of %s is not run", member->name),
                        "packages", json_pack("[s]", member->name));
}

bool conda_add(struct layout *layout, const struct link_member *member, struct error *error)
{
    const char *site_packages = json_text_at(layout->description, "sitePackages");
    AUTO_BUFFER moved = {0};
    VECTOR_EACH (file, &member->files) {
        /* Packages for any version of Python leave these two folders to the installer. */
        struct slice rest = slice_of(file->name);
        buffer_truncate(&moved, 0);
        if (site_packages && slice_skip_prefix(&rest, "site-packages/"))
            buffer_format(&moved, "%s/%s", site_packages, rest.data);
        else if (slice_skip_prefix(&rest, "python-scripts/"))
            buffer_format(&moved, "bin/%s", rest.data);
        moved_add(layout, member, moved.length ? moved.data : file->name, file);
        if (text_starts_with(file->name, "bin/.") && text_ends_with(file->name, "-post-link.sh"))
            note_post_link(layout, member, file->name);
    }
    AUTO_BUFFER link_json = {0};
    AUTO_STRINGS scripts = {0};
    if (!member_read(member, "info/link.json", &link_json, error) ||
        (link_json.length && !python_conda_scripts(buffer_slice(&link_json), &scripts, error)))
        return false;
    python_add_scripts(layout, member, &scripts);
    return true;
}
