#include "store/format/small_files.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "store/format/tree_writer.h"
#include "store/util/frame_pool.h"
#include "store/util/text.h"

enum {
    SMALL_SIZE = 32 << 10,
    MANY = 256,
    BATCH_SIZE = 256 << 10,
    BATCH_FILES = 128,
    WIDTH = 4,
    POOL_LIMIT = 2, /* in the process: more archives at once keep the disk busy by themselves */
};

static atomic_uint pool_count;

/* In a batch, it is followed by the path with its NUL, and by the contents. */
struct header {
    uint32_t size;
    uint32_t executable;
};

struct small_files {
    int at;
    char *name;
    bool seals;
    size_t seen;
    size_t batched;
    struct frame_pool *pool;
    struct buffer_sink batch;
};

static bool write_batch(void *context, struct slice batch, struct buffer *output,
                        struct error *error)
{
    (void)output;
    const struct small_files *files = context;
    AUTO_TREE_WRITER *writer = tree_writer_new(files->at, files->name, TREE_REFUSE_MERGING);
    if (files->seals)
        tree_writer_seal_files(writer);
    for (const char *next = batch.data; next < batch.data + batch.length;) {
        struct header header;
        memcpy(&header, next, sizeof header);
        const char *path = next + sizeof header;
        struct slice contents = {path + strlen(path) + 1, header.size};
        if (!tree_writer_file(writer, path, header.executable, contents, error))
            return false;
        next = contents.data + contents.length;
    }
    return true;
}

struct small_files *small_files_new(int at, const char *name, bool seals)
{
    struct small_files *files = NEW(struct small_files);
    *files = (struct small_files){at, text_copy(name), .seals = seals};
    return files;
}

static bool start_pool(struct small_files *files)
{
    if (++pool_count > POOL_LIMIT) {
        pool_count--;
        return false;
    }
    files->pool = frame_pool_new((struct frame_pool_options){WIDTH, files, .task = write_batch});
    return true;
}

bool small_files_take(struct small_files *files, const char *path, bool executable, uint64_t size,
                      struct sink **contents)
{
    if (size > SMALL_SIZE || ++files->seen < MANY || (!files->pool && !start_pool(files)))
        return false;
    struct buffer *batch = frame_pool_input(files->pool);
    buffer_append(batch, &(struct header){(uint32_t)size, executable}, sizeof(struct header));
    buffer_append(batch, path, strlen(path) + 1);
    files->batch = buffer_sink(batch, SIZE_MAX);
    files->batched++;
    *contents = &files->batch.sink;
    return true;
}

bool small_files_submit(struct small_files *files, struct error *error)
{
    if (!files->pool ||
        (files->batched < BATCH_FILES && frame_pool_input(files->pool)->length < BATCH_SIZE))
        return true;
    files->batched = 0;
    return frame_pool_submit(files->pool, write_batch, error);
}

bool small_files_finish(struct small_files *files, struct error *error)
{
    return !files->pool || frame_pool_finish(files->pool, error);
}

void small_files_free(struct small_files **files)
{
    AUTO_FREE struct small_files *freed = TAKE(*files);
    if (!freed)
        return;
    pool_count -= freed->pool != NULL;
    frame_pool_free(&freed->pool);
    free(freed->name);
}
