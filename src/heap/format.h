/* Writes the bookkeeping of an empty heap, over zeros. */
#ifndef CUDDEV_HEAP_FORMAT_H
#define CUDDEV_HEAP_FORMAT_H

#include "layout.h"

/* The lowest `count` bits, or all 64. */
SHARED_INLINE uint64_t first_bits(uint32_t count)
{
    return bit_range(0, min32(count, 64));
}

SHARED_INLINE void format_shard(cuddev_heap *heap, uint32_t page_count, uint32_t index)
{
    const uint32_t chunk_count = chunks_for(page_count);
    struct heap_shard *shard = heap_shard_at(heap, index);
    /* Feeds start at different shards of the pool, and so stay out of each other's way. */
    for (uint32_t size_class = 0; size_class < CLASS_COUNT; size_class++)
        shard->feeds[size_class] = grant_of((index + size_class * 3) * CHUNK_PAGES, 0);
    shard->rows[POOL_SET] = first_bits(((chunk_count - 1 - index) >> heap_shard_shift(heap)) + 1);
    shard->shards[POOL_SET] = first_bits(heap_shard_count(heap) - index);
    shard->page_count = page_count;
}

/* Call it once for each chunk, in any order or all at once. */
SHARED_INLINE void format_part(cuddev_heap *heap, uint32_t page_count, uint32_t index)
{
    *set_members(heap, POOL_SET, index) = first_bits(page_count - index * CHUNK_PAGES);
    if (index < heap_shard_count(heap))
        format_shard(heap, page_count, index);
    if (index == 0)
        heap_root_of(heap)->page_count = page_count;
}

#endif
