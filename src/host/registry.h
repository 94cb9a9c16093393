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
    void *owned_memory;         /* NULL if the caller owns it, or if it is growable */
    struct growable *growable;  /* NULL if its size is fixed */
    uint32_t greatest_capacity; /* in pages: the most that it has had at once */
    bool is_default;            /* of libcuddev-malloc */
};

/* False if out of memory. It replaces a record of the same handle, whose memory must be gone. */
bool registry_add(const struct heap_record *record);

/* Records a heap's new geometry, and its capacity in pages. */
void registry_note_growth(struct heap_geometry geometry, uint32_t capacity);

/* False for an unknown handle. */
bool registry_find(const cuddev_heap *heap, struct heap_record *record);
bool registry_remove(const cuddev_heap *heap, struct heap_record *record);

#endif
