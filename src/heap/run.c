/*
 * A short run is taken within one chunk. A long one is tried at a cursor that moves down from the
 * top of the heap, so that rivals try different pages. Neither takes a lock. If that fails, the
 * heap is searched under one, because rivals that claim overlapping stretches all fail. The holder
 * of the lock is running, and waits for nobody who wants it.
 */
#include "run.h"

#include "feed.h"

enum {
    SHORT_RUN_SHARDS = 4,
    CHUNKS_READ_AT_ONCE = 8,
    FIRST_PAUSE_NS = 256,
    LONGEST_PAUSE_NS = 65536
};

/* Saturates above any heap's size, far enough below 2^32 that two results can be added. */
DEVICE_INLINE uint32_t pages_for(const cuddev_heap *heap, size_t bytes)
{
    const size_t last = (bytes - 1) >> heap_page_shift(heap);
    return last > GRANT_PAGE_MASK ? GRANT_PAGE_MASK + 1 : (uint32_t)last + 1;
}

DEVICE_INLINE uint32_t take_short_run(cuddev_heap *heap, uint32_t pages)
{
    uint32_t shard = thread_noise();
    for (uint32_t tried = 0; tried < min32(SHORT_RUN_SHARDS, heap_shard_count(heap)); tried++) {
        shard = set_find_shard(heap, POOL_SET, shard + 1);
        if (shard == NOT_FOUND)
            break;
        const struct page_range range =
            pool_take(heap, shard, load_relaxed(set_rows(heap, POOL_SET, shard)), pages, pages);
        if (range.count != 0)
            return range.first;
    }
    return NOT_FOUND;
}

/* The cursor is only a hint, so a lost update does no harm. `passed` gets its old value. */
DEVICE_COLD uint32_t take_at_cursor(cuddev_heap *heap, uint32_t pages, uint32_t *passed)
{
    const uint64_t above = atomic_add_relaxed(&heap_root_of(heap)->cursor, pages);
    *passed = above + pages <= page_count(heap) ? (uint32_t)above : 0;
    const uint32_t first = page_count(heap) - *passed - pages;
    return above + pages <= page_count(heap) && pool_claim(heap, first, pages) ? first : NOT_FOUND;
}

/* Whether the chunks just below `end` all have these members. The loads overlap, so it is fast. */
DEVICE_INLINE bool chunks_below_are(cuddev_heap *heap, uint32_t end, uint64_t members)
{
    if (end < CHUNKS_READ_AT_ONCE)
        return false;
    uint64_t differences = 0;
    for (uint32_t back = 1; back <= CHUNKS_READ_AT_ONCE; back++)
        differences |= load_relaxed(set_members(heap, POOL_SET, end - back)) ^ members;
    return differences == 0;
}

/* The highest `pages` free pages below chunk `end`. If there are none, the longest run's length. */
DEVICE_COLD struct page_range find_run(cuddev_heap *heap, uint32_t end, uint32_t pages)
{
    struct page_range found = {NOT_FOUND, 0};
    uint32_t length = 0;
    while (end != 0) {
        /* Outside a run it passes over full chunks, and inside a long one over free chunks. */
        const uint32_t stride = length == 0 ? 0 : CHUNKS_READ_AT_ONCE * CHUNK_PAGES;
        if (length + stride < pages &&
            chunks_below_are(heap, end, length == 0 ? 0 : ~(uint64_t)0)) {
            end -= CHUNKS_READ_AT_ONCE;
            length += stride;
            found.count = length > found.count ? length : found.count;
            continue;
        }
        end--;
        const uint64_t free_pages = load_relaxed(set_members(heap, POOL_SET, end));
        for (uint32_t left = CHUNK_PAGES; left != 0;) {
            const uint32_t stretch = leading_zeros(~(free_pages << (64 - left)));
            length += stretch;
            left -= stretch;
            if (length >= pages) {
                found.first = end * CHUNK_PAGES + left + length - pages;
                return found;
            }
            found.count = length > found.count ? length : found.count;
            if (left != 0) {
                length = 0;
                left -= min32(left, leading_zeros(free_pages << (64 - left)));
            }
        }
    }
    return found;
}

/* Tries below the pages passed, then everywhere, and last with what the feeds held. */
DEVICE_INLINE uint32_t search_locked(cuddev_heap *heap, uint32_t pages, uint32_t skip,
                                     uint64_t lock)
{
    struct heap_root *root = heap_root_of(heap);
    for (bool recalled = false;;) {
        const struct page_range found = find_run(heap, chunks_for(page_count(heap) - skip), pages);
        if (found.first != NOT_FOUND) {
            if (!pool_claim_seen(heap, found.first, pages))
                continue;
            store_relaxed(&root->cursor, page_count(heap) - found.first);
            return found.first;
        }
        if (skip != 0) {
            skip = 0;
        } else if (!recalled && set_find_shard(heap, GRANT_SET, 0) != NOT_FOUND) {
            feed_recall_all(heap);
            recalled = true;
        } else {
            store_relaxed(&root->search_verdict, lock << 24 | found.count);
            return NOT_FOUND;
        }
    }
}

/* A search that began after a thread arrived speaks for it too, so a crowd fails all at once. */
DEVICE_INLINE bool verdict_refuses(uint64_t verdict, uint64_t arrival, uint32_t pages)
{
    return verdict >> 24 > arrival && pages > (verdict & GRANT_PAGE_MASK);
}

DEVICE_COLD uint32_t search(cuddev_heap *heap, uint32_t pages, uint32_t passed, uint64_t arrival)
{
    struct heap_root *root = heap_root_of(heap);
    uint64_t tried = arrival;
    for (uint32_t pause = FIRST_PAUSE_NS;; pause = min32(pause * 2, LONGEST_PAUSE_NS)) {
        const uint64_t lock = load_relaxed(&root->search_lock);
        if (verdict_refuses(load_relaxed(&root->search_verdict), arrival, pages))
            return NOT_FOUND;
        /* Another's search may have moved the cursor to where there is room for the whole crowd. */
        if (lock / 2 != tried / 2 && pages > SHORT_RUN_PAGES) {
            const uint32_t first = take_at_cursor(heap, pages, &passed);
            if (first != NOT_FOUND)
                return first;
            tried = lock;
        }
        if (lock % 2 == 0 && atomic_replace(&root->search_lock, lock, lock + 1)) {
            const uint32_t first = search_locked(heap, pages, passed, lock + 1);
            atomic_add(&root->search_lock, 1);
            return first;
        }
        thread_pause(pause);
    }
}

/* Lanes take turns: it thins the crowd at the lock, and before sm_70 they would deadlock on it. */
DEVICE_INLINE uint32_t take_run(cuddev_heap *heap, uint32_t pages)
{
    const uint32_t lanes = warp_active();
    uint32_t passed = 0;
    uint32_t first = pages <= SHORT_RUN_PAGES ? take_short_run(heap, pages)
                                              : take_at_cursor(heap, pages, &passed);
    uint32_t turns = warp_ballot(lanes, first == NOT_FOUND);
    const uint64_t arrival = turns != 0 ? load_relaxed(&heap_root_of(heap)->search_lock) : 0;
    for (; turns != 0; turns &= turns - 1) {
        if (lowest_bit(turns) == warp_lane())
            first = search(heap, pages, passed, arrival);
        warp_sync(lanes);
    }
    return first;
}

DEVICE void *run_alloc(cuddev_heap *heap, size_t bytes, size_t alignment)
{
    const uint32_t pages = pages_for(heap, bytes);
    const uint32_t spare = pages_for(heap, alignment) - 1;
    if (pages + spare > page_count(heap))
        return NULL;
    const uint32_t taken = take_run(heap, pages + spare);
    if (taken == NOT_FOUND)
        return NULL;

    const uint32_t lead =
        (uint32_t)((0 - (uintptr_t)page_address(heap, taken)) >> heap_page_shift(heap)) & spare;
    if (spare != 0) {
        pool_give(heap, taken, lead);
        pool_give(heap, taken + lead + pages, spare - lead);
    }
    atomic_add_relaxed(page_state(heap, taken + lead), run_state(pages));
    return page_address(heap, taken + lead);
}

DEVICE bool run_resize(cuddev_heap *heap, uint32_t first, uint32_t pages, size_t bytes)
{
    const uint32_t wanted = pages_for(heap, bytes);
    if (wanted <= pages)
        pool_give(heap, first + wanted, pages - wanted);
    else if (first + wanted > page_count(heap) || !pool_claim(heap, first + pages, wanted - pages))
        return false;
    atomic_add_relaxed(page_state(heap, first), run_state(wanted) - run_state(pages));
    return true;
}

DEVICE void *run_grow_down(cuddev_heap *heap, uint32_t first, uint32_t pages, size_t bytes)
{
    const uint32_t added = pages_for(heap, bytes) - pages;
    if (added > first)
        return NULL;
    feed_recall_all(heap);
    if (!pool_claim(heap, first - added, added))
        return NULL;
    atomic_add_relaxed(page_state(heap, first), 0 - run_state(pages));
    atomic_add_relaxed(page_state(heap, first - added), run_state(pages + added));
    return page_address(heap, first - added);
}
