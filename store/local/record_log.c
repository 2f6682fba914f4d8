/* A line has these fields, between tabs: checksum, version, name, NAR hash, NAR size, registration
 * time, marks, deriver, content address, references between spaces, and then any signatures. */
#include "store/local/record_log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "store/local/record.h"
#include "store/util/encoding.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/text.h"

#define VERSION "1"
#define REWRITTEN STATE_RECORD_LOG ".new"

enum field {
    FIELD_VERSION,
    FIELD_NAME,
    FIELD_HASH,
    FIELD_SIZE,
    FIELD_TIME,
    FIELD_MARKS,
    FIELD_DERIVER,
    FIELD_ADDRESS,
    FIELD_REFERENCES,
    FIELD_COUNT,
};

enum { CHECKSUM_SIZE = 8, CHECKSUM_LENGTH = BASE16_LENGTH(CHECKSUM_SIZE) };

struct checksum {
    char text[CHECKSUM_LENGTH + 1];
};

static struct checksum checksum_of(struct slice fields)
{
    struct checksum checksum;
    struct hash hash = hash_of(HASH_SHA256, fields);
    base16_encode(hash.bytes, CHECKSUM_SIZE, checksum.text);
    return checksum;
}

/* The line break comes first, so that a line that a kill cut short does not spoil the next. */
void record_log_format(const struct path_info *info, struct buffer *lines)
{
    size_t checksum_at = lines->length + 1;
    size_t fields_at = checksum_at + CHECKSUM_LENGTH + 1;
    buffer_format(lines, "\n%*s\t" VERSION "\t%s\t%s\t%" PRIu64 "\t%" PRId64 "\t%u\t%s\t%s\t",
                  CHECKSUM_LENGTH, "", store_path_base_name(info->path),
                  hash_text(&info->nar_hash, HASH_BASE64).text, info->nar_size,
                  info->registration_time, record_marks(info),
                  info->deriver ? store_path_base_name(info->deriver) : "",
                  info->content_address ? info->content_address : "");
    VECTOR_EACH (reference, &info->references) {
        buffer_append_text(lines, store_path_base_name(*reference));
        buffer_append_char(lines, ' ');
    }
    buffer_append_char(lines, '\t');
    VECTOR_EACH (signature, &info->signatures)
        buffer_format(lines, "%s\t", *signature);
    struct slice fields = {lines->data + fields_at, lines->length - fields_at};
    memcpy(lines->data + checksum_at, checksum_of(fields).text, CHECKSUM_LENGTH);
}

static bool write_lines(int file, struct slice lines, struct error *error)
{
    struct file_sink sink = file_sink(file, STATE_RECORD_LOG);
    return sink_write(&sink.sink, lines.data, lines.length, error);
}

bool record_log_append(struct store *store, struct slice lines, struct error *error)
{
    AUTO_CLOSE int file = -1;
    return lines.length == 0 || (file_open(store->at_state, STATE_RECORD_LOG,
                                           O_WRONLY | O_CREAT | O_APPEND, &file, error) &&
                                 write_lines(file, lines, error));
}

static char *path_of(struct slice name)
{
    return text_format(STORE_DIRECTORY "/%.*s", SLICE_PRINT(name));
}

static bool parse(struct slice rest, struct path_info *info)
{
    struct slice fields[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (!slice_cut(rest, '\t', &fields[i], &rest))
            return false;
    uint64_t seconds = 0;
    uint64_t marks = 0;
    AUTO_ERROR ignored = {0};
    if (!hash_parse(fields[FIELD_HASH], HASH_SHA256, &info->nar_hash, &ignored) ||
        !slice_to_unsigned(fields[FIELD_SIZE], &info->nar_size) ||
        !slice_to_unsigned(fields[FIELD_TIME], &seconds) ||
        !slice_to_unsigned(fields[FIELD_MARKS], &marks))
        return false;
    info->path = path_of(fields[FIELD_NAME]);
    info->registration_time = (int64_t)seconds;
    record_set_marks(info, marks);
    if (fields[FIELD_DERIVER].length > 0)
        info->deriver = path_of(fields[FIELD_DERIVER]);
    if (fields[FIELD_ADDRESS].length > 0)
        info->content_address = slice_copy(fields[FIELD_ADDRESS]);
    for (struct slice name; slice_next_word(&fields[FIELD_REFERENCES], &name);)
        strings_add_owned(&info->references, path_of(name));
    for (struct slice signature; slice_cut(rest, '\t', &signature, &rest);)
        strings_add_slice(&info->signatures, signature);
    return record_check(info, &ignored);
}

bool record_log_read(struct store *store, struct path_infos *infos, struct error *error)
{
    AUTO_MAPPING contents = {0};
    if (!mapping_open(store->at_state, STATE_RECORD_LOG, &contents, error))
        return error_context(error, "in '%s'", store->state_directory);
    AUTO_MAP seen = {0};
    for (size_t end = contents.length; end > 0;) {
        const char *before = memrchr(contents.data, '\n', end);
        size_t start = before ? (size_t)(before - contents.data) + 1 : 0;
        struct slice line = {contents.data + start, end - start};
        end = before ? start - 1 : 0;

        struct slice checksum;
        struct slice fields;
        if (!slice_cut(line, '\t', &checksum, &fields) ||
            !slice_is(checksum, checksum_of(fields).text))
            continue;
        if (!slice_skip_prefix(&(struct slice){fields.data, fields.length}, VERSION "\t")) {
            error_set(error, "the ledger in '%s' is from a newer kiln", store->state_directory);
            return error_hint(error, "upgrade kiln");
        }
        AUTO_PATH_INFO info = {0};
        if (parse(fields, &info) && map_add(&seen, info.path))
            VECTOR_PUSH(infos, TAKE(info));
    }
    return true;
}

static bool write_records(struct transaction *transaction, int file, struct error *error)
{
    AUTO_BUFFER lines = {0};
    struct query query = query_start(transaction->database, "SELECT id FROM paths");
    bool going = true;
    while (going && query_next(&query)) {
        AUTO_PATH_INFO info = {0};
        going = record_read(transaction, query_integer(&query, 0), &info, error);
        if (going)
            record_log_format(&info, &lines);
        if (going && lines.length >= STREAM_CHUNK_SIZE) {
            going = write_lines(file, buffer_slice(&lines), error);
            buffer_truncate(&lines, 0);
        }
    }
    return query_finish(&query, error) && going && write_lines(file, buffer_slice(&lines), error);
}

bool record_log_rewrite(struct store *store, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    AUTO_CLOSE int file = -1;
    if (!transaction_write(store, &transaction, error) ||
        !file_open(store->at_state, REWRITTEN, O_WRONLY | O_CREAT | O_TRUNC, &file, error))
        return false;
    if (write_records(&transaction, file, error) &&
        (((!store->durable || fdatasync(file) == 0) &&
          renameat(store->at_state, REWRITTEN, store->at_state, STATE_RECORD_LOG) == 0) ||
         error_system(error, "cannot write the store's ledger")))
        return true;
    unlinkat(store->at_state, REWRITTEN, 0);
    return false;
}
