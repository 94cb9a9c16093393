/* Writes the bookkeeping of an empty heap over zeros, and that of a heap whose size has changed. */
#ifndef CUDDEV_HEAP_FORMAT_H
#define CUDDEV_HEAP_FORMAT_H

#include "ledger.h"
#include "mailbox.h"

/* The lowest `count` bits, or all 64. */
SHARED_INLINE uint64_t first_bits(uint32_t count)
{
    return count != 0 ? bit_range(0, min32(count, 64)) : 0;
}

/* The pages of a chunk that have memory. */
SHARED_INLINE uint64_t present_in(cuddev_heap *heap, uint32_t page_count, uint32_t chunk)
{
    return first_bits(page_count - chunk * CHUNK_PAGES) & ~*set_members(heap, ABSENT_SET, chunk);
}

/*
 * Tells a shard the heap's size, and lists each of its chunks that may have a free page. A heap
 * that is planned for growth can have more shards than chunks.
 */
SHARED_INLINE void format_shard_size(cuddev_heap *heap, uint32_t page_count, uint32_t index)
{
    const uint32_t chunk_count = chunks_for(page_count);
    const uint32_t shards_in_use = shards_for(heap, page_count);
    uint64_t rows = 0;
    for (uint32_t row = 0; row < SHARD_ROWS && heap_chunk_in(heap, index, row) < chunk_count; row++)
        if (present_in(heap, page_count, heap_chunk_in(heap, index, row)) != 0)
            rows |= bit(row);

    struct heap_shard *shard = heap_shard_at(heap, index);
    shard->rows[POOL_SET] = rows;
    shard->shards[POOL_SET] = index < shards_in_use ? first_bits(shards_in_use - index) : 0;
    shard->page_count = page_count;
}

SHARED_INLINE void format_shard(cuddev_heap *heap, uint32_t page_count, uint32_t index)
{
    struct heap_shard *shard = heap_shard_at(heap, index);
    /* Feeds start at different shards of the pool, and so stay out of each other's way. */
    for (uint32_t size_class = 0; size_class < CLASS_COUNT; size_class++)
        shard->feeds[size_class] =
            grant_of_kind(GRANT_REFUSAL, place_in_bank(heap, index + size_class * 3));
    format_shard_size(heap, page_count, index);
}

/*
 * The functions that take a rank are called once for each rank below `ranks`, in any order or all
 * at once. This one leaves the root alone.
 */
SHARED_INLINE void format_share(cuddev_heap *heap, uint32_t page_count, uint32_t rank,
                                uint32_t ranks)
{
    for (uint32_t chunk = rank; chunk < chunks_for(page_count); chunk += ranks)
        *set_members(heap, POOL_SET, chunk) = present_in(heap, page_count, chunk);
    for (uint32_t shard = rank; shard < heap_shard_count(heap); shard += ranks)
        format_shard(heap, page_count, shard);
}

SHARED_INLINE void format_root_size(struct heap_root *root, uint32_t page_count,
                                    uint32_t present_pages)
{
    root->page_count = page_count;
    root->present_pages = present_pages;
    root->ask_at = ask_point(root, present_pages);
    root->cursor = 0;
}

/* Whether a word of the bookkeeping says which pages there are, or how more are had. */
SHARED_INLINE bool outlasts_reset(cuddev_heap *heap, const uint64_t *word)
{
    const uint64_t *lowest_absent_set = set_members(heap, ABSENT_SET, 0);
    const uint32_t chunk_words = CHUNK_PAGES * sizeof(struct page_record) / sizeof(uint64_t);
    if (word > lowest_absent_set)
        return (const void *)word >= (const void *)&heap_root_of(heap)->page_count;
    return (uint32_t)(lowest_absent_set - word) % chunk_words == 0;
}

/* Zeroes the ledger and the bookkeeping of a growable heap, but for which pages there are. */
SHARED_INLINE void format_clear_share(cuddev_heap *heap, uint32_t rank, uint32_t ranks)
{
    const uint32_t record_count = chunks_for(heap_root_of(heap)->page_count) * CHUNK_PAGES;
    uint64_t *words = (uint64_t *)page_record_at(heap, record_count - 1);
    const size_t word_count = (size_t)((uint64_t *)heap_base(heap) - words);
    for (size_t index = rank; index < word_count; index += ranks)
        if (!outlasts_reset(heap, &words[index]))
            words[index] = 0;

    uint64_t *ledger = ledger_word(heap, 0);
    const size_t ledger_words = heap_is_checked(heap) ? heap_room(heap) / BYTES_PER_LEDGER_WORD : 0;
    for (size_t index = rank; index < ledger_words; index += ranks)
        ledger[index] = 0;
}

/* Follows format_clear_share. */
SHARED_INLINE void format_growable_share(cuddev_heap *heap, uint32_t rank, uint32_t ranks)
{
    struct heap_root *root = heap_root_of(heap);
    format_share(heap, root->page_count, rank, ranks);
    if (rank == 0)
        root->ask_at = ask_point(root, root->present_pages);
}

/* Follows a change to the members of the pool and of the absent set, in a heap at rest. */
SHARED_INLINE void format_resized_share(cuddev_heap *heap, uint32_t page_count,
                                        uint32_t present_pages, uint32_t rank, uint32_t ranks)
{
    for (uint32_t shard = rank; shard < heap_shard_count(heap); shard += ranks)
        format_shard_size(heap, page_count, shard);
    if (rank == 0)
        format_root_size(heap_root_of(heap), page_count, present_pages);
}

#endif
