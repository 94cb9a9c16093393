// Sorts 32-bit keys whose count lies in device memory, in each way that there is.
#include "timing.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <functional>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

namespace
{

struct arrays {
    uint32_t *keys, *spare;
    const size_t *count;
    void *temporary;
    size_t temporary_bytes;
};

// After four passes the keys are back where they began.
__host__ __device__ cudaError_t cub_sort(arrays &data, size_t count)
{
    cub::DoubleBuffer<uint32_t> keys(data.keys, data.spare);
    return cub::DeviceRadixSort::SortKeys(data.temporary, data.temporary_bytes, keys, count);
}

__global__ void with_cub(arrays data)
{
    cub_sort(data, *data.count);
}

__global__ void with_thrust(arrays data)
{
    thrust::sort(thrust::device, data.keys, data.keys + *data.count);
}

__global__ void with_cuddev(cuddev_heap *heap, arrays data)
{
    cuddev_launch_sort(heap, CUDDEV_U32, data.keys, *data.count, nullptr, nullptr);
}

__global__ void shuffle(uint32_t *keys)
{
    keys[blockIdx.x * 256 + threadIdx.x] = scramble(blockIdx.x * 256 + threadIdx.x);
}

// scramble is one to one, so sorted keys rise strictly.
__global__ void check_order(const uint32_t *keys, uint32_t *faults)
{
    const uint32_t index = blockIdx.x * 256 + threadIdx.x;
    if (index != 0 && keys[index - 1] >= keys[index])
        atomicAdd(faults, 1);
}

void measure(const arrays &data, size_t count, int rounds, const std::function<void()> &sort)
{
    const device_array<uint32_t> faults(1);
    std::vector<double> seconds(rounds);
    for (double &each : seconds) {
        shuffle<<<unsigned(count / 256), 256>>>(data.keys);
        each = seconds_on_device(sort);
        check_order<<<unsigned(count / 256), 256>>>(data.keys, faults.get());
    }
    if (faults.read() != 0)
        stop("the keys are not sorted");
    std::printf(" %.3f |", median(seconds) * 1000);
}

void measure_size(cuddev_heap *heap, int power)
{
    const size_t count = size_t(1) << power;
    const device_array<uint32_t> keys(count), spare(count);
    const device_array<size_t> device_count(1);
    must(cudaMemcpy(device_count.get(), &count, sizeof count, cudaMemcpyDefault));
    arrays data = {keys.get(), spare.get(), device_count.get(), nullptr, 0};
    must(cub_sort(data, count));
    const device_array<char> temporary(data.temporary_bytes);
    data.temporary = temporary.get();

    std::printf("| 2^%d |", power);
    measure(data, count, 21, [&] { with_cuddev<<<1, 1>>>(heap, data); });
    measure(data, count, 21, [&] {
        must(cuddev_sort(heap, CUDDEV_U32, data.keys, count, data.count, nullptr, nullptr));
    });
    measure(data, count, 21, [&] { with_cub<<<1, 1>>>(data); });
    measure(data, count, 21, [&] { must(cub_sort(data, count)); });
    measure(data, count, 21, [&] { must(cub_sort(data, device_count.read())); });
    if (power <= 20)
        measure(data, count, 3, [&] { with_thrust<<<1, 1>>>(data); });
    std::puts(power <= 20 ? "" : " not run |");
}

} // namespace

int main()
{
    if (!announce_gpu())
        return 0;
    cuddev_heap *heap = nullptr;
    must(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
    must(cuddev_heap_create(&heap, size_t(1) << 30));
    std::puts("Milliseconds\n\n| Keys | cuddev_launch_sort | cuddev_sort | CUB from a kernel | CUB "
              "from the host | "
              "Copy the count, then CUB | Thrust in a kernel |\n|---|---|---|---|---|---|---|");
    for (const int power : {14, 20, 26})
        measure_size(heap, power);
    must(cuddev_heap_destroy(heap));
}
