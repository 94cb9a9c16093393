// Runs test functions on a GPU and reports them as TAP. With no GPU each is reported as skipped.
#ifndef TESTS_GPU_TEST_CUH
#define TESTS_GPU_TEST_CUH

#include <cstdint>
#include <cstdio>
#include <cuddev.h>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <vector>

#define CHECK(condition) check_that((condition), #condition, __LINE__)
#define CHECK_CUDA(call) check_cuda((call), __LINE__)
#define CHECK_OK(call) check_that((call) == CUDDEV_OK, cuddev_last_error(), __LINE__)
// Counts a failure in a kernel, which CHECK_KERNELS then reports with its line.
#define DEVICE_CHECK(condition) ((condition) ? 0 : atomicExch(&failed_line, __LINE__))
#define CHECK_KERNELS() check_kernels(__LINE__)
#define GPU_TEST(function)                                                                         \
    gpu_test                                                                                       \
    {                                                                                              \
#function, function                                                                        \
    }

struct skipped {
    const char *reason;
};

struct gpu_test {
    const char *name;
    void (*function)();
};

static __device__ int failed_line;

inline void check_that(bool holds, const char *text, int line)
{
    if (!holds)
        throw std::runtime_error("line " + std::to_string(line) + ": " + text);
}

inline void check_cuda(cudaError_t result, int line)
{
    check_that(result == cudaSuccess, cudaGetErrorString(result), line);
}

static inline void check_kernels(int line)
{
    int failed = 0;
    check_cuda(cudaGetLastError(), line);
    check_cuda(cudaDeviceSynchronize(), line);
    check_cuda(cudaMemcpyFromSymbol(&failed, failed_line, sizeof failed), line);
    check_that(failed == 0, "failed in a kernel", failed);
}

template <class T> class device_vector
{
  public:
    explicit device_vector(size_t count) : count(count)
    {
        CHECK_CUDA(cudaMalloc(&items, count * sizeof(T)));
        CHECK_CUDA(cudaMemset(items, 0, count * sizeof(T)));
    }
    explicit device_vector(const std::vector<T> &values) : device_vector(values.size())
    {
        CHECK_CUDA(cudaMemcpy(items, values.data(), count * sizeof(T), cudaMemcpyDefault));
    }
    device_vector(const device_vector &) = delete;
    device_vector &operator=(const device_vector &) = delete;
    ~device_vector()
    {
        cudaFree(items);
    }
    T *data() const
    {
        return items;
    }
    std::vector<T> read() const
    {
        std::vector<T> values(count);
        CHECK_CUDA(cudaMemcpy(values.data(), items, count * sizeof(T), cudaMemcpyDefault));
        return values;
    }

  private:
    T *items = nullptr;
    size_t count;
};

struct checked_mode {
};

struct growth {
    size_t max_bytes;
    unsigned flags = 0;
};

class test_heap
{
  public:
    explicit test_heap(size_t bytes)
    {
        CHECK_OK(cuddev_heap_create(&heap, bytes));
    }
    test_heap(void *memory, size_t bytes)
    {
        CHECK_OK(cuddev_heap_create_in(&heap, memory, bytes));
    }
    test_heap(const test_heap &) = delete;
    test_heap &operator=(const test_heap &) = delete;
    ~test_heap()
    {
        cuddev_heap_destroy(heap);
    }
    test_heap(size_t bytes, checked_mode)
    {
        CHECK_OK(cuddev_heap_create_checked(&heap, nullptr, bytes));
    }
    test_heap(size_t bytes, growth plan)
    {
        CHECK_OK(cuddev_heap_create_growable(&heap, bytes, plan.max_bytes, plan.flags));
    }
    cuddev_heap *get() const
    {
        return heap;
    }
    cuddev_heap_stats stats() const
    {
        cuddev_heap_stats counted = {};
        CHECK_OK(cuddev_heap_get_stats(heap, &counted, nullptr));
        return counted;
    }

  private:
    cuddev_heap *heap = nullptr;
};

inline bool failed_with(cuddev_status status, cuddev_status expected, const char *words)
{
    return status == expected && std::string(cuddev_last_error()).find(words) != std::string::npos;
}

inline void need_free_memory(size_t bytes)
{
    size_t free_bytes = 0, total_bytes = 0;
    CHECK_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (free_bytes < bytes)
        throw skipped{"the GPU has too little free memory"};
}

// Arguments, if there are any, name the tests to run.
static inline int run_gpu_tests(int argc, char **argv, std::initializer_list<gpu_test> tests)
{
    int devices = 0, number = 0, failures = 0;
    const bool have_gpu = cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
    for (const gpu_test &test : tests) {
        bool chosen = argc == 1;
        for (int index = 1; index < argc; index++)
            chosen = chosen || std::string(argv[index]) == test.name;
        if (!chosen)
            continue;
        number++;
        try {
            if (!have_gpu)
                throw skipped{"no GPU"};
            const int none = 0;
            CHECK_CUDA(cudaMemcpyToSymbol(failed_line, &none, sizeof none));
            test.function();
            std::printf("ok %d - %s\n", number, test.name);
        } catch (const skipped &skip) {
            std::printf("ok %d - %s # SKIP %s\n", number, test.name, skip.reason);
        } catch (const std::exception &error) {
            std::printf("not ok %d - %s\n# %s\n", number, test.name, error.what());
            failures++;
        }
        std::fflush(stdout);
    }
    std::printf("1..%d\n", number);
    return failures != 0;
}

#endif
