#include "src/export/package_url.h"

#include "store/fetch/url.h"
#include "store/util/text.h"

static void append_coordinates(struct buffer *url, const char *type, const char *name,
                               const char *version)
{
    buffer_format(url, "pkg:%s/", type);
    url_append_encoded(url, slice_of(name), "");
    if (*version)
        buffer_append_char(url, '@');
    url_append_encoded(url, slice_of(version), ":");
}

/* Call it in the order of the keys. */
static void append_qualifier(struct buffer *url, const char *key, struct slice value)
{
    buffer_format(url, "%c%s=", strchr(url->data, '?') ? '&' : '?', key);
    url_append_encoded(url, value, "");
}

/* Scanners file their advisories under the number of a release. */
static const char *distribution(const char *suite)
{
    static const char *const releases[][2] = {{"buster", "debian-10"},   {"bullseye", "debian-11"},
                                              {"bookworm", "debian-12"}, {"trixie", "debian-13"},
                                              {"forky", "debian-14"},    {"duke", "debian-15"}};
    for (size_t i = 0; i < ARRAY_LENGTH(releases); i++)
        if (text_equal(suite, releases[i][0]))
            return releases[i][1];
    return suite;
}

/* A file's name lacks the epoch of its version, which the lock knows. */
static void name_package(struct registry_package *package, const struct origin *origin,
                         struct slice name, struct slice version)
{
    package->name = text_copy(origin_fact(origin, "pname")) ?: url_decode(name);
    package->version = text_copy(origin_fact(origin, "version")) ?: url_decode(version);
}

bool registry_package_of(const struct origin *origin, struct registry_package *package)
{
    struct slice rest = {origin->address, strcspn(origin->address, "?")}, folder = {0}, file = {0};
    for (struct slice part; slice_next_field(&rest, '/', &part); file = part)
        folder = file;
    AUTO_BUFFER url = {0};
    struct conda_address conda;
    struct slice name, version;
    if (conda_address_parse(origin->address, &conda)) {
        name_package(package, origin, conda.name, conda.version);
        append_coordinates(&url, "conda", package->name, package->version);
        append_qualifier(&url, "build", conda.build);
        append_qualifier(&url, "channel", conda.channel);
        append_qualifier(&url, "subdir", conda.subdirectory);
    } else if (text_starts_with(origin->address, "mirror://pypi") &&
               slice_skip_suffix(&file, ".whl") && slice_cut(file, '-', &name, &file) &&
               slice_cut(file, '-', &version, &file)) {
        name_package(package, origin, folder, version);
        append_coordinates(&url, "pypi", package->name, package->version);
    } else if (text_starts_with(origin->address, "mirror://debian") &&
               slice_skip_suffix(&file, ".deb") && slice_cut(file, '_', &name, &file) &&
               slice_cut(file, '_', &version, &file)) {
        name_package(package, origin, name, version);
        append_coordinates(&url, "deb/debian", package->name, package->version);
        append_qualifier(&url, "arch", file);
        const char *suite = origin_fact(origin, "suite");
        if (suite)
            append_qualifier(&url, "distro", slice_of(distribution(suite)));
        /* Debian's advisories are for source packages, after which its folders are named. */
        if (!slice_equal(folder, name))
            append_qualifier(&url, "upstream", folder);
    }
    package->url = url.length ? buffer_take(&url) : NULL;
    return package->url;
}

void registry_package_free(struct registry_package *package)
{
    free(package->name);
    free(package->version);
    free(package->url);
}

char *package_url_generic(const char *name, const char *version)
{
    AUTO_BUFFER url = {0};
    append_coordinates(&url, "generic", name, version);
    return buffer_take(&url);
}
