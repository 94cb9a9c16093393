/*
 * The pool of free pages. Whoever clears a page's bit owns the page. Giving releases and taking
 * acquires, so all that the last owner wrote is done before the next owner writes.
 */
#ifndef CUDDEV_HEAP_POOL_H
#define CUDDEV_HEAP_POOL_H

#include "set.h"

struct page_range {
    uint32_t first;
    uint32_t count;
};

/* From `least` to `most` (at most 64) adjacent pages, as low in the shard as may be; or none. */
DEVICE struct page_range pool_take(cuddev_heap *heap, uint32_t shard, uint32_t least,
                                   uint32_t most);

/* Takes exactly these pages, or none of them. */
DEVICE bool pool_claim(cuddev_heap *heap, uint32_t first, uint32_t count);

/* The same, for a caller that has just seen them all free. */
DEVICE bool pool_claim_seen(cuddev_heap *heap, uint32_t first, uint32_t count);

DEVICE void pool_give(cuddev_heap *heap, uint32_t first, uint32_t count);

#endif
