#include "src/cli/configuration.h"

#include <ctype.h>
#include <errno.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { LARGEST_FILE = 1 << 20 };

/* What comes along, unseen, when text is copied from a web page or a chat. */
static const char *const invisible[] = {"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200b",
                                        "\u200e", "\u202f", "\u2060", "\u3000", "\ufeff"};

static struct slice trim(struct slice text)
{
    for (size_t before = 0; before != text.length;) {
        before = text.length;
        text = slice_trim(text);
        for (size_t i = 0; i < ARRAY_LENGTH(invisible); i++) {
            slice_skip_prefix(&text, invisible[i]);
            slice_skip_suffix(&text, invisible[i]);
        }
    }
    return text;
}

/* Within a value, such a character may be part of a file's name, so it stays. */
static void warn_of_lookalikes(const char *value, const char *origin, struct reporter *reporter)
{
    bool hidden = false;
    for (size_t i = 0; i < ARRAY_LENGTH(invisible); i++)
        hidden |= strstr(value, invisible[i]) != NULL;
    if (hidden)
        report(reporter, REPORT_WARNING,
               "%s: the value holds a no-break space or another invisible character", origin);
    if (text_starts_with(value, "\u201c") || text_starts_with(value, "\u2018"))
        report(reporter, REPORT_WARNING, "%s: curly quotes are part of the value", origin);
}

/* "Max_Jobs" means "max-jobs". */
static char *canonical_name(struct slice name)
{
    char *copy = slice_copy(name);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
    return copy;
}

bool configuration_set(struct settings *settings, struct slice name, const char *value,
                       const char *origin, struct reporter *reporter, struct error *error)
{
    AUTO_FREE char *canonical = canonical_name(name);
    warn_of_lookalikes(value, origin, reporter);
    struct flag_use use = flag_find(all_settings, settings, slice_of(canonical));
    if (use.flag && flag_arity(use.flag) <= 1)
        return flag_apply(use, &value, error) || error_context(error, "%s: %s", origin, canonical);

    struct suggestion suggestion = {.typed = canonical};
    flags_suggest(all_settings, settings, &suggestion);
    if (suggestion.best)
        report(reporter, REPORT_WARNING, "%s: unknown setting '%s'; did you mean '%s'?", origin,
               canonical, suggestion.best);
    else
        report(reporter, REPORT_WARNING, "%s: unknown setting '%s'", origin, canonical);
    return true;
}

/* A '#' inside a word, as in a URL or a folder's name, is text. */
static struct slice without_comment(struct slice line)
{
    for (size_t i = 0; i < line.length; i++)
        if (line.data[i] == '#' && (i == 0 || isspace((unsigned char)line.data[i - 1])))
            return (struct slice){line.data, i};
    return line;
}

static struct slice without_quotes(struct slice value)
{
    if (value.length < 2 || !strchr("\"'", value.data[0]))
        return value;
    struct slice inner = {value.data + 1, value.length - 2};
    bool is_one_string =
        memchr(inner.data, value.data[0], inner.length + 1) == inner.data + inner.length;
    return is_one_string ? inner : value;
}

bool configuration_parse(struct settings *settings, struct slice text, const char *origin,
                         struct reporter *reporter, struct error *error)
{
    if (memchr(text.data, '\0', text.length))
        return error_set(error, "%s is not UTF-8 text; save it as UTF-8, not UTF-16", origin);
    slice_skip_prefix(&text, "\xef\xbb\xbf");
    size_t number = 1;
    for (struct slice line; slice_next_line(&text, &line); number++) {
        line = trim(line);
        AUTO_FREE char *place = text_format("%s:%zu", origin, number);
        /* Checked first, since a comment would swallow the rest of such a file. */
        if (memchr(line.data, '\r', line.length))
            return error_set(error, "%s: lines end in CR alone; save it with LF or CRLF", place);
        line = trim(without_comment(line));
        if (line.length == 0)
            continue;
        struct slice name;
        struct slice value;
        if (!slice_cut(line, '=', &name, &value) || name.length == 0)
            return error_set(error, "%s: expected 'name = value'", place);
        AUTO_FREE char *unquoted = slice_copy(without_quotes(trim(value)));
        if (!configuration_set(settings, trim(name), unquoted, place, reporter, error))
            return false;
    }
    return true;
}

static bool load_file(struct settings *settings, const char *path, bool required,
                      struct reporter *reporter, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (file_read(AT_FDCWD, path, LARGEST_FILE, &text, error))
        return configuration_parse(settings, buffer_slice(&text), path, reporter, error);
    if (required || (error->system_code != ENOENT && error->system_code != ENOTDIR))
        return false;
    error_clear(error);
    return true;
}

static bool load_files(struct settings *settings, struct reporter *reporter, struct error *error)
{
    const char *chosen = getenv("KILN_CONFIG");
    if (chosen && *chosen)
        return load_file(settings, chosen, true, reporter, error);
    if (!load_file(settings, "/etc/kiln/kiln.conf", false, reporter, error))
        return false;
    /* A container's user often has no home, and so no file of their own. */
    AUTO_FREE char *directory = NULL;
    AUTO_ERROR homeless = {0};
    if (!path_user_directory(USER_CONFIG, &directory, &homeless))
        return true;
    AUTO_FREE char *own = path_join(directory, "kiln.conf");
    return load_file(settings, own, false, reporter, error);
}

struct variable_loader {
    struct reporter *reporter;
    struct error *error;
};

static bool load_variable(const struct flag *flag, void *field, void *context)
{
    AUTO_FREE char *variable = text_format("KILN_%s", flag->name);
    for (char *letter = variable; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
    const struct variable_loader *loader = context;
    const char *value = getenv(variable);
    if (value)
        warn_of_lookalikes(value, variable, loader->reporter);
    return !value || !*value || flag_arity(flag) > 1 ||
           flag_apply((struct flag_use){.flag = flag, .field = field}, &value, loader->error) ||
           error_context(loader->error, "%s", variable);
}

bool configuration_load(struct settings *settings, struct reporter *reporter, struct error *error)
{
    return load_files(settings, reporter, error) &&
           flags_each(all_settings, settings, load_variable,
                      &(struct variable_loader){reporter, error});
}
