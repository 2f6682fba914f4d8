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

static json_int_t build_number(const struct export_job *job)
{
    return json_integer_value(export_setting(job, "conda", "buildNumber"));
}

/* All outputs of a derivation share it, and any change to the build changes it. */
static char *build_string(const struct export_job *job)
{
    const struct derivation *derivation = job->main->derivation;
    const char *path = derivation ? derivation->outputs.items[0].path : job->main->info->path;
    return text_format("h%.7s_%" JSON_INTEGER_FORMAT, store_path_digest(path).data,
                       build_number(job));
}

/* A later one stands in place of an earlier one for the same package. Takes the text. */
static void require(json_t *specifications, char *text)
{
    AUTO_FREE char *owned = text;
    json_object_setn_new(specifications, owned, strcspn(owned, " <>=!~"), json_string(owned));
}

static char *within_major(struct slice name, struct slice version)
{
    return text_format("%.*s >=%.*s,<%lu", SLICE_PRINT(name), SLICE_PRINT(version),
                       strtoul(version.data, NULL, 10) + 1);
}

static void require_archive(json_t *depends, struct conda_address archive)
{
    /* GCC's libraries keep their interface from one major version to the next. */
    static const char *const lasting[] = {"libgcc", "libgfortran5", "libgomp", "libstdcxx"};
    /* CUDA's archives for one target reach lib/ through a package without the suffix. */
    slice_skip_suffix(&archive.name, "_linux-64");
    for (size_t i = 0; i < ARRAY_LENGTH(lasting); i++) {
        if (slice_is(archive.name, lasting[i])) {
            require(depends, text_format("%s >=%.*s", lasting[i], SLICE_PRINT(archive.version)));
            return;
        }
    }
    require(depends, within_major(archive.name, archive.version));
}

static bool require_component(const struct export_job *job, const struct component *needed,
                              json_t *depends, struct error *error)
{
    const char *replacement = json_text_at(export_setting(job, "conda", "replace"), needed->name);
    AUTO_FREE char *name = package_name(job, needed);
    AUTO_FREE char *build = build_string(job);
    if (export_owns(job, needed)) {
        require(depends, text_format("%s %s %s", name, needed->version, build));
        return true;
    }
    if (replacement) {
        require(depends, text_copy(replacement));
        return true;
    }
    if (conda_host_provides(needed)) {
        require(depends, text_format("__glibc >=%s", needed->version));
        return true;
    }
    /* What kiln built from source is for its maker to export to the same channel. */
    if (needed->derivation && !component_is_pinned(needed) && needed->version[0]) {
        require(depends, text_format("%s ==%s", name, needed->version));
        return true;
    }
    size_t archives = 0;
    struct conda_address archive;
    VECTOR_EACH (origin, &needed->origins) {
        if (conda_address_parse(origin->address, &archive)) {
            require_archive(depends, archive);
            archives++;
        }
    }
    return archives > 0 || error_set(error, "no conda package is known to provide it");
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
    error_context(error, "'%s/%s' needs '%s'", output->info->path,
                  mentions.count ? mentions.items[0].file : "", needed->info->path);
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
static bool require_references(const struct export_job *job, const struct component *output,
                               const struct component *holder, json_t *depends, struct error *error)
{
    VECTOR_EACH (reference, &holder->info->references) {
        const struct component *needed = inventory_find(&job->inventory, slice_of(*reference));
        if (needed == holder || (holder != output && comes_along(job, holder, *reference)))
            continue;
        if (component_is_prefix(needed)) {
            if (!require_references(job, output, needed, depends, error))
                return false;
        } else if (!require_component(job, needed, depends, error)) {
            return refuse_reference(job, holder, needed, error);
        }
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
    const char *name = NULL;
    json_object_foreach (specifications, name, text)
        strings_add(&sorted, json_string_value(text));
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

bool conda_record_make(const struct export_job *job, const struct component *output,
                       const struct strings *needs, json_t **record, struct error *error)
{
    AUTO_FREE char *name = package_name(job, output);
    AUTO_FREE char *build = build_string(job);
    if (!check_word(name, NAME_BYTES, "name", error) ||
        !check_word(output->version, VERSION_BYTES, "version", error))
        return false;
    AUTO_JSON *depends = json_object();
    AUTO_JSON *constrains = json_object();
    if (!require_references(job, output, output, depends, error))
        return false;
    VECTOR_EACH (need, needs)
        require(depends, text_copy(*need));
    if (job->cuda)
        require(constrains, within_major(SLICE("cuda-version"),
                                         (struct slice){job->cuda, strcspn(job->cuda, ".")}));
    *record = json_pack("{ss, ss, ss, sI, ss, ss, ss, so, so, ss*}", "name", name, "version",
                        output->version, "build", build, "build_number", build_number(job),
                        "subdir", "linux-64", "platform", "linux", "arch", "x86_64", "depends",
                        finish_list(job, depends, "depends"), "constrains",
                        finish_list(job, constrains, "constrains"), "license",
                        json_text_at(output->facts, "license"));
    return true;
}
