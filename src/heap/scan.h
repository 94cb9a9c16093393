/* Reads the pool from the top down, for a stretch of free pages that may cross chunks. */
#ifndef CUDDEV_HEAP_SCAN_H
#define CUDDEV_HEAP_SCAN_H

#include "pool.h"

/* The first of the highest `pages` free pages in the chunks from `floor` to before `end`. */
DEVICE uint32_t scan_for_run(cuddev_heap *heap, uint32_t floor, uint32_t end, uint32_t pages);

#endif
