/* Divides a stretch of memory into bookkeeping and pages. */
#ifndef CUDDEV_HOST_GEOMETRY_H
#define CUDDEV_HOST_GEOMETRY_H

#include "../heap/ledger.h"

#include <cuddev/decl.h>

CUDDEV_BEGIN_DECLS

struct heap_geometry {
    cuddev_heap *handle;
    uint32_t page_count;
};

/* The size lies within the limits in cuddev/heap.h. The memory is not touched. */
struct heap_geometry geometry_plan(void *memory, size_t bytes, bool checked);

struct byte_range {
    char *first;
    size_t bytes;
};

/* What must be zero before a heap is formatted: its bookkeeping, and its ledger if it has one. */
struct byte_range geometry_bookkeeping(struct heap_geometry geometry);
struct byte_range geometry_ledger(struct heap_geometry geometry);

CUDDEV_END_DECLS

#endif
