#include "lang/host/private.h"

#include <time.h>

#include "store/util/path.h"
#include "store/util/text.h"

struct host host;

void host_open(const struct host_options *options)
{
    host = (struct host){.options = *options};
    list_begin(&host.imports);
}

void host_close(void)
{
    workers_close();
    VECTOR_EACH (entry, &host.places) {
        struct place *place = entry->value;
        free(place->physical);
        free(place->target);
        free(place);
    }
    VECTOR_EACH (object, &host.objects) {
        if (*object) {
            free((*object)->references.items);
            free((*object)->outputs.items);
            free(*object);
        }
    }
    error_clear(&host.error);
    buffer_free(&host.scratch);
    map_free(&host.places);
    strings_free(&host.allowed);
    free(host.package_set);
    map_free(&host.import_indexes);
    free(host.objects.items);
    map_free(&host.copies);
    map_free(&host.realised);
    map_free(&host.origins);
    free(host.pending.items);
    buffer_free(&host.pending_bytes);
    host = (struct host){0};
}

const char *host_adopt(char *text)
{
    const char *collected = as_string(value_text(text))->bytes;
    free(text);
    return collected;
}

void host_refuse(const struct string *message, const char *hint)
{
    fail_with(0, (struct failure){.message = message->bytes, .hint = hint});
}

void host_fail(struct error *error)
{
    const struct string *message = as_string(value_text(error->message));
    const char *hint = error->hint ? host_adopt(TAKE(error->hint)) : NULL;
    host.exit_status = error->exit_status;
    error_clear(error);
    host_refuse(message, hint);
}

int host_exit_status(void)
{
    return host.exit_status;
}

void host_warn(const char *format, ...)
{
    AUTO_FREE char *message = TEXT_FORMAT_ARGUMENTS(format);
    report(host.options.reporter, REPORT_WARNING, "%s", message);
}

void host_notice(const char *format, ...)
{
    AUTO_FREE char *message = TEXT_FORMAT_ARGUMENTS(format);
    report(host.options.reporter, REPORT_NOTICE, "%s", message);
}

void host_observe(enum observation_kind kind, const char *subject)
{
    if (host.options.observations)
        observations_add(host.options.observations, kind, subject);
}

bool host_is_pure(void)
{
    return host.options.pure;
}

const struct eval_settings *host_settings(void)
{
    return host.options.settings;
}

const char *host_system(void)
{
    return host.options.settings->system;
}

int64_t host_time(void)
{
    host_observe(OBSERVED_UNREPEATABLE, "builtins.currentTime");
    return time(NULL);
}

const char *host_variable(const char *name)
{
    if (host_is_pure())
        return "";
    host_observe(OBSERVED_VARIABLE, name);
    const char *text = getenv(name);
    return text ? text : "";
}

const struct strings *host_search_path(void)
{
    return host.options.search_path;
}

const char *host_package_set(void)
{
    if (!host.package_set) {
        host_check(
            host.options.find_package_set(host.options.context, &host.package_set, &host.error));
        host_allow(host.package_set);
    }
    return host.package_set;
}

const char *host_absolute(const char *typed)
{
    if (typed[0] != '/')
        host_observe(OBSERVED_WORKING_DIRECTORY, ".");
    char *absolute = NULL;
    host_check(path_absolute(typed, &absolute, &host.error));
    return host_adopt(absolute);
}

value *host_import_slot(const char *path)
{
    struct map_entry *entry = map_insert(&host.import_indexes, slice_of(path));
    size_t index = (size_t)(entry - host.import_indexes.items);
    if (index == host.imports.length)
        list_add(&host.imports, NULL);
    return &host.imports.items[index];
}
