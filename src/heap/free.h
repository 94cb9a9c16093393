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
enum {
    FILING_SHIFT = 6,
    FILING_MASK = 3 << FILING_SHIFT,
    /* The page was not open, so nothing could be marked. */
    NEWS_OF_CLOSED_PAGE = RETURN_WHOLE << FILING_SHIFT
};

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

DEVICE_INLINE uint64_t *own_bitmap_of(const cuddev_heap *heap, char *block)
{
    const uint32_t to_last_byte = ~(uint32_t)(uintptr_t)block & (heap_page_bytes(heap) - 1);
    const uint32_t bitmap_bytes = heap_page_bytes(heap) - slab_room(heap, 0);
    return (uint64_t *)(block + (to_last_byte + 1 - bitmap_bytes));
}

/* `state` is the word with `count` more freed slots. Returns the news. */
DEVICE_INLINE uint32_t judge_count(uint64_t *word, uint64_t state, uint32_t count)
{
    if (state_class(state) == NOT_FOUND)
        return news_of(state, RETURN_WHOLE);
    const bool whole = count == state_slots(state);
    if (slab_try_to_close(word, state, whole ? 0 : (uint32_t)state))
        return news_of(state, whole ? RETURN_WHOLE : RETURN);
    return news_of(state, (uint32_t)state_freed(state) - 1 < count ? LIST : LEAVE);
}

/* Sets the bits of the lanes' slots. A warp mostly frees adjacent ones, which one lane can set. */
DEVICE_INLINE void mark_slots(cuddev_heap *heap, char *block, uint64_t *word, uint32_t news,
                              uint32_t lanes, uint32_t group)
{
    const uint32_t offset = (uint32_t)(uintptr_t)block & (heap_page_bytes(heap) - 1);
    const uint32_t slot = small_quotient(offset, state_slot_bytes(news));
    const uint32_t rank = warp_rank(group);
    const uint32_t first = warp_read32(lanes, slot, lowest_bit(group));
    const bool adjacent = (warp_ballot(lanes, slot != first + rank) & group) == 0;
    const uint32_t count = adjacent ? count_bits(group) - rank : 1;
    if (!news_is(news, RETURN_WHOLE) && (!adjacent || rank == 0 || slot % 64 == 0)) {
        uint64_t *bitmap =
            news_has_own_bitmap(news) ? own_bitmap_of(heap, block) : bitmap_after(word);
        send_or_after_fence(&bitmap[slot / 64], (uint64_t)(UINT32_MAX >> (32 - count))
                                                    << slot % 64);
    }
    /* Whoever drains waits for bits, so it must not hold up a lane that still has one to set. */
    warp_rejoin(lanes);
}

/* The part that all the lanes do together. The count is on its way while the fence waits. */
DEVICE_INLINE struct counted count_and_mark(cuddev_heap *heap, char *block, uint64_t *word,
                                            uint32_t lanes)
{
    struct counted done = {warp_match(lanes, (uintptr_t)word), 0};
    const uint64_t added = count_bits(done.group) * ONE_FREED_SLOT;
    uint64_t before = 0;
    warp_sync(lanes);
    if (warp_rank(done.group) == 0)
        before = atomic_add_before_fence(word, added);
    fence_release();
    if (warp_rank(done.group) == 0)
        done.news = judge_count(word, before + added, count_bits(done.group));
    warp_sync(lanes);
    done.news = warp_read32(lanes, done.news, lowest_bit(done.group));
    if (warp_ballot(lanes, !news_is(done.news, RETURN_WHOLE)) != 0)
        mark_slots(heap, block, word, done.news, lanes, done.group);
    return done;
}

/*
 * For a slot that was counted before its slab was open. Slot 0 is still taken, so the count was not
 * the last. It passes for the first, because nobody who counted so early could know in which set to
 * list the page. Returns the news.
 */
DEVICE_INLINE uint32_t mark_once_open(cuddev_heap *heap, char *block)
{
    const uint32_t news = (uint32_t)page_await_open(heap, page_holding(heap, block));
    heap = handle_unknown(heap);
    const uint32_t page = page_holding(heap, block);
    if (state_class(news) == NOT_FOUND) {
        send_add(page_state(heap, page), 0 - ONE_FREED_SLOT);
        record_fault(heap, DOUBLE_FREE, block);
        return news_of(0, LEAVE);
    }
    fence();
    const uint32_t offset = (uint32_t)(uintptr_t)block & (heap_page_bytes(heap) - 1);
    const uint32_t slot = small_quotient(offset, state_slot_bytes(news));
    send_or_after_fence(slab_bitmap(heap, state_class(news), page) + slot / 64, bit(slot % 64));
    return news_of(news, LIST);
}

/* Lists the page, or returns it to the pool. */
DEVICE_INLINE void file_page(cuddev_heap *heap, char *block, struct counted done)
{
    const uint32_t page = page_holding(heap, block);
    if (news_is(done.news, RETURN)) {
        slab_drain(news_has_own_bitmap(done.news) ? slab_bitmap(heap, 0, page)
                                                  : page_record_at(heap, page)->freed,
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

DEVICE_INLINE void block_free(cuddev_heap *heap, char *block)
{
    uint64_t *word = page_state(heap, page_holding(heap, block));
    uint32_t lanes = warp_active();
    struct counted done;
    if (lanes == WHOLE_WARP) {
        /* With a constant mask, the warp's steps need no check that the lanes agree on it. */
        done = count_and_mark(heap, block, word, WHOLE_WARP);
        if (warp_ballot(WHOLE_WARP, !news_is(done.news, LEAVE)) == 0)
            return;
        lanes = value_anew(WHOLE_WARP);
    } else {
        done = count_and_mark(heap, block, word, lanes);
    }

    const uint32_t zero = unknown_zero();
    done.group += zero;
    done.news += zero;
    if (done.news == NEWS_OF_CLOSED_PAGE)
        done.news = mark_once_open(handle_unknown(heap), block);
    warp_rejoin(lanes);
    if (!news_is(done.news, LEAVE))
        file_page(handle_anew(heap), block, done);
    /* Lanes that waited would otherwise stay apart, and make their next calls in turn. */
    if (lanes == WHOLE_WARP)
        warp_sync(WHOLE_WARP);
    else
        warp_sync(lanes);
}

#endif
