/* A short run is taken within one chunk, and a long one at the cursor. Neither takes a lock. */
#include "run.h"

#include "demand.h"
#include "recall.h"
#include "take.h"

enum { SHORT_RUN_SHARDS = 4 };

/* Saturates above any heap's size, far enough below 2^32 that two results can be added. */
DEVICE_INLINE uint32_t pages_for(const cuddev_heap *heap, size_t bytes)
{
    const size_t last = (bytes - 1) >> heap_page_shift(heap);
    return last > GRANT_PAGE_MASK ? GRANT_PAGE_MASK + 1 : (uint32_t)last + 1;
}

DEVICE_INLINE uint32_t take_short_run(cuddev_heap *heap, uint32_t pages)
{
    uint32_t shard = random_shard(heap);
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

/* Lanes take turns: it thins the crowd at the lock, and before sm_70 they would deadlock on it. */
DEVICE_INLINE uint32_t take_run(cuddev_heap *heap, uint32_t pages, uint32_t lanes)
{
    const bool may_fit = pages <= page_count(heap);
    uint32_t passed = 0, first = NOT_FOUND;
    if (may_fit)
        first = pages <= SHORT_RUN_PAGES ? take_short_run(heap, pages)
                                         : search_at_cursor(heap, pages, &passed);
    uint32_t turns = warp_ballot(lanes, may_fit && first == NOT_FOUND);
    const uint64_t arrival = turns != 0 ? load_relaxed(&heap_root_of(heap)->search_lock) : 0;
    for (; turns != 0; turns &= turns - 1) {
        if (lowest_bit(turns) == warp_lane())
            first = search_everywhere(heap, pages, passed, arrival);
        warp_sync(lanes);
    }
    return first;
}

/* It begins with a search of its own, which spares the first one the cost of a mark. */
DEVICE_COLD uint32_t await_run(cuddev_heap *heap, uint32_t pages, uint32_t callers)
{
    uint32_t first = NOT_FOUND;
    for (uint32_t lanes = callers; (lanes & bit(warp_lane())) != 0;) {
        const uint32_t mark = demand_mark(heap);
        first = take_run(heap, pages, lanes);
        if (first == NOT_FOUND)
            first = demand_pages(heap, pages, mark);
        lanes = warp_ballot(lanes, first == SEARCH_AGAIN);
    }
    warp_sync(callers);
    return first;
}

DEVICE void *run_alloc(cuddev_heap *heap, size_t bytes, size_t alignment)
{
    const uint32_t pages = pages_for(heap, bytes);
    const uint32_t spare = pages_for(heap, alignment) - 1;
    const uint32_t lanes = warp_active();
    uint32_t taken = take_run(heap, pages + spare, lanes);
    const uint32_t waiters = warp_ballot(lanes, taken == NOT_FOUND && is_on_demand(heap));
    if ((waiters & bit(warp_lane())) != 0)
        taken = await_run(heap, pages + spare, waiters);
    if (taken == NOT_FOUND)
        return NULL;

    const uint32_t lead =
        (uint32_t)((0 - (uintptr_t)page_address(heap, taken)) >> heap_page_shift(heap)) & spare;
    if (spare != 0) {
        pool_give(heap, taken, lead);
        pool_give(heap, taken + lead + pages, spare - lead);
    }
    atomic_add_relaxed(page_state(heap, taken + lead), run_state(pages));
    count_and_ask_ahead(heap, taken + lead, pages);
    return page_address(heap, taken + lead);
}

DEVICE void *run_alloc_or_refuse(cuddev_heap *heap, size_t bytes)
{
    void *block = run_alloc(heap, bytes, BLOCK_ALIGNMENT);
    return block != NULL ? block : refuse(heap, bytes);
}

DEVICE bool run_resize(cuddev_heap *heap, uint32_t first, uint32_t pages, size_t bytes)
{
    const uint32_t wanted = pages_for(heap, bytes);
    if (wanted <= pages)
        pool_release(heap, first + wanted, pages - wanted);
    else if (first + wanted <= latest_page_count(heap) &&
             pool_claim(heap, first + pages, wanted - pages))
        count_and_ask_ahead(heap, first + pages, wanted - pages);
    else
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
    count_and_ask_ahead(heap, first - added, added);
    atomic_add_relaxed(page_state(heap, first), 0 - run_state(pages));
    atomic_add_relaxed(page_state(heap, first - added), run_state(pages + added));
    return page_address(heap, first - added);
}
