/*
 * Taking adjacent pages from one chunk of the pool. It is inline for a feed's renewal, on which a
 * whole multiprocessor may be waiting. Others call pool_take.
 */
#ifndef CUDDEV_HEAP_TAKE_H
#define CUDDEV_HEAP_TAKE_H

#include "pool.h"

/*
 * From `least` to `most` (at most 64) adjacent pages, as low in the shard as may be; or none. The
 * caller reads the shard's rows, so that it can overlap that with other reads.
 */
DEVICE struct page_range pool_take(cuddev_heap *heap, uint32_t shard, uint64_t rows, uint32_t least,
                                   uint32_t most);

enum { ROWS_AT_ONCE = 4 };

/* Rows of a shard, and the free pages of the lowest. */
struct rows_seen {
    uint64_t rows, free_pages;
};

DEVICE_INLINE uint64_t *free_pages_of_lowest(cuddev_heap *heap, uint32_t shard, uint64_t rows)
{
    return set_members(heap, POOL_SET, heap_chunk_in(heap, shard, lowest_bit(rows)));
}

/* Drops the lowest rows while they have no `length` adjacent free pages. The loads overlap. */
DEVICE_INLINE struct rows_seen rows_with_room(cuddev_heap *heap, uint32_t shard, uint64_t rows,
                                              uint32_t length)
{
    struct rows_seen seen = {0, 0};
    while (rows != 0 && seen.rows == 0) {
        uint64_t ahead[ROWS_AT_ONCE] = {0};
        uint64_t unread = rows;
        for (uint32_t index = 0; index < ROWS_AT_ONCE; index++, unread &= unread - 1)
            if (unread != 0)
                ahead[index] = load_relaxed(free_pages_of_lowest(heap, shard, unread));
        ROLLED
        for (; rows != unread; rows &= rows - 1) {
            if (count_bits(ahead[0]) >= length && stretch_starts(ahead[0], length) != 0) {
                seen.rows = rows;
                seen.free_pages = ahead[0];
                break;
            }
            for (uint32_t index = 1; index < ROWS_AT_ONCE; index++)
                ahead[index - 1] = ahead[index];
        }
    }
    return seen;
}

/* Rivals choose at random, but at multiples of their length, so that they leave no gaps. */
DEVICE_INLINE uint32_t contended_start(uint64_t starts, uint32_t length)
{
    uint64_t multiples = 1;
    ROLLED
    for (uint32_t span = length; span < 64; span *= 2)
        multiples |= multiples << span;
    multiples = starts & (multiples << lowest_bit(starts));
    return random_bit(multiples, thread_noise());
}

/* Rivals who each want much of a row would all meet again in the next, so they spread out. */
DEVICE_INLINE uint64_t rows_after_contention(uint64_t rows, uint32_t most)
{
    const uint32_t spread = min32(most / 4, count_bits(rows) - 1);
    const uint32_t skipped = (thread_noise() & 0xff) * (spread + 1) >> 8;
    return rows & UINT64_MAX << numbered_bit(rows, skipped);
}

/* It leaves a chunk that it empties for the caller to prune. */
DEVICE_INLINE struct page_range take_lowest(cuddev_heap *heap, uint32_t shard, uint64_t rows,
                                            uint32_t least, uint32_t most, bool *emptied)
{
    struct page_range range = {0, 0};
    for (bool contended = false; range.count == 0;) {
        struct rows_seen seen = rows_with_room(handle_anew(heap), shard, rows, least);
        if (seen.rows == 0)
            break;
        const uint32_t chunk = heap_chunk_in(heap, shard, lowest_bit(seen.rows));
        rows = seen.rows & (seen.rows - 1);
        for (uint64_t starts = stretch_starts(seen.free_pages, least); starts != 0;) {
            const uint32_t start = contended ? contended_start(starts, most) : lowest_bit(starts);
            const uint64_t wanted = lowest_stretch(seen.free_pages & bit_range(start, most));
            seen.free_pages = atomic_and_acquire(set_members(heap, POOL_SET, chunk), ~wanted);
            uint64_t won = seen.free_pages & wanted;
            seen.free_pages &= ~wanted;
            contended = count_bits(lowest_stretch(won)) < least;
            if (!contended) {
                range.first = chunk * CHUNK_PAGES + lowest_bit(won);
                range.count = count_bits(lowest_stretch(won));
                won &= ~lowest_stretch(won);
                *emptied = (seen.free_pages | won) == 0;
            }
            starts = contended ? stretch_starts(seen.free_pages, least) : 0;
            if (won != 0)
                set_add(heap, POOL_SET, chunk, won);
        }
        if (range.count == 0 && rows != 0)
            rows = rows_after_contention(rows, most);
    }
    return range;
}

#endif
