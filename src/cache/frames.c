/* Every frame but the last holds FRAME_BYTES, and the last holds fewer, so a missing one shows. */
#include "frames.h"

#include "../base/workers.h"

#include <zstd.h>

enum { FRAME_BYTES = 1 << 20 };

bool frames_pack(struct arena *arena, struct span image, struct span *frames, struct error *error)
{
    const size_t count = image.size / FRAME_BYTES + 1;
    const size_t room = (count - 1) * ZSTD_compressBound(FRAME_BYTES) +
                        ZSTD_compressBound(image.size % FRAME_BYTES);
    uint8_t *bytes = arena_alloc(arena, room);
    ZSTD_CCtx *packer = bytes != NULL ? ZSTD_createCCtx() : NULL;
    if (packer == NULL)
        return error_set_no_memory(error);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
    size_t used = 0, result = 0;
    for (size_t index = 0; index < count && !ZSTD_isError(result); index++) {
        const size_t start = index * FRAME_BYTES;
        const size_t size = index + 1 < count ? FRAME_BYTES : image.size - start;
        result = ZSTD_compress2(packer, bytes + used, room - used, image.data + start, size);
        used += result;
    }
    ZSTD_freeCCtx(packer);
    *frames = (struct span){bytes, used};
    return !ZSTD_isError(result) || error_set(error, ERROR_SYSTEM, "%s", ZSTD_getErrorName(result));
}

struct frame {
    struct span packed;
    uint8_t *bytes;
    size_t size;
    bool is_whole;
};

/* Returns the size of the image, or 0. */
static uint64_t find_frames(struct arena *scratch, struct span rest, struct list *found)
{
    for (uint64_t total = 0; total <= LARGEST_IMAGE;) {
        const size_t packed = ZSTD_findFrameCompressedSize(rest.data, rest.size);
        const uint64_t size = ZSTD_getFrameContentSize(rest.data, rest.size);
        struct frame *frame = ARENA_NEW(scratch, struct frame);
        if (ZSTD_isError(packed) || size > FRAME_BYTES || frame == NULL ||
            !list_add(scratch, found, frame))
            return 0;
        *frame = (struct frame){.packed = {rest.data, packed}, .size = size};
        rest = span_from(rest, packed);
        total += size;
        if (size < FRAME_BYTES)
            return rest.size == 0 ? total : 0;
    }
    return 0;
}

static void expand(void *job)
{
    struct frame *frame = job;
    frame->is_whole = ZSTD_decompress(frame->bytes, frame->size, frame->packed.data,
                                      frame->packed.size) == frame->size;
}

static bool expand_all(struct list frames, uint8_t *bytes)
{
    FOR_EACH (struct frame, frame, frames) {
        frame->bytes = bytes;
        bytes += frame->size;
    }
    workers_run_briefly(frames, expand);
    FOR_EACH (const struct frame, frame, frames)
        if (!frame->is_whole)
            return false;
    return true;
}

bool frames_unpack(struct arena *arena, struct span frames, struct span *image)
{
    struct arena scratch = {0}, trial = {0};
    struct list found = {0};
    const uint64_t size = find_frames(&scratch, frames, &found);
    uint8_t *bytes = size != 0 ? arena_alloc(&trial, size) : NULL;
    const bool is_whole = bytes != NULL && expand_all(found, bytes);
    if (is_whole) {
        arena_adopt(arena, &trial);
        *image = (struct span){bytes, size};
    }
    arena_free(&trial);
    arena_free(&scratch);
    return is_whole;
}
