#include "store/cache/pack.h"

#include <fcntl.h>

#include "store/cache/zstd_frames.h"
#include "store/format/nar.h"

enum {
    HEAVY_SIZE = 32 << 20,
    FASTEST_LEVELS = 3, /* whoever asks for more wants the last percent */
};

bool pack_is_heavy(const struct path_info *info, struct compression_options options)
{
    return options.method == COMPRESSION_ZSTD && options.level <= FASTEST_LEVELS &&
           info->nar_size >= HEAVY_SIZE;
}

static bool write_checked(struct store *store, const struct path_info *info, struct sink *output,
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
    return error_hint(error, "mend it with `kiln store repair %s`", info->path);
}

static bool write_compressed(struct store *store, const struct path_info *info,
                             struct compression_options options, struct sink *output,
                             struct error *error)
{
    if (pack_is_heavy(info, options)) {
        AUTO_ZSTD_FRAMES *frames = zstd_frames_new(options.level, output);
        return write_checked(store, info, zstd_frames_sink(frames), error) &&
               zstd_frames_finish(frames, error);
    }
    AUTO_CODEC *codec = NULL;
    options.size = info->nar_size;
    return codec_compressor(options, output, &codec, error) &&
           write_checked(store, info, codec_sink(codec), error) && codec_finish(codec, error);
}

bool pack(struct store *store, struct compression_options options, struct narinfo *narinfo,
          struct sink *output, struct error *error)
{
    const struct path_info *info = &narinfo->info;
    narinfo->compression = options.method;
    narinfo->file_hash = info->nar_hash;
    narinfo->file_size = info->nar_size;
    if (options.method == COMPRESSION_NONE)
        return write_checked(store, info, output, error);

    struct hasher hasher = hasher_start(HASH_SHA256);
    struct tee_sink both = tee_sink(&hasher.sink, output);
    if (!write_compressed(store, info, options, &both.sink, error))
        return false;
    narinfo->file_size = hasher.length;
    narinfo->file_hash = hasher_finish(&hasher);
    return true;
}
