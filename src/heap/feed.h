/*
 * Feeds issue small blocks. One atomic addition draws a ticket for every lane of a warp that wants
 * the class, and its result is all that those lanes need to compute their addresses.
 *
 * The thread that draws the first ticket past the grant renews it, with enough pages for all who
 * have drawn since. They wait for that thread alone, which is running and itself waits for nobody.
 * Renewing releases and drawing acquires, so a slab is open before any of its slots is used.
 */
#ifndef CUDDEV_HEAP_FEED_H
#define CUDDEV_HEAP_FEED_H

#include "slab.h"

DEVICE_INLINE uint64_t *feed_at(cuddev_heap *heap, uint32_t shard, uint32_t size_class)
{
    return &heap_shard_at(heap, shard)->feeds[size_class];
}

/* Returns the feed's word as it would have been, had the lanes drawn one after another. */
DEVICE_INLINE uint64_t feed_draw(uint32_t lanes, uint64_t *feed)
{
    const uint32_t group = warp_match(lanes, (uintptr_t)feed);
    const uint32_t rank = count_bits(group & (bit(warp_lane()) - 1));
    uint64_t seen = 0;
    if (rank == 0)
        seen = atomic_add_acquire(feed, count_bits(group) * ONE_TICKET);
    warp_sync(lanes);
    return warp_read64(lanes, seen, lowest_bit(group)) + rank * ONE_TICKET;
}

DEVICE_INLINE void *fresh_slot(cuddev_heap *heap, uint32_t size_class, uint64_t drawn)
{
    const uint32_t slots = slab_slots(heap, size_class);
    return slot_address(heap, size_class, grant_page(feed_grant(drawn)) + feed_drawn(drawn) / slots,
                        feed_drawn(drawn) % slots);
}

/* Finishes feed_alloc for all its callers when any of them drew no fresh slot. */
DEVICE void *feed_settle(cuddev_heap *heap, uint32_t shard, uint32_t size_class, uint32_t callers,
                         uint64_t drawn);

DEVICE_INLINE void *feed_alloc(cuddev_heap *heap, uint32_t size_class)
{
    const uint32_t shard = heap_shard_of(heap, multiprocessor_id());
    const uint32_t callers = warp_active();
    const uint64_t drawn = feed_draw(callers, feed_at(heap, shard, size_class));
    const uint32_t fresh = grant_pages(feed_grant(drawn)) * slab_slots(heap, size_class);
    if (warp_ballot(callers, feed_drawn(drawn) >= fresh) != 0)
        return feed_settle(heap, shard, size_class, callers, drawn);
    return fresh_slot(heap, size_class, drawn);
}

/* Frees the slots that feeds have not issued, so that other shards and sizes can have them. */
DEVICE void feed_recall_all(cuddev_heap *heap);

#endif
