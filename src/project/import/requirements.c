/* pip's requirements files. */
#include "src/project/import/readers.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { INCLUSION_LIMIT = 100, SHA256_DIGITS = 64 };

struct pip_file {
    struct import *import;
    const char *path;
    const char *base; /* the folder that packages' paths start from */
    bool is_constraints;
};

static bool read_file(const struct pip_file *file, struct error *error);

static bool include(const struct pip_file *from, const char *name, bool is_constraints,
                    struct error *error)
{
    if (strstr(name, "://"))
        return error_set(error,
                         "cannot include a file from an address: download it, and name the copy");
    AUTO_FREE char *folder = path_parent(from->path);
    AUTO_FREE char *path = text_equal(folder, ".") ? text_copy(name) : path_join(folder, name);
    return read_file(&(struct pip_file){from->import, path, from->base, is_constraints}, error);
}

/* pip takes "libs/a" and "a.whl" for paths, where a request needs "./". */
static char *spell_request(const struct pip_file *file, const char *text, bool editable)
{
    struct slice rest = slice_of(text);
    if (!text_starts_with(text, "file://"))
        slice_skip_prefix(&rest, "file:");
    AUTO_FREE char *start =
        slice_copy(slice_trim((struct slice){rest.data, strcspn(rest.data, "[;")}));
    bool is_address = strstr(start, "://") || strchr(start, '@');
    bool is_path = editable || *start == '.' || strchr(start, '/') ||
                   text_ends_with(start, ".whl") || text_ends_with(start, ".tar.gz");
    if (is_address && editable && !text_starts_with(start, "file:")) {
        report(file->import->invocation->reporter, REPORT_WARNING,
               "%s: a repository is built at its locked commit, and is not editable", file->path);
        editable = false;
    }
    AUTO_FREE char *place =
        is_path && !is_address ? import_path(file->import, file->base, start) : NULL;
    const char *after = rest.data + strcspn(rest.data, "[;");
    return text_format("%s%s%s%s", editable ? "-e " : "", place ?: "",
                       place && *after == ';' ? " " : "", place ? after : rest.data);
}

/* "NAME==VERSION --hash=sha256:..." says which files that release may have. */
static void add_pin(struct import *import, const char *request, struct slice options)
{
    AUTO_STRINGS hashes = {0};
    for (struct slice word; slice_next_word(&options, &word);) {
        slice_skip_prefix(&word, "--hash=");
        if (slice_skip_prefix(&word, "sha256:") && word.length == SHA256_DIGITS)
            strings_add_slice(&hashes, word);
    }
    const char *equals = memmem(request, strcspn(request, ";"), "==", 2);
    if (!hashes.count || !equals)
        return;
    AUTO_FREE char *name = request_name(REGISTRY_PYPI, request);
    AUTO_FREE char *version =
        slice_copy(slice_trim((struct slice){equals + 2, strcspn(equals + 2, ";")}));
    json_array_append_new(import->pins, json_pack("{ss ss so}", "name", name, "version", version,
                                                  "sha256", json_from_strings(&hashes)));
}

static bool add_requirement(const struct pip_file *file, const char *line, bool editable,
                            struct error *error)
{
    const char *hashes = strstr(line, "--hash") ?: line + strlen(line);
    AUTO_FREE char *text = slice_copy(slice_trim((struct slice){line, (size_t)(hashes - line)}));
    AUTO_FREE char *request = spell_request(file, text, editable);
    json_t *requests = file->import->requests;
    if (!request_check(REGISTRY_PYPI, request, error))
        return false;
    add_pin(file->import, request, slice_of(hashes));
    if (!file->is_constraints)
        return import_request(requests, REGISTRY_PYPI, request, error);
    json_array_append_new(json_array_at(requests, "constraints"), json_string(request));
    return true;
}

static void set_for_uv(const struct pip_file *file, const char *key, json_t *value)
{
    json_object_set_new(json_object_at(file->import->requests, "uv"), key, value);
}

/* ":all:", ":none:", or names between commas. */
static void restrict_format(const struct pip_file *file, const char *setting, const char *value)
{
    json_t *uv = json_object_at(file->import->requests, "uv");
    AUTO_FREE char *each = text_format("%s-package", setting);
    for (struct slice rest = slice_of(value), name; slice_next_field(&rest, ',', &name);) {
        if (slice_is(name, ":all:")) {
            set_for_uv(file, setting, json_true());
        } else if (slice_is(name, ":none:")) {
            json_object_del(uv, setting);
            json_object_del(uv, each);
        } else {
            import_append(json_array_at(uv, each), json_stringn(name.data, name.length));
        }
    }
}

/* pip pools the packages of all its indexes. */
static bool add_index(const struct pip_file *file, const char *url, const char *property,
                      struct error *error)
{
    AUTO_FREE char *folder = path_parent(file->path);
    json_t *index = NULL;
    if (!import_index(file->import, file->import->requests, folder, url, &index, error))
        return false;
    if (!property) {
        set_for_uv(file, "index-strategy", json_string("unsafe-best-match"));
        if (!index) /* PyPI itself is asked only where no other index has taken its place */
            JSON_EACH (other, json_object_get(file->import->requests, "indexes"))
                json_object_del(other, "default");
    } else if (index) {
        JSON_EACH (other, text_equal(property, "default")
                              ? json_object_get(file->import->requests, "indexes")
                              : NULL)
            json_object_del(other, property);
        json_object_set_new(index, property, json_true());
    }
    return true;
}

enum pip_line_option {
    OPTION_REQUIREMENT,
    OPTION_CONSTRAINT,
    OPTION_EDITABLE,
    OPTION_INDEX,
    OPTION_EXTRA_INDEX,
    OPTION_FIND_LINKS,
    OPTION_NO_BINARY,
    OPTION_ONLY_BINARY,
    OPTION_TRUSTED_HOST,
    OPTION_USE_FEATURE,
    OPTION_NO_INDEX, /* this and the rest take no value */
    OPTION_PRE,
    OPTION_PREFER_BINARY,
    OPTION_REQUIRE_HASHES,
    OPTION_UNKNOWN,
};

static enum pip_line_option take_option(struct slice *line)
{
    static const char *const names[OPTION_UNKNOWN][2] = {
        {"--requirement", "-r"}, {"--constraint", "-c"}, {"--editable", "-e"},
        {"--index-url", "-i"},   {"--extra-index-url"},  {"--find-links", "-f"},
        {"--no-binary"},         {"--only-binary"},      {"--trusted-host"},
        {"--use-feature"},       {"--no-index"},         {"--pre"},
        {"--prefer-binary"},     {"--require-hashes"},
    };
    struct slice word = {line->data, strcspn(line->data, " \t=")};
    enum pip_line_option option = 0;
    for (; option < OPTION_UNKNOWN; option++) {
        if (slice_is(word, names[option][0])
                ? slice_skip_prefix(line, names[option][0])
                : names[option][1] && slice_skip_prefix(line, names[option][1]))
            break;
    }
    slice_skip_prefix(line, "=");
    *line = slice_trim(*line);
    return option;
}

/* Up to the next option, since people leave spaces in paths unquoted. */
static char *take_value(struct slice *line)
{
    bool quoted = line->length && (*line->data == '"' || *line->data == '\'');
    const char *end = quoted ? memchr(line->data + 1, *line->data, line->length - 1)
                             : memmem(line->data, line->length, " -", 2);
    const char *limit = line->data + line->length;
    struct slice value = {line->data + quoted, (size_t)((end ?: limit) - line->data - quoted)};
    end = end ? end + 1 : limit;
    *line = slice_trim((struct slice){end, (size_t)(limit - end)});
    return slice_copy(slice_trim(value));
}

static bool apply_option(const struct pip_file *file, struct slice *line, struct error *error)
{
    struct slice written = {line->data, strcspn(line->data, " \t=")};
    enum pip_line_option option = take_option(line);
    AUTO_FREE char *value = option < OPTION_NO_INDEX ? take_value(line) : text_copy("");
    if (option < OPTION_NO_INDEX && !*value)
        return error_set(error, "pip's option '%.*s' lacks its value", SLICE_PRINT(written));
    switch (option) {
    case OPTION_REQUIREMENT: return include(file, value, false, error);
    case OPTION_CONSTRAINT: return include(file, value, true, error);
    case OPTION_EDITABLE: return add_requirement(file, value, true, error);
    case OPTION_INDEX: return add_index(file, value, "default", error);
    case OPTION_EXTRA_INDEX: return add_index(file, value, NULL, error);
    case OPTION_FIND_LINKS: return add_index(file, value, "flat", error);
    case OPTION_NO_BINARY: restrict_format(file, "no-binary", value); break;
    case OPTION_ONLY_BINARY: restrict_format(file, "no-build", value); break;
    case OPTION_NO_INDEX: set_for_uv(file, "no-index", json_true()); break;
    case OPTION_PRE: set_for_uv(file, "prerelease", json_string("allow")); break;
    case OPTION_TRUSTED_HOST:
    case OPTION_USE_FEATURE:
    case OPTION_PREFER_BINARY:
        report(file->import->invocation->reporter, REPORT_WARNING,
               "%s: ignoring pip's option '%.*s'", file->path, SLICE_PRINT(written));
        break;
    case OPTION_REQUIRE_HASHES: break; /* a lock always does */
    case OPTION_UNKNOWN:
        return error_set(error, "kiln cannot honour the option '%.*s'", SLICE_PRINT(written));
    }
    return true;
}

static bool read_line(const struct pip_file *file, const char *text, struct error *error)
{
    struct slice line = slice_of(text);
    for (size_t i = 0; i < line.length; i++)
        if (text[i] == '#' && (i == 0 || text[i - 1] == ' ' || text[i - 1] == '\t'))
            line.length = i;
    AUTO_FREE char *bare = slice_copy(slice_trim(line));
    if (*bare && *bare != '-')
        return add_requirement(file, bare, false, error);
    for (line = slice_of(bare); line.length;)
        if (!apply_option(file, &line, error))
            return false;
    return true;
}

static bool read_file(const struct pip_file *file, struct error *error)
{
    AUTO_FREE char *absolute = NULL;
    AUTO_BUFFER text = {0}, logical = {0};
    if (!path_absolute(file->path, &absolute, error))
        return false;
    AUTO_FREE char *role = text_format("%d%s", file->is_constraints, absolute);
    if (strings_contain(&file->import->files, role))
        return true;
    strings_add(&file->import->files, role);
    if (file->import->files.count > INCLUSION_LIMIT)
        return error_set(error, "more than %d files are included", INCLUSION_LIMIT);
    if (!import_read_text(file->path, &text, error))
        return false;
    for (char *end = text.data; end && (end = strchr(end, '\r')); end++)
        *end = end[1] == '\n' ? '\r' : '\n';
    struct slice rest = buffer_slice(&text), line;
    for (size_t number = 1; slice_next_line(&rest, &line); number++) {
        line = slice_trim(line);
        bool continues = line.length && line.data[0] != '#' && slice_skip_suffix(&line, "\\");
        buffer_format(&logical, " %.*s", SLICE_PRINT(line));
        if (continues && rest.length)
            continue;
        if (!read_line(file, logical.data, error))
            return error_context(error, "%s:%zu", file->path, number);
        buffer_truncate(&logical, 0);
    }
    return true;
}

bool import_pip_line(struct import *import, const char *path, const char *base, const char *line,
                     struct error *error)
{
    return read_line(&(struct pip_file){import, path, base, false}, line, error);
}

bool import_requirements(struct import *import, const char *path, struct error *error)
{
    return read_file(&(struct pip_file){import, path, ".", false}, error);
}
