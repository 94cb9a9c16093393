/* The steps of reusing a slot: uncount it in its slab, and then clear a bit. */
#ifndef CUDDEV_HEAP_CLAIM_H
#define CUDDEV_HEAP_CLAIM_H

#include "slab.h"

/* Slots that a team has uncounted. It fits one register pair, so that lanes can pass it on. */
struct reservation {
    uint32_t page;
    uint16_t slots;        /* 0 if the class has no freed slot */
    uint16_t freed_before; /* the slab's count before these were taken from it */
};

DEVICE_INLINE int32_t freed_of_class(uint64_t state, uint32_t size_class)
{
    return state_class(state) == size_class ? state_freed(state) : 0;
}

struct candidate {
    uint32_t page;
    int32_t freed;
};

/* Uncounts up to `wanted` slots of the slab. Rivals may have left it none. */
DEVICE_INLINE struct reservation reserve_in(cuddev_heap *heap, uint32_t size_class,
                                            struct candidate slab, uint32_t wanted)
{
    struct reservation reserved = {slab.page, 0, 0};
    if (slab.freed <= 0)
        return reserved;
    const uint32_t tried = min32(wanted, (uint32_t)slab.freed);
    const int32_t freed = freed_of_class(
        atomic_add_acquire(page_state(heap, slab.page), 0 - tried * ONE_FREED_SLOT), size_class);
    if (freed > 0) {
        reserved.slots = (uint16_t)min32(tried, (uint32_t)freed);
        reserved.freed_before = (uint16_t)freed;
    }
    if (reserved.slots != tried)
        slab_count_freed(heap, slab.page, tried - reserved.slots);
    return reserved;
}

/* For a slab that was seen to have no freed slot of the class left. */
DEVICE void slab_unlist(cuddev_heap *heap, uint32_t size_class, uint32_t page);

DEVICE_INLINE uint32_t slab_bitmap_words(const cuddev_heap *heap, uint32_t size_class)
{
    return (slab_slots(heap, size_class) + 63) / 64;
}

DEVICE_INLINE bool try_to_claim(uint64_t *bitmap, uint32_t slot)
{
    return (atomic_and_acquire(&bitmap[slot / 64], ~bit(slot % 64)) & bit(slot % 64)) != 0;
}

/* For a caller that has uncounted a slot. It loses a bit only to a thread that then is done. */
DEVICE_INLINE uint32_t claim_any_slot(uint64_t *bitmap, uint32_t words)
{
    uint32_t waited = 0;
    for (uint32_t word = (thread_noise() & 0xffff) * words >> 16;;
         word = word + 1 == words ? 0 : word + 1) {
        for (uint64_t freed = load_relaxed(&bitmap[word]); freed != 0;) {
            const uint32_t index = random_bit(freed, thread_noise());
            freed = atomic_and_acquire(&bitmap[word], ~bit(index));
            if ((freed & bit(index)) != 0)
                return word * 64 + index;
        }
        waited = keep_waiting(waited);
    }
}

#endif
