#include "feed.h"

enum {
    /* The first refusal that a thread sees may rest on a search from before it asked. */
    REFUSALS_TO_FAIL = 2,
    FIRST_PAUSE_NS = 256,
    LONGEST_PAUSE_NS = 1024,
    /* Those who wait are a sample of a crowd, so a grant is for several times as many. */
    GRANT_MARGIN = 8,
    /* With this many waiting, a feed is in steady use, and its grants double up to a limit. */
    BUSY_TICKETS = 8,
    LONGEST_DOUBLED_GRANT = 16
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
    const uint32_t ticket = draw_rest(feed, grant, grant_pages(grant) * slots);
    if (ticket == NOT_FOUND)
        return;
    const uint32_t begun = (ticket + slots - 1) / slots;
    pool_give(heap, grant_page(grant) + begun, grant_pages(grant) - begun);
    if (ticket % slots != 0)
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
 * class may leave about one page in 40 partly used before it must reuse them. One row stands for
 * all.
 */
DEVICE_COLD bool must_reuse(cuddev_heap *heap, uint32_t size_class, uint32_t shard, uint64_t rows)
{
    const uint32_t allowed = heap_shard_count(heap) > 1 ? 24 : 1;
    const uint32_t chunk = heap_chunk_in(heap, shard, random_bit(rows, thread_noise()));
    const uint64_t members = load_relaxed(set_members(heap, size_class, chunk));
    /* A slab that closed just as it was being listed stays in the set. */
    const uint64_t listed = members & ~load_relaxed(set_members(heap, POOL_SET, chunk));
    /* Closing leaves an emptied chunk listed, because mostly it is about to be filled again. */
    if (members == 0)
        set_prune(heap, size_class, chunk);
    return count_bits(listed) * count_bits(rows) > allowed;
}

DEVICE_INLINE uint32_t pages_to_grant(const cuddev_heap *heap, uint32_t slots, uint32_t spent,
                                      uint32_t waiting)
{
    const uint32_t needed =
        (min32(waiting, slots * CHUNK_PAGES) * GRANT_MARGIN + slots - 1) / slots;
    const uint32_t doubled =
        waiting >= BUSY_TICKETS ? min32(2 * grant_pages(spent), LONGEST_DOUBLED_GRANT) : 0;
    /* A heap of one shard is small, and a few feeds could hold it all. */
    return min32(needed > doubled ? needed : doubled,
                 heap_shard_count(heap) > 1 ? CHUNK_PAGES : LONGEST_DOUBLED_GRANT);
}

/* Each grant comes from the next shard, so the heap fills evenly from its low end. */
DEVICE_INLINE uint32_t next_grant(cuddev_heap *heap, uint32_t size_class, const uint64_t *feed,
                                  uint32_t spent)
{
    uint32_t shard = heap_shard_of(heap, grant_shard(heap, spent) + 1);
    for (bool recalled = false;;) {
        const uint64_t listed_rows = load_relaxed(set_rows(heap, size_class, shard));
        const uint64_t free_rows = load_relaxed(set_rows(heap, POOL_SET, shard));
        const uint32_t drawn = feed_drawn(load_relaxed(feed));
        if (listed_rows != 0 && must_reuse(heap, size_class, shard, listed_rows))
            return grant_of(shard * CHUNK_PAGES, 0) | GRANT_REUSE;

        const uint32_t slots = slab_slots(heap, size_class);
        const struct page_range pages =
            pool_take(heap, shard, free_rows, 1,
                      pages_to_grant(heap, slots, spent, drawn - grant_tickets(spent, slots)));
        if (pages.count != 0)
            return grant_of(pages.first, pages.count);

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
    if (fresh)
        slab_open(heap, size_class, grant_page(grant));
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

/* Slot `number` of the new slabs that start at page `first`. */
DEVICE_INLINE void *take_slot(cuddev_heap *heap, uint32_t size_class, uint32_t first,
                              uint32_t number)
{
    const uint32_t slots = slab_slots(heap, size_class);
    const uint32_t index = small_quotient(number, slots);
    if (number == index * slots)
        slab_open(heap, size_class, first + index);
    return slot_address(heap, size_class, first + index, number - index * slots);
}

DEVICE_INLINE uint64_t draw_again(cuddev_heap *heap, uint32_t shard, uint32_t size_class,
                                  uint32_t lanes)
{
    uint64_t *feed = feed_at(heap, shard, size_class);
    return feed_draw(lanes, warp_match(lanes, (uintptr_t)feed), feed);
}

DEVICE_OUTLINE void *feed_settle(cuddev_heap *heap, uint32_t shard, uint32_t size_class,
                                 uint32_t callers, uint64_t drawn)
{
    const uint32_t slots = slab_slots(heap, size_class);
    uint32_t refusals = 0;
    void *block = NULL;

    for (uint32_t lanes = callers;;) {
        const uint32_t grant = feed_grant(drawn);
        const uint32_t ticket = feed_drawn(drawn);

        /* A renewer may wait for a slab to open, so its neighbours open theirs first. */
        if (ticket < grant_pages(grant) * slots)
            block = take_slot(heap, size_class, grant_page(grant), ticket);
        warp_sync(lanes);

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
        } else if (block == NULL && ticket < grant_tickets(grant, slots)) {
            block = slab_reuse(heap, size_class, grant_shard(heap, grant));
            if (block == NULL)
                draw_rest(feed_at(heap, shard, size_class), grant, REUSE_TICKETS);
        }
        lanes = warp_ballot(lanes, block == NULL && refusals < REFUSALS_TO_FAIL);
        if ((lanes & bit(warp_lane())) == 0)
            break;
        drawn = draw_again(heap, shard, size_class, lanes);
    }
    warp_sync(callers);
    return block;
}

DEVICE_COLD uint32_t search_for_slabs(cuddev_heap *heap, uint32_t size_class, uint32_t most)
{
    const uint32_t shard = heap_shard_of(heap, thread_noise());
    const uint64_t listed_rows = load_relaxed(set_rows(heap, size_class, shard));
    const uint64_t free_rows = load_relaxed(set_rows(heap, POOL_SET, shard));
    if (listed_rows != 0 && must_reuse(heap, size_class, shard, listed_rows))
        return 0;
    const struct page_range pages = pool_take(heap, shard, free_rows, 1, most);
    return grant_of(pages.first, pages.count);
}

/* Returns them as a grant, which is empty if freed slots should be used instead. */
DEVICE_INLINE uint32_t take_slabs(cuddev_heap *heap, uint32_t size_class, uint32_t most)
{
    const uint32_t shard = heap_shard_of(heap, thread_noise());
    const uint32_t turn = pool_draw_turn(heap, shard, most);
    const uint64_t free_rows = load_relaxed(set_rows(heap, POOL_SET, shard));
    if (load_relaxed(set_rows(heap, size_class, shard)) == 0) {
        const struct page_range pages = pool_take_in_turn(heap, shard, free_rows, turn, most);
        if (pages.count != 0)
            return grant_of(pages.first, pages.count);
    }
    return search_for_slabs(heap, size_class, most);
}

DEVICE_COLD void *serve_from_feeds(cuddev_heap *heap, uint32_t size_class, uint32_t lanes)
{
    const uint32_t shard = heap_shard_of(heap, multiprocessor_id());
    return feed_settle(heap, shard, size_class, lanes, draw_again(heap, shard, size_class, lanes));
}

/* Lanes that fill whole slabs take them from the pool, because renewals could not keep up. */
DEVICE void *feed_bypass(cuddev_heap *heap, uint32_t size_class, uint32_t callers, uint32_t group)
{
    uint32_t taken = 0;
    if (warp_rank(group) == 0 && count_bits(group) >= slab_slots(heap, size_class))
        taken = take_slabs(heap, size_class,
                           small_quotient(count_bits(group), slab_slots(heap, size_class)));
    warp_sync(callers);
    taken = warp_read32(callers, taken, lowest_bit(group));
    const uint32_t slots = slab_slots(heap, size_class),
                   index = small_quotient(warp_rank(group), slots);
    const uint32_t page = grant_page(taken) + index, slot = warp_rank(group) - index * slots;
    const bool served = index < grant_pages(taken);
    if (served && slot == 0)
        atomic_add_relaxed(page_state(heap, page), slab_state(heap, size_class));
    const uint32_t others = warp_ballot(callers, !served);
    return served ? slot_address(heap, size_class, page, slot)
                  : serve_from_feeds(heap, size_class, others);
}
