/*
 * Feeds issue small blocks. One atomic addition draws a ticket for every lane of a warp that wants
 * the class, and its result is all that those lanes need to compute their addresses.
 *
 * The thread that draws the first ticket past the grant renews it, with enough pages for all who
 * have drawn since. They wait for that thread alone, which is running and itself waits for nobody.
 * Renewing releases and drawing acquires, so a slab is open before any of its slots is used.
 */
#ifndef CUDDEV_HEAP_FEED_H
#define CUDDEV_HEAP_FEED_H

#include "slab.h"

DEVICE void *feed_alloc(cuddev_heap *heap, uint32_t size_class);

/* Frees the slots that feeds have not issued, so that other shards and sizes can have them. */
DEVICE void feed_recall_all(cuddev_heap *heap);

#endif
