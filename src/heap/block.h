/* Sends each request to a feed or to a run. It is the same in both modes. */
#ifndef CUDDEV_HEAP_BLOCK_H
#define CUDDEV_HEAP_BLOCK_H

#include "feed.h"
#include "run.h"

DEVICE_INLINE bool fits_a_slab(const cuddev_heap *heap, size_t bytes)
{
    return bytes <= heap_page_bytes(heap) / 2;
}

DEVICE_INLINE void *block_alloc_or_refuse(cuddev_heap *heap, size_t bytes)
{
    return fits_a_slab(heap, bytes) ? feed_alloc(heap, counted_request((uint32_t)bytes))
                                    : run_alloc_or_refuse(heap, bytes);
}

/* The size is not 0, and the alignment is a power of two. The caller counts a refusal. */
DEVICE_INLINE void *block_alloc_aligned(cuddev_heap *heap, size_t alignment, size_t bytes)
{
    if (!fits_a_slab(heap, bytes) || !fits_a_slab(heap, alignment))
        return run_alloc(heap, bytes, alignment);
    /* The class of a multiple of the alignment is such a multiple too, and so is every slot. */
    return feed_alloc(heap, class_for((uint32_t)((bytes + alignment - 1) & (0 - alignment))));
}

#endif
