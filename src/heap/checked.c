#include "checked.h"

#include "block.h"
#include "bytes.h"

DEVICE_INLINE void enter(cuddev_heap *heap, char *block, size_t bytes)
{
    const size_t offset = offset_of(heap, block);
    guard_block(block, room_of(heap, block), bytes);
    atomic_or(ledger_word(heap, offset), (uint64_t)(LEDGER_LIVE | LEDGER_USED)
                                             << ledger_shift(offset));
}

DEVICE_COLD void *try_alloc(cuddev_heap *heap, size_t alignment, size_t bytes)
{
    const size_t with_overhead = min64(bytes, SIZE_MAX - CHECKED_OVERHEAD) + CHECKED_OVERHEAD;
    char *block = (char *)block_alloc_aligned(heap, alignment, with_overhead);
    if (block != NULL)
        enter(heap, block, bytes);
    return block;
}

DEVICE void *checked_alloc(cuddev_heap *heap, size_t alignment, size_t bytes)
{
    if (!heap_is_checked(heap))
        return NULL;
    void *block = try_alloc(heap, alignment, bytes);
    return block != NULL ? block : refuse(heap, bytes);
}

/* The block moves if it can, so that a use of the old pointer shows as a double free. */
DEVICE void *checked_realloc(cuddev_heap *heap, void *block, size_t bytes)
{
    if (!heap_is_checked(heap) || !checked_strike_out(heap, block))
        return NULL;
    const size_t most = room_of(heap, block) - CHECKED_OVERHEAD;
    const size_t size = guarded_size((const char *)block, most + CHECKED_OVERHEAD);
    const size_t held = size != BAD_SIZE ? size : most;
    char *moved = (char *)try_alloc(heap, BLOCK_ALIGNMENT, bytes);
    if (moved == NULL) {
        enter(heap, (char *)block, bytes <= most ? bytes : held);
        return bytes <= most ? block : refuse(heap, bytes);
    }
    copy_block(moved, block, bytes < held ? bytes : held);
    guard_block(moved, room_of(heap, moved), bytes);
    return moved;
}

DEVICE size_t checked_size(cuddev_heap *heap, const void *block)
{
    const size_t offset = offset_of(heap, block);
    const uint64_t entry = load_relaxed(ledger_word(heap, offset)) >> ledger_shift(offset);
    if (offset % BLOCK_ALIGNMENT != 0 || (entry & LEDGER_LIVE) == 0)
        return 0;
    const size_t size = guarded_size((const char *)block, room_of(heap, block));
    return size != BAD_SIZE ? size : 0;
}
