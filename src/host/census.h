/* Works out a heap's statistics from a copy of its bookkeeping, so the allocator counts nothing. */
#ifndef CUDDEV_HOST_CENSUS_H
#define CUDDEV_HOST_CENSUS_H

#include "geometry.h"

#include <cuddev/heap.h>

struct heap_census {
    uint64_t *states; /* for each page, the last first, as they lie in the heap */
    struct heap_shard *shards;
};

/* It changes the copy. */
cuddev_heap_stats census_count(struct heap_geometry geometry, struct heap_census copy);

#endif
