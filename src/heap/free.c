/* It has a file of its own for its lower limit of registers, which free.h explains. */
#include "free.h"

#include "checked.h"

#include <cuddev/heap.h>

/* For a heap that is not plain, or a pointer that the nearest page count leaves out. */
DEVICE_INLINE bool may_be_freed(cuddev_heap *heap, void *block)
{
    if (!heap_is_plain(heap))
        return heap_is_checked(heap) && checked_strike_out(heap, block);
    if (heap_contains(heap, block))
        return true;
    record_fault(heap, FOREIGN_POINTER, block);
    return false;
}

CUDDEV_DEVICE void cuddev_free(cuddev_heap *heap, void *block)
{
    if (block == NULL)
        return;
    const bool is_usual =
        heap_is_plain(heap) && lies_in_pages(heap, block, nearest_page_count(heap));
    if (is_usual || may_be_freed(handle_unknown(heap), block))
        block_free(heap, (char *)block);
}
