/*
 * What the host knows of each live heap. A handle points into device memory, so without this a
 * stream-ordered call would have to wait for a copy, and a stale handle could not be told.
 */
#ifndef CUDDEV_HOST_REGISTRY_H
#define CUDDEV_HOST_REGISTRY_H

#include "geometry.h"

struct heap_record {
    struct heap_geometry geometry;
    int device;
    void *owned_memory; /* NULL if the caller owns it */
};

/* False if out of memory. It replaces a record of the same handle, whose memory must be gone. */
bool registry_add(const struct heap_record *record);

/* False for an unknown handle. */
bool registry_find(const cuddev_heap *heap, struct heap_record *record);
bool registry_remove(const cuddev_heap *heap, struct heap_record *record);

#endif
