/* Runs: blocks of more than half a page, which take whole adjacent pages. */
#ifndef CUDDEV_HEAP_RUN_H
#define CUDDEV_HEAP_RUN_H

#include "search.h"

/* The alignment is a power of two. */
DEVICE void *run_alloc(cuddev_heap *heap, size_t bytes, size_t alignment);

/* The same with no alignment, for a call that has failed if this does. */
DEVICE void *run_alloc_or_refuse(cuddev_heap *heap, size_t bytes);

/* Resizes the run of `pages` at `first` in place. Shrinking always succeeds. */
DEVICE bool run_resize(cuddev_heap *heap, uint32_t first, uint32_t pages, size_t bytes);

/* Grows the run into the free pages below it, and returns its new start, or NULL. */
DEVICE void *run_grow_down(cuddev_heap *heap, uint32_t first, uint32_t pages, size_t bytes);

DEVICE_INLINE void raise_cursor(cuddev_heap *heap, uint32_t free_end)
{
    uint64_t *cursor = &heap_root_of(heap)->cursor;
    const uint32_t above = page_count(heap) - free_end;
    if (above < load_relaxed(cursor))
        store_relaxed(cursor, above);
}

/* The caller has counted the run as one freed slot, before it knew what the page was. */
DEVICE_INLINE void run_free(cuddev_heap *heap, uint32_t first, uint32_t pages)
{
    send_add(page_state(heap, first), 0 - run_state(pages) - ONE_FREED_SLOT);
    usage_count_given(heap, first, pages);
    if (first / CHUNK_PAGES != (first + pages - 1) / CHUNK_PAGES)
        pool_give_inline(heap, first, first + pages);
    else if (atomic_or(set_members(heap, POOL_SET, first / CHUNK_PAGES),
                       bit_range(first % CHUNK_PAGES, pages)) == 0)
        set_list_chunk_inline(heap, POOL_SET, first / CHUNK_PAGES);
    if (pages > SHORT_RUN_PAGES)
        raise_cursor(heap, first + pages);
}

#endif
