/*
 * One thread waits for memory once for all the loads that its registers can hold. So the scan
 * passes over chunks in batches, and reads them one by one only where a batch has room.
 */
#include "scan.h"

enum {
    WORDS_AT_ONCE = 8,
    HALF_WORDS_AT_ONCE = 22,
    CHUNKS_IN_STAGE = 4 * WORDS_AT_ONCE,
    CHUNKS_PREFETCHED = 64
};

struct walk {
    uint32_t end;    /* the chunks below this one are still to be read */
    uint32_t length; /* how many free pages in a row lie just above those */
};

/* The free pages of the chunk that lies `back` below the walk's next one. */
DEVICE_INLINE const uint64_t *ahead_of(cuddev_heap *heap, struct walk at, size_t back)
{
    return &page_record_at(heap, (at.end - 1) * CHUNK_PAGES + POOL_SET)[back * CHUNK_PAGES].members;
}

DEVICE_INLINE void prefetch_batch(cuddev_heap *heap, struct walk at, uint32_t floor, size_t chunks)
{
    if (at.end >= floor + CHUNKS_PREFETCHED + chunks)
        for (size_t back = 0; back < chunks; back++)
            prefetch_line(ahead_of(heap, at, CHUNKS_PREFETCHED + back));
}

DEVICE_INLINE uint32_t length_below(uint64_t free_pages, uint32_t length_above)
{
    return free_pages == UINT64_MAX ? length_above + CHUNK_PAGES : lowest_bit(~free_pages);
}

/*
 * Any 64 adjacent pages include pages 0-15 or 16-31 of some chunk. So where the free ones are
 * scattered, half of each word is enough to rule out a long run.
 */
DEVICE_COLD struct walk pass_over_scattered(cuddev_heap *heap, struct walk at, uint32_t floor)
{
    ROLLED
    while (at.end >= floor + HALF_WORDS_AT_ONCE && at.length < 16) {
        uint32_t halves[HALF_WORDS_AT_ONCE];
        for (size_t back = 0; back < HALF_WORDS_AT_ONCE; back++)
            halves[back] = (uint32_t)load_relaxed(ahead_of(heap, at, back));
        prefetch_batch(heap, at, floor, HALF_WORDS_AT_ONCE);
        bool has_16_free = false;
        for (size_t back = 0; back < HALF_WORDS_AT_ONCE; back++)
            has_16_free |= (~halves[back] & 0xffff) == 0 || halves[back] >= 0xffff0000;
        if (has_16_free)
            break;
        at.end -= HALF_WORDS_AT_ONCE;
        at.length = lowest_bit(~halves[HALF_WORDS_AT_ONCE - 1]);
    }
    return at;
}

/* Whether any of the chunks holds `pages` adjacent free ones. It changes them. */
DEVICE_INLINE bool any_holds(uint64_t chunks[WORDS_AT_ONCE], uint32_t pages)
{
    ROLLED
    for (uint32_t checked = 1; checked < pages; checked *= 2)
        for (size_t back = 0; back < WORDS_AT_ONCE; back++)
            chunks[back] &= chunks[back] >> min32(checked, pages - checked);
    uint64_t starts = 0;
    for (size_t back = 0; back < WORDS_AT_ONCE; back++)
        starts |= chunks[back];
    return starts != 0;
}

/* Passes over batches in which no stretch of `pages` ends. */
DEVICE_COLD struct walk pass_over(cuddev_heap *heap, struct walk at, uint32_t floor, uint32_t pages)
{
    ROLLED
    while (at.end >= floor + WORDS_AT_ONCE) {
        uint64_t chunks[WORDS_AT_ONCE];
        for (size_t back = 0; back < WORDS_AT_ONCE; back++)
            chunks[back] = load_relaxed(ahead_of(heap, at, back));
        prefetch_batch(heap, at, 0, WORDS_AT_ONCE);
        uint32_t length = at.length;
        bool found = false;
        for (size_t back = 0; back < WORDS_AT_ONCE; back++) {
            found |= length + leading_zeros(~chunks[back]) >= pages;
            length = length_below(chunks[back], length);
        }
        if (found || (pages < CHUNK_PAGES && any_holds(chunks, pages)))
            break;
        at.end -= WORDS_AT_ONCE;
        at.length = length;
    }
    return at;
}

DEVICE uint32_t scan_for_run(cuddev_heap *heap, uint32_t floor, uint32_t end, uint32_t pages)
{
    struct walk at = {end, 0};
    while (at.end > floor) {
        if (pages >= CHUNK_PAGES)
            at = pass_over_scattered(heap, at, floor);
        const uint32_t stage_floor = at.end - min32(at.end - floor, CHUNKS_IN_STAGE);
        at = pass_over(heap, at, stage_floor, pages);
        for (uint32_t read = 0; read < WORDS_AT_ONCE && at.end > stage_floor; read++) {
            const uint64_t free_pages = load_relaxed(ahead_of(heap, at, 0));
            if (at.length + leading_zeros(~free_pages) >= pages)
                return at.end * CHUNK_PAGES + at.length - pages;
            at.end--;
            const uint64_t starts = pages < CHUNK_PAGES ? stretch_starts(free_pages, pages) : 0;
            if (starts != 0)
                return at.end * CHUNK_PAGES + highest_bit(starts);
            at.length = length_below(free_pages, at.length);
        }
    }
    return NOT_FOUND;
}
