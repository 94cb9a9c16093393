// For the tests of heaps that grow.
#ifndef TESTS_GROWTH_CUH
#define TESTS_GROWTH_CUH

#include "heap-checks.h"
#include "launch-calls.cuh"

constexpr size_t step = 2 * mebibyte, gibibyte = 1024 * mebibyte;

inline void report(int line)
{
    check_that(line == 0, "failed in heap-checks.h", line);
}

inline size_t capacity_of(const test_heap &heap)
{
    return heap.stats().capacity_bytes;
}

inline size_t free_device_bytes()
{
    size_t free_bytes = 0, total_bytes = 0;
    CHECK_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    return free_bytes;
}

static __global__ void allocate_one(cuddev_heap *heap, size_t bytes, char **block)
{
    *block = static_cast<char *>(cuddev_malloc(heap, bytes));
}

static __global__ void free_one(cuddev_heap *heap, void *block)
{
    cuddev_free(heap, block);
}

inline char *allocate(const test_heap &heap, size_t bytes)
{
    const device_vector<char *> block(1);
    allocate_one<<<1, 1>>>(heap.get(), bytes, block.data());
    return block.read()[0];
}

static __global__ void take_steps(cuddev_heap *heap, held_block *held, uint32_t size_bits,
                                  uint32_t round, int *line)
{
    const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    uint64_t random = uint64_t(round) << 32 | thread;
    for (int count = 0; count < 8; count++)
        atomicMax(line, random_step(heap, &held[thread], &random, size_bits, true));
}

static __global__ void release_all_but(cuddev_heap *heap, held_block *held, uint32_t one_in,
                                       int *line)
{
    const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (one_in == 0 || thread % one_in != 0)
        atomicMax(line, release_held(heap, &held[thread]));
}

// Holds all the memory that the device will give, but for `spared` bytes.
class memory_hog
{
  public:
    explicit memory_hog(size_t spared)
    {
        const device_vector<char> kept_free(spared);
        void *memory = nullptr;
        for (size_t bytes = 1024 * gibibyte; bytes != 0; bytes /= 2)
            while (cudaMalloc(&memory, bytes) == cudaSuccess)
                held.push_back(memory);
        (void)cudaGetLastError();
    }
    memory_hog(const memory_hog &) = delete;
    memory_hog &operator=(const memory_hog &) = delete;
    ~memory_hog()
    {
        for (void *memory : held)
            cudaFree(memory);
    }

  private:
    std::vector<void *> held;
};

static __global__ void dawdle(long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

#endif
