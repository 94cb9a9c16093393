#include "feed.h"

enum {
    /* The first refusal that a thread sees may rest on a search from before it asked. */
    REFUSALS_TO_FAIL = 2,
    FIRST_PAUSE_NS = 128,
    LONGEST_PAUSE_NS = 2048
};

DEVICE_INLINE uint32_t grant_shard(const cuddev_heap *heap, uint32_t grant)
{
    return heap_shard_of(heap, grant_page(grant) / CHUNK_PAGES);
}

DEVICE_INLINE bool is_refusal(uint32_t grant)
{
    return grant == grant_page(grant);
}

/* Draws all the tickets left of `grant`. Returns the first, or NOT_FOUND if there are none. */
DEVICE_INLINE uint32_t draw_rest(uint64_t *feed, uint32_t grant, uint32_t tickets)
{
    for (;;) {
        const uint64_t seen = load_relaxed(feed);
        if (feed_grant(seen) != grant || feed_drawn(seen) >= tickets)
            return NOT_FOUND;
        if (atomic_replace(feed, seen, tickets * ONE_TICKET + grant))
            return feed_drawn(seen);
    }
}

DEVICE_INLINE void recall(cuddev_heap *heap, uint32_t shard, uint32_t size_class)
{
    uint64_t *feed = feed_at(heap, shard, size_class);
    const uint32_t grant = feed_grant(load_relaxed(feed));
    const uint32_t slots = slab_slots(heap, size_class);
    const uint32_t tickets = grant_pages(grant) * slots;
    for (uint32_t ticket = draw_rest(feed, grant, tickets); ticket < tickets;
         ticket += slots - ticket % slots)
        slab_free_tail(heap, size_class, grant_page(grant) + ticket / slots, ticket % slots);
}

DEVICE void feed_recall_all(cuddev_heap *heap)
{
    uint32_t shard = heap_shard_of(heap, thread_noise());
    for (uint32_t left = heap_shard_count(heap); left != 0; left--) {
        shard = set_find_shard(heap, GRANT_SET, shard + 1);
        if (shard == NOT_FOUND)
            return;
        uint64_t classes = load_relaxed(set_rows(heap, GRANT_SET, shard));
        for (; classes != 0; classes &= classes - 1)
            if (set_unlist_row(heap, GRANT_SET, shard, lowest_bit(classes)))
                recall(heap, shard, lowest_bit(classes));
    }
}

/*
 * New slabs are faster than freed slots, but a few survivors in each would pin the whole heap. So a
 * class may leave about one page in 256 partly used before it must reuse them.
 */
DEVICE_INLINE bool must_reuse(cuddev_heap *heap, uint32_t size_class, uint32_t shard)
{
    const uint32_t allowed = heap_shard_count(heap) > 1 ? 4 : 1;
    uint32_t listed = 0;
    uint64_t rows = load_relaxed(set_rows(heap, size_class, shard));
    for (; rows != 0 && listed <= allowed; rows &= rows - 1)
        listed += count_bits(load_relaxed(
            set_members(heap, size_class, heap_chunk_in(heap, shard, lowest_bit(rows)))));
    return listed > allowed;
}

/* Each grant comes from the next shard, so the heap fills evenly from its low end. */
DEVICE_INLINE uint32_t next_grant(cuddev_heap *heap, uint32_t size_class, const uint64_t *feed,
                                  uint32_t spent)
{
    uint32_t shard = heap_shard_of(heap, grant_shard(heap, spent) + 1);
    for (bool recalled = false;;) {
        if (must_reuse(heap, size_class, shard))
            return grant_of(shard * CHUNK_PAGES, 0) | GRANT_REUSE;

        const uint32_t slots = slab_slots(heap, size_class);
        const uint32_t waiting = feed_drawn(load_relaxed(feed)) - grant_tickets(spent, slots);
        const struct page_range pages =
            pool_take(heap, shard, 1, min32((waiting + slots - 1) / slots, CHUNK_PAGES));
        if (pages.count != 0) {
            slab_open(heap, size_class, pages);
            return grant_of(pages.first, pages.count);
        }

        uint32_t other = set_find_shard(heap, POOL_SET, shard + 1);
        if (other != NOT_FOUND) {
            shard = other;
            continue;
        }
        other = set_find_shard(heap, size_class, shard);
        if (other != NOT_FOUND)
            return grant_of(other * CHUNK_PAGES, 0) | GRANT_REUSE;
        if (recalled)
            return grant_of(grant_page(spent) + CHUNK_PAGES, 0);
        feed_recall_all(heap);
        recalled = true;
    }
}

/* Returns the new grant. The first slot of a fresh one is the caller's, so renewing is progress. */
DEVICE_COLD uint32_t renew(cuddev_heap *heap, uint32_t shard, uint32_t size_class, uint32_t spent)
{
    const uint32_t grant = next_grant(heap, size_class, feed_at(heap, shard, size_class), spent);
    const bool fresh = grant_pages(grant) != 0;
    atomic_swap(feed_at(heap, shard, size_class), fresh ? ONE_TICKET + grant : grant);
    if (fresh)
        set_list_row(heap, GRANT_SET, shard, size_class);
    return grant;
}

/* Returns whether the grant that followed `spent` is a refusal. */
DEVICE_INLINE bool await_renewal(const uint64_t *feed, uint32_t spent, uint32_t tickets)
{
    for (uint32_t pause = FIRST_PAUSE_NS;; pause = min32(pause * 2, LONGEST_PAUSE_NS)) {
        const uint64_t seen = load_relaxed(feed);
        if (feed_grant(seen) != spent)
            return is_refusal(feed_grant(seen));
        if (feed_drawn(seen) <= tickets)
            return false;
        thread_pause(pause / 2);
    }
}

DEVICE void *feed_settle(cuddev_heap *heap, uint32_t shard, uint32_t size_class, uint32_t callers,
                         uint64_t drawn)
{
    const uint32_t slots = slab_slots(heap, size_class);
    uint32_t refusals = 0;
    void *block = NULL;

    for (uint32_t lanes = callers;; drawn = feed_draw(lanes, feed_at(heap, shard, size_class))) {
        const uint32_t grant = feed_grant(drawn);
        const uint32_t ticket = feed_drawn(drawn);

        if (ticket == grant_tickets(grant, slots)) {
            const uint32_t renewed = renew(heap, shard, size_class, grant);
            if (grant_pages(renewed) != 0)
                block = page_address(heap, grant_page(renewed));
            else if (is_refusal(renewed))
                refusals = REFUSALS_TO_FAIL;
        }
        /* No lane waits before its neighbours have renewed: before sm_70 it would block them. */
        warp_sync(lanes);

        if (ticket > grant_tickets(grant, slots)) {
            refusals +=
                await_renewal(feed_at(heap, shard, size_class), grant, grant_tickets(grant, slots));
        } else if (ticket < grant_pages(grant) * slots) {
            block = fresh_slot(heap, size_class, drawn);
        } else if (ticket < grant_tickets(grant, slots)) {
            block = slab_reuse(heap, size_class, grant_shard(heap, grant));
            if (block == NULL)
                draw_rest(feed_at(heap, shard, size_class), grant, REUSE_TICKETS);
        }
        lanes = warp_ballot(lanes, block == NULL && refusals < REFUSALS_TO_FAIL);
        if ((lanes & bit(warp_lane())) == 0)
            break;
    }
    warp_sync(callers);
    return block;
}
