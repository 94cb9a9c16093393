/*
 * Reuse by a whole warp that wants one class, which is how a large grid mostly meets a crowded
 * heap. It does what reuse_slot does, in a third of the steps: each lane looks at another slab, and
 * then at another word of the chosen one's bitmap.
 */
#include "claim.h"
#include "reuse.h"

/* Each round serves the warp from one slab, so slabs with few freed slots are left to the teams. */
enum { FEWEST_SLOTS_IN_ROUND = WARP_LANES / 4 };

/* A page of one listed chunk for each lane. Warps with adjacent turns begin at different pages. */
DEVICE_INLINE struct candidate look_at_slabs(cuddev_heap *heap, uint32_t size_class, uint32_t shard,
                                             uint32_t turn)
{
    struct candidate slab = {0, 0};
    const uint64_t rows = load_relaxed(set_rows(heap, size_class, shard));
    if (rows == 0)
        return slab;
    const uint32_t lap = small_quotient(turn, count_bits(rows));
    const uint32_t row = numbered_bit(rows, turn - lap * count_bits(rows));
    slab.page =
        heap_chunk_in(heap, shard, row) * CHUNK_PAGES + (2 * lap + warp_lane()) % CHUNK_PAGES;
    slab.freed = freed_of_class(load_relaxed(page_state(heap, slab.page)), size_class);
    return slab;
}

/* The place of the set bit that has `below` others before it, or NOT_FOUND. */
DEVICE_INLINE uint32_t find_numbered_slot(const uint64_t *bitmap, uint32_t words, uint32_t below)
{
    const uint64_t own_word = warp_lane() < words ? load_relaxed(&bitmap[warp_lane()]) : 0;
    uint32_t through_own = count_bits(own_word);
    for (uint32_t distance = 1; distance < WARP_LANES; distance *= 2) {
        const uint32_t source = (warp_lane() - distance) % WARP_LANES;
        const uint32_t earlier = warp_read32(WHOLE_WARP, through_own, source);
        through_own += warp_lane() >= distance ? earlier : 0;
    }
    const uint32_t before_own = through_own - count_bits(own_word);
    uint32_t holder = 0;
    for (uint32_t distance = WARP_LANES / 2; distance != 0; distance /= 2)
        if (warp_read32(WHOLE_WARP, before_own, holder + distance) <= below)
            holder += distance;
    const uint64_t word = warp_read64(WHOLE_WARP, own_word, holder);
    const uint32_t skip = below - warp_read32(WHOLE_WARP, before_own, holder);
    return skip < count_bits(word) ? holder * 64 + numbered_bit(word, skip) : NOT_FOUND;
}

DEVICE_INLINE struct reservation reserve_for_warp(cuddev_heap *heap, uint32_t size_class,
                                                  struct candidate slab, uint32_t wanted)
{
    const struct reservation reserved = reserve_in(heap, size_class, slab, wanted);
    if (reserved.slots == reserved.freed_before)
        slab_unlist(heap, size_class, slab.page);
    return reserved;
}

DEVICE_COLD uint32_t claim_another_slot(uint64_t *bitmap, uint32_t words)
{
    return claim_any_slot(bitmap, words);
}

DEVICE void *reuse_by_whole_warp(cuddev_heap *heap, uint32_t size_class, uint64_t drawn)
{
    const uint32_t shard = grant_shard(heap, feed_grant(drawn));
    uint32_t turn = (feed_drawn(drawn) - warp_lane()) / WARP_LANES;
    void *block = NULL;
    uint32_t unserved = WARP_LANES;
    while (unserved != 0) {
        heap = handle_anew(heap);
        size_class = value_anew(size_class);
        const struct candidate slab = look_at_slabs(heap, size_class, shard, turn);
        uint32_t offers = warp_ballot(WHOLE_WARP, slab.freed >= (int32_t)unserved);
        if (offers == 0)
            offers = warp_ballot(WHOLE_WARP, slab.freed >= FEWEST_SLOTS_IN_ROUND);
        if (offers == 0)
            break;

        const uint32_t leader = lowest_bit(offers);
        struct reservation reserved = {0, 0, 0};
        if (warp_lane() == leader)
            reserved = reserve_for_warp(heap, size_class, slab, unserved);
        warp_sync(WHOLE_WARP);
        const uint32_t page = warp_read32(WHOLE_WARP, reserved.page, leader);
        const uint32_t slots = warp_read32(WHOLE_WARP, reserved.slots, leader);
        const uint32_t freed_before = warp_read32(WHOLE_WARP, reserved.freed_before, leader);

        /* The highest lanes are served first. */
        const uint32_t place = unserved - 1 - warp_lane();
        heap = handle_anew(heap);
        size_class = value_anew(size_class);
        uint64_t *bitmap = slab_bitmap(heap, size_class, page);
        const uint32_t words = slab_bitmap_words(heap, size_class);
        /* The lanes cover only the first words of a longer bitmap, so there all count from 0. */
        const uint32_t number = words <= WARP_LANES ? freed_before - 1 - place : place;
        uint32_t slot = find_numbered_slot(bitmap, words, number);
        if (place < slots) {
            if (slot == NOT_FOUND || !try_to_claim(bitmap, slot))
                slot = claim_another_slot(bitmap, words);
            block = slot_address(handle_anew(heap), value_anew(size_class), page, slot);
        }
        unserved -= slots;
        turn = warp_noise() % REUSE_TICKETS;
    }
    return block;
}
