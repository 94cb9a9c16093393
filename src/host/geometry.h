/* Divides a stretch of memory into bookkeeping and pages. */
#ifndef CUDDEV_HOST_GEOMETRY_H
#define CUDDEV_HOST_GEOMETRY_H

#include "../heap/layout.h"

struct heap_geometry {
    cuddev_heap *handle;
    uint32_t page_count;
};

/* The size lies within the limits in cuddev/heap.h. The memory is not touched. */
struct heap_geometry geometry_plan(void *memory, size_t bytes);

#endif
