#include "store/cache/zstd_frames.h"

#include <zstd.h>

enum { FRAMES_AT_ONCE = 2 };

static bool compress_frame(void *level, struct slice input, struct buffer *output,
                           struct error *error)
{
    size_t room = ZSTD_compressBound(input.length);
    size_t size =
        ZSTD_compress(buffer_reserve(output, room), room, input.data, input.length, *(int *)level);
    if (ZSTD_isError(size))
        return error_set(error, "zstd failed: %s", ZSTD_getErrorName(size));
    buffer_advance(output, size);
    return true;
}

struct frame_pool *zstd_frames_new(int *level, struct sink *output)
{
    return frame_pool_new((struct frame_pool_options){
        FRAMES_AT_ONCE, level, {output}, ZSTD_FRAME_SIZE, compress_frame});
}
