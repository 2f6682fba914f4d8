#include "store/slurm/address.h"

#include <ctype.h>
#include <unistd.h>

#include "store/fetch/url.h"
#include "store/slurm/file_lag.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define EXAMPLE "'slurm://PARTITION?cache=file:///shared/cache'"

/* kiln sets these, or cannot work with them. */
static const char *const reserved_options[] = {
    "array", "chdir",    "dependency", "error",    "job-name", "kill-on-invalid-dep",
    "nodes", "ntasks",   "output",     "parsable", "requeue",  "wait",
    "wrap",  "clusters",
};

static bool pass_through(struct slurm_address *address, const char *name, const char *value,
                         struct error *error)
{
    if (!isalpha((unsigned char)name[0]) || name[strspn(name, "abcdefghijklmnopqrstuvwxyz-")])
        return error_set(error, "it is not the name of an option of sbatch");
    for (size_t i = 0; i < ARRAY_LENGTH(reserved_options); i++)
        if (text_equal(name, reserved_options[i]))
            return error_set(error, "kiln decides that option of sbatch itself");
    strings_add_owned(&address->options, text_format("--%s%s%s", name, *value ? "=" : "", value));
    return true;
}

static bool set_number(uint64_t *field, const char *value, struct error *error)
{
    return (slice_to_unsigned(slice_of(value), field) && *field > 0 && *field <= INT32_MAX) ||
           error_set(error, "expected a number above 0, not '%s'", value);
}

static bool set_path(char **field, const char *value, struct error *error)
{
    free(TAKE(*field));
    return path_absolute(value, field, error);
}

static bool apply(struct slurm_address *address, const char *name, const char *value,
                  struct error *error)
{
    if (text_equal(name, "cache")) {
        free(address->cache);
        address->cache = text_copy(value);
        return true;
    }
    if (text_equal(name, "spool"))
        return set_path(&address->spool, value, error);
    if (text_equal(name, "node-store"))
        return set_path(&address->node_store, value, error);
    if (text_equal(name, "program"))
        return set_path(&address->program, value, error);
    if (text_equal(name, "max-submitted"))
        return set_number(&address->max_submitted, value, error);
    if (text_equal(name, "poll"))
        return set_number(&address->poll_seconds, value, error);
    if (text_equal(name, "file-lag"))
        return set_number(&address->lag_seconds, value, error);
    return pass_through(address, name, value, error);
}

static bool fill_defaults(struct slurm_address *address, struct error *error)
{
    if (!address->node_store)
        address->node_store = text_format("/tmp/kiln-%u", geteuid());
    if (!address->program && !(address->program = realpath("/proc/self/exe", NULL)))
        return error_system(error, "cannot find kiln's own program");
    if (address->spool)
        return true;
    AUTO_FREE char *state = NULL;
    if (!path_user_directory(USER_STATE, &state, error))
        return false;
    address->spool = path_join(state, "slurm");
    return true;
}

bool slurm_address_parse(const char *url, struct slurm_address *address, struct error *error)
{
    *address = (struct slurm_address){
        .max_submitted = 200, .poll_seconds = 15, .lag_seconds = FILE_LAG_SECONDS};
    AUTO_FREE char *trimmed = slice_copy(slice_trim(slice_of(url)));
    struct url_parts parts;
    if (!url_has_scheme(trimmed, "slurm") || !url_split(trimmed, &parts) || parts.path.length > 1) {
        AUTO_FREE char *shown = url_redact(trimmed);
        error_set(error, "'%s' is not the address of a Slurm partition", shown);
        return error_hint(error, "write " EXAMPLE);
    }
    AUTO_FREE char *partition = url_decode(parts.authority);
    if (*partition)
        strings_add_owned(&address->options, text_format("--partition=%s", partition));
    for (struct slice pair; slice_next_field(&parts.query, '&', &pair);) {
        struct slice left = pair, right = SLICE("");
        slice_cut(pair, '=', &left, &right);
        AUTO_FREE char *name = url_decode(left), *value = url_decode(right);
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (pair.length && !apply(address, name, value, error))
            return error_context(error, "in the parameter '%s' of the builders setting", name);
    }
    if (address->cache && *address->cache)
        return fill_defaults(address, error);
    error_set(error, "building on Slurm needs a cache that the nodes can reach");
    return error_hint(error, "write " EXAMPLE);
}

void slurm_address_free(struct slurm_address *address)
{
    free(address->cache);
    free(address->spool);
    free(address->node_store);
    free(address->program);
    strings_free(&address->options);
    *address = (struct slurm_address){0};
}
