#include "pool.h"

enum { CHUNKS_AT_ONCE = 8 };

DEVICE_OUTLINE void pool_tidy(cuddev_heap *heap, uint32_t chunk, uint64_t pages)
{
    if (pages != 0)
        set_add(heap, POOL_SET, chunk, pages);
    else if (load_relaxed(set_members(heap, POOL_SET, chunk)) == 0)
        set_prune(heap, POOL_SET, chunk);
}

DEVICE_COLD bool whole_chunks_are_free(cuddev_heap *heap, uint32_t first, uint32_t end)
{
    uint64_t common = UINT64_MAX;
    ROLLED
    for (uint32_t chunk = first; chunk < end && common == UINT64_MAX; chunk += CHUNKS_AT_ONCE)
        /* The loads overlap. Past the end, they repeat the last. */
        for (uint32_t index = 0; index < CHUNKS_AT_ONCE; index++)
            common &= load_relaxed(set_members(heap, POOL_SET, min32(chunk + index, end - 1)));
    return common == UINT64_MAX;
}

DEVICE_INLINE bool all_free(cuddev_heap *heap, uint32_t first, uint32_t end)
{
    const uint32_t low = first / CHUNK_PAGES, high = (end - 1) / CHUNK_PAGES;
    const uint64_t in_low = load_relaxed(set_members(heap, POOL_SET, low));
    const uint64_t in_high = load_relaxed(set_members(heap, POOL_SET, high));
    return ((pages_in(low, first, end) & ~in_low) | (pages_in(high, first, end) & ~in_high)) == 0 &&
           (high - low < 2 || whole_chunks_are_free(heap, low + 1, high));
}

/* Takes all the pages of a few chunks, or none. The accesses overlap, so a fence must follow. */
DEVICE_COLD bool claim_whole_chunks(cuddev_heap *heap, uint32_t first)
{
    uint64_t won[CHUNKS_AT_ONCE];
    uint64_t common = ~(uint64_t)0;
    for (uint32_t index = 0; index < CHUNKS_AT_ONCE; index++)
        won[index] = atomic_and_before_fence(set_members(heap, POOL_SET, first + index), 0);
    for (uint32_t index = 0; index < CHUNKS_AT_ONCE; index++)
        common &= won[index];
    if (common == ~(uint64_t)0)
        return true;
    fence();
    for (uint32_t index = 0; index < CHUNKS_AT_ONCE; index++)
        if (won[index] != 0)
            set_add(heap, POOL_SET, first + index, won[index]);
    return false;
}

DEVICE bool pool_claim_seen(cuddev_heap *heap, uint32_t first, uint32_t count)
{
    const uint32_t end = first + count;
    for (uint32_t page = first; page < end;) {
        const uint32_t chunk = page / CHUNK_PAGES;
        const bool whole = page % CHUNK_PAGES == 0 && end - page >= CHUNKS_AT_ONCE * CHUNK_PAGES;
        if (!(whole ? claim_whole_chunks(heap, chunk)
                    : pool_claim_in_chunk(heap, chunk, pages_in(chunk, first, end)))) {
            pool_give(heap, first, page - first);
            return false;
        }
        page = (chunk + (whole ? CHUNKS_AT_ONCE : 1)) * CHUNK_PAGES;
    }
    fence();
    return true;
}

/* A claim hides pages from others until it is undone, so one that cannot succeed is not begun. */
DEVICE bool pool_claim(cuddev_heap *heap, uint32_t first, uint32_t count)
{
    return all_free(heap, first, first + count) && pool_claim_seen(heap, first, count);
}

DEVICE void pool_give(cuddev_heap *heap, uint32_t first, uint32_t count)
{
    if (count != 0)
        pool_give_inline(heap, first, first + count);
}

DEVICE void pool_release(cuddev_heap *heap, uint32_t first, uint32_t count)
{
    if (count == 0)
        return;
    usage_count_given(heap, first, count);
    pool_give(heap, first, count);
}
