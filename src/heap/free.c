/* It has a file of its own for its lower limit of registers, which free.h explains. */
#include "free.h"

#include "checked.h"

#include <cuddev/heap.h>

CUDDEV_DEVICE void cuddev_free(cuddev_heap *heap, void *block)
{
    if (block == NULL)
        return;
    if (heap_is_plain(heap) || (heap_is_checked(heap) && checked_strike_out(heap, block)))
        block_free(heap, (char *)block);
}
