#include "reuse.h"

#include "claim.h"

enum {
    /* A crowd that loses its slots to rivals this often is better served by a new slab. */
    REUSE_TRIES = 2,
    /* With this many freed slots in each word of a bitmap, a random try seldom fails. */
    DENSE_WORD_BITS = 8
};

/*
 * The fuller of two slabs, so that the emptiest one is left to drain and return to the pool. But
 * one that cannot serve the whole team goes after one that can serve more of it.
 */
DEVICE_INLINE struct candidate better_of(struct candidate one, struct candidate other,
                                         uint32_t wanted)
{
    const bool both_serve = one.freed >= (int32_t)wanted && other.freed >= (int32_t)wanted;
    const bool one_is_fuller = one.freed < other.freed;
    return both_serve == one_is_fuller ? one : other;
}

/* The better of two listed slabs at random. The page is NOT_FOUND if the rows were out of date. */
DEVICE_INLINE struct candidate pick_slab(cuddev_heap *heap, uint32_t size_class, uint32_t shard,
                                         uint64_t rows, uint32_t wanted)
{
    const uint32_t noise = thread_noise();
    const uint32_t chunk = heap_chunk_in(heap, shard, random_bit(rows, noise));
    const uint32_t other_chunk = heap_chunk_in(heap, shard, random_bit(rows, noise >> 4));
    const uint64_t members = load_relaxed(set_members(heap, size_class, chunk));
    uint64_t other_members = load_relaxed(set_members(heap, size_class, other_chunk));
    struct candidate one = {NOT_FOUND, 0};
    if (members == 0) {
        set_prune(heap, size_class, chunk);
        return one;
    }
    one.page = chunk * CHUNK_PAGES + random_bit(members, thread_noise());
    if (other_chunk == chunk)
        other_members &= ~bit(one.page % CHUNK_PAGES);
    struct candidate other = one;
    if (other_members != 0)
        other.page = other_chunk * CHUNK_PAGES + random_bit(other_members, noise >> 8);
    one.freed = freed_of_class(load_relaxed(page_state(heap, one.page)), size_class);
    other.freed = freed_of_class(load_relaxed(page_state(heap, other.page)), size_class);
    /* A long bitmap with very few bits is slow to search. */
    return better_of(one, other, max32(wanted, slab_slots(heap, size_class) / 32));
}

DEVICE_INLINE struct reservation reserve(cuddev_heap *heap, uint32_t size_class, uint32_t shard,
                                         uint32_t wanted)
{
    struct reservation reserved = {0, 0, 0};
    for (uint32_t tries = 0; reserved.slots == 0 && tries < REUSE_TRIES; tries++) {
        heap = handle_anew(heap);
        size_class = value_anew(size_class);
        uint64_t rows = load_relaxed(set_rows(heap, size_class, shard));
        if (rows == 0) {
            shard = set_find_shard(heap, size_class, random_shard(heap));
            if (shard == NOT_FOUND)
                break;
            rows = load_relaxed(set_rows(heap, size_class, shard));
        }
        if (rows == 0)
            continue;
        const struct candidate slab = pick_slab(heap, size_class, shard, rows, wanted);
        if (slab.page == NOT_FOUND)
            continue;
        reserved = reserve_in(heap, size_class, slab, wanted);
        if (reserved.slots == reserved.freed_before)
            slab_unlist(heap, size_class, slab.page);
    }
    return reserved;
}

/* The place of the set bit that has `below` others before it, or NOT_FOUND. */
DEVICE_INLINE uint32_t find_numbered_slot(const uint64_t *bitmap, uint32_t words, uint32_t below)
{
    ROLLED
    for (uint32_t first = 0; first < words; first += STRIP_WORDS) {
        uint64_t strip[STRIP_WORDS];
        for (uint32_t word = 0; word < STRIP_WORDS; word++)
            strip[word] = load_relaxed(&bitmap[first + word]);
        uint32_t passed = 0;
        uint64_t bits = strip[0];
        for (uint32_t word = 1; word < STRIP_WORDS; word++) {
            if (passed == word - 1 && below >= count_bits(bits)) {
                below -= count_bits(bits);
                bits = strip[word];
                passed = word;
            }
        }
        if (below < count_bits(bits))
            return (first + passed) * 64 + numbered_bit(bits, below);
        below -= count_bits(bits);
    }
    return NOT_FOUND;
}

/*
 * For a caller that took the slab's count down to `number`. Each such caller has another number, so
 * among few freed slots the one with that number is its own, unless more are freed meanwhile.
 */
DEVICE_INLINE void *claim_slot(cuddev_heap *heap, uint32_t size_class, uint32_t page,
                               uint32_t number, uint32_t team_size)
{
    uint64_t *bitmap = slab_bitmap(heap, size_class, page);
    const uint32_t words = slab_bitmap_words(heap, size_class);
    uint32_t slot = NOT_FOUND;
    if (words == 1 || number < words * min32(team_size, DENSE_WORD_BITS))
        slot = find_numbered_slot(bitmap, words, number);
    if (slot == NOT_FOUND || !try_to_claim(bitmap, slot))
        slot = claim_any_slot(bitmap, words);
    return slot_address(heap, size_class, page, slot);
}

/* Teams shrink with each try, because lanes that are left over have met slabs with few slots. */
DEVICE_OUTLINE void *reuse_slot(cuddev_heap *heap, uint32_t size_class, uint32_t shard,
                                uint32_t callers)
{
    uint32_t team_size =
        min32(WARP_LANES, (uint32_t)bit(highest_bit(slab_slots(heap, size_class) | 1)));
    void *block = NULL;
    for (uint32_t lanes = callers; (lanes & bit(warp_lane())) != 0;) {
        const uint32_t group =
            warp_match(lanes, (uintptr_t)set_rows(handle_anew(heap), size_class, 0));
        const uint32_t place = warp_rank(group) & (team_size - 1);
        const uint32_t leaders = warp_ballot(lanes, place == 0) & group;
        const uint32_t leader = highest_bit(leaders & (warp_lanes_before() | bit(warp_lane())));

        struct reservation reserved = {0, 0, 0};
        if (place == 0)
            reserved = reserve(handle_anew(heap), value_anew(size_class), shard,
                               min32(team_size, count_bits(group) - warp_rank(group)));
        warp_sync(lanes);
        const uint32_t page = warp_read32(lanes, reserved.page, leader);
        const uint32_t slots = warp_read32(lanes, reserved.slots, leader);
        const uint32_t freed_before = warp_read32(lanes, reserved.freed_before, leader);
        if (place < slots)
            block = claim_slot(handle_anew(heap), value_anew(size_class), page,
                               freed_before - 1 - place, slots);
        lanes = warp_ballot(lanes, block == NULL && slots != 0);
        team_size = (team_size + 3) / 4;
    }
    warp_sync(callers);
    return block;
}

/* The classes that may have freed slots. A whole grid may ask at once, so the loads overlap. */
DEVICE_COLD uint64_t listed_classes(cuddev_heap *heap)
{
    uint64_t classes = 0;
    ROLLED
    for (uint32_t shard = 0; shard < shards_with_pages(heap); shard += 64) {
        const uint64_t *listed_shards = set_shards(heap, 0, shard);
        for (uint32_t size_class = 0; size_class < CLASS_COUNT; size_class++)
            classes |= load_relaxed(&listed_shards[size_class]) != 0 ? bit(size_class) : 0;
    }
    return classes;
}

/* Drops the lowest of `lenders` until one has a freed slot that suits the borrower. */
DEVICE_INLINE uint64_t suitable_lenders(cuddev_heap *heap, uint32_t borrower, uint64_t lenders)
{
    const uint32_t alignment = (uint32_t)bit(lowest_bit(class_bytes(borrower)));
    for (; lenders != 0; lenders &= lenders - 1) {
        const uint32_t lender = lowest_bit(lenders);
        if (class_bytes(lender) % alignment == 0 && set_find_shard(heap, lender, 0) != NOT_FOUND)
            break;
    }
    return lenders;
}

DEVICE void *reuse_larger_slot(cuddev_heap *heap, uint32_t size_class, uint32_t callers)
{
    uint64_t lenders = listed_classes(heap) & UINT64_MAX << size_class;
    void *block = NULL;
    for (uint32_t lanes = callers; (lanes & bit(warp_lane())) != 0;) {
        if (block == NULL)
            lenders = suitable_lenders(heap, size_class, lenders);
        lanes = warp_ballot(lanes, block == NULL && lenders != 0);
        if ((lanes & bit(warp_lane())) != 0)
            block = reuse_slot(heap, lowest_bit(lenders), random_shard(heap), lanes);
    }
    warp_sync(callers);
    return block;
}
