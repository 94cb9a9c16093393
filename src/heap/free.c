/* It has a file of its own for its lower limit of registers, which free.h explains. */
#include "free.h"

#include "checked.h"

#include <cuddev/heap.h>

CUDDEV_DEVICE void cuddev_free(cuddev_heap *heap, void *block)
{
    if (block == NULL)
        return;
    if (heap_is_plain(heap))
        block_free(heap, block);
    else
        checked_free(heap, block);
}
