/* A bill of materials in CycloneDX 1.6: the closure, with what each path was made from. */
#include "src/export/artifact.h"
#include "store/fetch/url.h"
#include "store/util/text.h"

static json_t *hash_list(const struct hash *hash)
{
    static const char *const names[] = {
        [HASH_MD5] = "MD5",
        [HASH_SHA1] = "SHA-1",
        [HASH_SHA256] = "SHA-256",
        [HASH_SHA512] = "SHA-512",
    };
    return json_pack("[{ss, ss}]", "alg", names[hash->algorithm], "content",
                     hash_text(hash, HASH_BASE16).text);
}

/* Whether it has the form of SPDX: identifiers with operators between them. */
static bool is_license_expression(const char *license)
{
    struct slice rest = slice_of(license);
    size_t count = 0;
    for (struct slice word; slice_next_word(&rest, &word); count++)
        if ((slice_is(word, "AND") || slice_is(word, "OR") || slice_is(word, "WITH")) != count % 2)
            return false;
    return count % 2 == 1 && !strpbrk(license, ",;/");
}

static json_t *license_list(const char *license)
{
    if (!license)
        return NULL;
    return is_license_expression(license) ? json_pack("[{ss}]", "expression", license)
                                          : json_pack("[{s{ss}}]", "license", "name", license);
}

static void append_coordinates(struct buffer *url, const char *type, struct slice name,
                               struct slice version)
{
    buffer_format(url, "pkg:%s/", type);
    url_append_encoded(url, name, "");
    if (version.length > 0)
        buffer_append_char(url, '@');
    url_append_encoded(url, version, ":");
}

/* By this, scanners look up advisories; so a pinned package goes by its registry's name. */
static char *package_url(const struct component *component)
{
    bool pinned = component_is_pinned(component) && component->origins.count > 0;
    const char *address = pinned ? component->origins.items[0].address : "";
    AUTO_BUFFER url = {0};
    struct conda_address conda;
    if (component->origins.count == 1 && conda_address_parse(address, &conda)) {
        append_coordinates(&url, "conda", conda.name, conda.version);
        buffer_format(&url, "?build=%.*s&channel=conda-forge&subdir=%.*s", SLICE_PRINT(conda.build),
                      SLICE_PRINT(conda.subdirectory));
    } else {
        const char *type = text_starts_with(address, "mirror://conda-forge/") ? "conda"
                           : text_starts_with(address, "mirror://pypi/")      ? "pypi"
                           : text_starts_with(address, "mirror://debian/")    ? "deb/debian"
                                                                              : "generic";
        append_coordinates(&url, type, slice_of(component->name), slice_of(component->version));
    }
    return buffer_take(&url);
}

static json_t *references(const struct component *component)
{
    json_t *list = json_array();
    VECTOR_EACH (origin, &component->origins) {
        bool local = origin->address[0] == '/';
        AUTO_FREE char *address = local ? text_copy(origin->address) : url_redact(origin->address);
        AUTO_BUFFER url = {0};
        url_append_encoded(&url, slice_of(address), "%:/@!$&'()*+,;=");
        json_array_append_new(
            list,
            json_pack("{ss, ss, so, ss*}", "type",
                      component_is_pinned(component) ? "distribution" : "source-distribution",
                      "url", buffer_text(&url), "hashes", hash_list(&origin->contents.hash),
                      "comment",
                      origin->contents.method == CONTENT_NAR ? "hashed as a NAR archive" : NULL));
    }
    const char *homepage = json_text_at(component->facts, "homepage");
    if (homepage)
        json_array_append_new(list, json_pack("{ss, ss}", "type", "website", "url", homepage));
    return list;
}

static json_t *describe(const struct component *component, const char *type)
{
    AUTO_FREE char *purl = package_url(component);
    return json_pack("{ss, ss, ss, ss*, ss*, ss, so, so*, so}", "type", type, "bom-ref",
                     component->info->path, "name", component->name, "version",
                     component->version[0] ? component->version : NULL, "description",
                     json_text_at(component->facts, "description"), "purl", purl, "hashes",
                     hash_list(&component->info->nar_hash), "licenses",
                     license_list(json_text_at(component->facts, "license")), "externalReferences",
                     references(component));
}

static json_t *dependencies(const struct component *component)
{
    json_t *paths = json_array();
    VECTOR_EACH (reference, &component->info->references)
        if (!text_equal(*reference, component->info->path))
            json_array_append_new(paths, json_string(*reference));
    return json_pack("{ss, so}", "ref", component->info->path, "dependsOn", paths);
}

/* A UUID of version 8, from the rest of the document. */
static json_t *serial_number(const json_t *document)
{
    AUTO_FREE char *text = artifact_json_text(document);
    struct hash hash = hash_of(HASH_SHA256, slice_of(text));
    struct hash_text digits = hash_text(&hash, HASH_BASE16);
    return json_sprintf("urn:uuid:%.8s-%.4s-8%.3s-8%.3s-%.12s", digits.text, digits.text + 8,
                        digits.text + 12, digits.text + 15, digits.text + 18);
}

bool export_sbom(struct export_job *job, struct error *error)
{
    AUTO_MAP programs = {0};
    if (!export_list_programs(job, &programs, error))
        return false;
    json_t *components = json_array();
    json_t *graph = json_array();
    VECTOR_EACH (component, &job->inventory.components) {
        if (component != job->main)
            json_array_append_new(components, describe(component, "library"));
        json_array_append_new(graph, dependencies(component));
    }
    AUTO_JSON *document = json_pack("{ss, ss, si, s{so}, so, so}", "bomFormat", "CycloneDX",
                                    "specVersion", "1.6", "version", 1, "metadata", "component",
                                    describe(job->main, programs.count ? "application" : "library"),
                                    "components", components, "dependencies", graph);
    json_object_set_new(document, "serialNumber", serial_number(document));
    AUTO_FREE char *name = export_title(job, ".cdx.json");
    return artifact_write_json(job, "", name, document, job->written, error);
}
