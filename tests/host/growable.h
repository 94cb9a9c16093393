/* For the tests of growable heaps. Touching memory that is not mapped ends the program. */
#ifndef TESTS_GROWABLE_H
#define TESTS_GROWABLE_H

#include "fixture.h"

#include "../heap/warp-model.h"
#include "../support/heap-checks.h"

#define STEP (2 * MEBIBYTE)

struct request {
    cuddev_heap *heap;
    size_t bytes;
    void *block;
};

static inline int resize_block(void *argument, uint32_t thread)
{
    struct request *request = argument;
    (void)thread;
    if (request->bytes != 0)
        request->block = cuddev_malloc(request->heap, request->bytes);
    else
        cuddev_free(request->heap, request->block);
    return 0;
}

static inline char *allocate(cuddev_heap *heap, size_t bytes)
{
    struct request request = {heap, bytes, NULL};
    model_launch(resize_block, &request, 1, 1);
    return request.block;
}

static inline void release(cuddev_heap *heap, void *block)
{
    model_launch(resize_block, &(struct request){heap, 0, block}, 1, 1);
}

static inline cuddev_heap *create(size_t bytes, size_t max_bytes, unsigned flags)
{
    cuddev_heap *heap = NULL;
    assert_ok(cuddev_heap_create_growable(&heap, bytes, max_bytes, flags));
    return heap;
}

static inline void expect_nothing_held(void)
{
    assert_int_equal(stand_in.mapped_bytes, 0);
    assert_int_equal(stand_in.reserved_bytes, 0);
    assert_int_equal(stand_in.memory_handles, 0);
}

static inline void destroy(cuddev_heap *heap)
{
    assert_ok(cuddev_heap_destroy(heap));
    expect_nothing_held();
}

enum { MOST_WARPS = 3, LANES = 2, HELD_BY_EACH = 64 };

struct churn {
    cuddev_heap *heap;
    uint32_t size_bits, round;
    bool may_be_refused, is_last;
    struct held_block held[MOST_WARPS * LANES][HELD_BY_EACH];
};

/* It keeps a few blocks for the next round. */
static inline int take_steps(void *argument, uint32_t thread)
{
    struct churn *churn = argument;
    struct held_block *held = churn->held[thread];
    uint64_t random = churn->round * 100 + thread;
    int line = 0;
    for (int count = 0; count < 2 * HELD_BY_EACH && line == 0; count++)
        line = random_step(churn->heap, &held[count % HELD_BY_EACH], &random, churn->size_bits,
                           churn->may_be_refused);
    for (int index = churn->is_last ? 0 : 4; index < HELD_BY_EACH && line == 0; index++)
        line = release_held(churn->heap, &held[index]);
    return line;
}

#endif
