/*
 * Freeing. The lanes of a warp that free in one page are a group, and one addition counts them all.
 *
 * Each register that a device function saves is a trip to the L2 cache for every lane, and costs
 * more than the atomics here. So all the usual cases are inline, and every call comes last.
 */
#ifndef CUDDEV_HEAP_FREE_H
#define CUDDEV_HEAP_FREE_H

#include "slab.h"

DEVICE_INLINE uint64_t *bitmap_for(cuddev_heap *heap, void *block, uint64_t state)
{
    const uint32_t offset = (uint32_t)(uintptr_t)block & (heap_page_bytes(heap) - 1);
    return state_slot_bytes(state) < SMALLEST_RECORDED_SLOT
               ? (uint64_t *)((char *)block + (slab_room(heap, 0) - offset))
               : (uint64_t *)(page_record_at(heap, page_holding(heap, block)) + 1);
}

/* Sets the bits of the lanes' slots. A warp mostly frees adjacent ones, which one lane can set. */
DEVICE_INLINE void mark_slots(cuddev_heap *heap, void *block, uint64_t state, uint32_t lanes,
                              uint32_t group, bool wanted)
{
    const uint32_t slot = small_quotient((uint32_t)(uintptr_t)block & (heap_page_bytes(heap) - 1),
                                         state_slot_bytes(state));
    const uint32_t rank = warp_rank(group);
    const uint32_t first = warp_read32(lanes, slot, lowest_bit(group));
    const bool adjacent = (warp_ballot(lanes, slot == first + rank) & group) == group;
    if (wanted && (!adjacent || rank == 0 || slot % 64 == 0))
        atomic_or_after_fence(&bitmap_for(heap, block, state)[slot / 64],
                              bit_range(slot % 64, adjacent ? count_bits(group) - rank : 1));
}

/* The lanes have counted their slots, and `state` is a slab's as each group's count left it. */
DEVICE_INLINE void finish_free(cuddev_heap *heap, void *block, uint64_t state, uint32_t lanes,
                               uint32_t group)
{
    const bool leads = warp_rank(group) == 0;
    const bool whole = count_bits(group) == state_slots(state);
    const bool closes = leads && slab_try_to_close(page_state(heap, page_holding(heap, block)),
                                                   state, whole ? 0 : (uint32_t)state);
    const bool closed = (warp_ballot(lanes, closes) & group) != 0;
    if (warp_ballot(lanes, !(closed && whole)) != 0) {
        mark_slots(heap, block, state, lanes, group, !(closed && whole));
        warp_sync(lanes);
        if (closed && !whole)
            slab_drain(bitmap_for(heap, block, state), state_slots(state), warp_rank(group),
                       count_bits(group));
        warp_sync(lanes);
    }
    if (leads && (closed || (uint32_t)state_freed(state) - 1 < count_bits(group)))
        slab_file(heap, page_holding(heap, block), (uint32_t)state,
                  !closed ? LIST
                  : whole ? RETURN_WHOLE
                          : RETURN);
}

/* The same when any lane has found a run, or a slab that is not open yet. */
DEVICE void finish_unusual_free(cuddev_heap *heap, void *block, uint64_t state, uint32_t lanes,
                                uint32_t group);

DEVICE_INLINE void block_free(cuddev_heap *heap, void *block)
{
    uint64_t *word = page_state(heap, page_holding(heap, block));
    const uint32_t lanes = warp_active();
    const uint32_t group = warp_match(lanes, (uintptr_t)word);
    const uint64_t added = count_bits(group) * ONE_FREED_SLOT;
    uint64_t state = 0;
    warp_sync(lanes);
    fence();
    if (warp_rank(group) == 0)
        state = atomic_add_after_fence(word, added);
    warp_sync(lanes);
    state = warp_read64(lanes, state, lowest_bit(group)) + added;
    if (warp_ballot(lanes, state_class(state) == NOT_FOUND) == 0)
        finish_free(heap, block, state, lanes, group);
    else
        finish_unusual_free(heap, block, state, lanes, group);
}

#endif
