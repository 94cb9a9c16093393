/* Sends each request to a feed or to a run, and moves the bytes. It is the same in both modes. */
#ifndef CUDDEV_HEAP_BLOCK_H
#define CUDDEV_HEAP_BLOCK_H

#include "feed.h"
#include "run.h"

#include <string.h>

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

/* It goes upwards, so the two may overlap if `to` is the lower. Each pair of loads overlaps. */
DEVICE_INLINE void copy_block(granule *to, const granule *from, size_t bytes)
{
    const granule *end = from + granules_for(bytes);
    for (; from + 1 < end; from += 2, to += 2) {
        const granule first = from[0], second = from[1];
        to[0] = first;
        to[1] = second;
    }
    if (from != end)
        *to = *from;
}

DEVICE_INLINE void *block_alloc(cuddev_heap *heap, size_t bytes)
{
    return fits_a_slab(heap, bytes) ? feed_alloc(heap, class_for((uint32_t)bytes))
                                    : run_alloc(heap, bytes, BLOCK_ALIGNMENT);
}

/* The size is not 0, and the alignment is a power of two. */
DEVICE_INLINE void *block_alloc_aligned(cuddev_heap *heap, size_t alignment, size_t bytes)
{
    if (!fits_a_slab(heap, bytes) || !fits_a_slab(heap, alignment))
        return run_alloc(heap, bytes, alignment);
    /* The class of a multiple of the alignment is such a multiple too, and so is every slot. */
    return feed_alloc(heap, class_for((uint32_t)((bytes + alignment - 1) & (0 - alignment))));
}

#endif
