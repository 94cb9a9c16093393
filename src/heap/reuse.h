/*
 * Reusing freed slots. The lanes of a warp that want one class form teams. A team's first lane
 * picks a listed slab and uncounts a slot for each member, and each member then clears a bit.
 */
#ifndef CUDDEV_HEAP_REUSE_H
#define CUDDEV_HEAP_REUSE_H

#include "slab.h"

/* All of `callers` call it. Each gets a slot, from `shard` on, or NULL if its class has none. */
DEVICE void *reuse_slot(cuddev_heap *heap, uint32_t size_class, uint32_t shard, uint32_t callers);

/* A quick try, for a whole warp with tickets to reuse from one feed. It may leave lanes NULL. */
DEVICE void *reuse_by_whole_warp(cuddev_heap *heap, uint32_t size_class, uint64_t drawn);

/* The last resort: a freed slot of a larger class, which is at least as well aligned. */
DEVICE void *reuse_larger_slot(cuddev_heap *heap, uint32_t size_class, uint32_t callers);

#endif
