#include "src/export/conda_record.h"

#include <ctype.h>
#include <fcntl.h>

#include "store/format/mentions.h"
#include "store/util/text.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz0123456789_.-"
#define VERSION_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+!"

bool conda_host_provides(const struct component *component)
{
    return component_is_pinned(component) && text_equal(component->name, "glibc");
}

static char *package_name(const struct export_job *job, const struct component *component)
{
    const char *chosen = json_string_value(export_setting(job, "conda", "name"));
    bool is_main = text_equal(component->output, "out");
    char *name =
        text_format("%s%s%s", chosen && export_owns(job, component) ? chosen : component->name,
                    is_main ? "" : "-", is_main ? "" : component->output);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return name;
}

/* All outputs of a derivation share it, and any change to the build changes it. */
static char *build_stem(const struct export_job *job)
{
    const struct derivation *derivation = job->main->derivation;
    const char *path = derivation ? derivation->outputs.items[0].path : job->main->info->path;
    return text_format("h%.7s_", store_path_digest(path).data);
}

static bool is_ours(const struct export_job *job, const json_t *record)
{
    VECTOR_EACH (component, &job->inventory.components) {
        AUTO_FREE char *name = export_owns(job, component) ? package_name(job, component) : NULL;
        if (name && text_equal(name, json_text_at(record, "name") ?: "") &&
            text_equal(component->version, json_text_at(record, "version") ?: ""))
            return true;
    }
    return false;
}

json_int_t conda_build_number(const struct export_job *job, const json_t *index)
{
    static const char *const lists[] = {"packages", "packages.conda"};
    AUTO_FREE char *stem = build_stem(job);
    json_int_t number = json_integer_value(export_setting(job, "conda", "buildNumber"));
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
        JSON_EACH_MEMBER (file, record, json_object_get(index, lists[i])) {
            bool is_other = !text_starts_with(json_text_at(record, "build") ?: "", stem);
            json_int_t taken = json_integer_value(json_object_get(record, "build_number"));
            if (taken >= number && taken < INT32_MAX && is_ours(job, record))
                number = taken + is_other;
        }
    }
    return number;
}

/* Specifications are kept in an array for each name. Both take the text. */
static void require_also(json_t *specifications, char *text)
{
    AUTO_FREE char *owned = text;
    AUTO_FREE char *name = slice_copy(conda_specification_name(owned));
    json_array_append_new(json_array_at(specifications, name), json_string(owned));
}

static void require(json_t *specifications, char *text)
{
    struct slice name = conda_specification_name(text);
    json_object_deln(specifications, name.data, name.length);
    require_also(specifications, text);
}

/* A record in the making. */
struct draft {
    const struct export_job *job;
    const struct component *output;
    const struct conda_findings *findings;
    const char *build;
    json_t *depends;
};

/* `known` says whether any conda package provides it. */
static bool require_component(const struct draft *draft, const struct component *needed,
                              bool is_linked, bool *known, struct error *error)
{
    const struct export_job *job = draft->job;
    const char *replacement = json_text_at(export_setting(job, "conda", "replace"), needed->name);
    AUTO_FREE char *name = package_name(job, needed);
    AUTO_STRINGS found = {0};
    struct conda_address archive;
    if (export_owns(job, needed)) {
        strings_add_owned(&found, text_format("%s %s %s", name, needed->version, draft->build));
    } else if (replacement) {
        strings_add(&found, replacement);
    } else if (conda_host_provides(needed)) {
        strings_add_owned(&found, text_format("__glibc >=%s", needed->version));
    } else if (needed->derivation && !component_is_pinned(needed) && needed->version[0]) {
        /* What kiln built from source is for its maker to export to the same channel. */
        strings_add_owned(&found, text_format("%s ==%s", name, needed->version));
    } else {
        VECTOR_EACH (origin, &needed->origins)
            if (conda_address_parse(origin->address, &archive) &&
                !conda_bounds(job, draft->output, archive,
                              is_linked ? &draft->findings->linkage : NULL, &found, error))
                return false;
    }
    VECTOR_EACH (text, &found)
        require_also(draft->depends, text_copy(*text));
    *known = found.count > 0;
    return true;
}

/* Names the file that holds the reference, since that is what the user must change. */
static bool refuse_reference(const struct export_job *job, const struct component *output,
                             const struct component *needed, struct error *error)
{
    AUTO_FREE char *tree = store_physical_path(job->store, output->info->path);
    AUTO_MENTIONS mentions = {0};
    AUTO_ERROR ignored = {0};
    mentions_find(AT_FDCWD, tree, &(struct strings){(char **)&needed->info->path, .count = 1},
                  &mentions, &ignored);
    error_set(error, "'%s/%s' needs '%s': no conda package is known to provide it",
              output->info->path, mentions.count ? mentions.items[0].file : "", needed->info->path);
    return error_hint(error, "name one in passthru.export.conda.replace.\"%s\"", needed->name);
}

/* Whether another member of the prefix refers to it, so that conda installs it anyway. */
static bool comes_along(const struct export_job *job, const struct component *prefix,
                        const char *path)
{
    VECTOR_EACH (reference, &prefix->info->references) {
        const struct component *member = inventory_find(&job->inventory, slice_of(*reference));
        if (member != prefix && !text_equal(*reference, path) &&
            strings_contain(&member->info->references, path))
            return true;
    }
    return false;
}

/* `holder` is the output, or a prefix that it refers to, which stands for its members. */
static bool require_references(const struct draft *draft, const struct component *holder,
                               bool holder_is_linked, struct error *error)
{
    const struct export_job *job = draft->job;
    VECTOR_EACH (reference, &holder->info->references) {
        const struct component *needed = inventory_find(&job->inventory, slice_of(*reference));
        bool is_linked = holder_is_linked || map_has(&draft->findings->linkage.folders, *reference);
        bool known = true;
        if (needed == holder || (holder != draft->output && comes_along(job, holder, *reference)))
            continue;
        if (component_is_prefix(needed)
                ? !require_references(draft, needed, is_linked, error)
                : !require_component(draft, needed, is_linked, &known, error))
            return false;
        if (!known)
            return refuse_reference(job, holder, needed, error);
    }
    return true;
}

static json_t *finish_list(const struct export_job *job, json_t *specifications,
                           const char *setting)
{
    size_t index = 0;
    json_t *text = NULL;
    json_array_foreach (export_setting(job, "conda", setting), index, text)
        require(specifications, text_copy(json_string_value(text)));
    AUTO_STRINGS sorted = {0};
    JSON_EACH_MEMBER (name, texts, specifications)
        json_to_strings(texts, &sorted);
    strings_make_set(&sorted);
    return json_from_strings(&sorted);
}

/* The name that a requirement starts with, in the spelling by which PyPI compares names. */
static char *requirement_name(struct slice requirement)
{
    char *name = slice_copy(slice_trim(requirement));
    char *at = name;
    for (; *at && strchr(NAME_BYTES, tolower((unsigned char)*at)); at++)
        *at = strchr("_.", *at) ? '-' : (char)tolower((unsigned char)*at);
    *at = '\0';
    return name;
}

static const char *stated_dependency(const struct export_job *job, const char *name)
{
    size_t index = 0;
    json_t *text = NULL;
    json_array_foreach (export_setting(job, "conda", "depends"), index, text) {
        AUTO_FREE char *stated = requirement_name(slice_of(json_string_value(text)));
        if (text_equal(stated, name))
            return json_string_value(text);
    }
    return json_text_at(export_setting(job, "conda", "replace"), name);
}

/* One name may mean different projects in PyPI and in conda, so none is guessed. */
bool conda_python_needs(const struct export_job *job, const char *file, struct slice metadata,
                        struct strings *needs, struct error *error)
{
    AUTO_STRINGS missing = {0};
    for (struct slice line; slice_next_line(&metadata, &line) && line.length > 0;) {
        /* After a semicolon comes a condition, mostly that an extra was asked for. */
        if (!slice_skip_prefix(&line, "Requires-Dist:") || memchr(line.data, ';', line.length))
            continue;
        AUTO_FREE char *name = requirement_name(line);
        const char *stated = stated_dependency(job, name);
        strings_add(stated ? needs : &missing, stated ? stated : name);
    }
    if (missing.count == 0)
        return true;
    AUTO_FREE char *names = strings_join(&missing, ", ");
    error_set(error, "'%s' requires Python packages that conda would not install: %s", file, names);
    return error_hint(error, "list them in passthru.export.conda.depends; where conda's name "
                             "differs, give it in passthru.export.conda.replace");
}

static bool check_word(const char *word, const char *allowed, const char *what, struct error *error)
{
    return (word[0] && !word[strspn(word, allowed)]) ||
           error_set(error, "conda does not allow the %s '%s'", what, word);
}

bool conda_check_title(const char *name, const char *version, struct error *error)
{
    return (!name || check_word(name, NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "name", error)) &&
           (!version || check_word(version, VERSION_BYTES, "version", error));
}

bool conda_record_make(const struct export_job *job, const struct component *output,
                       const struct conda_findings *findings, json_int_t build_number,
                       json_t **record, struct error *error)
{
    AUTO_FREE char *name = package_name(job, output);
    AUTO_FREE char *stem = build_stem(job);
    AUTO_FREE char *build = text_format("%s%" JSON_INTEGER_FORMAT, stem, build_number);
    AUTO_JSON *depends = json_object();
    AUTO_JSON *constrains = json_object();
    if (!conda_check_title(name, output->version, error) ||
        !require_references(&(struct draft){job, output, findings, build, depends}, output, false,
                            error))
        return false;
    VECTOR_EACH (need, &findings->needs)
        require(depends, text_copy(*need));
    unsigned long cuda = job->cuda ? strtoul(job->cuda, NULL, 10) : 0;
    if (cuda)
        require(constrains, text_format("cuda-version >=%lu,<%lu", cuda, cuda + 1));
    *record = json_pack("{ss, ss, ss, sI, ss, ss, ss, so, so, ss*}", "name", name, "version",
                        output->version, "build", build, "build_number", build_number, "subdir",
                        "linux-64", "platform", "linux", "arch", "x86_64", "depends",
                        finish_list(job, depends, "depends"), "constrains",
                        finish_list(job, constrains, "constrains"), "license",
                        json_text_at(output->facts, "license"));
    return true;
}
