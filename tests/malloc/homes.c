/* Which default heap each binary gets, on a model of two GPUs. */
#include "../../src/override/abi.h"
#include "../support/unit.h"
#include "model.h"
#include "said.h"

#include <cuddev/malloc.h>

#define MIB ((size_t)1 << 20)

/* Its symbol is its own address. */
struct binary {
    struct cuddev_override_binary listed;
    cuddev_heap *variables[DEVICES];
    bool is_registered;
};

static struct binary program, library, plugin;

static bool start(bool make_context)
{
    struct context context;
    return !make_context || context_find(&context) == CUDDEV_OK;
}

static void *find_variable(const void *symbol)
{
    struct binary *binary = (struct binary *)symbol;
    return binary->is_registered ? (void *)&binary->variables[model.current] : NULL;
}

static void load(struct binary *binary, void (*runtime)(void))
{
    *binary = (struct binary){.listed = {sizeof binary->listed, CUDDEV_HEAP_LAYOUT, runtime, binary,
                                         start, find_variable},
                              .is_registered = true};
    cuddev_override_add(&binary->listed);
}

/* The heap that a kernel of the binary would find. */
static cuddev_heap *launch(struct binary *binary)
{
    cuddev_override_prepare(&binary->listed);
    return binary->variables[model.current];
}

static bool set_limit(size_t bytes)
{
    return __wrap_cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes) == cudaSuccess;
}

/* The program and its library share a runtime. Any two functions will do to tell the runtimes. */
static int set_up(void **state)
{
    (void)state;
    model = (struct model){0};
    model_reset(0);
    model_reset(1);
    said[0] = '\0';
    load(&program, context_pop);
    load(&library, context_pop);
    load(&plugin, cuddev_override_resize);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    cuddev_override_remove(&program);
    cuddev_override_remove(&library);
    cuddev_override_remove(&plugin);
    return 0;
}

static void each_device_has_one_heap(void **state)
{
    (void)state;
    assert_int_equal(context_current_id(), 0);
    cuddev_heap *first = launch(&program);
    model.current = 1;
    cuddev_heap *second = launch(&plugin);
    assert_int_equal(first->device, 0);
    assert_int_equal(second->device, 1);
    assert_ptr_equal(launch(&program), second);
    assert_ptr_equal(cuddev_default_heap(), second);
    model.current = 0;
    assert_ptr_equal(launch(&plugin), first);
    assert_ptr_equal(launch(&library), first);
    assert_int_equal(model.heaps_made, 2);
    assert_int_equal(model.handles_written, 3 * DEVICES);
}

static void a_launch_serves_the_binaries_of_its_runtime(void **state)
{
    (void)state;
    cuddev_heap *heap = launch(&program);
    assert_ptr_equal(library.variables[0], heap);
    assert_null(plugin.variables[0]);
}

static void a_binary_that_is_still_loading_is_served_later(void **state)
{
    (void)state;
    library.is_registered = false;
    assert_null(launch(&library));
    library.is_registered = true;
    assert_ptr_equal(launch(&library), launch(&program));
}

static void a_reset_ends_only_its_own_heap(void **state)
{
    (void)state;
    cuddev_heap *kept = launch(&program);
    model.current = 1;
    const cuddev_heap *ended = launch(&program);
    model_reset(1);
    program.variables[1] = NULL;
    assert_non_null(launch(&program));
    assert_ptr_not_equal(launch(&program), ended);
    model.current = 0;
    assert_ptr_equal(cuddev_default_heap(), kept);
}

static void a_late_limit_reaches_the_binaries_that_are_open(void **state)
{
    (void)state;
    cuddev_heap *old = launch(&program);
    launch(&plugin);
    cuddev_override_remove(&plugin);
    assert_true(set_limit(600 * MIB));
    assert_true(old->destroyed);
    assert_in_range(library.variables[0]->bytes, 600 * MIB, 900 * MIB);
    assert_ptr_equal(plugin.variables[0], old);

    load(&plugin, cuddev_override_resize);
    assert_ptr_equal(launch(&plugin), library.variables[0]);
}

static void a_heap_in_use_keeps_its_size(void **state)
{
    (void)state;
    launch(&program)->stats.peak_bytes = 1;
    assert_false(set_limit(64 * MIB));
    model.current = 1;
    assert_true(set_limit(64 * MIB));
    assert_non_null(cuddev_default_heap());
    assert_false(set_limit(128 * MIB));
}

static void a_full_device_gets_the_bare_limit(void **state)
{
    (void)state;
    assert_true(set_limit(1000 * MIB));
    assert_int_equal(launch(&program)->bytes, 1000 * MIB);
}

static void no_room_is_said_once_and_can_be_mended(void **state)
{
    (void)state;
    launch(&program);
    assert_true(set_limit(2000 * MIB));
    assert_null(launch(&program));
    assert_non_null(strstr(said, "device 0 has no heap"));
    said[0] = '\0';
    assert_null(launch(&plugin));
    assert_string_equal(said, "");
    assert_true(set_limit(64 * MIB));
    assert_non_null(plugin.variables[0]);
}

static void the_environment_overrules_the_limit(void **state)
{
    (void)state;
    model.settings.heap_bytes = 3 * MIB;
    cuddev_heap *heap = launch(&program);
    assert_true(set_limit(64 * MIB));
    assert_ptr_equal(launch(&program), heap);
    assert_int_equal(heap->bytes, 3 * MIB);
}

static void a_reset_reports_its_own_device_once(void **state)
{
    (void)state;
    launch(&program);
    model.current = 1;
    launch(&program)->stats.live_blocks = 5;
    model.current = 0;
    model.settings.reported = true;
    cuddev_override_before_reset(1);
    assert_non_null(strstr(said, "device 1: leaked blocks: 5"));
    assert_null(strstr(said, "device 0"));
    assert_int_equal(model.current, 0);
    said[0] = '\0';
    cuddev_override_before_reset(1);
    assert_string_equal(said, "");
}

static void a_crashed_device_is_reported_as_unreadable(void **state)
{
    (void)state;
    launch(&program);
    model.settings.reported = true;
    model.devices[0].has_crashed = true;
    cuddev_override_before_reset(0);
    assert_non_null(strstr(said, "device 0: the heap cannot be read"));
}

static void other_limits_can_change_while_the_heap_is_in_use(void **state)
{
    (void)state;
    launch(&program)->stats = (cuddev_heap_stats){.live_blocks = 1, .peak_bytes = 1};
    assert_false(set_limit(64 * MIB));
    assert_int_equal(__wrap_cudaDeviceSetLimit(cudaLimitStackSize, 4096), cudaSuccess);
    model.settings.heap_bytes = 3 * MIB;
    size_t bytes = 0;
    assert_int_equal(__wrap_cudaDeviceGetLimit(&bytes, cudaLimitStackSize), cudaSuccess);
    assert_int_equal(bytes, 4096);
    assert_int_equal(__wrap_cudaDeviceGetLimit(&bytes, cudaLimitMallocHeapSize), cudaSuccess);
    assert_int_equal(bytes, 3 * MIB);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_device_has_one_heap),
        TEST(a_launch_serves_the_binaries_of_its_runtime),
        TEST(a_binary_that_is_still_loading_is_served_later),
        TEST(a_reset_ends_only_its_own_heap),
        TEST(a_late_limit_reaches_the_binaries_that_are_open),
        TEST(a_heap_in_use_keeps_its_size),
        TEST(a_full_device_gets_the_bare_limit),
        TEST(no_room_is_said_once_and_can_be_mended),
        TEST(the_environment_overrules_the_limit),
        TEST(a_reset_reports_its_own_device_once),
        TEST(a_crashed_device_is_reported_as_unreadable),
        TEST(other_limits_can_change_while_the_heap_is_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
