/* Plain C that sorts on the GPU, with no nvcc and no device link of its own. */
#include <cuda_runtime_api.h>
#include <cuddev.h>
#include <stdio.h>

int main(void)
{
    struct {
        size_t count;
        int keys[4];
        cuddev_status result;
    } * data;
    cuddev_heap *heap;
    /* A static libcuddev shares this runtime. It must neither take this error nor clear it. */
    const cudaError_t earlier_error = cudaSetDevice(-1);
    const cuddev_status status = cuddev_heap_create(&heap, 1 << 20);
    if (status == CUDDEV_ERROR_NO_DRIVER || status == CUDDEV_ERROR_NO_DEVICE) {
        puts("it started, but there is no GPU");
        return 77;
    }
    if (cudaMallocManaged((void **)&data, sizeof *data, cudaMemAttachGlobal) != cudaSuccess)
        return 1;
    data->count = 3;
    data->result = CUDDEV_ERROR_CUDA;
    for (int index = 0; index < 4; index++)
        data->keys[index] = -index;
    if (cuddev_sort(heap, CUDDEV_I32, data->keys, 4, &data->count, &data->result, NULL) !=
            CUDDEV_OK ||
        cudaDeviceSynchronize() != cudaSuccess || data->result != CUDDEV_OK ||
        data->keys[0] != -2 || data->keys[2] != 0 || data->keys[3] != -3 ||
        earlier_error == cudaSuccess || cudaPeekAtLastError() != earlier_error)
        return 1;

    /* A failure inside the library leaves an error pending only if there was one before. */
    for (int pending = 1; pending >= 0; pending--)
        if (cuddev_heap_create(&heap, CUDDEV_HEAP_MAX_BYTES) != CUDDEV_ERROR_OUT_OF_MEMORY ||
            (cudaGetLastError() != cudaSuccess) != pending)
            return 2;
    return 0;
}
