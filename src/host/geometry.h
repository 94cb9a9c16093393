/* Divides a stretch of memory into bookkeeping and pages. */
#ifndef CUDDEV_HOST_GEOMETRY_H
#define CUDDEV_HOST_GEOMETRY_H

#include "../heap/format.h"
#include "byte-range.h"

#include <cuddev/decl.h>

CUDDEV_BEGIN_DECLS

struct heap_geometry {
    cuddev_heap *handle;
    uint32_t page_count, most_pages;
    /* What the root points to, as the device sees it. */
    struct heap_mailbox *mailbox;
    uint64_t *notices;
    struct foreign_blocks *foreign_blocks;
};

/* Formats a new heap, over zeros. It is called once for each rank below `ranks`. */
SHARED_INLINE void format_new_share(struct heap_geometry geometry, uint32_t rank, uint32_t ranks)
{
    format_share(geometry.handle, geometry.page_count, rank, ranks);
    if (rank != 0)
        return;
    struct heap_root *root = heap_root_of(geometry.handle);
    root->most_pages = geometry.most_pages;
    root->mailbox = geometry.mailbox;
    root->notices = geometry.notices;
    root->foreign_blocks = geometry.foreign_blocks;
    format_root_size(root, geometry.page_count, geometry.page_count);
}

/* The size lies within the limits in cuddev/heap.h. The memory is not touched. */
struct heap_geometry geometry_plan(void *memory, size_t bytes, bool checked);

struct growth_plan {
    uint32_t page_shift, shard_shift, tags;
    uint32_t first_pages, most_pages;
    size_t bytes_below_base, bytes_above_base; /* at the maximum */
};

/*
 * The handle fixes the page size and the shards, so they are chosen for the maximum. The two sizes
 * are of the pages alone, and are multiples of the granule.
 */
struct growth_plan geometry_plan_growth(size_t bytes, size_t max_bytes, size_t granule_bytes,
                                        bool checked);

/* What must be zero before a heap is formatted: its bookkeeping, and its ledger if it has one. */
struct byte_range geometry_bookkeeping(struct heap_geometry geometry);
struct byte_range geometry_ledger(struct heap_geometry geometry);

CUDDEV_END_DECLS

#endif
