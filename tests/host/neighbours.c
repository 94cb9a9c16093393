/* The library beside the caller's own use of CUDA: its streams, its contexts and its last error. */
#include "fixture.h"

/* Every call that takes a heap, or memory for one. */
static void use_and_destroy(cuddev_heap *growable, void *memory, int device)
{
    cuddev_heap *heap = NULL;
    assert_ok(cuddev_heap_create_in(&heap, memory, MEBIBYTE));
    assert_int_equal(stand_in.kernel_device, device);
    assert_ok(cuddev_heap_reset(heap, NULL));
    assert_int_equal(stats_of(heap).live_blocks, 0);
    assert_ok(cuddev_heap_destroy(heap));
    assert_ok(cuddev_heap_grow(growable, 8 * MEBIBYTE));
    assert_ok(cuddev_heap_trim(growable, 0));
    assert_int_equal(stand_in.kernel_device, device);
    assert_ok(cuddev_heap_destroy(growable));
}

static void use_gpu_1_from(int callers_context)
{
    cuddev_heap *heap = NULL;
    void *memory = NULL;
    cudaSetDevice(1);
    cudaMalloc(&memory, MEBIBYTE);
    assert_ok(cuddev_heap_create_growable(&heap, MEBIBYTE, 64 * MEBIBYTE, 0));

    stand_in.depth = 0;
    if (callers_context != NO_CONTEXT)
        cudaSetDevice(callers_context);
    use_and_destroy(heap, memory, 1);
    assert_int_equal(stand_in_current_device(), callers_context);
    assert_int_equal(stand_in.has_context[0], callers_context == 0);
    assert_int_equal(stand_in.retained[1], 0);
    cudaFree(memory);
}

static void a_thread_with_no_context_gets_none_on_gpu_0(void **state)
{
    (void)state;
    use_gpu_1_from(NO_CONTEXT);
}

static void a_thread_keeps_its_device(void **state)
{
    (void)state;
    use_gpu_1_from(1);
    use_gpu_1_from(0);
}

static void a_heap_waits_for_the_last_user_of_its_memory(void **state)
{
    (void)state;
    void *memory = NULL;
    cudaMalloc(&memory, MEBIBYTE);
    for (int full = 0; full <= 1; full++) {
        cuddev_heap *heap = NULL;
        stand_in.device_is_full = full != 0;
        stand_in.busy_byte = memory;
        assert_ok(cuddev_heap_create_in(&heap, memory, MEBIBYTE));
        assert_null(stand_in.busy_byte);
        assert_ok(cuddev_heap_destroy(heap));
    }
    assert_false(stand_in.spoiled_captures);
    assert_int_equal(cudaGetLastError(), cudaSuccess);
    cudaFree(memory);
}

static void a_pending_error_is_neither_taken_nor_cleared(void **state)
{
    (void)state;
    cuddev_heap *heap = NULL;
    void *memory = NULL;
    cudaMalloc(&memory, MEBIBYTE);
    const cudaError_t pending = cudaSetDevice(-1);
    assert_ok(cuddev_heap_create_growable(&heap, MEBIBYTE, 64 * MEBIBYTE, 0));
    stand_in.steps_to_failure = 1;
    assert_int_equal(cuddev_heap_grow(heap, 8 * MEBIBYTE), CUDDEV_ERROR_OUT_OF_MEMORY);
    use_and_destroy(heap, memory, 0);
    assert_int_equal(cudaPeekAtLastError(), pending);
    cudaFree(memory);

    assert_int_equal(cuddev_heap_create(&heap, CUDDEV_HEAP_MAX_BYTES), CUDDEV_ERROR_OUT_OF_MEMORY);
    assert_int_not_equal(cudaGetLastError(), cudaSuccess);
    assert_int_equal(cuddev_heap_create(&heap, CUDDEV_HEAP_MAX_BYTES), CUDDEV_ERROR_OUT_OF_MEMORY);
    assert_int_equal(cudaGetLastError(), cudaSuccess);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_a_fresh_machine(a_thread_with_no_context_gets_none_on_gpu_0),
        on_a_fresh_machine(a_thread_keeps_its_device),
        on_a_fresh_machine(a_heap_waits_for_the_last_user_of_its_memory),
        on_a_fresh_machine(a_pending_error_is_neither_taken_nor_cleared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
