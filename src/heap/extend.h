/*
 * The device's part of growing: taking in pages that the host has just given memory, while other
 * threads go on using the heap. All of it is done in a turn of demand.h's.
 *
 * A run needs adjacent pages, and small blocks would soon split any that came through the pool. So
 * its thread picks a *window* of pages that are free or absent, holds the free ones while the host
 * maps the others, and then has them all.
 *
 * New records are cleared, and a fence passed, before any count or set names their pages. Readers
 * come to a record only through those, by an address that depends on what they loaded.
 */
#ifndef CUDDEV_HEAP_EXTEND_H
#define CUDDEV_HEAP_EXTEND_H

#include "pool.h"

/* Where the lowest window begins. It may reach past the extent, and past the maximum. */
DEVICE uint32_t window_find(cuddev_heap *heap, uint32_t pages);

enum hold { HOLDS_NONE, HOLDS_PART, HOLDS_ALL };

/* Takes the window's present pages from the pool, unless a rival has one. Part may be empty. */
DEVICE enum hold window_hold(cuddev_heap *heap, struct page_range window);
DEVICE void window_let_go(cuddev_heap *heap, struct page_range window);

/* Makes these pages present. Those that were not go to the pool, unless they lie in the window. */
DEVICE void extend_heap(cuddev_heap *heap, uint32_t first, uint32_t end, struct page_range window);

#endif
