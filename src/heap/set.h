/*
 * Sets of pages, as bitmaps in three levels: a chunk's members, a shard's rows, and the shards.
 *
 * The upper levels are hints that may list too much, and readers prune them. They never list too
 * little for long: who fills an empty word then sets the bit above it, and who clears a bit then
 * reads the word below again. Both act on that bit with acquire-release, so if the setting comes
 * first the clearing thread sees the filled word, and if it comes last it stands.
 */
#ifndef CUDDEV_HEAP_SET_H
#define CUDDEV_HEAP_SET_H

#include "usage.h"

/* A heap that is far below its maximum has pages only in its first shards. */
DEVICE_INLINE uint32_t shards_with_pages(cuddev_heap *heap)
{
    return shards_for(heap, page_count(heap));
}

DEVICE_INLINE uint32_t shards_with_feeds(const cuddev_heap *heap)
{
    return min32(heap_shard_count(heap), multiprocessor_id_limit());
}

DEVICE_INLINE uint64_t *set_rows(cuddev_heap *heap, uint32_t set, uint32_t shard)
{
    return &heap_shard_at(heap, shard)->rows[set];
}

DEVICE_INLINE uint64_t *set_shards(cuddev_heap *heap, uint32_t set, uint32_t shard)
{
    return &heap_shard_at(heap, shard - shard % 64)->shards[set];
}

DEVICE void set_list_row(cuddev_heap *heap, uint32_t set, uint32_t shard, uint32_t row);

/* These two are for freeing, which makes no call. */
DEVICE_INLINE void set_list_row_inline(cuddev_heap *heap, uint32_t set, uint32_t shard,
                                       uint32_t row)
{
    if (atomic_or(set_rows(heap, set, shard), bit(row)) == 0)
        atomic_or(set_shards(heap, set, shard), bit(shard % 64));
}

DEVICE_INLINE void set_list_chunk_inline(cuddev_heap *heap, uint32_t set, uint32_t chunk)
{
    set_list_row_inline(heap, set, chunk_shard(heap, chunk), chunk_row(heap, chunk));
}

/* Returns whether it was listed. The caller then looks again at what the row stands for. */
DEVICE bool set_unlist_row(cuddev_heap *heap, uint32_t set, uint32_t shard, uint32_t row);

DEVICE_INLINE void set_add(cuddev_heap *heap, uint32_t set, uint32_t chunk, uint64_t pages)
{
    if (atomic_or(set_members(heap, set, chunk), pages) == 0)
        set_list_row(heap, set, chunk_shard(heap, chunk), chunk_row(heap, chunk));
}

/* Takes a chunk that was seen empty out of the upper levels. */
DEVICE void set_prune(cuddev_heap *heap, uint32_t set, uint32_t chunk);

/* The first shard with a listed row, from `start` on and wrapping round, or NOT_FOUND. */
DEVICE uint32_t set_find_shard(cuddev_heap *heap, uint32_t set, uint32_t start);

#endif
