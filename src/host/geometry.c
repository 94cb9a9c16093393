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

static size_t bookkeeping_bytes(uint32_t chunks, uint32_t shard_shift)
{
    return sizeof(struct heap_root) + (sizeof(struct heap_shard) << shard_shift) +
           (size_t)chunks * CHUNK_PAGES * sizeof(struct page_record);
}

struct heap_geometry geometry_plan(void *memory, size_t bytes, bool checked)
{
    const uint32_t page_shift = choose_page_shift(bytes);
    const size_t page_cost = bit(page_shift) + (checked ? ledger_bytes(bit(page_shift)) : 0);
    const uint32_t chunks = chunks_for((uint32_t)(bytes / page_cost));
    const uint32_t shard_shift = choose_shard_shift(chunks);

    size_t bookkeeping = bookkeeping_bytes(chunks, shard_shift);
    bookkeeping += (0 - ((uintptr_t)memory + bookkeeping)) & (bit(page_shift) - 1);

    const uint32_t page_count = (uint32_t)((bytes - bookkeeping) / page_cost);
    return (struct heap_geometry){
        .handle = heap_handle((char *)memory + bookkeeping, page_shift, shard_shift,
                              checked ? CHECKED_TAG : 0),
        .page_count = page_count,
        .most_pages = page_count,
    };
}

struct growth_plan geometry_plan_growth(size_t bytes, size_t max_bytes, size_t granule_bytes,
                                        bool checked)
{
    struct growth_plan plan = {.page_shift = choose_page_shift(max_bytes)};
    /* A whole TiB is one page more than a grant can name. */
    if (max_bytes >> plan.page_shift > GRANT_PAGE_MASK)
        max_bytes -= granule_bytes;
    plan.most_pages = (uint32_t)(max_bytes >> plan.page_shift);
    plan.first_pages = min32((uint32_t)(bytes >> plan.page_shift), plan.most_pages);

    const uint32_t most_chunks = chunks_for(plan.most_pages);
    plan.shard_shift = choose_shard_shift(most_chunks);
    /* Banks would only split the room for large blocks in a heap that begins with many rows. */
    const bool has_few_rows = chunks_for(plan.first_pages) >> plan.shard_shift < FEWEST_ROWS;
    plan.tags = (plan.shard_shift > BANK_SHIFT && has_few_rows ? BANKED_TAG : 0) |
                (checked ? CHECKED_TAG : 0);

    plan.bytes_below_base = bookkeeping_bytes(most_chunks, plan.shard_shift);
    plan.bytes_above_base = max_bytes + (checked ? ledger_bytes(max_bytes) : 0);
    return plan;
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
    return (struct byte_range){page_address(geometry.handle, geometry.most_pages),
                               heap_is_checked(geometry.handle) ? ledger_bytes(room) : 0};
}
