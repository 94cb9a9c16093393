// Misuse of a heap that is not checked. It may lose memory or trap, but every kernel must end.
#include "../support/gpu-test.cuh"
#include "../support/heap-checks.h"

#include <unistd.h>

namespace
{

constexpr size_t mebibyte = size_t(1) << 20;

__global__ void free_strangers(cuddev_heap *heap, size_t capacity, void *stranger)
{
    DEVICE_CHECK(check_strangers_are_left_alone(heap, capacity, stranger) == 0);
}

void pointers_outside_the_heap_are_counted()
{
    const test_heap heap(8 * mebibyte);
    const device_vector<char> other(16);
    free_strangers<<<4, 64>>>(heap.get(), heap.stats().capacity_bytes, other.data());
    CHECK_KERNELS();
    CHECK(heap.stats().faults == size_t(4) * 64 * STRANGERS_FAULTS);
    CHECK(heap.stats().live_blocks == 0);
}

__global__ void allocate_each(cuddev_heap *heap, void **blocks, size_t bytes)
{
    blocks[threadIdx.x] = cuddev_malloc(heap, bytes);
}

__global__ void release_each(cuddev_heap *heap, void **blocks)
{
    cuddev_free(heap, blocks[threadIdx.x]);
}

void a_second_free_in_a_returned_page_is_counted()
{
    const device_vector<void *> blocks(1024);
    for (const size_t bytes : {4096, 32768, 65536, 200000}) {
        const test_heap heap(512 * mebibyte);
        allocate_each<<<1, 1024>>>(heap.get(), blocks.data(), bytes);
        release_each<<<1, 1024>>>(heap.get(), blocks.data());
        release_each<<<1, 1>>>(heap.get(), blocks.data());
        release_each<<<1, 1024>>>(heap.get(), blocks.data());
        CHECK_KERNELS();
        const cuddev_heap_stats stats = heap.stats();
        CHECK(stats.faults == 1025 && stats.largest_free_bytes == stats.capacity_bytes);
    }
}

// The slab is counted full while one block is live, and is then waited for in vain. A trap ends the
// context, so this is the last test.
void a_double_free_that_cannot_be_mended_traps()
{
    const test_heap heap(64 * mebibyte);
    const device_vector<void *> blocks(16);
    allocate_each<<<1, 16>>>(heap.get(), blocks.data(), 4096);
    release_each<<<1, 15>>>(heap.get(), blocks.data());
    CHECK_KERNELS();
    release_each<<<1, 1>>>(heap.get(), blocks.data());
    CHECK(cudaDeviceSynchronize() != cudaSuccess);
}

} // namespace

int main(int argc, char **argv)
{
    // A kernel that never ends would otherwise stop the whole test run.
    alarm(120);
    return run_gpu_tests(argc, argv,
                         {
                             GPU_TEST(pointers_outside_the_heap_are_counted),
                             GPU_TEST(a_second_free_in_a_returned_page_is_counted),
                             GPU_TEST(a_double_free_that_cannot_be_mended_traps),
                         });
}
