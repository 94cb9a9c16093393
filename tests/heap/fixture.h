/* A heap in host memory, for threads of the warp model. */
#ifndef TESTS_HEAP_FIXTURE_H
#define TESTS_HEAP_FIXTURE_H

#include "../../src/heap/simt.h"

#include "../../src/host/census.h"
#include "../support/heap-checks.h"
#include "../support/unit.h"
#include "warp-model.h"

#include <stdlib.h>
#include <string.h>

#define MEBIBYTE ((size_t)1 << 20)
enum { HELD_BY_EACH = 64 };

struct fixture {
    void *memory;
    struct heap_geometry geometry;
    size_t capacity;
    uint32_t threads, launch, size_bits;
    bool may_fail;
    size_t fill_bytes;
    struct held_block held[MODEL_MAX_THREADS][HELD_BY_EACH];
    void *chains[MODEL_MAX_THREADS];
};

/* The heap ends where the allocation does, and starts unaligned on bytes that are not zero. */
static inline struct fixture *fixture_create_as(size_t bytes, bool checked)
{
    struct fixture *fixture = calloc(1, sizeof *fixture);
    const size_t page = (size_t)1 << MAX_PAGE_SHIFT;
    assert_int_equal(posix_memalign(&fixture->memory, page, page + bytes), 0);
    char *first = (char *)fixture->memory + page - 3;
    memset(first, 0xa5, bytes / 64);
    fixture->geometry = geometry_plan(first, bytes + 3, checked);
    memset(geometry_bookkeeping(fixture->geometry).first, 0,
           geometry_bookkeeping(fixture->geometry).bytes);
    memset(geometry_ledger(fixture->geometry).first, 0, geometry_ledger(fixture->geometry).bytes);
    format_new_share(fixture->geometry, 0, 1);
    fixture->capacity =
        (size_t)fixture->geometry.page_count * heap_page_bytes(fixture->geometry.handle);
    return fixture;
}

static inline struct fixture *fixture_create(size_t bytes)
{
    return fixture_create_as(bytes, false);
}

static inline void fixture_destroy(struct fixture *fixture)
{
    free(fixture->memory);
    free(fixture);
}

static inline cuddev_heap_stats stats_of(const struct fixture *fixture)
{
    cuddev_heap *heap = fixture->geometry.handle;
    const uint32_t pages = fixture->geometry.page_count;
    const struct heap_census copy = {.states = malloc(pages * sizeof *copy.states),
                                     .shards = heap_shard_at(heap, heap_shard_count(heap) - 1)};
    for (uint32_t page = 0; page < pages; page++)
        copy.states[pages - 1 - page] = *page_state(heap, page);
    const cuddev_heap_stats stats = census_count(fixture->geometry, copy);
    free(copy.states);
    return stats;
}

static inline int edge_cases(void *argument, uint32_t thread)
{
    const struct fixture *fixture = argument;
    (void)thread;
    return check_edge_cases(fixture->geometry.handle, fixture->capacity);
}

static inline void expect_empty_and_destroy(struct fixture *fixture)
{
    const cuddev_heap_stats stats = stats_of(fixture);
    assert_int_equal(stats.live_blocks, 0);
    assert_int_equal(stats.largest_free_bytes, fixture->capacity);
    assert_int_equal(model_launch(edge_cases, fixture, 1, 1), 0);
    fixture_destroy(fixture);
}

#endif
