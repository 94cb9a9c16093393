/* For the tests that run the host library's sources over the stand-in for CUDA. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "../../src/heap/simt.h"

#include "../support/unit.h"
#include "stand-in.h"

#include <cuddev/heap.h>

#define MEBIBYTE ((size_t)1 << 20)
#define assert_ok(call) assert_int_equal((call), CUDDEV_OK)
#define on_a_fresh_machine(test) cmocka_unit_test_setup(test, start_afresh)

static inline int start_afresh(void **state)
{
    (void)state;
    stand_in = (struct stand_in){.granularity = 2 * MEBIBYTE};
    return 0;
}

static inline cuddev_heap_stats stats_of(cuddev_heap *heap)
{
    cuddev_heap_stats stats = {0};
    assert_ok(cuddev_heap_get_stats(heap, &stats, NULL));
    return stats;
}

#endif
