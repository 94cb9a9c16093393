#include "grant.h"

#include "take.h"

enum {
    /* Those who wait are a sample of a crowd, so a grant is for many times as many. */
    GRANT_MARGIN = 16,
    /* One in so many of a shard's free pages may go to a feed beyond what is waited for. */
    SPARE_SHARE = 12,
    /* And one in so many may lie partly used in a class, up to a limit. */
    LISTED_SHARE = 32,
    MOST_LISTED_SLABS = 24,
    /* For a crowd there may be more: several for each slab that it needs, up to this share. */
    CROWD_FACTOR = 8,
    CROWD_SHARE = 8,
    /* One slab with more slots serves enough of a crowd to be worth a renewal. */
    MOST_SELF_SERVED_SLOTS = 64,
    /* Only about this many shards have multiprocessors. */
    BUSY_SHARDS = 128,
    /* Enough for a page in every feed of those. With fewer, a shard needs so many for its own. */
    PAGES_FOR_ALL_FEEDS = 2 * BUSY_SHARDS * CLASS_COUNT,
    FEWEST_PAGES_IN_SHARD = 512,
    /* A heap on demand with so many pages is generous, and lets a class keep so many slabs listed.
     */
    FEWEST_GENEROUS_PAGES = 8192,
    GENEROUS_LISTED_SLABS = 8,
    /* With this many waiting, a feed is in steady use, and its grants double up to a limit. */
    BUSY_TICKETS = 8,
    LONGEST_DOUBLED_GRANT = 32,
    /* How often to look again for what other threads are recalling. */
    MOST_LOOKS = 64,
    PAUSE_BETWEEN_LOOKS_NS = 1024
};

/* The slabs of a class that have freed slots in a shard, as far as one of its rows tells. */
struct listed {
    uint32_t slabs;
    /* Closing leaves an emptied chunk listed, because mostly it is about to be filled again. */
    uint32_t stale_chunk;
};

DEVICE_INLINE struct listed sample_listed(cuddev_heap *heap, uint32_t size_class, uint32_t shard,
                                          uint64_t rows)
{
    struct listed seen = {0, NOT_FOUND};
    if (rows == 0)
        return seen;
    const uint32_t chunk = heap_chunk_in(heap, shard, random_bit(rows, thread_noise()));
    const uint64_t members = load_relaxed(set_members(heap, size_class, chunk));
    /* A slab that closed just as it was being listed stays in the set. */
    const uint64_t closed = load_relaxed(set_members(heap, POOL_SET, chunk));
    seen.slabs = count_bits(members & ~closed) * count_bits(rows);
    if (members == 0)
        seen.stale_chunk = chunk;
    return seen;
}

/* How many shards should have feeds of their own. It is a power of two. */
DEVICE_INLINE uint32_t serving_shards(const cuddev_heap *heap, struct vacancy room)
{
    if (room.free_pages >= PAGES_FOR_ALL_FEEDS)
        return heap_shard_count(heap);
    const uint32_t affordable = room.pages / FEWEST_PAGES_IN_SHARD;
    return min32((uint32_t)bit(highest_bit(affordable | 1)), heap_shard_count(heap));
}

/*
 * A heap that grows by itself is always fairly full, so sparing its pages would keep it slow for
 * good. But growth can fail, and then a small heap would lack the pages that its feeds have begun.
 */
DEVICE_INLINE bool is_generous(cuddev_heap *heap, struct vacancy room)
{
    const bool can_grow = load_cached_count(&heap_root_of(heap)->ask_at) != NEVER_ASK;
    return can_grow && room.pages >= FEWEST_GENEROUS_PAGES;
}

DEVICE_INLINE uint32_t spare_pages(struct vacancy room, uint32_t serving_shards)
{
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): at least one shard serves
    return (room.free_pages >> highest_bit(min32(serving_shards, BUSY_SHARDS))) / SPARE_SHARE;
}

/*
 * Otherwise a few survivors in each slab would pin the whole heap. But a crowd that needs many more
 * pages than are listed would only fight over them.
 */
DEVICE_INLINE bool must_reuse(cuddev_heap *heap, uint32_t listed_slabs, struct vacancy room,
                              uint32_t needed)
{
    const uint32_t free_pages = room.free_pages >> highest_bit(shards_with_pages(heap) | 1);
    const uint32_t at_rest = min32(free_pages / LISTED_SHARE, MOST_LISTED_SLABS);
    const uint32_t for_crowd = min32(free_pages / CROWD_SHARE, CROWD_FACTOR * (needed - 1));
    return listed_slabs > at_rest + for_crowd;
}

DEVICE_INLINE uint32_t reuse_grant(uint32_t shard)
{
    return grant_of_kind(GRANT_REUSE, shard);
}

DEVICE_INLINE uint32_t source_of(const cuddev_heap *heap, uint32_t grant)
{
    return grant_pages(grant) != 0 ? chunk_shard(heap, grant_page(grant) / CHUNK_PAGES)
                                   : grant_shard(heap, grant);
}

DEVICE_INLINE uint32_t pages_wanted(uint32_t slots, uint32_t spent, uint32_t waiting)
{
    const uint32_t with_margin = small_quotient(waiting * GRANT_MARGIN + slots - 1, slots);
    if (waiting < BUSY_TICKETS)
        return with_margin;
    return max32(with_margin, min32(2 * grant_pages(spent), LONGEST_DOUBLED_GRANT));
}

/* What a shard of the pool should give a spent feed. */
struct plan {
    uint64_t free_rows;
    uint32_t needed, most; /* pages: for those who wait, and with a margin */
    uint32_t stale_chunk, serving_shards;
    bool reuses, is_short;
};

DEVICE_INLINE struct plan plan_grant(cuddev_heap *heap, uint32_t shard, uint32_t size_class,
                                     const uint64_t *feed, uint32_t spent)
{
    struct plan plan;
    const uint64_t listed_rows = load_relaxed(set_rows(heap, size_class, shard));
    plan.free_rows = load_relaxed(set_rows(heap, POOL_SET, shard));
    const uint32_t drawn = feed_drawn(load_relaxed(feed));
    const struct vacancy room = usage_room(heap);
    const struct listed seen = sample_listed(heap, size_class, shard, listed_rows);
    const uint32_t slots = slab_slots(heap, size_class);
    const uint32_t waiting = min32(drawn - grant_tickets(spent, slots), slots * CHUNK_PAGES);
    plan.needed = small_quotient(waiting + slots - 1, slots);

    const bool generous = is_generous(heap, room), is_busy = waiting >= BUSY_TICKETS;
    const bool earns_own_feed = generous && (is_busy || grant_tickets(spent, slots) != 0);
    plan.serving_shards = earns_own_feed ? heap_shard_count(heap) : serving_shards(heap, room);
    const uint32_t spare =
        max32(spare_pages(room, plan.serving_shards), generous && is_busy ? plan.needed : 0);
    const uint32_t affordable = min32(plan.needed + spare, CHUNK_PAGES);
    plan.most = min32(pages_wanted(slots, spent, waiting), affordable);
    const bool lists_few = seen.slabs <= GENEROUS_LISTED_SLABS + 2 * (plan.needed - 1);
    plan.reuses = must_reuse(heap, seen.slabs, room, plan.needed) && !(generous && lists_few);
    plan.is_short = is_short_of_pages(room);
    plan.stale_chunk = seen.stale_chunk;
    return plan;
}

/* A grant from a shard that may have only short stretches of free pages, or 0. */
DEVICE_COLD uint32_t grant_from_scraps(cuddev_heap *heap, uint32_t shard, uint32_t size_class,
                                       const uint64_t *feed, uint32_t spent)
{
    const struct plan plan = plan_grant(heap, shard, size_class, feed, spent);
    if (plan.reuses)
        return reuse_grant(shard);
    const bool serves_itself = plan.needed > 2 && plan.free_rows != 0 &&
                               slab_slots(heap, size_class) <= MOST_SELF_SERVED_SLOTS;
    const uint32_t least = serves_itself ? (plan.needed + 1) / 2 : 1;
    const struct page_range pages = pool_take(heap, shard, plan.free_rows, least, plan.most);
    if (pages.count != 0)
        return grant_of(pages.first, pages.count);
    return serves_itself ? grant_of_kind(GRANT_SELF_SERVICE, shard) : 0;
}

/* A grant from anywhere, with what other feeds hold and then growth as last resorts; or a refusal.
 */
DEVICE_COLD uint32_t grant_from_anywhere(cuddev_heap *heap, uint32_t with_pages,
                                         uint32_t size_class, const uint64_t *feed, uint32_t spent)
{
    for (uint32_t looks = 0;;) {
        const uint32_t grant = with_pages != NOT_FOUND
                                   ? grant_from_scraps(heap, with_pages, size_class, feed, spent)
                                   : 0;
        if (grant != 0)
            return grant;
        const uint32_t present = demand_mark(heap);
        const uint64_t mark = recall_mark(heap);
        const uint32_t with_slots = set_find_shard(heap, size_class, random_shard(heap));
        with_pages = set_find_shard(heap, POOL_SET, random_shard(heap));
        if (with_pages != NOT_FOUND)
            continue;
        if (with_slots != NOT_FOUND)
            return reuse_grant(with_slots);
        if (feed_recall_some(heap))
            continue;
        if (looks < MOST_LOOKS && recalled_since(heap, mark)) {
            thread_pause(PAUSE_BETWEEN_LOOKS_NS);
            looks++;
        } else if (demand_pages(heap, 0, present) == NOT_FOUND) {
            break;
        }
    }
    /* Those who wait can tell a refusal from the one before it. */
    return grant_of_kind(GRANT_REFUSAL, spent + 1);
}

DEVICE_INLINE uint32_t next_grant(cuddev_heap *heap, uint32_t feed_shard, uint32_t size_class,
                                  uint32_t spent, uint32_t *stale_chunk)
{
    /* Each grant comes from the next shard, so the heap fills evenly from its low end. */
    uint32_t shard = heap_shard_of(heap, source_of(heap, spent) + 1);
    if (shard >= shards_with_pages(heap))
        shard = random_shard(heap);
    const struct plan plan =
        plan_grant(heap, shard, size_class, feed_at(heap, feed_shard, size_class), spent);
    *stale_chunk = plan.stale_chunk;
    if (feed_shard >= plan.serving_shards)
        return grant_of_kind(GRANT_FORWARD, feed_shard & (plan.serving_shards - 1));
    if (plan.reuses)
        return reuse_grant(shard);
    const uint32_t with_slots = plan.is_short ? set_find_shard(heap, size_class, shard) : NOT_FOUND;
    if (with_slots != NOT_FOUND)
        return reuse_grant(with_slots);
    bool emptied;
    const struct page_range pages =
        take_lowest(heap, shard, plan.free_rows, (plan.most + 1) / 2, plan.most, &emptied);
    if (pages.count != 0)
        return grant_of(pages.first, pages.count);
    heap = handle_anew(heap);
    return grant_from_anywhere(heap, shard, size_class, feed_at(heap, feed_shard, size_class),
                               spent);
}

DEVICE uint32_t grant_renew(cuddev_heap *heap, uint32_t shard, uint32_t size_class, uint32_t spent)
{
    uint32_t stale_chunk;
    const uint32_t grant = next_grant(heap, shard, size_class, spent, &stale_chunk);
    const struct page_range pages = {grant_page(grant), grant_pages(grant)};
    heap = handle_anew(heap);
    size_class = value_anew(size_class);
    if (pages.count == 0) {
        atomic_swap(feed_at(heap, shard, size_class), grant);
        return grant;
    }
    slab_open(heap, size_class, pages.first);
    atomic_swap(feed_at(heap, shard, size_class), ONE_TICKET + grant);
    count_and_ask_ahead(heap, pages.first, pages.count);
    set_list_row_inline(heap, GRANT_SET, shard, size_class);
    pool_tidy(heap, pages.first / CHUNK_PAGES, 0);
    if (stale_chunk != NOT_FOUND)
        set_prune(heap, size_class, stale_chunk);
    return grant;
}

DEVICE struct page_range grant_search_for_slabs(cuddev_heap *heap, uint32_t size_class,
                                                uint32_t most)
{
    const uint32_t shard = random_shard(heap);
    const uint64_t listed_rows = load_relaxed(set_rows(heap, size_class, shard));
    const uint64_t free_rows = load_relaxed(set_rows(heap, POOL_SET, shard));
    const struct page_range none = {0, 0};
    const struct listed seen = sample_listed(heap, size_class, shard, listed_rows);
    if (seen.slabs != 0 && must_reuse(heap, seen.slabs, usage_room(heap), CHUNK_PAGES))
        return none;
    if (seen.stale_chunk != NOT_FOUND)
        set_prune(heap, size_class, seen.stale_chunk);
    return pool_take(heap, shard, free_rows, 1, most);
}

DEVICE void *grant_own_slab(cuddev_heap *heap, uint32_t size_class)
{
    const uint32_t shard = set_find_shard(heap, POOL_SET, random_shard(heap));
    if (shard == NOT_FOUND)
        return NULL;
    const struct page_range pages =
        pool_take(heap, shard, load_relaxed(set_rows(heap, POOL_SET, shard)), 1, 1);
    if (pages.count == 0)
        return NULL;
    slab_open(heap, size_class, pages.first);
    slab_free_tail(heap, size_class, pages.first, 1);
    count_and_ask_ahead(heap, pages.first, 1);
    return page_address(heap, pages.first);
}
