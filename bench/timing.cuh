// What every benchmark needs: checked CUDA calls, device memory, and timing with events.
#ifndef BENCH_TIMING_CUH
#define BENCH_TIMING_CUH

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuddev.h>
#include <vector>

[[noreturn]] inline void stop(const char *message)
{
    std::fprintf(stderr, "benchmark failed: %s\n", message);
    std::exit(1);
}

inline void must(cudaError_t result)
{
    if (result != cudaSuccess)
        stop(cudaGetErrorString(result));
}

inline void must(cuddev_status status)
{
    if (status != CUDDEV_OK)
        stop(cuddev_last_error());
}

template <class T> class device_array
{
  public:
    explicit device_array(size_t count)
    {
        must(cudaMalloc(&items, count * sizeof(T)));
        must(cudaMemset(items, 0, count * sizeof(T)));
    }
    device_array(const device_array &) = delete;
    device_array &operator=(const device_array &) = delete;
    ~device_array()
    {
        cudaFree(items);
    }
    T *get() const
    {
        return items;
    }
    T read(size_t index = 0) const
    {
        T item;
        must(cudaMemcpy(&item, items + index, sizeof item, cudaMemcpyDeviceToHost));
        return item;
    }

  private:
    T *items = nullptr;
};

static __global__ void hold_stream(long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

// The stream is held while `queue` runs, so the host's time to launch is not counted.
template <class Queue> double seconds_on_device(const Queue &queue)
{
    cudaEvent_t start, end;
    must(cudaEventCreate(&start));
    must(cudaEventCreate(&end));
    hold_stream<<<1, 1>>>(400000);
    must(cudaEventRecord(start));
    queue();
    must(cudaGetLastError());
    must(cudaEventRecord(end));
    must(cudaEventSynchronize(end));
    float milliseconds = 0;
    must(cudaEventElapsedTime(&milliseconds, start, end));
    must(cudaEventDestroy(start));
    must(cudaEventDestroy(end));
    return milliseconds / 1e3;
}

inline size_t free_device_bytes()
{
    size_t free_bytes = 0, total_bytes = 0;
    must(cudaMemGetInfo(&free_bytes, &total_bytes));
    return free_bytes;
}

inline double median(std::vector<double> values)
{
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

// Prints the card, or says that there is none and returns false.
inline bool announce_gpu()
{
    cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess) {
        std::puts("No GPU: nothing was measured.");
        return false;
    }
    std::printf("%s, CUDA %d.%d, libcuddev %s\n\n", properties.name, CUDART_VERSION / 1000,
                CUDART_VERSION % 1000 / 10, cuddev_version());
    return true;
}

__host__ __device__ inline uint32_t scramble(uint32_t value)
{
    value = (value ^ value >> 16) * 0x7feb352dU;
    value = (value ^ value >> 15) * 0x846ca68bU;
    return value ^ value >> 16;
}

#endif
