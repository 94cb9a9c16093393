#include "checked.h"

#include "block.h"
#include "free.h"
#include "ledger.h"

DEVICE_COLD void record_fault(cuddev_heap *heap, enum fault_kind kind, const void *block)
{
    struct heap_root *root = heap_root_of(heap);
    if (atomic_add_relaxed(&root->faults, 1) != 0)
        return;
    store_relaxed(&root->fault_kind, kind);
    store_relaxed(&root->fault_block, (uintptr_t)block);
    store_relaxed(&root->fault_thread, thread_identity());
}

DEVICE_INLINE size_t offset_of(cuddev_heap *heap, const void *block)
{
    return (uintptr_t)block - (uintptr_t)heap_base(heap);
}

DEVICE_INLINE size_t room_of(cuddev_heap *heap, const void *block)
{
    return block_room(heap, page_await_open(heap, page_holding(heap, block)));
}

DEVICE_INLINE void enter(cuddev_heap *heap, char *block, size_t bytes)
{
    const size_t offset = offset_of(heap, block);
    guard_block(block, room_of(heap, block), bytes);
    atomic_or(ledger_word(heap, offset), (uint64_t)(LEDGER_LIVE | LEDGER_USED)
                                             << ledger_shift(offset));
}

/* Returns whether the block was live. Of two threads that free it at once, one is told so. */
DEVICE_COLD bool strike_out(cuddev_heap *heap, const void *block)
{
    const size_t offset = offset_of(heap, block);
    uint64_t entry = 0;
    if (offset < heap_room(heap) && offset % BLOCK_ALIGNMENT == 0)
        entry = atomic_and(ledger_word(heap, offset),
                           ~((uint64_t)LEDGER_LIVE << ledger_shift(offset))) >>
                ledger_shift(offset);
    if ((entry & LEDGER_LIVE) == 0)
        record_fault(heap, (entry & LEDGER_USED) != 0 ? DOUBLE_FREE : FOREIGN_POINTER, block);
    else if (!guard_is_intact((const char *)block, room_of(heap, block)))
        record_fault(heap, OVERRUN, block);
    return (entry & LEDGER_LIVE) != 0;
}

DEVICE_COLD void release(cuddev_heap *heap, void *block)
{
    block_free(heap, block);
}

DEVICE void *checked_alloc(cuddev_heap *heap, size_t alignment, size_t bytes)
{
    if (!heap_is_checked(heap) || bytes > heap_room(heap))
        return NULL;
    char *block = (char *)block_alloc_aligned(heap, alignment, bytes + CHECKED_OVERHEAD);
    if (block != NULL)
        enter(heap, block, bytes);
    return block;
}

DEVICE void checked_free(cuddev_heap *heap, void *block)
{
    if (heap_is_checked(heap) && strike_out(heap, block))
        release(heap, block);
}

/* The block moves if it can, so that a use of the old pointer shows as a double free. */
DEVICE void *checked_realloc(cuddev_heap *heap, void *block, size_t bytes)
{
    if (!heap_is_checked(heap) || !strike_out(heap, block))
        return NULL;
    const size_t most = room_of(heap, block) - CHECKED_OVERHEAD;
    const size_t size = guarded_size((const char *)block, most + CHECKED_OVERHEAD);
    const size_t held = size != BAD_SIZE ? size : most;
    char *moved = (char *)checked_alloc(heap, BLOCK_ALIGNMENT, bytes);
    if (moved == NULL) {
        enter(heap, (char *)block, bytes <= most ? bytes : held);
        return bytes <= most ? block : NULL;
    }
    copy_block((granule *)moved, (const granule *)block, bytes < held ? bytes : held);
    guard_block(moved, room_of(heap, moved), bytes);
    release(heap, block);
    return moved;
}
