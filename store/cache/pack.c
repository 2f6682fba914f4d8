#include "store/cache/pack.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "store/cache/zstd_frames.h"
#include "store/format/nar.h"
#include "store/util/file.h"
#include "store/util/path.h"

enum {
    HEAVY_SIZE = 32 << 20,
    FASTEST_LEVELS = 3, /* whoever asks for more wants the last percent */
};

bool pack_is_heavy(const struct path_info *info, struct compression_options options)
{
    return options.method == COMPRESSION_ZSTD && options.level <= FASTEST_LEVELS &&
           info->nar_size >= HEAVY_SIZE;
}

bool pack_plain(struct store *store, const struct path_info *info, struct sink *output,
                struct error *error)
{
    AUTO_FREE char *tree = store_physical_path(store, info->path);
    struct hasher hasher = hasher_start(HASH_SHA256);
    struct tee_sink both = tee_sink(&hasher.sink, output);
    bool written = nar_write(AT_FDCWD, tree, NULL, &both.sink, error);
    struct hash hash = hasher_finish(&hasher);
    /* zstd, which was told the size, may be the first to notice that the path has grown. */
    if (written ? hash_equal(&hash, &info->nar_hash) : hasher.length <= info->nar_size)
        return written;
    error_set(error, "it has changed since it entered the store");
    return error_hint(error, "repair it with `kiln store repair %s`", info->path);
}

static bool write_compressed(struct store *store, const struct path_info *info,
                             struct compression_options options, struct sink *output,
                             struct error *error)
{
    if (pack_is_heavy(info, options)) {
        AUTO_FRAME_POOL *frames = zstd_frames_new(&options.level, output);
        return pack_plain(store, info, frame_pool_sink(frames), error) &&
               frame_pool_finish(frames, error);
    }
    AUTO_CODEC *codec = NULL;
    options.size = info->nar_size;
    return codec_compressor(options, output, &codec, error) &&
           pack_plain(store, info, codec_sink(codec), error) && codec_finish(codec, error);
}

bool pack(struct store *store, struct compression_options options, struct narinfo *narinfo,
          struct sink *output, struct error *error)
{
    const struct path_info *info = &narinfo->info;
    narinfo->compression = options.method;
    narinfo->file_hash = info->nar_hash;
    narinfo->file_size = info->nar_size;
    if (options.method == COMPRESSION_NONE)
        return pack_plain(store, info, output, error);

    struct hasher hasher = hasher_start(HASH_SHA256);
    struct tee_sink both = tee_sink(&hasher.sink, output);
    if (!write_compressed(store, info, options, &both.sink, error))
        return false;
    narinfo->file_size = hasher.length;
    narinfo->file_hash = hasher_finish(&hasher);
    return true;
}

enum { MEMORY_LIMIT = 256 * 1024 };

static bool append_to_file(struct spool *spool, const void *data, size_t length,
                           struct error *error)
{
    struct file_sink file = file_sink(spool->descriptor, spool->file);
    return sink_write(&file.sink, data, length, error);
}

static bool move_to_file(struct spool *spool, struct error *error)
{
    AUTO_FREE char *prefix = path_join(spool->directory, ".upload");
    AUTO_BUFFER held = TAKE(spool->memory);
    spool->file = file_temporary_name(prefix);
    return file_open(AT_FDCWD, spool->file, O_RDWR | O_CREAT | O_EXCL, &spool->descriptor, error) &&
           append_to_file(spool, held.data, held.length, error);
}

static bool spool_write(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct spool *spool = CONTAINER_OF(sink, struct spool, sink);
    spool->size += length;
    if (spool->size > MEMORY_LIMIT)
        return (spool->file || move_to_file(spool, error)) &&
               append_to_file(spool, data, length, error);
    buffer_append(&spool->memory, data, length);
    return true;
}

struct spool spool_start(const char *directory)
{
    return (struct spool){{spool_write}, directory, .descriptor = -1};
}

bool spool_keep(struct spool *spool, const char *path, struct error *error)
{
    if (!spool->file && !move_to_file(spool, error))
        return false;
    if (close(file_take(&spool->descriptor)) != 0 || rename(spool->file, path) != 0)
        return error_system(error, "cannot write '%s'", path);
    free(TAKE(spool->file));
    return true;
}

void spool_free(struct spool *spool)
{
    if (spool->file)
        unlink(spool->file);
    free(TAKE(spool->file));
    file_close(&spool->descriptor);
    buffer_free(&spool->memory);
}
