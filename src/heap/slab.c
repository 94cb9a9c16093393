#include "slab.h"

DEVICE_INLINE uint64_t *slab_bitmap(cuddev_heap *heap, uint32_t size_class, uint32_t page)
{
    if (class_bytes(size_class) < SMALLEST_CHUNK_TRACKED_SLOT)
        return (uint64_t *)(page_address(heap, page) + slab_room(heap, size_class));
    const uint32_t offset = page % CHUNK_PAGES * page_bitmap_words(heap_page_shift(heap));
    return (uint64_t *)(heap_chunk_at(heap, page / CHUNK_PAGES) + 1) + offset;
}

DEVICE_INLINE uint32_t slab_bitmap_words(const cuddev_heap *heap, uint32_t size_class)
{
    return (slab_slots(heap, size_class) + 63) / 64;
}

DEVICE void slab_open(cuddev_heap *heap, uint32_t size_class, struct page_range pages)
{
    const uint32_t words = slab_bitmap_words(heap, size_class);
    for (uint32_t page = pages.first; page < pages.first + pages.count; page++) {
        uint64_t *bitmap = slab_bitmap(heap, size_class, page);
        for (uint32_t word = 0; word < words; word++)
            store_relaxed(&bitmap[word], 0);
        atomic_add_relaxed(page_state(heap, page), slab_state(size_class));
    }
}

DEVICE_INLINE bool has_freed_slot(uint64_t state, uint32_t size_class)
{
    return state_class(state) == size_class && state_freed(state) > 0;
}

/* Takes a page out of its class's set, by the rule in set.h: clear, then look again. */
DEVICE_COLD void unlist(cuddev_heap *heap, uint32_t size_class, uint32_t page)
{
    const uint32_t chunk = page / CHUNK_PAGES;
    const uint64_t member = bit(page % CHUNK_PAGES);
    const uint64_t members = atomic_and(set_members(heap, size_class, chunk), ~member);
    if ((members & member) == 0)
        return;
    if (has_freed_slot(load_relaxed(page_state(heap, page)), size_class))
        set_add(heap, size_class, chunk, member);
    else if (members == member)
        set_prune(heap, size_class, chunk);
}

DEVICE_INLINE void give_page(cuddev_heap *heap, uint32_t page)
{
    set_add(heap, POOL_SET, page / CHUNK_PAGES, bit(page % CHUNK_PAGES));
}

/* The page may be anything by now when this undoes a wrong subtraction. */
DEVICE_INLINE void count_freed(cuddev_heap *heap, uint32_t page, uint32_t count)
{
    uint64_t *state = page_state(heap, page);
    const uint64_t after = atomic_add(state, count * ONE_FREED_SLOT) + count * ONE_FREED_SLOT;
    const uint32_t size_class = state_class(after);
    if (size_class == NOT_FOUND || state_freed(after) <= 0)
        return;
    const uint32_t freed = (uint32_t)state_freed(after);
    if (freed == slab_slots(heap, size_class) && atomic_replace(state, after, 0)) {
        give_page(heap, page);
        unlist(heap, size_class, page);
    } else if (freed <= count) {
        set_add(heap, size_class, page / CHUNK_PAGES, bit(page % CHUNK_PAGES));
    }
}

DEVICE_INLINE void mark_freed(uint64_t *bitmap, uint32_t first, uint32_t count)
{
    const uint32_t end = first + count;
    for (uint32_t slot = first; slot < end; slot += 64 - slot % 64)
        atomic_or_release(&bitmap[slot / 64], bit_range(slot % 64, min32(end - slot, 64)));
}

/* For a caller that holds every slot, so that no other thread can be counting real ones. */
DEVICE_INLINE void close_slab(cuddev_heap *heap, uint32_t size_class, uint32_t page)
{
    atomic_add_relaxed(page_state(heap, page), 0 - slab_state(size_class));
    give_page(heap, page);
}

DEVICE void slab_free(cuddev_heap *heap, uint32_t size_class, void *block)
{
    const uint32_t page = page_holding(heap, block);
    const uint32_t slot =
        (uint32_t)((char *)block - page_address(heap, page)) / class_bytes(size_class);

    const uint32_t lanes = warp_active();
    const uint32_t group = warp_match(lanes, (uintptr_t)page_address(heap, page));
    const uint32_t rank = count_bits(group & (bit(warp_lane()) - 1));
    const uint32_t size = count_bits(group);
    const bool whole = size == slab_slots(heap, size_class);

    /* A warp mostly frees what it allocated: adjacent slots, which one lane marks at once. */
    const uint32_t first = warp_read32(lanes, slot, lowest_bit(group));
    const bool adjacent = (warp_ballot(lanes, slot == first + rank) & group) == group;
    warp_sync(lanes);
    if (!whole && (rank == 0 || !adjacent))
        mark_freed(slab_bitmap(heap, size_class, page), slot, adjacent ? size : 1);
    warp_sync(lanes);

    if (rank == 0) {
        if (whole)
            close_slab(heap, size_class, page);
        else
            count_freed(heap, page, size);
    }
    warp_sync(lanes);
}

DEVICE void slab_free_tail(cuddev_heap *heap, uint32_t size_class, uint32_t page, uint32_t first)
{
    if (first == 0) {
        close_slab(heap, size_class, page);
        return;
    }
    const uint32_t count = slab_slots(heap, size_class) - first;
    mark_freed(slab_bitmap(heap, size_class, page), first, count);
    count_freed(heap, page, count);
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
