/*
 * What the statistics cannot work out afterwards: the peak, the refusals and the faults.
 *
 * Pages are counted as they leave the pool and return, so a call that touches neither pays nothing.
 * One counter would be too hot for a large heap, so there one page stands for up to 16.
 *
 * A heap may also post notices of refusals and faults, in words of the host's memory. The host then
 * learns of them with no copy and no wait, even after the kernel has crashed.
 */
#ifndef CUDDEV_HEAP_USAGE_H
#define CUDDEV_HEAP_USAGE_H

#include "ledger.h"
#include "simt.h"

/* It covers every page that the thread has been given, but perhaps not the latest growth. */
DEVICE_INLINE uint32_t page_count(cuddev_heap *heap)
{
    return load_cached_count(
        &heap_shard_at(heap, heap_shard_of(heap, multiprocessor_id()))->page_count);
}

DEVICE_INLINE uint32_t latest_page_count(cuddev_heap *heap)
{
    return load_count(&heap_root_of(heap)->page_count);
}

/* A program may well pass a block from thread to thread with no fence, so a "no" is checked. */
DEVICE_INLINE bool heap_contains(cuddev_heap *heap, const void *pointer)
{
    return lies_in_pages(heap, pointer, page_count(heap)) ||
           lies_in_pages(heap, pointer, latest_page_count(heap));
}

/* A power of two: one page in so many is counted. */
DEVICE_INLINE uint32_t usage_stride(const cuddev_heap *heap)
{
    return min32((heap_shard_count(heap) + 3) / 4, 16);
}

/* A heap with many shards may still be small, so its lowest pages each stand for themselves. */
DEVICE_INLINE uint32_t weight_below(uint32_t page, uint32_t stride)
{
    const uint32_t exact_pages = 512;
    return page <= exact_pages ? page : (page + stride - 1) & (0 - stride);
}

/* How many pages these stand for, if each multiple of `stride` stands for that many. */
DEVICE_INLINE uint32_t weight_of(uint32_t first, uint32_t count, uint32_t stride)
{
    return weight_below(first + count, stride) - weight_below(first, stride);
}

DEVICE_INLINE void usage_count_given(cuddev_heap *heap, uint32_t first, uint32_t count)
{
    const uint64_t weight = weight_of(first, count, usage_stride(heap));
    if (weight != 0)
        send_add(&heap_root_of(heap)->pages_out, 0 - weight);
}

/* Returns whether the heap should now ask the host for more. */
DEVICE_INLINE bool usage_count_taken(cuddev_heap *heap, uint32_t first, uint32_t count)
{
    const uint32_t weight = weight_of(first, count, usage_stride(heap));
    if (weight == 0)
        return false;
    struct heap_root *root = heap_root_of(heap);
    const int64_t peak = (int64_t)load_relaxed(&root->peak_pages);
    const int64_t ask_at = load_cached_count(&root->ask_at);
    const int64_t out = (int64_t)(atomic_add_relaxed(&root->pages_out, weight) + weight);
    if (out > peak)
        send_max(&root->peak_pages, (uint64_t)out);
    return out >= ask_at;
}

/* The same for a path that whole grids take at once. Past the first thread blocks, only a few wait
 * to raise the peak. */
DEVICE_INLINE bool usage_count_taken_by_crowd(cuddev_heap *heap, uint32_t first, uint32_t count)
{
    const uint32_t stride = usage_stride(heap);
    const uint32_t weight = weight_of(first, count, stride);
    const bool may_be_alone = thread_identity() / 1024 < 32;
    if (may_be_alone || weight_of(first, count, stride * stride) != 0)
        return usage_count_taken(heap, first, count);
    if (weight != 0)
        send_add(&heap_root_of(heap)->pages_out, weight);
    return false;
}

struct vacancy {
    uint32_t pages, free_pages;
};

/* An estimate, which only ever decides how generous to be. */
DEVICE_INLINE struct vacancy usage_room(cuddev_heap *heap)
{
    const uint32_t pages = load_cached_count(&heap_root_of(heap)->present_pages);
    const int32_t out = (int32_t)load_relaxed(&heap_root_of(heap)->pages_out);
    const struct vacancy room = {pages, pages - min32(out > 0 ? (uint32_t)out : 0, pages)};
    return room;
}

DEVICE_INLINE void post_notice(struct heap_root *root, uint32_t kind, uint64_t value)
{
    if (root->notices != NULL)
        store_for_host(&root->notices[kind], value);
}

/* All of `lanes` call it, and each has been refused. */
DEVICE void usage_count_refusals(cuddev_heap *heap, size_t bytes, uint32_t lanes);

/* Returns NULL, for the caller to return. */
DEVICE_INLINE void *refuse(cuddev_heap *heap, size_t bytes)
{
    usage_count_refusals(heap, bytes, (uint32_t)bit(warp_lane()));
    return NULL;
}

DEVICE_INLINE void record_fault(cuddev_heap *heap, enum fault_kind kind, const void *block)
{
    struct heap_root *root = heap_root_of(heap);
    post_notice(root, kind, (uintptr_t)block);
    if (atomic_add_relaxed(&root->faults, 1) != 0)
        return;
    store_relaxed(&root->fault_kind, kind);
    store_relaxed(&root->fault_block, (uintptr_t)block);
    store_relaxed(&root->fault_thread, thread_identity());
}

#endif
