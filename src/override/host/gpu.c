#include "gpu.h"

#include "../../host/error.h"
#include "../../host/format.h"
#include "../../host/registry.h"

cuddev_status gpu_get_heap_limit(size_t *bytes)
{
    return error_check_cuda(cudaDeviceGetLimit(bytes, cudaLimitMallocHeapSize), DEFAULT_HEAP_CALL,
                            "cudaDeviceGetLimit");
}

/* A stream that no other waits for, so it disturbs no capture. */
static cudaError_t open_stream(cudaStream_t *stream)
{
    *stream = NULL;
    return cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
}

/* `error` is that of opening the stream, or of queuing its work. */
static cudaError_t finish_stream(cudaStream_t stream, cudaError_t error)
{
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(stream);
    if (stream != NULL)
        (void)cudaStreamDestroy(stream);
    return error;
}

static cudaError_t lay_out(struct heap_geometry geometry)
{
    cudaStream_t stream;
    cudaError_t error = open_stream(&stream);
    if (error == cudaSuccess)
        error = format_launch(geometry, stream);
    return finish_stream(stream, error);
}

cuddev_status gpu_create_heap(cuddev_heap **heap, size_t bytes, bool checked)
{
    struct heap_record record = {.is_default = true};
    cudaError_t error = cudaGetDevice(&record.device);
    if (error == cudaSuccess)
        error = cudaMalloc(&record.owned_memory, bytes);
    if (error != cudaSuccess)
        return error_check_cuda(error, DEFAULT_HEAP_CALL, "cudaMalloc");

    record.geometry = geometry_plan(record.owned_memory, bytes, checked);
    record.greatest_capacity = record.geometry.page_count;
    cuddev_status status =
        error_check_cuda(lay_out(record.geometry), DEFAULT_HEAP_CALL, "laying out the heap");
    if (status == CUDDEV_OK && !registry_add(&record))
        status = error_report(CUDDEV_ERROR_OUT_OF_MEMORY, DEFAULT_HEAP_CALL, "out of host memory");
    if (status == CUDDEV_OK)
        *heap = record.geometry.handle;
    else
        (void)cudaFree(record.owned_memory);
    return status;
}

void gpu_destroy_heap(cuddev_heap *heap)
{
    struct heap_record record;
    if (registry_remove(heap, &record))
        (void)error_check_cuda(cudaFree(record.owned_memory), DEFAULT_HEAP_CALL, "cudaFree");
}

cuddev_status gpu_write_handle(void *variable, cuddev_heap *heap)
{
    cudaStream_t stream;
    cudaError_t error = open_stream(&stream);
    if (error == cudaSuccess)
        error = cudaMemcpyAsync(variable, (const void *)&heap, sizeof(void *),
                                cudaMemcpyHostToDevice, stream);
    return error_check_cuda(finish_stream(stream, error), DEFAULT_HEAP_CALL,
                            "giving device code the handle");
}

cuddev_status gpu_get_final_stats(cuddev_heap *heap, cuddev_heap_stats *stats)
{
    const cuddev_status status =
        error_check_cuda(cudaDeviceSynchronize(), DEFAULT_HEAP_CALL, "waiting for the device");
    return status == CUDDEV_OK ? cuddev_heap_get_stats(heap, stats, NULL) : status;
}
