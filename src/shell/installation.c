#include "src/shell/installation.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "src/resolve/flake/operand.h"
#include "src/resolve/installable.h"
#include "src/shell/editables.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define PROJECT_FOLDER ".kiln"

enum { PROJECT_DIGEST_LENGTH = 10, SHOWN_FINDINGS = 12 };

static bool find_file(const struct evaluation_flags *flags, char **file, struct error *error)
{
    if (!evaluation_find_project(flags, file, error))
        return false;
    struct stat status;
    if (*file || !flags->file || stat(flags->file, &status) != 0)
        return true;
    AUTO_FREE char *named =
        S_ISDIR(status.st_mode) ? path_join(flags->file, "default.nix") : text_copy(flags->file);
    return path_absolute(named, file, error);
}

/* Other files of one folder must not take each other's environments. */
static char *name_of(const char *file, const char *attribute)
{
    struct slice name = slice_of(attribute ? installable_without_flake(attribute) : "");
    if (!slice_skip_prefix(&name, ENVIRONMENTS_ATTRIBUTE ".") &&
        (!name.length || slice_is(name, "shell")))
        name = SLICE("default");
    struct slice stem = slice_of(file ? path_base_name(file) : PROJECT_FILE);
    AUTO_BUFFER plain = {0};
    if (!slice_is(stem, PROJECT_FILE)) {
        slice_skip_suffix(&stem, ".nix");
        buffer_format(&plain, "%.*s-", SLICE_PRINT(stem));
    }
    for (size_t i = 0; i < name.length; i++) {
        char letter = name.data[i];
        if (isalnum((unsigned char)letter) || strchr("-_+", letter) ||
            (letter == '.' && plain.length))
            buffer_append_char(&plain, letter);
        else if (letter != '"')
            buffer_format(&plain, "%%%02X", (unsigned char)letter);
    }
    return buffer_take(&plain);
}

bool installation_locate(struct invocation *invocation, const struct evaluation_flags *flags,
                         const char *attribute, struct installation *installation,
                         struct error *error)
{
    /* Outside Git, a folder in the project would become a part of its flake. */
    bool may_hold_folder = true;
    if (operand_is_flake(flags, attribute ?: "")) {
        installation->file = operand_flake_file(attribute ?: "", &may_hold_folder);
        attribute = attribute && strchr(attribute, '#') ? strchr(attribute, '#') + 1 : NULL;
    } else if (attribute && installable_is_store_path(attribute)) {
        return true;
    } else if (!find_file(flags, &installation->file, error)) {
        return false;
    }
    installation->name = name_of(installation->file, attribute);
    if (!installation->file || !may_hold_folder)
        return true;
    AUTO_FREE char *project = path_parent(installation->file);
    AUTO_FREE char *hidden = path_join(project, PROJECT_FOLDER);
    installation->link = text_format("%s/envs/%s", hidden, installation->name);

    const char *elsewhere = invocation->settings.environment.directory;
    AUTO_FREE char *root = NULL;
    if (!elsewhere || !*elsewhere) {
        installation->prefix = text_copy(installation->link);
        return true;
    }
    if (!path_absolute(elsewhere, &root, error))
        return false;
    struct hash digest = hash_of(HASH_SHA256, slice_of(project));
    installation->prefix = text_format("%s/%.*s/%s", root, PROJECT_DIGEST_LENGTH,
                                       hash_text(&digest, HASH_BASE32).text, installation->name);
    return true;
}

bool installation_is_current(struct store *store, struct installation *installation,
                             const char *description)
{
    json_decref(installation->state);
    installation->state = environment_state(store, description, installation->prefix);
    return environment_is_current(store, installation->state, description);
}

/* Packages put the prefix in search paths and, between quotes, in scripts. */
static bool check_prefix(const char *prefix, struct error *error)
{
    const char *awkward = strpbrk(prefix, ":'\"$`\\\n");
    AUTO_JSON *as_text = json_string(prefix);
    if (!awkward && as_text)
        return true;
    if (awkward)
        error_set(error, "an environment cannot be at '%s': packages break on the character %c",
                  prefix, *awkward);
    else
        error_set(error, "an environment cannot be at '%s', which is not UTF-8", prefix);
    return error_hint(error, "put it elsewhere with --environments-dir, or use --hermetic");
}

static bool prepare_project(const struct installation *installation, struct error *error)
{
    AUTO_FREE char *environments = path_parent(installation->link);
    AUTO_FREE char *hidden = path_parent(environments);
    AUTO_FREE char *ignore = path_join(hidden, ".gitignore");
    AUTO_FREE char *present = NULL;
    AUTO_ERROR no_link = {0};
    if (!directory_create(AT_FDCWD, environments, 0777, error) ||
        (!file_exists(AT_FDCWD, ignore) &&
         !file_replace(AT_FDCWD, ignore, SLICE("*\n"), 0666, false, error)))
        return false;
    /* The setting has changed, or this is a copy of the project that the link was made for. */
    if (file_read_link(AT_FDCWD, installation->link, &present, &no_link) &&
        !text_equal(present, installation->prefix) && unlink(installation->link) != 0)
        return error_system(error, "cannot remove '%s'", installation->link);
    if (text_equal(installation->link, installation->prefix))
        return true;
    if (!present && file_exists(AT_FDCWD, installation->link)) {
        error_set(error, "'%s' is still the environment from before environments-dir was set",
                  installation->link);
        return error_hint(error, "delete it, and it becomes a link to the new one");
    }
    return file_replace_link(AT_FDCWD, installation->link, installation->prefix, error);
}

static bool contains(const json_t *array, const json_t *wanted)
{
    size_t index;
    json_t *item;
    json_array_foreach (array, index, item)
        if (json_equal(item, wanted))
            return true;
    return false;
}

static void report_findings(struct reporter *reporter, const json_t *state, const json_t *before)
{
    size_t index, count = 0;
    json_t *finding;
    json_array_foreach (json_object_get(state, "findings"), index, finding) {
        const struct error warning = {(char *)json_text_at(finding, "message"),
                                      .hint = (char *)json_text_at(finding, "hint")};
        if (contains(json_object_get(before, "findings"), finding))
            continue;
        bool is_shown =
            !json_is_true(json_object_get(finding, "optional")) && ++count <= SHOWN_FINDINGS;
        report_error(reporter, is_shown ? REPORT_WARNING : REPORT_DETAIL, &warning);
    }
    if (count > SHOWN_FINDINGS)
        report(reporter, REPORT_WARNING, "%zu more findings; 'kiln install --verbose' shows all",
               count - SHOWN_FINDINGS);
}

bool installation_link(struct invocation *invocation, struct installation *installation,
                       const char *description, bool verify, struct error *error)
{
    const struct settings *settings = &invocation->settings;
    struct linker linker = {invocation->store, invocation->reporter,
                            settings->environment.link_mode, .durable = !settings->store.skip_sync};
    bool is_current = installation_is_current(linker.store, installation, description);
    linker.verify = is_current && verify;
    AUTO_JSON *before = TAKE(installation->state);
    if (installation->prefix && !check_prefix(installation->prefix, error))
        return false;
    if (installation->link && !prepare_project(installation, error)) {
        bool read_only = error->system_code == EACCES || error->system_code == EROFS;
        if (!read_only || text_equal(installation->link, installation->prefix))
            return read_only && error_hint(error, "put it elsewhere with --environments-dir");
        error_clear(error);
    }
    if (!is_current && installation->prefix)
        editables_remove(installation->prefix);
    if (!environment_link(&linker, description, installation->prefix, &installation->state, error))
        return false;
    installation->written = linker.written;
    installation->removed = linker.removed;
    report_findings(invocation->reporter, installation->state, linker.verify ? NULL : before);
    return true;
}

void installation_free(struct installation *installation)
{
    free(installation->file);
    free(installation->name);
    free(installation->link);
    free(installation->prefix);
    json_decref(installation->state);
    *installation = (struct installation){0};
}
