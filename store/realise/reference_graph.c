#include "store/realise/reference_graph.h"

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct path_info *)a)->path, ((const struct path_info *)b)->path);
}

static bool query(const struct build_run *run, const struct strings *files,
                  struct path_infos *infos, struct error *error)
{
    AUTO_STRINGS roots = {0};
    VECTOR_EACH (file, files) {
        struct store_path root;
        if (!store_path_containing(*file, &root) || !strings_set_has(&run->closure, root.text))
            return error_set(error, "'%s' in exportReferencesGraph is not among the build's inputs",
                             *file);
        strings_add(&roots, root.text);
    }
    if (!store_query_closure(run->context->store, &roots, infos, error))
        return false;
    if (infos->count)
        qsort(infos->items, infos->count, sizeof *infos->items, compare_paths);
    return true;
}

bool reference_graph_text(const struct build_run *run, const char *root, struct buffer *text,
                          struct error *error)
{
    AUTO_STRINGS roots = {0};
    AUTO_PATH_INFOS infos = {0};
    strings_add(&roots, root);
    if (!query(run, &roots, &infos, error))
        return false;
    VECTOR_EACH (info, &infos) {
        buffer_format(text, "%s\n\n%zu\n", info->path, info->references.count);
        VECTOR_EACH (reference, &info->references)
            buffer_format(text, "%s\n", *reference);
    }
    return true;
}

static uint64_t closure_size(const struct map *infos, const char *root)
{
    uint64_t size = 0;
    AUTO_MAP seen = {0};
    map_add(&seen, root);
    for (size_t i = 0; i < seen.count; i++) {
        const struct path_info *info = map_get(infos, seen.items[i].key);
        size += info->nar_size;
        VECTOR_EACH (reference, &info->references)
            map_add(&seen, *reference);
    }
    return size;
}

bool reference_graph_json(const struct build_run *run, const json_t *roots, json_t **graph,
                          struct error *error)
{
    AUTO_STRINGS files = {0};
    if (json_is_string(roots))
        strings_add(&files, json_string_value(roots));
    else if (!json_to_strings(roots, &files))
        return error_set(error, "each value in exportReferencesGraph must be a list of paths");
    AUTO_PATH_INFOS infos = {0};
    if (!query(run, &files, &infos, error))
        return false;
    AUTO_MAP by_path = {0};
    VECTOR_EACH (info, &infos)
        map_put(&by_path, info->path, info);

    *graph = json_array();
    VECTOR_EACH (info, &infos)
        json_array_append_new(
            *graph, json_pack("{ss, ss, sI, sI, so, ss*, sb}", "path", info->path, "narHash",
                              hash_text_prefixed(&info->nar_hash, HASH_BASE32).text, "narSize",
                              (json_int_t)info->nar_size, "closureSize",
                              (json_int_t)closure_size(&by_path, info->path), "references",
                              json_from_strings(&info->references), "ca", info->content_address,
                              "valid", true));
    return true;
}
