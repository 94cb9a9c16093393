/*
 * What checked mode adds to the layout.
 *
 * The ledger follows the last page that the heap can have, out of a stray write's way. It has two
 * bits for each 16 bytes: a live block starts here, and a block has started here before.
 *
 * A block's room ends with its size, scrambled with its address. Up to 64 guard bytes, and at least
 * 8, follow the block itself.
 */
#ifndef CUDDEV_HEAP_LEDGER_H
#define CUDDEV_HEAP_LEDGER_H

#include "layout.h"

enum {
    LEDGER_LIVE = 1,
    LEDGER_USED = 2,
    BYTES_PER_LEDGER_WORD = 32 * BLOCK_ALIGNMENT,
    CHECKED_OVERHEAD = 16,
    MOST_GUARD_BYTES = 64
};

/* The values of cuddev_heap_fault. */
enum fault_kind { DOUBLE_FREE = 1, FOREIGN_POINTER, OVERRUN };

/*
 * A heap has a notice for each kind of fault, which holds the pointer, and one for a refused size.
 * A word after them says why the heap did not grow for that call.
 */
enum { REFUSAL = 0, NOTICE_COUNT = OVERRUN + 1 };
enum { REFUSALS_OBSTACLE = NOTICE_COUNT, NOTICE_WORDS };

#define BAD_SIZE SIZE_MAX

/* The bytes of the extent, in a heap at rest. */
SHARED_INLINE size_t heap_room(cuddev_heap *heap)
{
    return (size_t)heap_root_of(heap)->page_count << heap_page_shift(heap);
}

SHARED_INLINE size_t heap_most_room(cuddev_heap *heap)
{
    return (size_t)heap_root_of(heap)->most_pages << heap_page_shift(heap);
}

SHARED_INLINE size_t ledger_bytes(size_t room)
{
    return room / BYTES_PER_LEDGER_WORD * sizeof(uint64_t);
}

SHARED_INLINE uint64_t *ledger_word(cuddev_heap *heap, size_t offset)
{
    return (uint64_t *)(heap_base(heap) + heap_most_room(heap)) + offset / BYTES_PER_LEDGER_WORD;
}

SHARED_INLINE uint32_t ledger_shift(size_t offset)
{
    return (uint32_t)(offset % BYTES_PER_LEDGER_WORD) / BLOCK_ALIGNMENT * 2;
}

/* The room of each block in a page that is open. */
SHARED_INLINE size_t block_room(const cuddev_heap *heap, uint64_t state)
{
    return state_class(state) != NOT_FOUND
               ? class_bytes(state_class(state))
               : (size_t)state_run_pages(state) << heap_page_shift(heap);
}

SHARED_INLINE uint64_t scrambled(const char *block, uint64_t size)
{
    return size ^ ((uintptr_t)block * 0x9e3779b97f4a7c15 | bit(63));
}

/* Neither 0 nor 0xff nor text, and it varies, so that no common stray write can match it. */
SHARED_INLINE char guard_byte(size_t offset)
{
    return (char)(0xa1 + offset % 31);
}

SHARED_INLINE size_t guard_end(size_t room, size_t bytes)
{
    return room - sizeof(uint64_t) - bytes < MOST_GUARD_BYTES ? room - sizeof(uint64_t)
                                                              : bytes + MOST_GUARD_BYTES;
}

SHARED_INLINE void guard_block(char *block, size_t room, size_t bytes)
{
    for (size_t offset = bytes; offset < guard_end(room, bytes); offset++)
        block[offset] = guard_byte(offset);
    ((uint64_t *)(block + room))[-1] = scrambled(block, bytes);
}

/* The size that was asked for, or BAD_SIZE if that has been overwritten. */
SHARED_INLINE size_t guarded_size(const char *block, size_t room)
{
    const size_t bytes = scrambled(block, ((const uint64_t *)(block + room))[-1]);
    return bytes <= room - CHECKED_OVERHEAD ? bytes : BAD_SIZE;
}

SHARED_INLINE bool guard_is_intact(const char *block, size_t room)
{
    const size_t bytes = guarded_size(block, room);
    if (bytes == BAD_SIZE)
        return false;
    for (size_t offset = bytes; offset < guard_end(room, bytes); offset++)
        if (block[offset] != guard_byte(offset))
            return false;
    return true;
}

#endif
