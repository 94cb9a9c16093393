/*
 * Hands every other warp of the heap's stress test to the allocator of the release, so that both
 * work in one heap at once. .ci/released gives the two their prefixes.
 */
#include "../../src/heap/simt.h"

#include <cuddev/heap.h>

#define EITHER(type, name, parameters, arguments)                                                  \
    type released_##name parameters;                                                               \
    type todays_##name parameters;                                                                 \
    type name parameters                                                                           \
    {                                                                                              \
        type(*chosen) parameters = multiprocessor_id() % 2 != 0 ? released_##name : todays_##name; \
        return chosen arguments;                                                                   \
    }

EITHER(void *, cuddev_malloc, (cuddev_heap * heap, size_t bytes), (heap, bytes))
EITHER(void *, cuddev_calloc, (cuddev_heap * heap, size_t count, size_t size), (heap, count, size))
EITHER(void *, cuddev_aligned_alloc, (cuddev_heap * heap, size_t alignment, size_t bytes),
       (heap, alignment, bytes))
EITHER(void *, cuddev_realloc, (cuddev_heap * heap, void *block, size_t bytes),
       (heap, block, bytes))

void released_cuddev_free(cuddev_heap *heap, void *block);
void todays_cuddev_free(cuddev_heap *heap, void *block);

void cuddev_free(cuddev_heap *heap, void *block)
{
    if (multiprocessor_id() % 2 != 0)
        released_cuddev_free(heap, block);
    else
        todays_cuddev_free(heap, block);
}
