#include "census.h"

static uint64_t *copied_state(struct heap_geometry geometry, struct heap_census copy, uint32_t page)
{
    return &copy.states[geometry.page_count - 1 - page];
}

static bool is_absent(struct heap_geometry geometry, struct heap_census copy, uint32_t page)
{
    const uint32_t word = chunks_for(geometry.page_count) - 1 - page / CHUNK_PAGES;
    return copy.absent != NULL && (copy.absent[word] & bit(page % CHUNK_PAGES)) != 0;
}

/* The slab that a feed is in counts the slots yet to be issued as taken. To the user they are free.
 */
static void count_unissued_as_freed(struct heap_geometry geometry, struct heap_census copy,
                                    uint32_t size_class, uint64_t feed)
{
    const uint32_t grant = feed_grant(feed);
    if (grant_pages(grant) == 0 || grant_page(grant) + grant_pages(grant) > geometry.page_count)
        return;
    const uint32_t slots = slab_slots(geometry.handle, size_class), ticket = feed_drawn(feed);
    if (ticket / slots < grant_pages(grant) && ticket % slots != 0)
        *copied_state(geometry, copy, grant_page(grant) + ticket / slots) +=
            (slots - ticket % slots) * ONE_FREED_SLOT;
}

static size_t live_slots(const cuddev_heap *heap, uint64_t state)
{
    if (state_class(state) >= CLASS_COUNT)
        return 0;
    const int64_t slots = slab_slots(heap, state_class(state));
    const int64_t freed = state_freed(state) < 0 ? 0 : state_freed(state);
    return freed < slots ? (size_t)(slots - freed) : 0;
}

cuddev_heap_stats census_count(struct heap_geometry geometry, struct heap_census copy)
{
    const size_t page_bytes = heap_page_bytes(geometry.handle);
    for (uint32_t shard = 0; shard < heap_shard_count(geometry.handle); shard++)
        for (uint32_t size_class = 0; size_class < CLASS_COUNT; size_class++)
            count_unissued_as_freed(geometry, copy, size_class,
                                    copy.shards[shard].feeds[size_class]);

    cuddev_heap_stats stats = {.capacity_bytes = geometry.page_count * page_bytes};
    size_t free_bytes = 0;
    for (uint32_t page = 0; page < geometry.page_count; page++) {
        const uint64_t state = *copied_state(geometry, copy, page);
        const size_t slots = live_slots(geometry.handle, state);
        if (is_absent(geometry, copy, page)) {
            stats.capacity_bytes -= page_bytes;
            free_bytes = 0;
        } else if (state_run_pages(state) != 0) {
            stats.live_blocks++;
            stats.used_bytes += state_run_pages(state) * page_bytes;
            stats.peak_bytes += state_run_pages(state) * page_bytes;
            page += state_run_pages(state) - 1;
            free_bytes = 0;
        } else if (slots != 0) {
            stats.live_blocks += slots;
            stats.used_bytes += slots * class_bytes(state_class(state));
            stats.peak_bytes += page_bytes;
            free_bytes = 0;
        } else {
            free_bytes += page_bytes;
            if (free_bytes > stats.largest_free_bytes)
                stats.largest_free_bytes = free_bytes;
        }
    }
    return stats;
}

void census_add_history(cuddev_heap_stats *stats, const cuddev_heap *heap,
                        const struct heap_root *root, size_t greatest_capacity)
{
    /* The device's figure is an estimate, which may lie below what is in use now. */
    const size_t page_bytes = heap_page_bytes(heap);
    const uint64_t peak_pages = root->peak_pages;
    size_t kept_peak = greatest_capacity;
    if (peak_pages < greatest_capacity / page_bytes)
        kept_peak = peak_pages * page_bytes;
    if (kept_peak > stats->peak_bytes)
        stats->peak_bytes = kept_peak;
    stats->refused_calls = root->refused_calls;
    stats->largest_refused_bytes = root->largest_refused_bytes;
    stats->faults = root->faults;
    if (root->refused_calls != 0)
        stats->obstacle = (cuddev_heap_obstacle)root->obstacle;
}
