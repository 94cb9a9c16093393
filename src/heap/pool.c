#include "pool.h"

enum { CHUNKS_AT_ONCE = 8 };

/* The positions at which `length` set bits begin. */
DEVICE_INLINE uint64_t stretch_starts(uint64_t mask, uint32_t length)
{
    for (uint32_t checked = 1; checked < length; checked *= 2)
        mask &= mask >> min32(checked, length - checked);
    return mask;
}

/* Rivals choose at random, but at multiples of their length, so that they leave no gaps. */
DEVICE_INLINE uint32_t contended_start(uint64_t starts, uint32_t length)
{
    uint64_t multiples = 1;
    for (uint32_t span = length; span < 64; span *= 2)
        multiples |= multiples << span;
    multiples = starts & (multiples << lowest_bit(starts));
    return random_bit(multiples, thread_noise());
}

/*
 * Returns the mask of the pages taken. A thread that has met a rival will meet it again in the next
 * chunk, and leaves it to whoever emptied this one to prune it.
 */
DEVICE_INLINE uint64_t take_in_chunk(cuddev_heap *heap, uint32_t chunk, uint32_t least,
                                     uint32_t most, bool *contended)
{
    uint64_t free_pages = load_relaxed(set_members(heap, POOL_SET, chunk));
    uint64_t kept = 0;
    while (kept == 0) {
        const uint64_t starts = stretch_starts(free_pages, least);
        if (starts == 0)
            break;
        const uint32_t start = *contended ? contended_start(starts, most) : lowest_bit(starts);
        const uint64_t wanted = lowest_stretch(free_pages & bit_range(start, most));
        free_pages = atomic_and_acquire(set_members(heap, POOL_SET, chunk), ~wanted);
        const uint64_t won = free_pages & wanted;
        free_pages &= ~wanted;
        if (count_bits(lowest_stretch(won)) >= least)
            kept = lowest_stretch(won);
        else
            *contended = true;
        if (won != kept)
            set_add(heap, POOL_SET, chunk, won & ~kept);
    }
    if (free_pages == 0 && (kept != 0 || !*contended))
        set_prune(heap, POOL_SET, chunk);
    return kept;
}

DEVICE struct page_range pool_take(cuddev_heap *heap, uint32_t shard, uint64_t rows, uint32_t least,
                                   uint32_t most)
{
    struct page_range range = {0, 0};
    for (bool contended = false; rows != 0 && range.count == 0; rows &= rows - 1) {
        const uint32_t chunk = heap_chunk_in(heap, shard, lowest_bit(rows));
        const uint64_t taken = take_in_chunk(heap, chunk, least, most, &contended);
        if (taken != 0) {
            range.first = chunk * CHUNK_PAGES + lowest_bit(taken);
            range.count = count_bits(taken);
        }
    }
    return range;
}

DEVICE void pool_tidy(cuddev_heap *heap, uint32_t chunk, uint64_t pages)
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

DEVICE_INLINE bool claim_in_chunk(cuddev_heap *heap, uint32_t chunk, uint64_t wanted)
{
    const uint64_t won = atomic_and_acquire(set_members(heap, POOL_SET, chunk), ~wanted) & wanted;
    if (won != wanted && won != 0)
        set_add(heap, POOL_SET, chunk, won);
    return won == wanted;
}

DEVICE bool pool_claim_seen(cuddev_heap *heap, uint32_t first, uint32_t count)
{
    const uint32_t end = first + count;
    for (uint32_t page = first; page < end;) {
        const uint32_t chunk = page / CHUNK_PAGES;
        const bool whole = page % CHUNK_PAGES == 0 && end - page >= CHUNKS_AT_ONCE * CHUNK_PAGES;
        if (!(whole ? claim_whole_chunks(heap, chunk)
                    : claim_in_chunk(heap, chunk, pages_in(chunk, first, end)))) {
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
