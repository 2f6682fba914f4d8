/* A bill of materials in CycloneDX 1.6: the closure, with what each path was made from. */
#include "src/export/artifact.h"
#include "src/export/package_url.h"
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

static json_t *reference(const struct origin *origin, const char *type)
{
    bool local = origin->address[0] == '/';
    AUTO_FREE char *address = local ? text_copy(origin->address) : url_redact(origin->address);
    AUTO_BUFFER url = {0};
    url_append_encoded(&url, slice_of(address), "%:/@!$&'()*+,;=");
    return json_pack("{ss, ss, so, ss*}", "type", type, "url", buffer_text(&url), "hashes",
                     hash_list(&origin->contents.hash), "comment",
                     origin->contents.method == CONTENT_NAR ? "hashed as a NAR archive" : NULL);
}

static json_t *references(const struct component *component)
{
    json_t *list = json_array();
    const char *type = component_is_pinned(component) ? "distribution" : "source-distribution";
    VECTOR_EACH (origin, &component->origins)
        json_array_append_new(list, reference(origin, type));
    const char *homepage = json_text_at(component->facts, "homepage");
    if (homepage)
        json_array_append_new(list, json_pack("{ss, ss}", "type", "website", "url", homepage));
    return list;
}

/* Whether the component is just that package, or bears its name among several. */
static bool is_named_for(const struct component *component, const struct registry_package *package)
{
    return component->origins.count == 1 || text_equal(package->name, component->name);
}

static char *package_url(const struct component *component)
{
    VECTOR_EACH (origin, &component->origins) {
        AUTO_REGISTRY_PACKAGE package = {0};
        if (component_is_pinned(component) && registry_package_of(origin, &package) &&
            is_named_for(component, &package))
            return TAKE(package.url);
    }
    return package_url_generic(component->name, component->version);
}

static json_t *describe(const struct export_job *job, const struct component *component,
                        const char *type)
{
    AUTO_FREE char *purl = package_url(component == job->main ? job->own : component);
    return json_pack("{ss, ss, ss, ss*, ss*, ss, so, so*, so}", "type", type, "bom-ref",
                     component->info->path, "name", component->name, "version",
                     component->version[0] ? component->version : NULL, "description",
                     json_text_at(component->facts, "description"), "purl", purl, "hashes",
                     hash_list(&component->info->nar_hash), "licenses",
                     license_list(json_text_at(component->facts, "license")), "externalReferences",
                     references(component));
}

/* A toolchain, an environment or a cycle of dependencies is many packages in one store path. */
static void add_packages_within(const struct component *component, json_t *components,
                                json_t *depends)
{
    AUTO_MAP listed = {0};
    VECTOR_EACH (origin, &component->origins) {
        AUTO_REGISTRY_PACKAGE package = {0};
        if (!registry_package_of(origin, &package) || is_named_for(component, &package) ||
            !map_add(&listed, package.url))
            continue;
        json_t *name = json_sprintf("%s#%s", component->info->path, package.url);
        json_array_append_new(
            components, json_pack("{ss, sO, ss, ss, ss, so, so*, s[o]}", "type", "library",
                                  "bom-ref", name, "name", package.name, "version", package.version,
                                  "purl", package.url, "hashes", hash_list(&origin->contents.hash),
                                  "licenses", license_list(origin_fact(origin, "license")),
                                  "externalReferences", reference(origin, "distribution")));
        json_array_append_new(depends, name);
    }
}

static json_t *dependencies(const struct component *component, json_t *components)
{
    json_t *depends = json_array();
    VECTOR_EACH (path, &component->info->references)
        if (!text_equal(*path, component->info->path))
            json_array_append_new(depends, json_string(*path));
    if (component_is_pinned(component))
        add_packages_within(component, components, depends);
    return json_pack("{ss, so}", "ref", component->info->path, "dependsOn", depends);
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
            json_array_append_new(components, describe(job, component, "library"));
        json_array_append_new(graph, dependencies(component, components));
    }
    AUTO_JSON *document =
        json_pack("{ss, ss, si, s{so}, so, so}", "bomFormat", "CycloneDX", "specVersion", "1.6",
                  "version", 1, "metadata", "component",
                  describe(job, job->main, programs.count ? "application" : "library"),
                  "components", components, "dependencies", graph);
    json_object_set_new(document, "serialNumber", serial_number(document));
    AUTO_FREE char *name = export_title(job, ".cdx.json");
    return artifact_write_json(job, "", name, document, job->written, error);
}
