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
    const uint32_t shard = heap_shard_of(heap, chunk);
    const uint32_t row = chunk >> heap_shard_shift(heap);
    if (set_unlist_row(heap, set, shard, row) && load_relaxed(set_members(heap, set, chunk)) != 0)
        set_list_row(heap, set, shard, row);
}

DEVICE uint32_t set_find_shard(cuddev_heap *heap, uint32_t set, uint32_t start)
{
    for (uint32_t passed = 0; passed < heap_shard_count(heap);) {
        const uint32_t shard = heap_shard_of(heap, start + passed);
        const uint64_t ahead = load_relaxed(set_shards(heap, set, shard)) >> (shard % 64);
        if (ahead == 0) {
            passed += min32(64 - shard % 64, heap_shard_count(heap) - shard);
            continue;
        }
        const uint32_t listed = shard + lowest_bit(ahead);
        if (load_relaxed(set_rows(heap, set, listed)) != 0)
            return listed;
        prune_shard(heap, set, listed);
        passed += listed - shard + 1;
    }
    return NOT_FOUND;
}
