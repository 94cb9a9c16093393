/* Runs: blocks of more than half a page, which take whole adjacent pages. */
#ifndef CUDDEV_HEAP_RUN_H
#define CUDDEV_HEAP_RUN_H

#include "pool.h"

/* The alignment is a power of two. */
DEVICE void *run_alloc(cuddev_heap *heap, size_t bytes, size_t alignment);

/* Resizes the run of `pages` at `first` in place. Shrinking always succeeds. */
DEVICE bool run_resize(cuddev_heap *heap, uint32_t first, uint32_t pages, size_t bytes);

/* Grows the run into the free pages below it, and returns its new start, or NULL. */
DEVICE void *run_grow_down(cuddev_heap *heap, uint32_t first, uint32_t pages, size_t bytes);

/* The caller has counted the run as one freed slot, before it knew what the page was. */
DEVICE void run_free(cuddev_heap *heap, uint32_t first, uint32_t pages);

#endif
