/* The host library's refusals. They need no GPU, and main hides any that there is. */
#include "../support/unit.h"

#include <cuddev.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void expect_failure(cuddev_status status, cuddev_status expected, const char *words)
{
    assert_int_equal(status, expected);
    if (strstr(cuddev_last_error(), words) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", cuddev_last_error(), words);
}

static void bad_arguments_are_named(void **state)
{
    const cuddev_status invalid = CUDDEV_ERROR_INVALID_ARGUMENT;
    cuddev_heap *foreign = (cuddev_heap *)state;
    cuddev_heap *heap = foreign;
    cuddev_heap_stats stats;
    expect_failure(cuddev_heap_create(NULL, 1 << 20), invalid, "cuddev_heap_create: heap is NULL");
    expect_failure(cuddev_heap_create(&heap, 0), invalid, "1 MiB to 1 TiB");
    assert_null(heap);
    expect_failure(cuddev_heap_create(&heap, CUDDEV_HEAP_MIN_BYTES - 1), invalid, "1048575 bytes");
    expect_failure(cuddev_heap_create(&heap, SIZE_MAX), invalid, "1 MiB to 1 TiB");
    expect_failure(cuddev_heap_create_in(&heap, NULL, 1 << 20), invalid, "memory is NULL");
    expect_failure(cuddev_heap_reset(NULL, NULL), invalid, "cuddev_heap_reset: heap is NULL");
    expect_failure(cuddev_heap_reset(foreign, NULL), invalid, "is not a heap");
    expect_failure(cuddev_heap_destroy(foreign), invalid, "is not a heap");
    expect_failure(cuddev_heap_get_stats(foreign, &stats, NULL), invalid, "is not a heap");
    expect_failure(cuddev_heap_get_stats(foreign, NULL, NULL), invalid, "stats is NULL");
    expect_failure(cuddev_heap_create_checked(&heap, NULL, 1), invalid,
                   "cuddev_heap_create_checked: a heap has");
    expect_failure(cuddev_heap_check(foreign, NULL, NULL), invalid, "is not a heap");
    assert_int_equal(cuddev_heap_destroy(NULL), CUDDEV_OK);
}

static void bad_growth_is_named(void **state)
{
    const cuddev_status invalid = CUDDEV_ERROR_INVALID_ARGUMENT;
    cuddev_heap *heap = (cuddev_heap *)state;
    expect_failure(cuddev_heap_grow(heap, 1 << 30), invalid, "is not a heap");
    expect_failure(cuddev_heap_trim(NULL, 0), invalid, "cuddev_heap_trim: heap is NULL");
    expect_failure(cuddev_heap_create_growable(&heap, 0, 1 << 30, 0), invalid, "1 MiB to 1 TiB");
    expect_failure(cuddev_heap_create_growable(&heap, 4 << 20, 2 << 20, 0), invalid,
                   "from the first size, 4194304 bytes, to 1 TiB, and 2097152");
    expect_failure(cuddev_heap_create_growable(&heap, 4 << 20, SIZE_MAX, 0), invalid, "to 1 TiB");
    expect_failure(cuddev_heap_create_growable(&heap, 1 << 20, 1 << 20, 7), invalid, "flags 0x4");
    assert_null(heap);
}

static void a_newer_program_is_refused_with_both_versions(void **state)
{
    (void)state;
    cuddev_heap *heap;
    cuddev_heap_stats stats[2];
    expect_failure(cuddev_heap_create_versioned(&heap, 1 << 20, 99), CUDDEV_ERROR_VERSION,
                   "layout 99, but libcuddev " PACKAGE_VERSION " has layout 2");
    expect_failure(cuddev_heap_create_versioned(&heap, 1 << 20, 0), CUDDEV_ERROR_VERSION,
                   "layout 0");
    expect_failure(cuddev_heap_get_stats_sized(NULL, stats, sizeof stats, NULL),
                   CUDDEV_ERROR_VERSION, "install a newer libcuddev");
}

static void a_missing_gpu_is_a_status(void **state)
{
    (void)state;
    cuddev_heap *heap;
    const cuddev_status status = cuddev_heap_create(&heap, 1 << 20);
    assert_true(status == CUDDEV_ERROR_NO_DRIVER || status == CUDDEV_ERROR_NO_DEVICE);
    assert_non_null(strstr(cuddev_last_error(), cuddev_strerror(status)));
    assert_null(heap);
}

static void *fail_elsewhere(void *started_clean)
{
    *(int *)started_clean = cuddev_last_error()[0] == '\0';
    cuddev_heap_reset(NULL, NULL);
    return NULL;
}

static void the_last_error_belongs_to_its_thread(void **state)
{
    (void)state;
    pthread_t thread;
    int started_clean = 0;
    const cuddev_status status = cuddev_heap_create(NULL, 0);
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, &started_clean), 0);
    pthread_join(thread, NULL);
    assert_true(started_clean);
    expect_failure(status, CUDDEV_ERROR_INVALID_ARGUMENT, "cuddev_heap_create");
}

static void every_status_has_its_own_text(void **state)
{
    (void)state;
    for (int status = CUDDEV_OK; status <= CUDDEV_ERROR_HEAP_FAULT; status++)
        for (int other = -1; other < status; other++)
            assert_string_not_equal(cuddev_strerror((cuddev_status)status),
                                    cuddev_strerror((cuddev_status)other));
}

int main(void)
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(bad_growth_is_named),
        cmocka_unit_test(a_newer_program_is_refused_with_both_versions),
        cmocka_unit_test(a_missing_gpu_is_a_status),
        cmocka_unit_test(the_last_error_belongs_to_its_thread),
        cmocka_unit_test(every_status_has_its_own_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
