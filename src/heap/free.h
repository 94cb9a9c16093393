/*
 * Freeing. The lanes of a warp that free in one page are a group. Its first lane counts them all
 * with one addition, and tells the others what it found.
 *
 * Each register that a device function saves for its caller costs about as much as an atomic here.
 * One that makes no call, and keeps to the lowest limit of registers, saves only five. So
 * everything that freeing needs is inline.
 */
#ifndef CUDDEV_HEAP_FREE_H
#define CUDDEV_HEAP_FREE_H

#include "run.h"
#include "slab.h"

/* News is the low half of a page's state, with a filing in two bits that no class needs. */
enum { FILING_SHIFT = 6, FILING_MASK = 3 << FILING_SHIFT };

struct counted {
    uint32_t group, news;
};

DEVICE_INLINE uint32_t news_of(uint64_t state, enum filing how)
{
    return (uint32_t)state | (uint32_t)how << FILING_SHIFT;
}

DEVICE_INLINE bool news_is(uint32_t news, enum filing how)
{
    return (news & FILING_MASK) == news_of(0, how);
}

DEVICE_INLINE bool news_has_own_bitmap(uint32_t news)
{
    return state_slot_bytes(news) < SMALLEST_RECORDED_SLOT;
}

/* A record's bitmap follows its state, so one pointer serves for both. */
DEVICE_INLINE uint64_t *bitmap_after(uint64_t *state)
{
    return state + 1;
}

/* Returns the news. */
DEVICE_INLINE uint32_t count_group(uint64_t *word, uint32_t count)
{
    const uint64_t added = count * ONE_FREED_SLOT;
    const uint64_t state = atomic_add_after_fence(word, added) + added;
    if (state_class(state) == NOT_FOUND) {
        if (state_is_open(state))
            return news_of(state, RETURN_WHOLE);
        /*
         * Slot 0 is still taken, so this count was not the last. It passes for the first, because
         * whoever else counted so early could not know in which set to list the page.
         */
        const uint64_t opened = state_await_open(word);
        fence();
        return news_of(opened, LIST);
    }
    const bool whole = count == state_slots(state);
    if (slab_try_to_close(word, state, whole ? 0 : (uint32_t)state))
        return news_of(state, whole ? RETURN_WHOLE : RETURN);
    return news_of(state, (uint32_t)state_freed(state) - 1 < count ? LIST : LEAVE);
}

/* Sets the bits of the lanes' slots. A warp mostly frees adjacent ones, which one lane can set. */
DEVICE_INLINE void mark_slots(uint64_t *bitmap, uint32_t offset, uint32_t news, uint32_t lanes,
                              uint32_t group)
{
    const uint32_t slot = small_quotient(offset, state_slot_bytes(news));
    const uint32_t rank = warp_rank(group);
    const uint32_t first = warp_read32(lanes, slot, lowest_bit(group));
    const bool adjacent = (warp_ballot(lanes, slot != first + rank) & group) == 0;
    const uint32_t count = adjacent ? count_bits(group) - rank : 1;
    if (!news_is(news, RETURN_WHOLE) && (!adjacent || rank == 0 || slot % 64 == 0))
        send_or_after_fence(&bitmap[slot / 64], (uint64_t)(UINT32_MAX >> (32 - count))
                                                    << slot % 64);
    /* Whoever drains waits for bits, so it must not hold up a lane that still has one to set. */
    warp_rejoin(lanes);
}

/* The part that all the lanes do together. */
DEVICE_INLINE struct counted count_and_mark(cuddev_heap *heap, char *block, uint64_t *word,
                                            uint32_t lanes)
{
    struct counted done = {warp_match(lanes, (uintptr_t)word), 0};
    warp_sync(lanes);
    fence_release();
    if (warp_rank(done.group) == 0)
        done.news = count_group(word, count_bits(done.group));
    warp_sync(lanes);
    done.news = warp_read32(lanes, done.news, lowest_bit(done.group));
    if (warp_ballot(lanes, !news_is(done.news, RETURN_WHOLE)) != 0) {
        const uint32_t offset = (uint32_t)(uintptr_t)block & (heap_page_bytes(heap) - 1);
        mark_slots(news_has_own_bitmap(done.news)
                       ? (uint64_t *)(block + (slab_room(heap, 0) - offset))
                       : bitmap_after(word),
                   offset, done.news, lanes, done.group);
    }
    return done;
}

DEVICE_INLINE void block_free(cuddev_heap *heap, char *block)
{
    uint64_t *word = page_state(heap, page_holding(heap, block));
    const uint32_t lanes = warp_active();
    /* With a constant mask, the warp's steps need no check that the lanes agree on it. */
    const struct counted done = lanes == UINT32_MAX ? count_and_mark(heap, block, word, UINT32_MAX)
                                                    : count_and_mark(heap, block, word, lanes);
    if (news_is(done.news, LEAVE))
        return;

    heap = handle_anew(heap);
    const uint32_t page = page_holding(heap, block);
    if (news_is(done.news, RETURN)) {
        slab_drain(news_has_own_bitmap(done.news) ? slab_bitmap(heap, 0, page) : bitmap_after(word),
                   state_slots(done.news), warp_rank(done.group), count_bits(done.group));
        if (state_slots(done.news) > STRIP_BITS)
            warp_sync(done.group);
    }
    if (warp_rank(done.group) != 0)
        return;
    const uint32_t description = done.news & ~(uint32_t)FILING_MASK;
    if (state_class(description) == NOT_FOUND)
        run_free(heap, page, state_run_pages(description));
    else
        slab_file(heap, page, description,
                  (enum filing)((done.news & FILING_MASK) >> FILING_SHIFT));
}

#endif
