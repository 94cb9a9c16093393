#include "usage.h"

/* A whole grid may be refused at once, so the lanes of a warp share one addition. */
DEVICE void usage_count_refusals(cuddev_heap *heap, size_t bytes, uint32_t lanes)
{
    struct heap_root *root = heap_root_of(heap);
    const uint32_t group = warp_match(lanes, (uintptr_t)root);
    if (warp_rank(group) == 0) {
        if (load_relaxed(&root->refused_calls) == 0) {
            post_notice(root, REFUSALS_OBSTACLE, load_relaxed(&root->obstacle));
            post_notice(root, REFUSAL, bytes == 0 ? 1 : bytes);
        }
        send_add(&root->refused_calls, count_bits(group));
    }
    if (bytes > load_relaxed(&root->largest_refused_bytes))
        send_max(&root->largest_refused_bytes, bytes);
}
