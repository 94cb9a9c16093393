/*
 * Slabs: pages cut into equal slots. A slab opens with every slot counted as taken, and a feed
 * issues them. Freeing sets the slot's bit and then counts it; reusing uncounts a slot and then
 * clears a bit. So the count never exceeds the set bits, and a thread that uncounted a slot is sure
 * to find one, and that the page stays a slab meanwhile. A wholly freed slab returns to the pool.
 *
 * Setting a bit releases and clearing it acquires, which hands a slot's bytes to its next owner.
 * The count is acquire-release, which hands all the slots to the thread that returns the page.
 */
#ifndef CUDDEV_HEAP_SLAB_H
#define CUDDEV_HEAP_SLAB_H

#include "pool.h"

DEVICE_INLINE char *slot_address(cuddev_heap *heap, uint32_t size_class, uint32_t page,
                                 uint32_t slot)
{
    const uint32_t offset = slot * class_bytes(size_class);
    return page_address(heap, page) + offset;
}

/* Makes slabs of pages that the caller owns. The caller publishes them with a release. */
DEVICE void slab_open(cuddev_heap *heap, uint32_t size_class, struct page_range pages);

/* Frees one block of a slab, together with the other lanes of the warp that do. */
DEVICE void slab_free(cuddev_heap *heap, uint32_t size_class, void *block);

/* Frees the slots from `first` to the end of the slab. */
DEVICE void slab_free_tail(cuddev_heap *heap, uint32_t size_class, uint32_t page, uint32_t first);

/* A freed slot from any slab in the shard, or NULL. */
DEVICE void *slab_reuse(cuddev_heap *heap, uint32_t size_class, uint32_t shard);

#endif
