/* An OCI image layout. Each store path is a layer whose bytes depend on that path alone, so images
 * share the layers of the paths that they share. */
#include <ctype.h>

#include "src/export/artifact.h"
#include "src/export/contents.h"
#include "store/gpu/driver.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

#define MEDIA_TYPE(kind) "application/vnd.oci.image." kind
#define BLOBS "blobs/sha256"
#define IMAGE_NAME "org.opencontainers.image.ref.name"

/* Where container runtimes put NVIDIA's driver. The image has no other library there. */
#define DRIVER_MOUNTS "/usr/lib64:/usr/lib/x86_64-linux-gnu:/usr/local/nvidia/lib64"

/* Docker allows 125 layers in all; the rest are for the top one and for images built on this. */
enum { OWN_LAYER_LIMIT = 96 };

struct layer {
    VECTOR(const struct component *) components; /* none in the top layer */
    struct hash unpacked;
    json_t *descriptor;
};

struct image {
    const struct export_job *job;
    struct map programs;
    VECTOR(struct layer) layers;
};

static void image_free(struct image *image)
{
    VECTOR_EACH (layer, &image->layers) {
        free(layer->components.items);
        json_decref(layer->descriptor);
    }
    free(image->layers.items);
    map_free(&image->programs);
}

static int largest_first(const void *a, const void *b)
{
    const struct path_info *first = (*(const struct component *const *)a)->info;
    const struct path_info *second = (*(const struct component *const *)b)->info;
    if (first->nar_size != second->nar_size)
        return first->nar_size > second->nar_size ? -1 : 1;
    return strcmp(first->path, second->path);
}

/* A machine keeps a layer once only if those below it are the same too, so the large paths, which
 * are the libraries that images have in common, go first. The smallest share a layer if need be. */
static void plan_layers(struct image *image)
{
    AUTO_VECTOR(const struct component *) order = {0};
    VECTOR_EACH (component, &image->job->inventory.components)
        VECTOR_PUSH(&order, component);
    qsort(order.items, order.count, sizeof *order.items, largest_first);
    VECTOR_EACH (component, &order) {
        if (image->layers.count <= OWN_LAYER_LIMIT)
            VECTOR_PUSH(&image->layers, (struct layer){0});
        VECTOR_PUSH(&image->layers.items[image->layers.count - 1].components, *component);
    }
    VECTOR_PUSH(&image->layers, (struct layer){0});
}

static bool add_directories(struct packer *tar, const char *names, struct error *error)
{
    AUTO_STRINGS list = {0};
    strings_add_words(&list, slice_of(names));
    VECTOR_EACH (name, &list)
        if (!packer_add(tar, (struct packed_entry){*name, .type = TREE_DIRECTORY}, error))
            return false;
    return true;
}

/* What programs expect of any root, and links to the package's own. */
static bool add_top(const struct image *image, struct packer *tar, struct error *error)
{
    const struct packed_entry entries[] = {
        {"etc/group", .contents = SLICE("root:x:0:\nnobody:x:65534:\n")},
        {"etc/passwd", .contents = SLICE("root:x:0:0::/root:\nnobody:x:65534:65534::/tmp:\n")},
        {"tmp", TREE_DIRECTORY, .mode = 01777},
        {&DRIVER_FOLDER[1], TREE_LINK, .target = "/usr/lib64"},
    };
    if (!add_directories(tar,
                         "bin dev etc nix nix/var nix/var/kiln nix/var/kiln/driver proc root sys "
                         "usr usr/lib64",
                         error))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(entries); i++)
        if (!packer_add(tar, entries[i], error))
            return false;
    VECTOR_EACH (program, &image->programs) {
        const struct component *owner = program->value;
        AUTO_FREE char *name = path_join("bin", program->key);
        AUTO_FREE char *target = path_join(owner->info->path, name);
        if (!packer_add(tar, (struct packed_entry){name, TREE_LINK, .target = target}, error))
            return false;
    }
    return true;
}

struct copier {
    struct contents_visitor visitor;
    struct packer *tar;
};

static bool copy_entry(struct contents_visitor *visitor, const char *file,
                       struct packed_entry entry, struct error *error)
{
    (void)file;
    return packer_add(CONTAINER_OF(visitor, struct copier, visitor)->tar, entry, error);
}

static bool add_components(const struct image *image, const struct layer *layer, struct packer *tar,
                           struct error *error)
{
    struct copier copier = {{copy_entry}, tar};
    if (!add_directories(tar, "nix nix/store", error))
        return false;
    VECTOR_EACH (component, &layer->components)
        if (!contents_walk(image->job, *component, (*component)->info->path + 1, &copier.visitor,
                           error))
            return false;
    return true;
}

static bool keep_blob(struct artifact *blob, const char *type, json_t **descriptor,
                      struct error *error)
{
    struct hash hash = artifact_hash(blob);
    *descriptor = json_pack("{ss, ss, sI}", "mediaType", type, "digest",
                            hash_text_prefixed(&hash, HASH_BASE16).text, "size",
                            (json_int_t)blob->hasher.length);
    return artifact_keep(blob, hash_text(&hash, HASH_BASE16).text, NULL, error);
}

static bool write_layer(void *context, size_t index, struct error *error)
{
    const struct image *image = context;
    struct layer *layer = &image->layers.items[index];
    AUTO_ARTIFACT blob = {0};
    AUTO_PACKER *gzip = NULL;
    if (!artifact_create(image->job, BLOBS, &blob, error) ||
        !packer_open(PACK_GZIP, &blob.sink, &gzip, error))
        return false;
    struct hasher hasher = hasher_start(HASH_SHA256);
    struct tee_sink both = tee_sink(&hasher.sink, packer_sink(gzip));
    AUTO_PACKER *tar = NULL;
    if (!packer_open(PACK_TAR, &both.sink, &tar, error) ||
        !(layer->components.count ? add_components(image, layer, tar, error)
                                  : add_top(image, tar, error)) ||
        !packer_finish(tar, error) || !packer_finish(gzip, error))
        return false;
    layer->unpacked = hasher_finish(&hasher);
    return keep_blob(&blob, MEDIA_TYPE("layer.v1.tar+gzip"), &layer->descriptor, error);
}

static bool write_json_blob(const struct export_job *job, const json_t *json, const char *type,
                            json_t **descriptor, struct error *error)
{
    AUTO_ARTIFACT blob = {0};
    AUTO_FREE char *text = artifact_json_text(json);
    return artifact_create(job, BLOBS, &blob, error) &&
           sink_write(&blob.sink, text, strlen(text), error) &&
           keep_blob(&blob, type, descriptor, error);
}

static json_t *environment(const struct export_job *job)
{
    AUTO_JSON *variables = json_pack("{ss}", "PATH", "/bin");
    if (job->cuda) {
        /* Any driver of the same major version runs the program. */
        json_object_update_new(
            variables,
            json_pack("{ss, ss, ss, ss, so}", "CUDA_VERSION", job->cuda, "LD_LIBRARY_PATH",
                      DRIVER_MOUNTS, "NVIDIA_VISIBLE_DEVICES", "all", "NVIDIA_DRIVER_CAPABILITIES",
                      "compute,utility", "NVIDIA_REQUIRE_CUDA",
                      json_sprintf("cuda>=%.*s.0", (int)strcspn(job->cuda, "."), job->cuda)));
    }
    json_object_update(variables, export_setting(job, "oci", "env"));
    AUTO_STRINGS assignments = {0};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (variables, name, value)
        strings_add_owned(&assignments, text_format("%s=%s", name, json_string_value(value)));
    strings_make_set(&assignments);
    return json_from_strings(&assignments);
}

static json_t *labels(const struct export_job *job)
{
    const struct component *main = job->main;
    json_t *all =
        json_pack("{ss, ss*, ss*, ss*, ss*}", "org.opencontainers.image.title", main->name,
                  "org.opencontainers.image.version", main->version[0] ? main->version : NULL,
                  "org.opencontainers.image.description", json_text_at(main->facts, "description"),
                  "org.opencontainers.image.licenses", json_text_at(main->facts, "license"),
                  "org.opencontainers.image.url", json_text_at(main->facts, "homepage"));
    json_object_update(all, export_setting(job, "oci", "labels"));
    return all;
}

static json_t *run_settings(const struct image *image)
{
    const struct export_job *job = image->job;
    json_t *entrypoint = json_incref(export_setting(job, "oci", "entrypoint"));
    if (!entrypoint && map_has(&image->programs, job->request->program))
        entrypoint = json_pack("[s+]", "/bin/", job->request->program);
    return json_pack("{so, so, so*, sO*, sO*, sO*}", "Env", environment(job), "Labels", labels(job),
                     "Entrypoint", entrypoint, "Cmd", export_setting(job, "oci", "cmd"), "User",
                     export_setting(job, "oci", "user"), "WorkingDir",
                     export_setting(job, "oci", "workingDir"));
}

static bool check_settings_stay_inside(const struct export_job *job, const json_t *settings,
                                       struct error *error)
{
    AUTO_FREE char *text = artifact_json_text(settings);
    for (const char *at = text; (at = strstr(at, STORE_DIRECTORY "/")); at++) {
        if (inventory_find(&job->inventory, slice_of(at)))
            continue;
        error_set(error, "'export.oci' names '%.*s', which is not in the package's closure",
                  (int)strcspn(at, "\": "), at);
        return error_hint(error, "export a package that refers to it");
    }
    return true;
}

static bool write_manifest(const struct image *image, json_t *settings, json_t **descriptor,
                           struct error *error)
{
    AUTO_JSON *layers = json_array();
    AUTO_JSON *unpacked = json_array();
    AUTO_JSON *history = json_array();
    VECTOR_EACH (layer, &image->layers) {
        const char *comment = layer->components.count == 1 ? layer->components.items[0]->info->path
                              : layer->components.count    ? "the smaller store paths"
                                                           : "links and folders";
        json_array_append(layers, layer->descriptor);
        json_array_append_new(unpacked,
                              json_string(hash_text_prefixed(&layer->unpacked, HASH_BASE16).text));
        json_array_append_new(history, json_pack("{ss}", "created_by", comment));
    }
    AUTO_JSON *configuration =
        json_pack("{ss, ss, ss, sO, s{ss, sO}, sO}", "architecture", "amd64", "os", "linux",
                  "created", "1970-01-01T00:00:01Z", "config", settings, "rootfs", "type", "layers",
                  "diff_ids", unpacked, "history", history);
    AUTO_JSON *written = NULL;
    if (!write_json_blob(image->job, configuration, MEDIA_TYPE("config.v1+json"), &written, error))
        return false;
    AUTO_JSON *manifest =
        json_pack("{si, ss, sO, sO}", "schemaVersion", 2, "mediaType",
                  MEDIA_TYPE("manifest.v1+json"), "config", written, "layers", layers);
    return write_json_blob(image->job, manifest, MEDIA_TYPE("manifest.v1+json"), descriptor, error);
}

/* The specification allows letters and digits, with one of a few separators between them. */
static char *image_name(const struct export_job *job)
{
    AUTO_FREE char *title = export_title(job, "");
    AUTO_BUFFER name = {0};
    for (const char *at = title; *at; at++) {
        if (isalnum((unsigned char)*at))
            buffer_append_char(&name, *at);
        else if (name.length > 0 && isalnum((unsigned char)at[1]))
            buffer_append_char(&name, strchr("-.", *at) ? *at : '_');
    }
    return buffer_take(&name);
}

static bool check_index(const struct export_job *job, const json_t *index, struct error *error)
{
    return json_object_size(index) == 0 || json_is_array(json_object_get(index, "manifests")) ||
           error_set(error, "'%s/index.json' is in the way: it is not an index of images",
                     job->request->directory);
}

bool export_foresee_oci(const struct export_job *job, struct error *error)
{
    AUTO_JSON *index = NULL;
    return artifact_index_read(job, "", "index.json", &index, error) &&
           check_index(job, index, error);
}

/* Images stay in order of name, so the index does not depend on the order of exports. */
static bool add_to_index(const struct export_job *job, const char *name, json_t *descriptor,
                         struct error *error)
{
    AUTO_ARTIFACT_INDEX index = {0};
    if (!artifact_index_open(job, "", "index.json", &index, error))
        return false;
    if (json_object_size(index.json) == 0)
        json_object_update_new(index.json,
                               json_pack("{si, ss, s[]}", "schemaVersion", 2, "mediaType",
                                         MEDIA_TYPE("index.v1+json"), "manifests"));
    json_t *manifests = json_object_get(index.json, "manifests");
    if (!check_index(job, index.json, error))
        return false;
    size_t position = 0;
    for (size_t i = json_array_size(manifests); i-- > 0;) {
        const json_t *annotations = json_object_get(json_array_get(manifests, i), "annotations");
        const char *other = json_text_at(annotations, IMAGE_NAME);
        if (other && text_equal(other, name))
            json_array_remove(manifests, i);
        else if (other && strcmp(other, name) < 0)
            position++;
    }
    json_object_set_new(descriptor, "annotations", json_pack("{ss}", IMAGE_NAME, name));
    json_array_insert(manifests, position, descriptor);
    AUTO_JSON *layout = json_pack("{ss}", "imageLayoutVersion", "1.0.0");
    return artifact_write_json(job, "", "oci-layout", layout, NULL, error) &&
           artifact_write_json(job, "", "index.json", index.json, NULL, error);
}

bool export_oci(struct export_job *job, struct error *error)
{
    CLEANUP(image_free) struct image image = {.job = job};
    if (!export_list_programs(job, &image.programs, error))
        return false;
    plan_layers(&image);
    AUTO_JSON *settings = run_settings(&image);
    AUTO_JSON *descriptor = NULL;
    AUTO_FREE char *name = image_name(job);
    AUTO_FREE char *address = text_format("%s:%s", job->request->directory, name);
    if (strings_contain(job->written, address))
        return artifact_refuse_repeat(address, error);
    if (!check_settings_stay_inside(job, settings, error) || !contents_check(job, error) ||
        !parallel_each(image.layers.count, thread_processor_count(), write_layer, &image, error) ||
        !write_manifest(&image, settings, &descriptor, error) ||
        !add_to_index(job, name, descriptor, error))
        return false;
    strings_add(job->written, address);
    return true;
}
