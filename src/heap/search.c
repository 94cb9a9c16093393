#include "search.h"

#include "recall.h"
#include "scan.h"

enum { CHUNKS_PROBED = 16, FIRST_PAUSE_NS = 256, LONGEST_PAUSE_NS = 65536 };

/* The cursor is only a hint, so a lost update does no harm. */
DEVICE_OUTLINE uint32_t search_at_cursor(cuddev_heap *heap, uint32_t pages, uint32_t *passed)
{
    const uint32_t count = latest_page_count(heap);
    const uint64_t above = atomic_add_relaxed(&heap_root_of(heap)->cursor, pages);
    *passed = above + pages <= count ? (uint32_t)above : 0;
    const uint32_t first = count - *passed - pages;
    return above + pages <= count && pool_claim(heap, first, pages) ? first : NOT_FOUND;
}

/* Below the pages that the cursor had passed, and then among those. */
DEVICE_INLINE uint32_t find_run_from(cuddev_heap *heap, uint32_t passed, uint32_t pages)
{
    const uint32_t middle = chunks_for(latest_page_count(heap) - passed);
    const uint32_t first = scan_for_run(heap, 0, middle, pages);
    if (first != NOT_FOUND || passed == 0)
        return first;
    const uint32_t floor = middle - min32(middle, chunks_for(pages));
    return scan_for_run(heap, floor, chunks_for(latest_page_count(heap)), pages);
}

DEVICE_COLD uint32_t search_locked(cuddev_heap *heap, uint32_t pages, uint32_t passed,
                                   uint64_t lock)
{
    struct heap_root *root = heap_root_of(heap);
    for (bool recalled = false;;) {
        const uint64_t mark = recall_mark(heap);
        const uint32_t first = find_run_from(heap, passed, pages);
        if (first != NOT_FOUND) {
            if (!pool_claim_seen(heap, first, pages))
                continue;
            store_relaxed(&root->cursor, latest_page_count(heap) - first);
            return first;
        }
        if (!recalled)
            feed_recall_all(heap);
        if (recalled || !recalled_since(heap, mark)) {
            store_relaxed(&root->search_verdict, lock << 24 | (pages - 1));
            return NOT_FOUND;
        }
        recalled = true;
    }
}

/* Looks in a few chunks at random. It does not cut into a stretch that goes on above them. */
DEVICE_COLD uint32_t probe(cuddev_heap *heap, uint32_t pages)
{
    const uint32_t chunks = chunks_for(latest_page_count(heap));
    if (chunks <= CHUNKS_PROBED || pages > CHUNKS_PROBED / 2 * CHUNK_PAGES)
        return NOT_FOUND;
    const uint32_t floor = thread_noise() % (chunks - CHUNKS_PROBED);
    const uint32_t end = floor + CHUNKS_PROBED;
    const uint32_t first = scan_for_run(heap, floor, end, pages);
    if (first == NOT_FOUND || first + pages == end * CHUNK_PAGES)
        return NOT_FOUND;
    return pool_claim_seen(heap, first, pages) ? first : NOT_FOUND;
}

/* A search that began after a thread arrived speaks for it too, so a crowd fails all at once. */
DEVICE_INLINE bool verdict_refuses(uint64_t verdict, uint64_t arrival, uint32_t pages)
{
    return verdict >> 24 > arrival && pages > (verdict & GRANT_PAGE_MASK);
}

DEVICE_OUTLINE uint32_t search_everywhere(cuddev_heap *heap, uint32_t pages, uint32_t passed,
                                          uint64_t arrival)
{
    struct heap_root *root = heap_root_of(heap);
    uint64_t tried = arrival;
    for (uint32_t pause = FIRST_PAUSE_NS;; pause = min32(pause + pause / 2, LONGEST_PAUSE_NS)) {
        const uint64_t lock = load_relaxed(&root->search_lock);
        if (verdict_refuses(load_relaxed(&root->search_verdict), arrival, pages))
            return NOT_FOUND;
        /* Another's search may have moved the cursor to where there is room for the whole crowd. */
        if (lock / 2 != tried / 2 && pages > SHORT_RUN_PAGES) {
            const uint32_t first = search_at_cursor(heap, pages, &passed);
            if (first != NOT_FOUND)
                return first;
            tried = lock;
        }
        if (lock % 2 == 0 && atomic_replace(&root->search_lock, lock, lock + 1)) {
            /* Short runs do not try the cursor, but need not pass over what the last search did. */
            if (pages <= SHORT_RUN_PAGES)
                passed = (uint32_t)min64(load_relaxed(&root->cursor), latest_page_count(heap));
            const uint32_t first = search_locked(heap, pages, passed, lock + 1);
            atomic_add(&root->search_lock, 1);
            return first;
        }
        const uint32_t first = probe(heap, pages);
        if (first != NOT_FOUND)
            return first;
        thread_pause(pause);
    }
}
