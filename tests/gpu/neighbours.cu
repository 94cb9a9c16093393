// The library beside the caller's own use of CUDA: its streams, its contexts and its last error.
#include "../support/launch-calls.cuh"

#include <cuda.h>
#include <dlfcn.h>
#include <future>

namespace
{

__global__ void scribble_later(uint32_t *memory, size_t words, long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
    for (size_t index = threadIdx.x; index < words; index += blockDim.x)
        memory[index] = 0x01010101;
}

// A stream-ordered allocator hands memory on while its last user is still running.
void a_heap_waits_for_the_last_user_of_its_memory()
{
    const test_stream stream;
    // Loading the library's kernels would wait too.
    const test_heap first(mebibyte);
    for (const bool checked : {false, true}) {
        uint32_t *earlier = nullptr;
        void *memory = nullptr;
        CHECK_CUDA(cudaMallocAsync(&earlier, mebibyte, stream));
        scribble_later<<<1, 1024, 0, stream>>>(earlier, mebibyte / sizeof *earlier, 400000000);
        CHECK_CUDA(cudaFreeAsync(earlier, stream));
        CHECK_CUDA(cudaMallocAsync(&memory, mebibyte, stream));
        CHECK(memory == earlier);

        cuddev_heap *heap = nullptr;
        CHECK_OK(checked ? cuddev_heap_create_checked(&heap, memory, mebibyte)
                         : cuddev_heap_create_in(&heap, memory, mebibyte));
        cuddev_heap_stats stats = {};
        CHECK_OK(cuddev_heap_get_stats(heap, &stats, stream));
        CHECK_OK(cuddev_heap_destroy(heap));
        CHECK_CUDA(cudaFreeAsync(memory, stream));
        CHECK(stats.faults == 0 && stats.largest_free_bytes == stats.capacity_bytes);
    }
}

CUcontext current_context()
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    auto *get = reinterpret_cast<decltype(&cuCtxGetCurrent)>(dlsym(driver, "cuCtxGetCurrent"));
    CUcontext context = nullptr;
    CHECK(get != nullptr && get(&context) == CUDA_SUCCESS);
    dlclose(driver);
    return context;
}

// Every host call that takes a heap, or memory for one.
void use_on_the_host(cuddev_heap *growable, char *memory)
{
    cuddev_heap *heap = nullptr;
    cuddev_heap_stats stats = {};
    CHECK_OK(cuddev_heap_create_checked(&heap, memory, mebibyte));
    CHECK_OK(cuddev_heap_reset(heap, nullptr));
    char *text = cuddev_strdup(growable, "seven b");
    CHECK(text != nullptr);
    CHECK_OK(cuddev_sort(heap, CUDDEV_U32, text, 2, nullptr, nullptr, nullptr));
    CHECK_OK(cuddev_heap_get_stats(heap, &stats, nullptr));
    CHECK_OK(cuddev_heap_check(heap, nullptr, nullptr));
    CHECK_OK(cuddev_heap_destroy(heap));
    CHECK_OK(cuddev_heap_grow(growable, 8 * mebibyte));
    CHECK_OK(cuddev_heap_trim(growable, 0));
    CHECK_OK(cuddev_heap_reset(growable, nullptr));
}

// With one GPU this shows only that no context is left current. tests/host/neighbours.c has two.
void a_thread_with_no_context_gets_none()
{
    const test_heap heap(mebibyte, growth{64 * mebibyte});
    const device_vector<char> memory(mebibyte);
    std::async(std::launch::async, [&] {
        use_on_the_host(heap.get(), memory.data());
        CHECK(current_context() == nullptr);
    }).get();
}

__global__ void idle()
{
}

// A thread cannot wait for its children, so the queue only fills.
__global__ void launch_until_refused(cuddev_heap *heap, int *keys, bool error_is_pending)
{
    if (error_is_pending)
        idle<<<1, 4096>>>();
    cuddev_status status = CUDDEV_OK;
    for (int count = 0; count < 100000 && status == CUDDEV_OK; count++)
        status = cuddev_launch_sort(heap, CUDDEV_I32, keys, 2, nullptr, cudaStreamTailLaunch);
    DEVICE_CHECK(status == CUDDEV_ERROR_QUEUE_FULL);
    DEVICE_CHECK((cudaGetLastError() != cudaSuccess) == error_is_pending);
}

void a_refused_launch_from_a_kernel_leaves_an_error_pending()
{
    const test_heap heap(mebibyte);
    const device_vector<int> keys(2);
    for (const bool error_is_pending : {false, true}) {
        launch_until_refused<<<1, 1>>>(heap.get(), keys.data(), error_is_pending);
        CHECK_KERNELS();
    }
}

} // namespace

int main(int argc, char **argv)
{
    return run_gpu_tests(argc, argv,
                         {
                             GPU_TEST(a_heap_waits_for_the_last_user_of_its_memory),
                             GPU_TEST(a_thread_with_no_context_gets_none),
                             GPU_TEST(a_refused_launch_from_a_kernel_leaves_an_error_pending),
                         });
}
