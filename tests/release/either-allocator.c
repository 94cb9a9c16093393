/*
 * Hands every other warp of the heap's stress test to the allocator of the release, so that both
 * work in one heap at once. .ci/released gives the two their prefixes.
 */
#include "../../src/heap/simt.h"

#include <cuddev/heap.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists, with their own. */
#define EITHER(name, parameters, arguments)                                                        \
    void *released_##name parameters;                                                              \
    void *todays_##name parameters;                                                                \
    void *name parameters                                                                          \
    {                                                                                              \
        return multiprocessor_id() % 2 != 0 ? released_##name arguments : todays_##name arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

EITHER(cuddev_malloc, (cuddev_heap * heap, size_t bytes), (heap, bytes))
EITHER(cuddev_calloc, (cuddev_heap * heap, size_t count, size_t size), (heap, count, size))
EITHER(cuddev_aligned_alloc, (cuddev_heap * heap, size_t alignment, size_t bytes),
       (heap, alignment, bytes))
EITHER(cuddev_realloc, (cuddev_heap * heap, void *block, size_t bytes), (heap, block, bytes))

void released_cuddev_free(cuddev_heap *heap, void *block);
void todays_cuddev_free(cuddev_heap *heap, void *block);

void cuddev_free(cuddev_heap *heap, void *block)
{
    if (multiprocessor_id() % 2 != 0)
        released_cuddev_free(heap, block);
    else
        todays_cuddev_free(heap, block);
}
