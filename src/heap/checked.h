/* Checked mode. A bad free is recorded and then ignored, so the heap stays sound. */
#ifndef CUDDEV_HEAP_CHECKED_H
#define CUDDEV_HEAP_CHECKED_H

#include "ledger.h"
#include "slab.h"

/* These serve every heap that is not plain, and fail for one that is not checked either. */
DEVICE void *checked_alloc(cuddev_heap *heap, size_t alignment, size_t bytes);
/* If it returns another block, the caller frees the old one, as a plain block. */
DEVICE void *checked_realloc(cuddev_heap *heap, void *block, size_t bytes);
/* The size that was asked for, or 0 if the block is not live or its size is overwritten. */
DEVICE size_t checked_size(cuddev_heap *heap, const void *block);

DEVICE_INLINE size_t offset_of(cuddev_heap *heap, const void *block)
{
    return (uintptr_t)block - (uintptr_t)heap_base(heap);
}

DEVICE_INLINE size_t room_of(cuddev_heap *heap, const void *block)
{
    return block_room(heap, page_await_open(heap, page_holding(heap, block)));
}

/* Returns whether the block was live. Of two threads that free it at once, one is told so. */
DEVICE_INLINE bool checked_strike_out(cuddev_heap *heap, const void *block)
{
    const size_t offset = offset_of(heap, block);
    uint64_t entry = 0;
    if (heap_contains(heap, block) && offset % BLOCK_ALIGNMENT == 0)
        entry = atomic_and(ledger_word(heap, offset),
                           ~((uint64_t)LEDGER_LIVE << ledger_shift(offset))) >>
                ledger_shift(offset);
    const bool live = (entry & LEDGER_LIVE) != 0;
    if (live && guard_is_intact((const char *)block, room_of(heap, block)))
        return true;
    record_fault(heap,
                 live                         ? OVERRUN
                 : (entry & LEDGER_USED) != 0 ? DOUBLE_FREE
                                              : FOREIGN_POINTER,
                 block);
    return live;
}

#endif
