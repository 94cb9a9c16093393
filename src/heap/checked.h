/*
 * Checked mode. A bad free is recorded and then ignored, so the heap stays sound. These are called
 * for every heap that is not plain, and do nothing for one that is not checked either.
 */
#ifndef CUDDEV_HEAP_CHECKED_H
#define CUDDEV_HEAP_CHECKED_H

#include "layout.h"
#include "simt.h"

DEVICE void *checked_alloc(cuddev_heap *heap, size_t alignment, size_t bytes);
DEVICE void *checked_realloc(cuddev_heap *heap, void *block, size_t bytes);
DEVICE void checked_free(cuddev_heap *heap, void *block);

#endif
