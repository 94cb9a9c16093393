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

struct heap_geometry geometry_plan(void *memory, size_t bytes, bool checked)
{
    const uint32_t page_shift = choose_page_shift(bytes);
    const size_t page_cost = bit(page_shift) + (checked ? ledger_bytes(bit(page_shift)) : 0);
    const uint32_t chunks = chunks_for((uint32_t)(bytes / page_cost));
    const uint32_t shard_shift = choose_shard_shift(chunks);

    size_t bookkeeping = sizeof(struct heap_root) + (sizeof(struct heap_shard) << shard_shift) +
                         (size_t)chunks * CHUNK_PAGES * sizeof(struct page_record);
    bookkeeping += (0 - ((uintptr_t)memory + bookkeeping)) & (bit(page_shift) - 1);

    return (struct heap_geometry){
        .handle = heap_handle((char *)memory + bookkeeping, page_shift, shard_shift, checked),
        .page_count = (uint32_t)((bytes - bookkeeping) / page_cost),
    };
}

struct byte_range geometry_bookkeeping(struct heap_geometry geometry)
{
    char *first =
        (char *)page_record_at(geometry.handle, chunks_for(geometry.page_count) * CHUNK_PAGES - 1);
    return (struct byte_range){first, (size_t)(heap_base(geometry.handle) - first)};
}

struct byte_range geometry_ledger(struct heap_geometry geometry)
{
    const size_t room = (size_t)geometry.page_count << heap_page_shift(geometry.handle);
    return (struct byte_range){heap_base(geometry.handle) + room,
                               heap_is_checked(geometry.handle) ? ledger_bytes(room) : 0};
}
