#include "src/shell/editables.h"

#include <unistd.h>

#include "src/output/progress.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/process.h"
#include "store/util/text.h"

/* pkgs/python/pep517.py lists each file before it writes it. */
#define LISTING "kiln-meta/editable/files"
#define FINISHED "kiln-meta/editable/finished"

enum { LISTING_LIMIT = 256 << 20 };

void editables_remove(const char *prefix)
{
    AUTO_ERROR absent = {0};
    AUTO_CLOSE int root = -1;
    AUTO_BUFFER listing = {0};
    if (!file_open(AT_FDCWD, prefix, O_DIRECTORY, &root, &absent) ||
        !file_read(root, LISTING, LISTING_LIMIT, &listing, &absent))
        return;
    unlinkat(root, FINISHED, 0);
    for (struct slice rest = buffer_slice(&listing), line; slice_next_line(&rest, &line);) {
        AUTO_FREE char *name = slice_copy(line);
        if (*name == '/' || strstr(name, "../") || unlinkat(root, name, 0) != 0)
            continue;
        for (char *slash; (slash = strrchr(name, '/'));) {
            *slash = '\0';
            if (unlinkat(root, name, AT_REMOVEDIR) != 0)
                break;
        }
    }
    unlinkat(root, LISTING, 0);
}

/* Keeps what the back ends print, and shows each line as it comes. */
struct backend_log {
    struct sink sink;
    struct activity *activity;
    struct buffer *text;
    size_t shown; /* bytes of `text` */
};

static bool write_log(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct backend_log *log = CONTAINER_OF(sink, struct backend_log, sink);
    struct buffer_sink kept = buffer_sink(log->text, LISTING_LIMIT);
    if (!sink_write(&kept.sink, data, length, error))
        return false;
    const char *text = log->text->data, *stop = text + log->text->length;
    for (const char *end = stop - length; (end = memchr(end, '\n', (size_t)(stop - end))); end++) {
        activity_log_line(log->activity,
                          (struct slice){text + log->shown, (size_t)(end - text) - log->shown});
        log->shown = (size_t)(end - text) + 1;
    }
    return true;
}

bool editables_install(struct invocation *invocation, const struct installation *installation,
                       const struct shell_environment *environment, bool verify,
                       struct error *error)
{
    const json_t *plans = JSON_AT(installation->state, "shell", "editables");
    if (!json_array_size(plans) || !installation->prefix)
        return true;
    AUTO_FREE char *finished = path_join(installation->prefix, FINISHED);
    if (!verify && file_exists(AT_FDCWD, finished))
        return true;
    JSON_EACH (plan, plans)
        report(invocation->reporter,
               file_exists(AT_FDCWD, finished) ? REPORT_DETAIL : REPORT_NOTICE,
               "installing %s in place", json_text_at(plan, "name"));

    AUTO_FREE char *project = path_parent(installation->file);
    AUTO_FREE char *input = json_dumps(plans, 0);
    AUTO_BUFFER script = {0}, output = {0};
    shell_environment_print_clearing(environment, &script);
    shell_environment_print(environment, &script);
    buffer_append_text(&script,
                       "exec \"$0/bin/python\" -I \"$0/share/kiln/pep517.py\" editable \"$@\"\n");
    bool rebuild = verify && invocation->settings.cache.refresh;
    const char *arguments[] = {
        "/bin/sh", "-c", script.data, installation->prefix, project, rebuild ? "--rebuild" : NULL,
        NULL};
    struct backend_log log = {{write_log}, .text = &output};
    if (rebuild || !file_exists(AT_FDCWD, finished))
        log.activity = activity_start(invocation->reporter, ACTIVITY_BUILD,
                                      json_text_at(json_array_get(plans, 0), "name") ?: "");
    struct process process = {arguments, .input = slice_of(input), .output = &log.sink,
                              .diagnostics = &log.sink};
    int status = 0;
    bool ran = process_run(&process, &status, error);
    activity_finish(log.activity, ran && status == 0);
    progress_stop(invocation->reporter);
    if (!ran)
        return false;
    if (status == 0)
        return file_write(AT_FDCWD, finished, SLICE(""), 0666, error);
    unlink(finished);
    return error_set(error, "cannot install the project's editable packages:\n%.*s",
                     SLICE_PRINT(slice_trim(buffer_slice(&output))));
}
