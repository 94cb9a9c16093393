/*
 * What a spent feed gets next: new slabs or freed slots, and how many.
 *
 * New slabs are faster than freed slots, and a long grant needs fewer renewals. But both keep pages
 * from other classes. So a class may have a small share of the pages that are still free, and no
 * more: a roomy heap is generous, and a crowded one gives just what is waited for.
 */
#ifndef CUDDEV_HEAP_GRANT_H
#define CUDDEV_HEAP_GRANT_H

#include "demand.h"
#include "recall.h"

/* Then no class opens a slab while it has a freed slot anywhere. */
DEVICE_INLINE bool is_short_of_pages(struct vacancy room)
{
    return room.free_pages < room.pages / 8;
}

/*
 * Replaces `spent` in the shard's feed, and returns the new grant. The first slot of a fresh one is
 * the caller's, so renewing is progress.
 */
DEVICE uint32_t grant_renew(cuddev_heap *heap, uint32_t shard, uint32_t size_class, uint32_t spent);

DEVICE struct page_range grant_search_for_slabs(cuddev_heap *heap, uint32_t size_class,
                                                uint32_t most);

/* Up to `most` new slabs for lanes that fill them. It is empty if they should ask their feed. */
DEVICE_INLINE uint32_t grant_whole_slabs(cuddev_heap *heap, uint32_t size_class, uint32_t most)
{
    const uint32_t shard = place_in_bank(heap, thread_noise());
    const uint32_t turn = pool_draw_turn(heap, shard, most);
    const uint64_t free_rows = load_relaxed(set_rows(heap, POOL_SET, shard));
    struct page_range pages = {0, 0};
    /* Whole slabs waste nothing, so a few listed ones are no reason to take the longer way. */
    if (count_bits(load_relaxed(set_rows(heap, size_class, shard))) <= count_bits(free_rows) / 2)
        pages = pool_take_in_turn(heap, shard, free_rows, turn, most);
    if (pages.count == 0)
        pages = grant_search_for_slabs(heap, size_class, most);
    return grant_of(pages.first, pages.count);
}

/* The first slot of a new slab, whose other slots are listed as freed; or NULL. */
DEVICE void *grant_own_slab(cuddev_heap *heap, uint32_t size_class);

#endif
