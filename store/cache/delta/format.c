#include "store/cache/delta/format.h"

#include <sys/param.h>

#include "store/format/nar_outline.h"

void delta_frame_free(struct delta_frame *frame)
{
    for (size_t i = 0; i < SECTION_COUNT; i++)
        buffer_free(&frame->sections[i]);
    buffer_free(&frame->dictionary);
}

bool delta_malformed(struct error *error)
{
    return error_set(error, "the delta is malformed");
}

bool delta_frame_read_dictionary(struct delta_frame *frame, struct nar_reader *base,
                                 struct error *error)
{
    uint64_t size = base->outline->size, page_count = howmany(size, DELTA_PAGE_SIZE), page = 0;
    for (struct slice rest = buffer_slice(&frame->sections[SECTION_PAGES]); rest.length;) {
        uint64_t passed, taken;
        if (!delta_take_number(&rest, &passed) || !delta_take_number(&rest, &taken) ||
            passed >= page_count - page || taken > page_count - page - passed)
            return delta_malformed(error);
        uint64_t start = (page + passed) * DELTA_PAGE_SIZE;
        uint64_t length = MIN(taken * DELTA_PAGE_SIZE, size - start);
        if (length > DELTA_DICTIONARY_LIMIT - frame->dictionary.length)
            return delta_malformed(error);
        if (!nar_reader_read(base, start, buffer_reserve(&frame->dictionary, length), length,
                             error))
            return false;
        buffer_advance(&frame->dictionary, length);
        page += passed + taken;
    }
    return true;
}
