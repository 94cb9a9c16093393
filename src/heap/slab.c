#include "slab.h"

DEVICE_INLINE uint32_t slab_bitmap_words(const cuddev_heap *heap, uint32_t size_class)
{
    return (slab_slots(heap, size_class) + 63) / 64;
}

DEVICE void slab_open_with_bitmap(cuddev_heap *heap, uint32_t size_class, uint32_t page)
{
    uint64_t *bitmap = slab_bitmap(heap, size_class, page);
    const uint32_t strips = (slab_slots(heap, size_class) + STRIP_BITS - 1) / STRIP_BITS;
    for (uint32_t word = 0; word < strips * STRIP_WORDS; word += 2)
        clear_pair(&bitmap[word]);
    atomic_add(page_state(heap, page), slab_state(heap, size_class));
}

DEVICE_INLINE bool has_freed_slot(uint64_t state, uint32_t size_class)
{
    return state_class(state) == size_class && state_freed(state) > 0;
}

/*
 * Takes a page out of its class's set: clear, then look again. The look is an addition, so a count
 * that it misses acquires from it, and that thread lists the page after this clearing.
 */
DEVICE_COLD void unlist(cuddev_heap *heap, uint32_t size_class, uint32_t page)
{
    const uint32_t chunk = page / CHUNK_PAGES;
    const uint64_t member = bit(page % CHUNK_PAGES);
    const uint64_t members = atomic_and(set_members(heap, size_class, chunk), ~member);
    if ((members & member) == 0)
        return;
    if (has_freed_slot(atomic_add(page_state(heap, page), 0), size_class))
        set_add(heap, size_class, chunk, member);
    else if (members == member)
        set_prune(heap, size_class, chunk);
}

/* For one thread, whose slots have their bits. If it undoes a mistake, the page may be anything. */
DEVICE_COLD void count_freed(cuddev_heap *heap, uint32_t page, uint32_t count)
{
    const uint64_t state =
        atomic_add(page_state(heap, page), count * ONE_FREED_SLOT) + count * ONE_FREED_SLOT;
    const uint32_t size_class = state_class(state);
    if (size_class == NOT_FOUND || state_freed(state) <= 0)
        return;
    const bool closed = slab_try_to_close(page_state(heap, page), state, (uint32_t)state);
    if (closed)
        slab_drain(slab_bitmap(heap, size_class, page), state_slots(state), 0, 1);
    if (closed || (uint32_t)state_freed(state) <= count)
        slab_file(heap, page, (uint32_t)state, closed ? RETURN : LIST);
}

DEVICE void slab_free_tail(cuddev_heap *heap, uint32_t size_class, uint32_t page, uint32_t first)
{
    const uint32_t end = slab_slots(heap, size_class);
    page_await_open(heap, page);
    fence();
    for (uint32_t slot = first; slot < end; slot += 64 - slot % 64)
        atomic_or_after_fence(slab_bitmap(heap, size_class, page) + slot / 64,
                              bit_range(slot % 64, min32(end - slot, 64)));
    count_freed(heap, page, end - first);
}

/* For a caller that has uncounted a slot. It loses a bit only to a thread that then is done. */
DEVICE_INLINE uint32_t claim_slot(uint64_t *bitmap, uint32_t words)
{
    for (uint32_t word = thread_noise() % words;; word = word + 1 == words ? 0 : word + 1) {
        for (uint64_t freed = load_relaxed(&bitmap[word]); freed != 0;) {
            const uint32_t index = random_bit(freed, thread_noise());
            freed = atomic_and_acquire(&bitmap[word], ~bit(index));
            if ((freed & bit(index)) != 0)
                return word * 64 + index;
        }
    }
}

DEVICE_INLINE uint32_t pick_listed_page(cuddev_heap *heap, uint32_t size_class, uint32_t shard)
{
    for (;;) {
        const uint64_t rows = load_relaxed(set_rows(heap, size_class, shard));
        if (rows == 0)
            return NOT_FOUND;
        const uint32_t chunk = heap_chunk_in(heap, shard, random_bit(rows, thread_noise()));
        const uint64_t members = load_relaxed(set_members(heap, size_class, chunk));
        if (members != 0)
            return chunk * CHUNK_PAGES + random_bit(members, thread_noise());
        set_prune(heap, size_class, chunk);
    }
}

DEVICE void *slab_reuse(cuddev_heap *heap, uint32_t size_class, uint32_t shard)
{
    for (;;) {
        const uint32_t page = pick_listed_page(heap, size_class, shard);
        if (page == NOT_FOUND)
            return NULL;
        const uint64_t before = atomic_add_acquire(page_state(heap, page), 0 - ONE_FREED_SLOT);
        const bool reserved = has_freed_slot(before, size_class);
        if (!reserved)
            count_freed(heap, page, 1);
        if (!reserved || state_freed(before) == 1)
            unlist(heap, size_class, page);
        if (reserved)
            return slot_address(heap, size_class, page,
                                claim_slot(slab_bitmap(heap, size_class, page),
                                           slab_bitmap_words(heap, size_class)));
    }
}
