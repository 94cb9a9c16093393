/*
 * Decides where a growable heap gains and loses memory, on a copy of its sets of pages.
 *
 * The extent is the pages that device code knows of, and it never shrinks. A granule in it whose
 * memory was given back is a hole: its pages are absent, and look taken to device code.
 */
#ifndef CUDDEV_HOST_EXTENT_H
#define CUDDEV_HOST_EXTENT_H

#include "geometry.h"

struct extent {
    struct heap_geometry geometry;
    uint32_t most_pages; /* like the page count, a multiple of a granule's pages */
    size_t granule_bytes;
    /* A word for each chunk of the most pages, the last first, as they lie in the heap. */
    uint64_t *free, *absent;
};

/* The pages that have memory. */
uint32_t extent_capacity(const struct extent *extent);

/* Adds free granules, in one stretch if it can, until the capacity is at least `pages`. */
void extent_grow(struct extent *extent, uint32_t pages);

/* Takes out wholly free granules, the highest first, while at least `pages` remain. */
void extent_trim(struct extent *extent, size_t pages);

/* A granule_test: whether the granule has bookkeeping, the ledger or pages that are not absent. */
bool extent_needs(const void *extent, const char *granule);

#endif
