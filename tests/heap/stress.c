/* The allocator's own source, driven by host threads so that sanitizers can watch it. */
#include "../../src/heap/simt.h"

#include "../../src/heap/format.h"
#include "../../src/host/census.h"
#include "../support/heap-checks.h"
#include "../support/unit.h"
#include "warp-model.h"

#include <stdlib.h>
#include <string.h>

#define MEBIBYTE ((size_t)1 << 20)
enum { HELD_BY_EACH = 64 };

struct fixture {
    char *memory;
    struct heap_geometry geometry;
    size_t capacity;
    uint32_t threads, launch, size_bits;
    bool may_fail;
    size_t fill_bytes;
    struct held_block held[MODEL_MAX_THREADS][HELD_BY_EACH];
    void *chains[MODEL_MAX_THREADS];
};

/* The heap ends where the allocation does, and starts unaligned on bytes that are not zero. */
static struct fixture *fixture_create_as(size_t bytes, bool checked)
{
    struct fixture *fixture = calloc(1, sizeof *fixture);
    fixture->memory = malloc(bytes + 3);
    memset(fixture->memory, 0xa5, bytes / 64);
    fixture->geometry = geometry_plan(fixture->memory + 3, bytes, checked);
    memset(geometry_bookkeeping(fixture->geometry).first, 0,
           geometry_bookkeeping(fixture->geometry).bytes);
    memset(geometry_ledger(fixture->geometry).first, 0, geometry_ledger(fixture->geometry).bytes);
    for (uint32_t chunk = 0; chunk < chunks_for(fixture->geometry.page_count); chunk++)
        format_part(fixture->geometry.handle, fixture->geometry.page_count, chunk);
    fixture->capacity =
        (size_t)fixture->geometry.page_count * heap_page_bytes(fixture->geometry.handle);
    return fixture;
}

static struct fixture *fixture_create(size_t bytes)
{
    return fixture_create_as(bytes, false);
}

static cuddev_heap_stats stats_of(const struct fixture *fixture)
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

static int edge_cases(void *argument, uint32_t thread)
{
    const struct fixture *fixture = argument;
    (void)thread;
    return check_edge_cases(fixture->geometry.handle, fixture->capacity);
}

static void expect_empty_and_destroy(struct fixture *fixture)
{
    const cuddev_heap_stats stats = stats_of(fixture);
    assert_int_equal(stats.live_blocks, 0);
    assert_int_equal(stats.largest_free_bytes, fixture->capacity);
    assert_int_equal(model_launch(edge_cases, fixture, 1, 1), 0);
    free(fixture->memory);
    free(fixture);
}

/* Each launch hands every block to another thread. */
static int random_steps(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    struct held_block *held = fixture->held[(thread + fixture->launch) % fixture->threads];
    uint64_t random = (uint64_t)fixture->launch << 32 | thread;
    int line = 0;
    for (int step = 0; step < 1500 && line == 0; step++)
        line = random_step(fixture->geometry.handle, &held[next_random(&random) % HELD_BY_EACH],
                           &random, fixture->size_bits, fixture->may_fail);
    return line;
}

/* The lanes of a warp allocate and free together, in a few classes so that they share atomics. */
static int warp_steps(void *argument, uint32_t thread)
{
    static const size_t sizes[] = {16, 48, 2048, 2048, 2048, 2048, 600, 70000};
    struct fixture *fixture = argument;
    cuddev_heap *heap = fixture->geometry.handle;
    uint64_t random = (uint64_t)fixture->launch << 32 | thread;
    int line = 0;
    for (uint32_t step = 0; step < 4 * HELD_BY_EACH; step++) {
        struct held_block *held = &fixture->held[thread][step * 7 % HELD_BY_EACH];
        if (held->block != NULL && !is_stamped(held->block, held->bytes, held->bytes, held->owner))
            line = __LINE__;
        model_branch(held->block != NULL);
        cuddev_free(heap, held->block);

        held->bytes = sizes[(step % 2 == 0 ? step / 2 : next_random(&random)) % 8];
        model_branch(held->bytes <= heap_page_bytes(heap) / 2);
        held->block = cuddev_malloc(heap, held->bytes);
        held->owner = next_random(&random);
        if (held->block != NULL)
            stamp(held->block, held->bytes, held->owner);
        else if (!fixture->may_fail)
            line = __LINE__;
    }
    return line;
}

static int release_all(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    int line = 0;
    for (int index = 0; index < HELD_BY_EACH && line == 0; index++)
        line = release_held(fixture->geometry.handle, &fixture->held[thread][index]);
    return line;
}

static void stress(model_kernel *kernel, uint32_t lanes, size_t bytes, uint32_t size_bits,
                   bool may_fail)
{
    struct fixture *fixture = fixture_create(bytes);
    fixture->threads = 8;
    fixture->size_bits = size_bits;
    fixture->may_fail = may_fail;
    for (; fixture->launch < 4; fixture->launch++)
        assert_int_equal(model_launch(kernel, fixture, fixture->threads / lanes, lanes), 0);

    size_t live = 0;
    for (uint32_t thread = 0; thread < fixture->threads; thread++)
        for (int index = 0; index < HELD_BY_EACH; index++)
            live += fixture->held[thread][index].block != NULL;
    assert_int_not_equal(live, 0);
    assert_int_equal(stats_of(fixture).live_blocks, live);
    assert_int_equal(model_launch(release_all, fixture, fixture->threads, 1), 0);
    expect_empty_and_destroy(fixture);
}

static void roomy_heaps_never_refuse(void **state)
{
    (void)state;
    stress(random_steps, 1, MEBIBYTE, 10, false);
    stress(random_steps, 1, 300 * MEBIBYTE, 17, false);
}

static void full_heaps_refuse_and_recover(void **state)
{
    (void)state;
    stress(random_steps, 1, MEBIBYTE, 16, true);
    stress(random_steps, 1, 5 * MEBIBYTE + 12345, 19, true);
}

static void lanes_allocate_and_free_together(void **state)
{
    (void)state;
    stress(warp_steps, MODEL_MAX_LANES, MEBIBYTE, 0, true);
    stress(warp_steps, MODEL_MAX_LANES, 128 * MEBIBYTE, 0, false);
}

/* Where a slab's state has the size of its slots, that of a run of 4096 pages has 0. */
static int free_run_beside_slot(void *argument, uint32_t thread)
{
    const struct fixture *fixture = argument;
    model_branch(thread);
    void *block = cuddev_malloc(fixture->geometry.handle, thread == 0 ? 256 * MEBIBYTE : 64);
    model_branch(0);
    cuddev_free(fixture->geometry.handle, block);
    return block == NULL ? __LINE__ : 0;
}

static void lanes_free_runs_and_slots_together(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_create(300 * MEBIBYTE);
    assert_int_equal(model_launch(free_run_beside_slot, fixture, 1, 2), 0);
    expect_empty_and_destroy(fixture);
}

/* Slabs of two to four slots open and close all the time, while others still draw from them. */
static int churn(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    uint64_t random = thread;
    for (uint32_t round = 0; round < 10000; round++) {
        const size_t bytes = 1024 << next_random(&random) % 2;
        uint64_t *block = cuddev_malloc(fixture->geometry.handle, bytes);
        EXPECT(block != NULL);
        *block = random;
        model_preempt();
        EXPECT(*block == random);
        cuddev_free(fixture->geometry.handle, block);
    }
    return 0;
}

static void slabs_can_close_as_soon_as_they_open(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_create(MEBIBYTE);
    assert_int_equal(model_launch(churn, fixture, 8, 1), 0);
    expect_empty_and_destroy(fixture);
}

static int fill(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    for (void **block; (block = cuddev_malloc(fixture->geometry.handle, fixture->fill_bytes));) {
        *block = fixture->chains[thread];
        fixture->chains[thread] = block;
    }
    return 0;
}

static int free_every_other(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    for (void **link = &fixture->chains[thread]; link != NULL && *link != NULL; link = *link) {
        void **block = *link;
        *link = *block;
        cuddev_free(fixture->geometry.handle, block);
    }
    return 0;
}

static void fill_thin_and_refill(struct fixture *fixture, size_t bytes)
{
    fixture->fill_bytes = bytes;
    for (int round = 0; round < 2; round++) {
        model_launch(fill, fixture, 8, 1);
        assert_in_range(stats_of(fixture).live_blocks * bytes, fixture->capacity / 100 * 98,
                        fixture->capacity);
        model_launch(free_every_other, fixture, 8, 1);
    }
    for (int round = 0; round < 20; round++)
        model_launch(free_every_other, fixture, 8, 1);
}

static void memory_is_reused_within_and_between_classes(void **state)
{
    (void)state;
    struct fixture *small = fixture_create(MEBIBYTE);
    for (size_t bytes = 16; bytes <= 4096; bytes *= 4)
        fill_thin_and_refill(small, bytes);
    expect_empty_and_destroy(small);

    struct fixture *sharded = fixture_create(256 * MEBIBYTE);
    for (size_t bytes = 8192; bytes <= 2 * MEBIBYTE; bytes *= 4)
        fill_thin_and_refill(sharded, bytes);
    expect_empty_and_destroy(sharded);
}

/* One block in a hundred lives on. Were their pages not reused, they would pin the whole heap. */
static int keep_a_few(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    (void)thread;
    for (size_t made = 0; made < 4 * fixture->capacity / 32; made++) {
        void *block = cuddev_malloc(fixture->geometry.handle, 32);
        EXPECT(block != NULL);
        if (made % 100 != 0)
            cuddev_free(fixture->geometry.handle, block);
    }
    return 0;
}

static void survivors_do_not_pin_the_heap(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_create(MEBIBYTE);
    assert_int_equal(model_launch(keep_a_few, fixture, 1, 1), 0);
    assert_in_range(stats_of(fixture).largest_free_bytes, fixture->capacity / 10 * 9,
                    fixture->capacity);
    free(fixture->memory);
    free(fixture);
}

/* One thread asks again and again for room that a block at the top of the heap denies it. */
static int grow_in_vain_or_allocate(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    cuddev_heap *heap = fixture->geometry.handle;
    for (int round = 0; round < 3000; round++) {
        if (thread == 0) {
            EXPECT(cuddev_realloc(heap, fixture->chains[0], fixture->capacity - MEBIBYTE) == NULL);
        } else {
            void *block = cuddev_malloc(heap, 8 * MEBIBYTE);
            EXPECT(block != NULL);
            cuddev_free(heap, block);
        }
    }
    return 0;
}

static int pin_both_ends(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    fixture->chains[thread] =
        cuddev_malloc(fixture->geometry.handle, thread == 0 ? 65536 : 2 * MEBIBYTE);
    return fixture->chains[thread] == NULL;
}

static void a_failing_realloc_starves_nobody(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_create(64 * MEBIBYTE);
    assert_int_equal(model_launch(pin_both_ends, fixture, 2, 1), 0);
    assert_int_equal(model_launch(grow_in_vain_or_allocate, fixture, 2, 1), 0);
    free(fixture->memory);
    free(fixture);
}

static int misuse(void *argument, uint32_t thread)
{
    struct fixture *fixture = argument;
    cuddev_heap *heap = fixture->geometry.handle;
    commit_fault(heap, (cuddev_heap_fault)fixture->launch, fixture->size_bits, fixture->fill_bytes,
                 &fixture->chains[thread]);
    return 0;
}

static void checked_mode_names_each_fault(void **state)
{
    (void)state;
    for (uint32_t fault = CUDDEV_FAULT_DOUBLE_FREE; fault <= CUDDEV_FAULT_OVERRUN; fault++) {
        for (size_t bytes = 0; bytes < 100000; bytes = bytes * 3 + 1) {
            for (uint32_t way = 0; way < WAYS_TO_FAULT; way++) {
                struct fixture *fixture = fixture_create_as(MEBIBYTE, true);
                const struct heap_root *root = heap_root_of(fixture->geometry.handle);
                fixture->launch = fault;
                fixture->size_bits = way;
                fixture->fill_bytes = bytes;
                model_launch(misuse, fixture, 1, 1);
                assert_int_equal(root->faults, 1);
                assert_int_equal(root->fault_kind, fault);
                assert_int_equal(root->fault_block, (uintptr_t)fixture->chains[0]);
                assert_int_equal(stats_of(fixture).live_blocks, 0);
                free(fixture->memory);
                free(fixture);
            }
        }
    }
}

static void checked_mode_finds_no_fault_in_sound_use(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_create_as(2 * MEBIBYTE, true);
    fixture->threads = 8;
    fixture->size_bits = 16;
    fixture->may_fail = true;
    for (; fixture->launch < 3; fixture->launch++)
        assert_int_equal(model_launch(random_steps, fixture, fixture->threads, 1), 0);
    assert_int_equal(model_launch(release_all, fixture, fixture->threads, 1), 0);
    assert_int_equal(heap_root_of(fixture->geometry.handle)->faults, 0);
    assert_int_equal(stats_of(fixture).largest_free_bytes, fixture->capacity);
    free(fixture->memory);
    free(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roomy_heaps_never_refuse),
        cmocka_unit_test(full_heaps_refuse_and_recover),
        cmocka_unit_test(lanes_allocate_and_free_together),
        cmocka_unit_test(lanes_free_runs_and_slots_together),
        cmocka_unit_test(slabs_can_close_as_soon_as_they_open),
        cmocka_unit_test(memory_is_reused_within_and_between_classes),
        cmocka_unit_test(survivors_do_not_pin_the_heap),
        cmocka_unit_test(a_failing_realloc_starves_nobody),
        cmocka_unit_test(checked_mode_names_each_fault),
        cmocka_unit_test(checked_mode_finds_no_fault_in_sound_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
