#include "take.h"

DEVICE struct page_range pool_take(cuddev_heap *heap, uint32_t shard, uint64_t rows, uint32_t least,
                                   uint32_t most)
{
    bool emptied = false;
    const struct page_range range = take_lowest(heap, shard, rows, least, most, &emptied);
    if (emptied)
        set_prune(heap, POOL_SET, range.first / CHUNK_PAGES);
    /* Then no row had a page, and whoever emptied them may not have known. */
    for (; range.count == 0 && least == 1 && rows != 0; rows &= rows - 1)
        pool_tidy(heap, heap_chunk_in(heap, shard, lowest_bit(rows)), 0);
    return range;
}
