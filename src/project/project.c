#include "src/project/project.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "lang/builtins/from_toml.h"
#include "lang/builtins/paths.h"
#include "lang/builtins/to_json.h"
#include "lang/eval/call.h"
#include "lang/eval/evaluator.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/host/host.h"
#include "src/resolve/package_set.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/lock_wait.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { FILE_LIMIT = 64 << 20, OFFSET_DEPTH = 4 };

static bool read_if_present(const char *path, struct buffer *text, struct error *error)
{
    if (!file_read(AT_FDCWD, path, FILE_LIMIT, text, error) && error->system_code != ENOENT)
        return false;
    error_clear(error);
    return true;
}

static bool load_file(struct project_file *file, char *path, struct error *error)
{
    file->path = path;
    if (!read_if_present(path, &file->original, error))
        return false;
    buffer_append_slice(&file->text, buffer_slice(&file->original));
    return true;
}

bool project_find(const char *file, char **path, struct error *error)
{
    if (!evaluation_find_project(&(struct evaluation_flags){.file = (char *)file}, path, error) ||
        (!*path && file && !path_absolute(file, path, error)))
        return false;
    if (*path)
        return access(*path, R_OK) == 0 || error_system(error, "cannot open '%s'", *path);
    error_set(error, "there is no " PROJECT_FILE " in this directory or above it");
    return error_hint(error, "start a project with 'kiln init'");
}

bool project_load(struct invocation *invocation, const char *path, struct project *project,
                  struct error *error)
{
    *project = (struct project){invocation, .folder = path_parent(path)};
    if (!load_file(&project->nix, text_copy(path), error) ||
        !load_file(&project->lock_file, lock_file_for(path), error) ||
        !lock_file_read(project->lock_file.path, &project->original_lock, error))
        return false;
    project->lock = json_deep_copy(project->original_lock);
    return true;
}

bool project_is_main(const struct project *project)
{
    return text_equal(path_base_name(project->nix.path), PROJECT_FILE);
}

/* What an evaluation borrows, and leaves for its caller to free, since it may be jumped out of. */
struct conversation {
    struct project *project;
    char *package_set; /* the installed one: a pinned one may be too old to have `inspect` */
    struct slice input;
    const char *origin;
    json_t *result;
};

static void conversation_free(struct conversation *conversation)
{
    free(conversation->package_set);
    json_decref(conversation->result);
}

static void convert(value any, const char *origin, json_t **json)
{
    struct text text;
    struct error error = {0};
    text_begin(&text);
    to_json(&text, any, 0);
    if (!json_parse((struct slice){text.bytes, text.length}, origin, json, &error))
        host_fail(&error);
}

/* A function of requests.nix, to which the file `edited` seems to hold `text`. */
static value load_function(const struct conversation *conversation, const char *name,
                           const char *edited, struct slice text)
{
    static const char loader[] =
        "set: edited: text: import (set + \"/binaries/requests.nix\") {"
        "  lib = import (set + \"/lib\");"
        "  readFile = file: if toString file == edited then text else builtins.readFile file; }";
    host_allow(conversation->package_set);
    value arguments[] = {value_text(conversation->package_set), value_text(edited),
                         value_string(text.data, text.length, 0)};
    value functions = call_many(evaluation_load_expression(loader), arguments, 3);
    return attrs_require(force_attrs(functions), symbol_from(name));
}

static void note_offsets(struct project *project, const char *path, struct attrs *attrs,
                         uint32_t index, unsigned depth)
{
    struct location location;
    if (source_locate(attrs_position(attrs, index), &location) &&
        text_equal(location.source->name, project->nix.path))
        json_object_set_new(project->offsets, path, json_integer(location.offset));
    value member = force(attrs->values[index]);
    if (depth == OFFSET_DEPTH || value_tag(member) != TAG_ATTRS)
        return;
    struct attrs *inner = as_attrs(member);
    for (uint32_t i = 0; i < attrs_count(inner); i++)
        note_offsets(project,
                     string_format("%s.%s", path, symbol_text(attrs_name(inner, i)))->bytes, inner,
                     i, depth + 1);
}

static value parse_input(const struct conversation *conversation)
{
    value parse = attrs_require(force_attrs(evaluator_globals()), SYMBOL("__fromJSON"));
    return call(parse, value_string(conversation->input.data, conversation->input.length, 0));
}

static void evaluate_requests(void *data)
{
    const struct conversation *conversation = data;
    struct project *project = conversation->project;
    struct error error = {0};
    struct source_text source = {project->nix.path, project->folder,
                                 buffer_text(&project->nix.text), project->nix.text.length};
    host_allow(project->folder);
    struct attrs *root = force_attrs(
        call_automatically(evaluate_source(&source, NULL), as_attrs(evaluation_arguments())));
    value *slot = attrs_find(root, SYMBOL("requests"));
    if (!slot && project_is_main(project))
        return;
    if (!slot)
        host_refuse(string_format("%s has no attribute 'requests', which says what to lock",
                                  project->nix.path),
                    "add one, such as: requests = { conda = [ ]; };");
    convert(*slot, "requests", &project->requests);
    note_offsets(project, "requests", root, (uint32_t)(slot - root->values), 1);
    const char *pyproject = json_text_at(project->requests, "pyproject");
    if (!requests_check(project->requests, &error) ||
        (pyproject && !project->pyproject.path &&
         !load_file(&project->pyproject, text_copy(pyproject), &error))) {
        error_context(&error, "%s", project->nix.path);
        host_fail(&error);
    }
    if (pyproject && host_examine(pyproject, true) != FILE_REGULAR)
        fail("%s names %s, which is not a file", project->nix.path, pyproject);

    struct attrs_builder question;
    attrs_begin(&question);
    attrs_add(&question, SYMBOL("requests"), *slot);
    attrs_add(&question, SYMBOL("folder"), value_path(project->folder, strlen(project->folder)));
    attrs_add(&question, SYMBOL("lock"), parse_input(conversation));
    value inspect = load_function(conversation, "inspect", pyproject ?: "",
                                  buffer_slice(&project->pyproject.text));
    convert(call(inspect, attrs_finish(&question)), "requests", &project->inspection);
}

bool project_evaluate(struct project *project, struct error *error)
{
    json_decref(TAKE(project->requests));
    json_decref(TAKE(project->inspection));
    json_decref(TAKE(project->offsets));
    project->offsets = json_object();
    AUTO_FREE char *lock = json_dumps(project->lock, JSON_COMPACT);
    CLEANUP(conversation_free)
    struct conversation conversation = {project, .input = slice_of(lock)};
    struct evaluation_flags flags = {.file = project->nix.path, .read_only = true};
    return package_set_installed(&conversation.package_set, error) &&
           evaluation_run(project->invocation, &flags, evaluate_requests, &conversation, error);
}

bool project_read(struct invocation *invocation, const char *file, struct project *project,
                  struct error *error)
{
    AUTO_FREE char *path = NULL;
    return project_find(file, &path, error) && project_load(invocation, path, project, error) &&
           project_evaluate(project, error);
}

static void evaluate_digests(void *data)
{
    struct conversation *conversation = data;
    convert(call(load_function(conversation, "digests", "", SLICE("")), parse_input(conversation)),
            "digests", &conversation->result);
}

bool project_digest_lock(const struct project *project, json_t **digests, struct error *error)
{
    AUTO_FREE char *lock = json_dumps(project->lock, JSON_COMPACT);
    CLEANUP(conversation_free) struct conversation conversation = {.input = slice_of(lock)};
    if (!package_set_installed(&conversation.package_set, error) ||
        !evaluation_run(project->invocation, &(struct evaluation_flags){.projectless = true},
                        evaluate_digests, &conversation, error))
        return false;
    *digests = TAKE(conversation.result);
    return true;
}

static void convert_toml(void *data)
{
    struct conversation *conversation = data;
    value text = value_string(conversation->input.data, conversation->input.length, 0);
    convert(toml_read_leniently(as_string(text)), conversation->origin, &conversation->result);
}

/* The user wrote no Nix here, so the place in kiln's own is left out. */
static void evaluate_toml(void *data)
{
    const struct conversation *conversation = data;
    const struct failure *failure = failure_catch(convert_toml, data);
    if (failure)
        fail("%s: %s", conversation->origin, failure->message);
}

bool project_parse_toml(struct invocation *invocation, struct slice text, const char *origin,
                        json_t **document, struct error *error)
{
    CLEANUP(conversation_free) struct conversation conversation = {.input = text, .origin = origin};
    if (memchr(text.data, '\0', text.length))
        return error_set(error, "%s is not UTF-8 text: it holds a zero byte", origin);
    if (!evaluation_run(invocation, &(struct evaluation_flags){.projectless = true}, evaluate_toml,
                        &conversation, error))
        return false;
    *document = TAKE(conversation.result);
    return true;
}

/* NFS cannot lock a folder. There, project_changed_file is all the protection. */
bool project_exclude_others(struct reporter *reporter, const char *folder, int *guard,
                            struct error *error)
{
    return file_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY, guard, error) &&
           lock_wait_for_file(*guard, folder, reporter, error);
}

const char *project_changed_file(const struct project *project)
{
    const struct project_file *files[] = {&project->lock_file, &project->nix, &project->pyproject};
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        AUTO_BUFFER present = {0};
        AUTO_ERROR ignored = {0};
        if (files[i]->path &&
            (!read_if_present(files[i]->path, &present, &ignored) ||
             !slice_equal(buffer_slice(&present), buffer_slice(&files[i]->original))))
            return files[i]->path;
    }
    return NULL;
}

/* Writes through a link, and keeps the mode whatever the umask. */
static bool replace(const char *path, const struct buffer *text, struct error *error)
{
    AUTO_FREE char *target = realpath(path, NULL);
    struct stat status = {.st_mode = 0666};
    if (target && stat(target, &status) != 0)
        return error_system(error, "cannot examine '%s'", target);
    if (text->length == 0)
        return unlink(target ?: path) == 0 || error_system(error, "cannot remove '%s'", path);
    if (!file_replace(AT_FDCWD, target ?: path, buffer_slice(text), status.st_mode & 0777, true,
                      error))
        return false;
    if (target)
        chmod(target, status.st_mode & 0777);
    return true;
}

static bool is_edited(const struct project_file *file)
{
    return !slice_equal(buffer_slice(&file->text), buffer_slice(&file->original));
}

bool project_write(struct project *project, struct error *error)
{
    if (!project->lock_file.original.length || !json_equal(project->lock, project->original_lock)) {
        AUTO_FREE char *text = lock_file_text(project->lock);
        buffer_truncate(&project->lock_file.text, 0);
        buffer_append_text(&project->lock_file.text, text);
    }
    const struct project_file *files[] = {&project->lock_file, &project->pyproject, &project->nix};
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        if (files[i]->path)
            file_remove_temporaries(AT_FDCWD, files[i]->path);
    size_t written = 0;
    interrupt_catch();
    while (
        written < ARRAY_LENGTH(files) &&
        (!is_edited(files[written]) || replace(files[written]->path, &files[written]->text, error)))
        written++;
    if (written == ARRAY_LENGTH(files) &&
        (!pin_is_present(project->lock) ||
         pin_write_archive(project->invocation, project->lock_file.path, project->lock, error))) {
        interrupt_release();
        return true;
    }
    AUTO_ERROR ignored = {0};
    /* The one that failed may be in place too, if it was the wait for the disk that failed. */
    for (size_t i = MIN(written + 1, ARRAY_LENGTH(files)); i-- > 0;)
        if (is_edited(files[i]))
            replace(files[i]->path, &files[i]->original, &ignored);
    return false;
}

void project_free(struct project *project)
{
    struct project_file *files[] = {&project->nix, &project->pyproject, &project->lock_file};
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        free(files[i]->path);
        buffer_free(&files[i]->original);
        buffer_free(&files[i]->text);
    }
    free(project->folder);
    json_t *values[] = {project->original_lock, project->lock, project->requests, project->offsets,
                        project->inspection};
    for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
        json_decref(values[i]);
    *project = (struct project){0};
}
