// Uses the device form, the host form and a child launch of its own, in one program.
#include <cstdio>
#include <cuddev.h>

struct shared_data {
    int keys[3], sum;
};

static __global__ void weigh(shared_data *data)
{
    data->keys[threadIdx.x] *= threadIdx.x == 0 ? 100 : 1;
}

static __global__ void sort_then_weigh(cuddev_heap *heap, shared_data *data)
{
    cuddev_launch_sort(heap, CUDDEV_I32, data->keys, 3, nullptr, nullptr);
    weigh<<<1, 3, 0, cudaStreamTailLaunch>>>(data);
}

int main()
{
    cuddev_heap *heap = nullptr;
    shared_data *data = nullptr;
    const cuddev_status status = cuddev_heap_create(&heap, 1 << 20);
    if (status == CUDDEV_ERROR_NO_DRIVER || status == CUDDEV_ERROR_NO_DEVICE) {
        std::puts("it started, but there is no GPU");
        return 77;
    }
    if (cudaMallocManaged(&data, sizeof *data) != cudaSuccess)
        return 1;
    *data = {{5, 2, 9}, 0};
    sort_then_weigh<<<1, 1>>>(heap, data);
    return cuddev_sum(heap, CUDDEV_I32, data->keys, &data->sum, 3, nullptr, nullptr, nullptr) !=
               CUDDEV_OK ||
           cudaDeviceSynchronize() != cudaSuccess || data->sum != 214;
}
