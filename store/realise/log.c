#include "store/realise/log.h"

#include <errno.h>
#include <sys/param.h>

#include "store/format/store_path.h"
#include "store/util/compression.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* These bound what is shown. The stored log is whole. */
enum { LINE_LIMIT = 4096, TAIL_LIMIT = 10000 };

struct build_log {
    struct sink sink;
    const struct build_settings *settings;
    struct activity *activity;
    char *path;
    struct file_sink file;
    struct codec *frame; /* NULL between frames */
    uint64_t size;

    struct buffer line;  /* not yet ended */
    bool returned;       /* the last byte was a carriage return */
    struct buffer *tail; /* a ring of the last lines */
    size_t tail_size;
    size_t line_count;
};

static char *log_path(const struct store *store, const char *derivation)
{
    return text_format("%s/" STORE_LOGS "/%s" STORE_LOG_SUFFIX, store_state_directory(store),
                       store_path_base_name(derivation));
}

static void end_line(struct build_log *log)
{
    /* nixpkgs' builders address these to the program that runs them. */
    if (!text_starts_with(buffer_text(&log->line), "@nix {")) {
        activity_log_line(log->activity, buffer_slice(&log->line));
        if (log->tail_size) {
            struct buffer *slot = &log->tail[log->line_count++ % log->tail_size];
            buffer_truncate(slot, 0);
            buffer_append_slice(slot, buffer_slice(&log->line));
        }
    }
    buffer_truncate(&log->line, 0);
}

/* As on a terminal, text after a carriage return replaces the line: progress bars work that way. */
static void split_lines(struct build_log *log, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\n') {
            end_line(log);
        } else if (text[i] != '\r') {
            if (log->returned)
                buffer_truncate(&log->line, 0);
            if (log->line.length == LINE_LIMIT)
                end_line(log);
            buffer_append_char(&log->line, text[i]);
        }
        log->returned = text[i] == '\r';
    }
}

static bool end_frame(struct build_log *log, struct error *error)
{
    AUTO_CODEC *frame = TAKE(log->frame);
    return !frame || codec_finish(frame, error);
}

static bool write_log(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct build_log *log = CONTAINER_OF(sink, struct build_log, sink);
    if (length == 0)
        return end_frame(log, error);
    uint64_t limit = log->settings->max_build_log_size;
    log->size += length;
    if (limit && log->size > limit) {
        error_set(error, "its builder printed more than %s", text_size(limit).text);
        error_hint(error, "raise --max-build-log-size");
        return build_failure(error, BUILD_FAILED);
    }
    split_lines(log, data, length);
    struct compression_options options = {.method = COMPRESSION_ZSTD, .level = 1};
    return (log->frame || codec_compressor(options, &log->file.sink, &log->frame, error)) &&
           sink_write(codec_sink(log->frame), data, length, error);
}

static bool create_file(const char *path, int *descriptor, struct error *error)
{
    const int flags = O_WRONLY | O_CREAT | O_TRUNC;
    if (file_open(AT_FDCWD, path, flags, descriptor, error))
        return true;
    if (error->system_code != ENOENT)
        return false;
    error_clear(error);
    AUTO_FREE char *folder = path_parent(path);
    return directory_create(AT_FDCWD, folder, 0777, error) &&
           file_open(AT_FDCWD, path, flags, descriptor, error);
}

bool build_log_create(const struct build_context *context, const char *derivation,
                      struct activity *activity, struct build_log **log, struct error *error)
{
    AUTO_FREE char *path = log_path(context->store, derivation);
    int descriptor;
    if (!create_file(path, &descriptor, error))
        return false;
    size_t tail_size = MIN(context->settings->log_lines, TAIL_LIMIT);
    *log = NEW(struct build_log);
    **log = (struct build_log){.sink = {write_log},
                               .settings = context->settings,
                               .activity = activity,
                               .file = file_sink(descriptor, path),
                               .tail = memory_zeroed(tail_size, sizeof(struct buffer)),
                               .tail_size = tail_size};
    (*log)->path = TAKE(path);
    return true;
}

struct sink *build_log_sink(struct build_log *log)
{
    return &log->sink;
}

bool build_log_finish(struct build_log *log, struct error *error)
{
    if (log->line.length)
        end_line(log);
    return end_frame(log, error);
}

void build_log_quote_end(const struct build_log *log, struct buffer *message)
{
    size_t count = MIN(log->line_count, log->tail_size);
    if (count)
        buffer_format(message, "\nits log %s:", count < log->line_count ? "ends with" : "reads");
    for (size_t i = log->line_count - count; i < log->line_count; i++)
        buffer_format(message, "\n> %s", buffer_text(&log->tail[i % log->tail_size]));
}

static void release(struct build_log *log)
{
    codec_free(&log->frame);
    file_close(&log->file.descriptor);
    for (size_t i = 0; i < log->tail_size; i++)
        buffer_free(&log->tail[i]);
    free(log->tail);
    buffer_free(&log->line);
    free(log->path);
    free(log);
}

void build_log_free(struct build_log **log)
{
    if (*log)
        release(TAKE(*log));
}

bool build_log_read(struct store *store, const char *derivation, struct sink *sink,
                    struct error *error)
{
    AUTO_FREE char *path = log_path(store, derivation);
    AUTO_CLOSE int descriptor = -1;
    AUTO_CODEC *codec = NULL;
    if (!file_open(AT_FDCWD, path, O_RDONLY, &descriptor, error) ||
        !codec_decompressor(COMPRESSION_ZSTD, sink, &codec, error))
        return false;
    struct file_source file = file_source(descriptor, path);
    if (!source_drain(&file.source, codec_sink(codec), error))
        return false;
    /* The last frame is cut short while the build runs, and if kiln was killed. */
    AUTO_ERROR ignored = {0};
    codec_finish(codec, &ignored);
    return true;
}
