/* Heaps that the host grows and trims. */
#include "growable.h"

#include <string.h>

enum { WARPS = 2 };

static void expect_one_free_stretch(cuddev_heap *heap, size_t capacity)
{
    assert_int_equal(stats_of(heap).capacity_bytes, capacity);
    assert_int_equal(stats_of(heap).largest_free_bytes, capacity);
    /* Checked mode adds these bytes. */
    char *block = allocate(heap, capacity - 16);
    assert_non_null(block);
    block[0] = block[capacity - 17] = 1;
    assert_null(allocate(heap, 1));
    release(heap, block);
}

static void a_heap_grows_to_its_maximum_and_no_further(void **state)
{
    (void)state;
    /* Each size of page, and enough for the records to need a second granule. */
    const size_t maxima[] = {2, 6, 10, 30, 258, 2048};
    for (size_t index = 0; index < sizeof maxima / sizeof *maxima; index++) {
        const size_t max_bytes = maxima[index] * MEBIBYTE;
        cuddev_heap *heap = create(MEBIBYTE, max_bytes - 1, 0);
        expect_one_free_stretch(heap, STEP);
        assert_ok(cuddev_heap_grow(heap, max_bytes / 2 + 1));
        expect_one_free_stretch(heap, max_bytes / 2 / STEP * STEP + STEP);
        assert_ok(cuddev_heap_grow(heap, max_bytes));
        assert_int_equal(cuddev_heap_grow(heap, max_bytes + 1), CUDDEV_ERROR_OUT_OF_MEMORY);
        assert_int_equal(cuddev_heap_grow(heap, SIZE_MAX), CUDDEV_ERROR_OUT_OF_MEMORY);
        assert_ok(cuddev_heap_grow(heap, 0));
        assert_ok(cuddev_heap_trim(heap, SIZE_MAX));
        expect_one_free_stretch(heap, max_bytes);
        destroy(heap);
    }
}

static void sizes_follow_the_devices_granularity(void **state)
{
    (void)state;
    stand_in.granularity = 8 * MEBIBYTE;
    cuddev_heap *heap = create(9 * MEBIBYTE, 100 * MEBIBYTE, CUDDEV_HEAP_CHECKED);
    expect_one_free_stretch(heap, 16 * MEBIBYTE);
    assert_ok(cuddev_heap_trim(heap, 0));
    expect_one_free_stretch(heap, 8 * MEBIBYTE);
    destroy(heap);
}

static void a_fixed_heap_refuses(void **state)
{
    (void)state;
    cuddev_heap *heap = NULL;
    assert_ok(cuddev_heap_create(&heap, MEBIBYTE));
    assert_int_equal(cuddev_heap_grow(heap, STEP), CUDDEV_ERROR_INVALID_ARGUMENT);
    assert_int_equal(cuddev_heap_trim(heap, 0), CUDDEV_ERROR_INVALID_ARGUMENT);
    assert_non_null(strstr(cuddev_last_error(), "fixed size"));
    destroy(heap);
}

static void growth_prefers_one_stretch_and_then_fills_any_hole(void **state)
{
    (void)state;
    enum { STEPS = 16 };
    cuddev_heap *heap = create(STEPS * STEP, (STEPS + 4) * STEP, 0);
    char *blocks[STEPS];
    for (int index = 0; index < STEPS; index++)
        blocks[index] = allocate(heap, STEP);
    for (int index = 1; index < STEPS; index += 2)
        release(heap, blocks[index]);
    const size_t mapped_bytes = stand_in.mapped_bytes;
    assert_ok(cuddev_heap_trim(heap, 0));
    assert_int_equal(mapped_bytes - stand_in.mapped_bytes, STEPS / 2 * STEP);
    assert_int_equal(stats_of(heap).largest_free_bytes, 0);
    assert_null(allocate(heap, 1));

    assert_ok(cuddev_heap_grow(heap, (STEPS / 2 + 3) * STEP));
    assert_non_null(allocate(heap, 3 * STEP));
    assert_ok(cuddev_heap_grow(heap, (STEPS + 4) * STEP));
    assert_ok(cuddev_heap_reset(heap, NULL));
    expect_one_free_stretch(heap, (STEPS + 4) * STEP);
    destroy(heap);
}

static void reserves_count_as_unused(void **state)
{
    (void)state;
    cuddev_heap *heap = create(64 * MEBIBYTE, 64 * MEBIBYTE, 0);
    /* Each class keeps a reserve, and together they reach past the first step. */
    for (size_t bytes = 16; bytes <= 32768; bytes += bytes / 4)
        release(heap, allocate(heap, bytes));
    assert_ok(cuddev_heap_trim(heap, 0));
    expect_one_free_stretch(heap, STEP);
    destroy(heap);
}

static int allocate_each_size(void *heap, uint32_t thread)
{
    (void)thread;
    for (size_t bytes = 16; bytes <= 2048; bytes += bytes / 8)
        EXPECT(cuddev_malloc(heap, bytes) != NULL);
    return 0;
}

/* A page for each class on each multiprocessor would be more than is left. */
static void a_trimmed_heap_is_as_sparing_as_a_small_one(void **state)
{
    (void)state;
    cuddev_heap *heap = create(2048 * MEBIBYTE, 2048 * MEBIBYTE, 0);
    assert_ok(cuddev_heap_trim(heap, 8 * MEBIBYTE));
    assert_int_equal(model_launch(allocate_each_size, heap, MODEL_MAX_THREADS, 1), 0);
    assert_in_range(stats_of(heap).peak_bytes, 1, 4 * MEBIBYTE);
    destroy(heap);
}

static void a_reset_keeps_the_holes(void **state)
{
    (void)state;
    cuddev_heap *heap = create(STEP, 1024 * MEBIBYTE, CUDDEV_HEAP_CHECKED);
    assert_non_null(allocate(heap, 1));
    assert_ok(cuddev_heap_grow(heap, 100 * MEBIBYTE));
    char *high = allocate(heap, 3 * MEBIBYTE);
    assert_ok(cuddev_heap_trim(heap, 0));
    assert_ok(cuddev_heap_reset(heap, NULL));
    assert_int_equal(stats_of(heap).capacity_bytes, 3 * STEP);
    assert_int_equal(stats_of(heap).peak_bytes, 0);
    release(heap, high);
    assert_int_equal(stats_of(heap).faults, 1);

    assert_non_null(allocate(heap, 2 * STEP - 16));
    assert_non_null(allocate(heap, STEP - 16));
    assert_null(allocate(heap, 1));
    destroy(heap);
}

static void resizing_keeps_the_statistics(void **state)
{
    (void)state;
    cuddev_heap *heap = create(100 * MEBIBYTE, 200 * MEBIBYTE, 0);
    assert_null(allocate(heap, 101 * MEBIBYTE));
    release(heap, allocate(heap, 30 * MEBIBYTE));
    assert_ok(cuddev_heap_trim(heap, 0));
    assert_ok(cuddev_heap_grow(heap, 50 * MEBIBYTE));
    const cuddev_heap_stats stats = stats_of(heap);
    assert_int_equal(stats.peak_bytes, 30 * MEBIBYTE);
    assert_int_equal(stats.refused_calls, 1);
    assert_int_equal(stats.largest_refused_bytes, 101 * MEBIBYTE);
    release(heap, allocate(heap, 40 * MEBIBYTE));
    assert_int_equal(stats_of(heap).peak_bytes, 40 * MEBIBYTE);

    assert_ok(cuddev_heap_reset(heap, NULL));
    release(heap, allocate(heap, 10 * MEBIBYTE));
    assert_int_equal(stats_of(heap).peak_bytes, 10 * MEBIBYTE);
    assert_int_equal(stats_of(heap).refused_calls, 0);
    destroy(heap);
}

static void the_ledger_grows_with_the_heap(void **state)
{
    (void)state;
    cuddev_heap *heap = create(300 * MEBIBYTE, 1024 * MEBIBYTE, CUDDEV_HEAP_CHECKED);
    char *blocks[] = {allocate(heap, 40), allocate(heap, 99 * MEBIBYTE),
                      allocate(heap, 99 * MEBIBYTE)};
    assert_ok(cuddev_heap_grow(heap, 300 * MEBIBYTE + STEP));
    for (size_t index = 0; index < sizeof blocks / sizeof *blocks; index++)
        release(heap, blocks[index]);
    assert_int_equal(stats_of(heap).faults, 0);
    expect_one_free_stretch(heap, 300 * MEBIBYTE + STEP);
    destroy(heap);
}

static void a_heap_that_cannot_be_laid_out_holds_nothing(void **state)
{
    (void)state;
    cuddev_heap *heap = NULL;
    int failures = 0;
    for (; heap == NULL; failures++) {
        expect_nothing_held();
        stand_in.launches_to_failure = failures + 1;
        cuddev_heap_create_growable(&heap, STEP, 32 * STEP, 0);
    }
    assert_true(failures > 1);
    stand_in.launches_to_failure = 0;
    destroy(heap);
}

static void a_failure_at_any_step_loses_nothing(void **state)
{
    (void)state;
    cuddev_heap *heap = NULL;
    int failures = 0;
    for (; heap == NULL; failures++) {
        expect_nothing_held();
        stand_in.steps_to_failure = failures + 1;
        cuddev_heap_create_growable(&heap, 4 * STEP, 32 * STEP, CUDDEV_HEAP_CHECKED);
    }
    assert_true(failures > 8);

    /* This leaves a hole, so that growth has to map two stretches. */
    stand_in.steps_to_failure = 0;
    char *block = allocate(heap, 3 * MEBIBYTE);
    assert_ok(cuddev_heap_trim(heap, 0));
    const size_t mapped_bytes = stand_in.mapped_bytes;
    for (failures = 0;; failures++) {
        stand_in.steps_to_failure = failures + 1;
        if (cuddev_heap_grow(heap, 32 * STEP) == CUDDEV_OK)
            break;
        assert_non_null(strstr(cuddev_last_error(), "out of memory (mapping memory"));
        assert_int_equal(stand_in.mapped_bytes, mapped_bytes);
        assert_int_equal(stats_of(heap).capacity_bytes, 2 * STEP);
    }
    assert_true(failures > 8);

    /* What could not be unmapped serves the next growth. */
    stand_in.steps_to_failure = 1;
    assert_int_equal(cuddev_heap_trim(heap, 0), CUDDEV_ERROR_CUDA);
    assert_ok(cuddev_heap_grow(heap, 32 * STEP));
    release(heap, block);
    assert_int_equal(stats_of(heap).faults, 0);
    expect_one_free_stretch(heap, 32 * STEP);
    destroy(heap);
}

static void churn_and_resize(size_t max_bytes, size_t used_bytes, unsigned flags,
                             uint32_t size_bits)
{
    enum { ROUNDS = 6 };
    struct churn churn = {
        .heap = create(STEP, max_bytes, flags), .size_bits = size_bits, .may_be_refused = true};
    for (; churn.round < ROUNDS; churn.round++) {
        assert_ok(cuddev_heap_grow(churn.heap, used_bytes / ROUNDS * (churn.round + 1)));
        churn.is_last = churn.round == ROUNDS - 1;
        assert_int_equal(model_launch(take_steps, &churn, WARPS, LANES), 0);
        const size_t live_blocks = stats_of(churn.heap).live_blocks;
        assert_ok(cuddev_heap_trim(churn.heap, 0));
        assert_int_equal(stats_of(churn.heap).live_blocks, live_blocks);
    }
    assert_int_equal(stats_of(churn.heap).faults, 0);
    expect_one_free_stretch(churn.heap, STEP);
    destroy(churn.heap);
}

static void blocks_survive_growth_and_trimming(void **state)
{
    (void)state;
    churn_and_resize(12 * MEBIBYTE, 12 * MEBIBYTE, CUDDEV_HEAP_CHECKED, 17);
    churn_and_resize(1024 * MEBIBYTE, 480 * MEBIBYTE, CUDDEV_HEAP_CHECKED, 22);
    churn_and_resize(CUDDEV_HEAP_MAX_BYTES, 96 * MEBIBYTE, 0, 21);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_a_fresh_machine(a_heap_grows_to_its_maximum_and_no_further),
        on_a_fresh_machine(sizes_follow_the_devices_granularity),
        on_a_fresh_machine(a_fixed_heap_refuses),
        on_a_fresh_machine(growth_prefers_one_stretch_and_then_fills_any_hole),
        on_a_fresh_machine(reserves_count_as_unused),
        on_a_fresh_machine(a_trimmed_heap_is_as_sparing_as_a_small_one),
        on_a_fresh_machine(a_reset_keeps_the_holes),
        on_a_fresh_machine(resizing_keeps_the_statistics),
        on_a_fresh_machine(the_ledger_grows_with_the_heap),
        on_a_fresh_machine(a_heap_that_cannot_be_laid_out_holds_nothing),
        on_a_fresh_machine(a_failure_at_any_step_loses_nothing),
        on_a_fresh_machine(blocks_survive_growth_and_trimming),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
