/*
 * Feeds issue small blocks. One atomic addition draws a ticket for every lane of a warp that wants
 * the class, and its result is all that those lanes need to compute their addresses.
 *
 * The thread that draws the first ticket past the grant renews it, with pages for all who have
 * drawn since and for more to come. They wait for that thread alone, which is running and waits for
 * no feed. Renewing releases and drawing acquires, which hands on what the pool handed to the
 * renewer.
 */
#ifndef CUDDEV_HEAP_FEED_H
#define CUDDEV_HEAP_FEED_H

#include "slab.h"

DEVICE_INLINE uint64_t *feed_at(cuddev_heap *heap, uint32_t shard, uint32_t size_class)
{
    return &heap_shard_at(heap, shard)->feeds[size_class];
}

/* Returns the feed's word as it would have been, had the lanes drawn one after another. */
DEVICE_INLINE uint64_t feed_draw(uint32_t lanes, uint32_t group, uint64_t *feed)
{
    uint64_t seen = 0;
    if (warp_rank(group) == 0)
        seen = atomic_add_acquire(feed, count_bits(group) * ONE_TICKET);
    warp_sync(lanes);
    return warp_read64(lanes, seen, lowest_bit(group)) + warp_rank(group) * ONE_TICKET;
}

/* These finish feed_alloc for all its callers: if any drew no fresh slot, or want a whole slab. */
DEVICE void *feed_settle(cuddev_heap *heap, uint32_t shard, uint32_t size_class, uint32_t callers,
                         uint64_t drawn);
DEVICE void *feed_bypass(cuddev_heap *heap, uint32_t size_class, uint32_t callers, uint32_t group);

DEVICE_INLINE void *feed_alloc(cuddev_heap *heap, uint32_t size_class)
{
    const uint32_t shard = heap_shard_of(heap, multiprocessor_id());
    const uint32_t slots = slab_slots(heap, size_class);
    const uint32_t callers = warp_active();
    const uint32_t group = warp_match(callers, (uintptr_t)feed_at(heap, shard, size_class));
    if (warp_ballot(callers, count_bits(group) >= slots) != 0)
        return feed_bypass(heap, size_class, callers, group);

    const uint64_t drawn = feed_draw(callers, group, feed_at(heap, shard, size_class));
    const uint32_t index = small_quotient(feed_drawn(drawn), slots);
    const uint32_t slot = feed_drawn(drawn) - index * slots;
    if (warp_ballot(callers, index >= grant_pages(feed_grant(drawn)) ||
                                 (slot == 0 && holds_own_bitmap(size_class))) != 0)
        return feed_settle(heap, shard, size_class, callers, drawn);
    const uint32_t page = grant_page(feed_grant(drawn)) + index;
    if (slot == 0)
        atomic_add_relaxed(page_state(heap, page), slab_state(heap, size_class));
    return slot_address(heap, size_class, page, slot);
}

/* Frees the slots that feeds have not issued, so that other shards and sizes can have them. */
DEVICE void feed_recall_all(cuddev_heap *heap);

#endif
