/* The user's own folders, as the trees of flakes. */
#include "lang/host/private.h"

#include "store/local/add.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct host_tree tree_at(symbol path, int64_t modified)
{
    struct path_info info = {0};
    host_check(store_query(host.options.store, symbol_text(path), &info, NULL, &host.error));
    struct host_tree tree = {path, info.nar_hash, modified};
    path_info_free(&info);
    return tree;
}

/* Keeps everything, and sees each entry just before the store reads it. */
struct survey {
    struct nar_filter filter;
    const struct place *root;
    int64_t newest;
};

static void survey_file(struct survey *survey, const char *physical)
{
    struct stat status;
    if (!survey->root->in_store) {
        host_observe(OBSERVED_TIME, physical);
        host_observe(OBSERVED_ENTRY, physical);
    }
    if (lstat(physical, &status) != 0)
        return;
    if (S_ISDIR(status.st_mode) && !survey->root->in_store)
        host_observe(OBSERVED_LISTING, physical);
    if (status.st_mtime > survey->newest)
        survey->newest = status.st_mtime;
}

static bool survey_entry(struct nar_filter *filter, const char *path,
                         enum tree_type type __attribute__((unused)), bool *keep,
                         struct error *error __attribute__((unused)))
{
    struct survey *survey = CONTAINER_OF(filter, struct survey, filter);
    AUTO_FREE char *physical = path_join(survey->root->physical, path);
    survey_file(survey, physical);
    *keep = true;
    return true;
}

struct host_tree host_copy_folder(const char *path)
{
    struct survey survey = {{survey_entry}, place_reach(path, true), 0};
    const char *real = survey.root->path;
    if (survey.root->kind == FILE_MISSING)
        fail("path '%s' does not exist", path);
    if (store_path_is_well_formed(slice_of(real)) && text_equal(store_path_name(real), "source") &&
        host_has_files(symbol_from(real)))
        return tree_at(symbol_from(real), 0);
    if (path_is_within(store_directory(host.options.store), survey.root->physical))
        fail("cannot copy '%s' to the store, which is inside it", path);
    survey_file(&survey, survey.root->physical);
    struct store_source source = {
        .file = survey.root->physical, .name = "source", .filter = &survey.filter};
    char *text = NULL;
    host_check(store_add_source(host.options.store, &source, &text, &host.error));
    symbol copy = download_remember(NULL, text);
    origin_add(copy, real);
    return tree_at(copy, survey.newest);
}

enum file_kind host_probe(const char *path, const char **real)
{
    const struct place *place = place_reach(path, true);
    if (real)
        *real = place->path;
    return place->kind;
}

const struct string *host_read_anywhere(const char *path)
{
    const struct place *place = place_reach(path, true);
    if (place->kind == FILE_MISSING)
        return NULL;
    place_observe(place, OBSERVED_CONTENTS);
    buffer_truncate(&host.scratch, 0);
    host_check(file_read(AT_FDCWD, place->physical, STRING_LIMIT, &host.scratch, &host.error));
    return as_string(value_string(buffer_text(&host.scratch), host.scratch.length, 0));
}

void host_write_back(const char *path, const struct string *text, const char *repository)
{
    host_observe(OBSERVED_UNREPEATABLE, path);
    host_check(file_replace(AT_FDCWD, place_reach(path, true)->path,
                            (struct slice){text->bytes, text->length}, 0666, true, &host.error));
    if (repository && !git_track(repository, path, &host.error)) {
        report_error(host.options.reporter, REPORT_WARNING, &host.error);
        error_clear(&host.error);
    }
}

void origin_add(symbol path, const char *folder)
{
    map_put(&host.origins, symbol_text(path), (void *)symbol_text(symbol_from(folder)));
}

void host_check_tracked(const char *path)
{
    struct store_path copy;
    const char *folder =
        store_path_containing(path, &copy) ? map_get(&host.origins, copy.text) : NULL;
    const char *relative = folder ? path + strlen(copy.text) : "";
    if (!*relative++ || !file_exists(AT_FDCWD, string_format("%s/%s", folder, relative)->bytes))
        return;
    host_refuse(string_format("'%s' is in '%s', but Git does not track it", relative, folder),
                string_format("only tracked files are seen: cd %s && git add %s",
                              host_adopt(text_shell_quote(folder)),
                              host_adopt(text_shell_quote(relative)))
                    ->bytes);
}

void host_name_origins(struct error *error)
{
    VECTOR_EACH (origin, &host.origins) {
        AUTO_FREE char *inside = text_format("%s/", origin->key);
        struct buffer renamed = {0};
        const char *rest = error->message;
        for (const char *found; (found = strstr(rest, inside)); rest = found + origin->key_length)
            buffer_format(&renamed, "%.*s%s", (int)(found - rest), rest, (char *)origin->value);
        buffer_append_text(&renamed, rest);
        free(error->message);
        error->message = buffer_take(&renamed);
    }
}
