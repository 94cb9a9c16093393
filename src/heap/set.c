#include "set.h"

DEVICE_INLINE void prune_shard(cuddev_heap *heap, uint32_t set, uint32_t shard)
{
    atomic_and(set_shards(heap, set, shard), ~bit(shard % 64));
    if (load_relaxed(set_rows(heap, set, shard)) != 0)
        atomic_or(set_shards(heap, set, shard), bit(shard % 64));
}

DEVICE void set_list_row(cuddev_heap *heap, uint32_t set, uint32_t shard, uint32_t row)
{
    set_list_row_inline(heap, set, shard, row);
}

DEVICE bool set_unlist_row(cuddev_heap *heap, uint32_t set, uint32_t shard, uint32_t row)
{
    const uint64_t rows = atomic_and(set_rows(heap, set, shard), ~bit(row));
    if (rows == bit(row))
        prune_shard(heap, set, shard);
    return (rows & bit(row)) != 0;
}

DEVICE void set_prune(cuddev_heap *heap, uint32_t set, uint32_t chunk)
{
    const uint32_t shard = chunk_shard(heap, chunk);
    const uint32_t row = chunk_row(heap, chunk);
    if (set_unlist_row(heap, set, shard, row) && load_relaxed(set_members(heap, set, chunk)) != 0)
        set_list_row(heap, set, shard, row);
}

DEVICE uint32_t set_find_shard(cuddev_heap *heap, uint32_t set, uint32_t start)
{
    const uint32_t count = set == GRANT_SET ? shards_with_feeds(heap) : shards_with_pages(heap);
    for (uint32_t passed = 0, shard = start; passed < count;) {
        shard = shard < count ? shard : 0;
        const uint64_t ahead = load_relaxed(set_shards(heap, set, shard)) >> (shard % 64);
        uint32_t step = min32(64 - shard % 64, count - shard);
        if (ahead != 0) {
            const uint32_t listed = shard + lowest_bit(ahead);
            if (load_relaxed(set_rows(heap, set, listed)) != 0)
                return listed;
            prune_shard(heap, set, listed);
            step = min32(listed - shard + 1, step);
        }
        passed += step;
        shard += step;
    }
    return NOT_FOUND;
}
