#include "geometry.h"

enum {
    /* Every size class in use holds a page, so a small heap gets small pages. */
    FEWEST_PAGES = 512,
    /* A shard's first row is soon pinned by small blocks, so it should be a small share. */
    FEWEST_ROWS = 16,
    /* About one shard for each multiprocessor. */
    USEFUL_SHARDS = 128
};

static uint32_t choose_page_shift(size_t bytes)
{
    uint32_t shift = MAX_PAGE_SHIFT;
    while (shift > MIN_PAGE_SHIFT && bytes >> shift < FEWEST_PAGES)
        shift--;
    return shift;
}

static uint32_t choose_shard_shift(uint32_t chunks)
{
    uint32_t shards = 1;
    while (chunks > shards * SHARD_ROWS ||
           (shards < USEFUL_SHARDS && chunks >= 2 * shards * FEWEST_ROWS))
        shards *= 2;
    return lowest_bit(shards);
}

struct heap_geometry geometry_plan(void *memory, size_t bytes)
{
    const uint32_t page_shift = choose_page_shift(bytes);
    const uint32_t chunks = chunks_for((uint32_t)(bytes >> page_shift));
    const uint32_t shard_shift = choose_shard_shift(chunks);

    size_t bookkeeping = sizeof(struct heap_root) + (sizeof(struct heap_shard) << shard_shift) +
                         (size_t)chunks * chunk_record_bytes(page_shift);
    bookkeeping += (0 - ((uintptr_t)memory + bookkeeping)) & (bit(page_shift) - 1);

    return (struct heap_geometry){
        .handle = heap_handle((char *)memory + bookkeeping, page_shift, shard_shift),
        .page_count = (uint32_t)((bytes - bookkeeping) >> page_shift),
    };
}
