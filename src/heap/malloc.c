/* The device API: it sends each request to a feed or to a run, and moves the bytes. */
#include "feed.h"
#include "run.h"

#include <assert.h>
#include <cuddev/heap.h>
#include <string.h>

static_assert(HEAP_LAYOUT == CUDDEV_HEAP_LAYOUT, "the header names the layout of this allocator");

DEVICE_INLINE bool fits_a_slab(const cuddev_heap *heap, size_t bytes)
{
    return bytes <= heap_page_bytes(heap) / 2;
}

/* Blocks begin and end on 16 bytes, so they can be moved in the widest unit that a thread has. */
#ifdef __CUDACC__
typedef uint4 granule;
#else
typedef struct {
    unsigned char bytes[BLOCK_ALIGNMENT];
} granule;
#endif

DEVICE_INLINE size_t granules_for(size_t bytes)
{
    return (bytes + sizeof(granule) - 1) / sizeof(granule);
}

/* It goes upwards, so the two may overlap if `to` is the lower. */
DEVICE_INLINE void copy_block(granule *to, const granule *from, size_t bytes)
{
    for (size_t index = 0; index < granules_for(bytes); index++)
        to[index] = from[index];
}

CUDDEV_DEVICE void *cuddev_malloc(cuddev_heap *heap, size_t bytes)
{
    if (!heap_is_ours(heap))
        return NULL;
    return fits_a_slab(heap, bytes) ? feed_alloc(heap, class_for((uint32_t)bytes))
                                    : run_alloc(heap, bytes, BLOCK_ALIGNMENT);
}

CUDDEV_DEVICE void *cuddev_calloc(cuddev_heap *heap, size_t count, size_t size)
{
    /* Two factors below 2^32 cannot overflow, which spares most calls a 64-bit division. */
    if ((count | size) > UINT32_MAX && size != 0 && count > SIZE_MAX / size)
        return NULL;
    granule *block = (granule *)cuddev_malloc(heap, count * size);
    if (block == NULL)
        return NULL;
    granule zero;
    memset(&zero, 0, sizeof zero);
    for (size_t index = 0; index < granules_for(count * size); index++)
        block[index] = zero;
    return block;
}

CUDDEV_DEVICE void *cuddev_aligned_alloc(cuddev_heap *heap, size_t alignment, size_t bytes)
{
    if (!heap_is_ours(heap) || count_bits(alignment) != 1)
        return NULL;
    const size_t wanted = bytes == 0 ? 1 : bytes;
    if (!fits_a_slab(heap, wanted) || !fits_a_slab(heap, alignment))
        return run_alloc(heap, wanted, alignment);
    /* The class of a multiple of the alignment is such a multiple too, and so is every slot. */
    return feed_alloc(heap, class_for((uint32_t)((wanted + alignment - 1) & (0 - alignment))));
}

CUDDEV_DEVICE void cuddev_free(cuddev_heap *heap, void *block)
{
    if (block == NULL || !heap_is_ours(heap))
        return;
    const uint32_t page = page_holding(heap, block);
    const uint64_t state = load_relaxed(page_state(heap, page));
    if (state_class(state) != NOT_FOUND)
        slab_free(heap, state_class(state), block);
    else
        run_free(heap, page, state_run_pages(state));
}

CUDDEV_DEVICE void *cuddev_realloc(cuddev_heap *heap, void *block, size_t bytes)
{
    if (block == NULL)
        return cuddev_malloc(heap, bytes);
    if (!heap_is_ours(heap))
        return NULL;

    const uint32_t page = page_holding(heap, block);
    const uint64_t state = load_relaxed(page_state(heap, page));
    size_t held;
    if (state_class(state) != NOT_FOUND) {
        held = class_bytes(state_class(state));
        if (bytes <= held && (bytes > held / 2 || held == BLOCK_ALIGNMENT))
            return block;
    } else {
        held = (size_t)state_run_pages(state) << heap_page_shift(heap);
        const bool stays_a_run = !fits_a_slab(heap, bytes);
        /* Shrinking first leaves room for a slab, and frees the tail even if none can be had. */
        if (run_resize(heap, page, state_run_pages(state), stays_a_run ? bytes : 1) && stays_a_run)
            return block;
    }

    void *moved = cuddev_malloc(heap, bytes);
    if (moved == NULL && bytes <= held)
        return block;
    /* Long runs lie at the top of the heap, so where there is no room for a copy it is below. */
    const bool overlaps = moved == NULL && state_class(state) == NOT_FOUND;
    if (overlaps)
        moved = run_grow_down(heap, page, state_run_pages(state), bytes);
    if (moved == NULL)
        return NULL;
    copy_block((granule *)moved, (const granule *)block, bytes < held ? bytes : held);
    if (!overlaps)
        cuddev_free(heap, block);
    return moved;
}
