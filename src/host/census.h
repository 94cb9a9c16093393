/* Works out a heap's statistics from a copy of its bookkeeping, so no fast path counts. */
#ifndef CUDDEV_HOST_CENSUS_H
#define CUDDEV_HOST_CENSUS_H

#include "geometry.h"

#include <cuddev/heap.h>

struct heap_census {
    uint64_t *states; /* for each page, the last first, as they lie in the heap */
    struct heap_shard *shards;
    uint64_t *absent; /* for each chunk, the last first; or NULL if the heap has a fixed size */
};

/* The heap as it is now, so its peak is the pages that hold live blocks. It changes the copy. */
cuddev_heap_stats census_count(struct heap_geometry geometry, struct heap_census copy);

/* Adds what the allocator has noted in the root since the last reset. */
void census_add_history(cuddev_heap_stats *stats, const cuddev_heap *heap,
                        const struct heap_root *root, size_t greatest_capacity);

#endif
