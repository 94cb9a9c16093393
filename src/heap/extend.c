#include "extend.h"

#include "mailbox.h"

DEVICE_INLINE uint64_t absent_in(cuddev_heap *heap, uint32_t chunk)
{
    return load_relaxed(set_members(heap, ABSENT_SET, chunk));
}

DEVICE uint32_t window_find(cuddev_heap *heap, uint32_t pages)
{
    const uint32_t count = latest_page_count(heap);
    uint32_t length = 0;
    ROLLED
    for (uint32_t chunk = 0; chunk < chunks_for(count); chunk++) {
        const uint64_t usable = load_relaxed(set_members(heap, POOL_SET, chunk)) |
                                absent_in(heap, chunk) | ~pages_in(chunk, 0, count);
        if (length + count_bits(usable & ~(usable + 1)) >= pages)
            return chunk * CHUNK_PAGES - length;
        const uint64_t starts = pages < CHUNK_PAGES ? stretch_starts(usable, pages) : 0;
        if (starts != 0)
            return chunk * CHUNK_PAGES + lowest_bit(starts);
        length = usable == UINT64_MAX ? length + CHUNK_PAGES : leading_zeros(~usable);
    }
    return chunks_for(count) * CHUNK_PAGES - length;
}

DEVICE_INLINE uint32_t end_in_extent(cuddev_heap *heap, struct page_range window)
{
    return min32(window.first + window.count, latest_page_count(heap));
}

DEVICE void window_let_go(cuddev_heap *heap, struct page_range window)
{
    const uint32_t end = end_in_extent(heap, window);
    ROLLED
    for (uint32_t chunk = window.first / CHUNK_PAGES; chunk < chunks_for(end); chunk++) {
        const uint64_t held = pages_in(chunk, window.first, end) & ~absent_in(heap, chunk);
        if (held != 0)
            set_add(heap, POOL_SET, chunk, held);
    }
}

DEVICE enum hold window_hold(cuddev_heap *heap, struct page_range window)
{
    uint32_t held = 0;
    const uint32_t end = end_in_extent(heap, window);
    ROLLED
    for (uint32_t chunk = window.first / CHUNK_PAGES; chunk < chunks_for(end); chunk++) {
        const uint64_t wanted = pages_in(chunk, window.first, end) & ~absent_in(heap, chunk);
        if (!pool_claim_in_chunk(heap, chunk, wanted)) {
            window.count = max32(chunk * CHUNK_PAGES, window.first) - window.first;
            window_let_go(heap, window);
            return HOLDS_NONE;
        }
        held += count_bits(wanted);
    }
    return held == window.count ? HOLDS_ALL : HOLDS_PART;
}

DEVICE_COLD void clear_words(uint64_t *word, const uint64_t *end)
{
    for (; word != end; word += 2)
        clear_pair(word);
}

/* New memory holds anything. The new pages begin as absent, and only then can others see them. */
DEVICE_COLD void lengthen_extent(cuddev_heap *heap, uint32_t count, uint32_t end)
{
    clear_words(&page_record_at(heap, chunks_for(end) * CHUNK_PAGES - 1)->members,
                &page_record_at(heap, chunks_for(count) * CHUNK_PAGES - 1)->members);
    if (heap_is_checked(heap))
        clear_words(ledger_word(heap, (size_t)count << heap_page_shift(heap)),
                    ledger_word(heap, (size_t)end << heap_page_shift(heap)));
    ROLLED
    for (uint32_t chunk = count / CHUNK_PAGES; chunk < chunks_for(end); chunk++)
        send_or_after_fence(set_members(heap, ABSENT_SET, chunk), pages_in(chunk, count, end));
    fence();
    ROLLED
    for (uint32_t shard = 0; shard < heap_shard_count(heap); shard++)
        store_count(&heap_shard_at(heap, shard)->page_count, end);
    store_count(&heap_root_of(heap)->page_count, end);
}

DEVICE void extend_heap(cuddev_heap *heap, uint32_t first, uint32_t end, struct page_range window)
{
    if (end > latest_page_count(heap))
        lengthen_extent(heap, latest_page_count(heap), end);
    fence();
    uint32_t present = load_count(&heap_root_of(heap)->present_pages);
    ROLLED
    for (uint32_t chunk = first / CHUNK_PAGES; chunk < chunks_for(end); chunk++) {
        uint64_t arrivals = absent_in(heap, chunk) & pages_in(chunk, first, end);
        send_and(set_members(heap, ABSENT_SET, chunk), ~arrivals);
        present += count_bits(arrivals);
        if (chunk >= window.first / CHUNK_PAGES)
            arrivals &= ~pages_in(chunk, window.first, window.first + window.count);
        send_or_after_fence(set_members(heap, POOL_SET, chunk), arrivals);
    }
    pool_list_chunks(heap, first, end);

    struct heap_root *root = heap_root_of(heap);
    store_relaxed(&root->cursor, latest_page_count(heap) - end);
    store_count(&root->ask_at, ask_point(root, present));
    fence();
    store_count(&root->present_pages, present);
}
