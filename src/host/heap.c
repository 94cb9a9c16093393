/* A heap's life cycle: create, reset and destroy. */
#include "device.h"
#include "format.h"
#include "job.h"
#include "supplier.h"

#include <cuddev/heap.h>

static cuddev_status check_request(cuddev_heap **heap, size_t bytes, unsigned layout,
                                   const char *call)
{
    if (heap == NULL)
        return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call, "heap is NULL");
    *heap = NULL;
    if (layout != HEAP_LAYOUT)
        return error_report(CUDDEV_ERROR_VERSION, call,
                            "the program was built for heap layout %u, but libcuddev %s has layout "
                            "%d: run it with the libcuddev that it was built with",
                            layout, cuddev_version(), HEAP_LAYOUT);
    if (bytes < CUDDEV_HEAP_MIN_BYTES || bytes > CUDDEV_HEAP_MAX_BYTES)
        return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call,
                            "a heap has 1 MiB to 1 TiB, and %zu bytes were asked for", bytes);
    return CUDDEV_OK;
}

/* The record's device is current. */
static cuddev_status open_heap(cuddev_heap **heap, struct heap_record *record, const char *call)
{
    const cuddev_status status = capture_check_waiting(cudaStreamLegacy, call);
    if (status != CUDDEV_OK)
        return status;
    cudaError_t result = format_launch(record->geometry, cudaStreamLegacy);
    if (result == cudaSuccess)
        result = cudaStreamSynchronize(cudaStreamLegacy);
    if (result != cudaSuccess)
        return error_check_cuda(result, call, "laying out the heap");
    record->greatest_capacity = record->geometry.page_count;
    if (!registry_add(record))
        return error_report(CUDDEV_ERROR_OUT_OF_MEMORY, call, "out of host memory");
    *heap = record->geometry.handle;
    return CUDDEV_OK;
}

static cuddev_status create(cuddev_heap **heap, size_t bytes, unsigned layout, bool checked,
                            const char *call)
{
    struct device_visit visit;
    cuddev_status status = check_request(heap, bytes, layout, call);
    if (status == CUDDEV_OK)
        status = device_enter_current(&visit, call);
    if (status != CUDDEV_OK)
        return status;

    struct heap_record record = {.device = visit.device};
    status = error_check_cuda(cudaMalloc(&record.owned_memory, bytes), call, "cudaMalloc");
    if (status == CUDDEV_OK) {
        record.geometry = geometry_plan(record.owned_memory, bytes, checked);
        status = open_heap(heap, &record, call);
        if (status != CUDDEV_OK)
            (void)cudaFree(record.owned_memory);
    }
    device_leave(&visit);
    return status;
}

static cuddev_status check_memory(const char *memory, size_t bytes, int *device, const char *call)
{
    if (memory == NULL)
        return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call, "memory is NULL");
    int last_device = -1;
    cuddev_status status = device_holding(memory, device, call);
    if (status == CUDDEV_OK)
        status = device_holding(memory + bytes - 1, &last_device, call);
    if (status != CUDDEV_OK)
        return status;
    if (*device < 0)
        return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call,
                            "%p is not device or managed memory", (const void *)memory);
    if (last_device != *device)
        return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call,
                            "the device memory at %p has fewer than %zu bytes",
                            (const void *)memory, bytes);
    return CUDDEV_OK;
}

static cuddev_status create_in(cuddev_heap **heap, void *memory, size_t bytes, unsigned layout,
                               bool checked, const char *call)
{
    struct heap_record record = {0};
    struct device_visit visit;
    cuddev_status status = check_request(heap, bytes, layout, call);
    if (status == CUDDEV_OK)
        status = check_memory(memory, bytes, &record.device, call);
    if (status == CUDDEV_OK)
        status = device_enter(&visit, record.device, call);
    if (status != CUDDEV_OK)
        return status;

    record.geometry = geometry_plan(memory, bytes, checked);
    status = capture_check_waiting(cudaStreamLegacy, call);
    /* Memory from cudaMallocAsync or a caching allocator may still be in use in some stream. */
    if (status == CUDDEV_OK)
        status = device_wait(call);
    if (status == CUDDEV_OK)
        status = open_heap(heap, &record, call);
    device_leave(&visit);
    return status;
}

cuddev_status cuddev_heap_create_versioned(cuddev_heap **heap, size_t bytes, unsigned layout)
{
    return create(heap, bytes, layout, false, "cuddev_heap_create");
}

cuddev_status cuddev_heap_create_in_versioned(cuddev_heap **heap, void *memory, size_t bytes,
                                              unsigned layout)
{
    return create_in(heap, memory, bytes, layout, false, "cuddev_heap_create_in");
}

cuddev_status cuddev_heap_create_checked_versioned(cuddev_heap **heap, void *memory, size_t bytes,
                                                   unsigned layout)
{
    const char *call = "cuddev_heap_create_checked";
    return memory == NULL ? create(heap, bytes, layout, true, call)
                          : create_in(heap, memory, bytes, layout, true, call);
}

static cuddev_status check_growth(size_t bytes, size_t max_bytes, unsigned flags, const char *call)
{
    if (max_bytes < bytes || max_bytes > CUDDEV_HEAP_MAX_BYTES)
        return error_report(
            CUDDEV_ERROR_INVALID_ARGUMENT, call,
            "the maximum is from the first size, %zu bytes, to 1 TiB, and %zu bytes "
            "were asked for",
            bytes, max_bytes);
    const unsigned unknown = flags & ~(CUDDEV_HEAP_CHECKED | CUDDEV_HEAP_ON_DEMAND);
    if (unknown != 0)
        return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call,
                            "libcuddev %s does not know the flags %#x", cuddev_version(), unknown);
    return CUDDEV_OK;
}

/* A heap is resized when memory is short, and then there may be no room for them. */
static cudaError_t load_resizing_kernels(void)
{
    const cudaError_t result = format_load_resized();
    return result == cudaSuccess ? job_load_recall() : result;
}

cuddev_status cuddev_heap_create_growable_versioned(cuddev_heap **heap, size_t bytes,
                                                    size_t max_bytes, unsigned flags,
                                                    unsigned layout)
{
    const char *call = "cuddev_heap_create_growable";
    struct device_visit visit;
    cuddev_status status = check_request(heap, bytes, layout, call);
    if (status == CUDDEV_OK)
        status = check_growth(bytes, max_bytes, flags, call);
    if (status == CUDDEV_OK)
        status = device_enter_current(&visit, call);
    if (status != CUDDEV_OK)
        return status;

    struct heap_record record = {.device = visit.device};
    status = error_check_cuda(load_resizing_kernels(), call, "loading kernels");
    if (status == CUDDEV_OK)
        status = growable_open(&record, bytes, max_bytes, flags, call);
    if (status == CUDDEV_OK) {
        status = supplier_add(record.growable, call);
        if (status == CUDDEV_OK)
            status = open_heap(heap, &record, call);
        if (status != CUDDEV_OK) {
            supplier_remove(record.growable);
            (void)growable_close(record.growable);
        }
    }
    device_leave(&visit);
    return status;
}

static cudaError_t queue_reset(const struct heap_record *record, cudaStream_t stream)
{
    if (record->growable != NULL)
        return format_launch_growable(record->geometry.handle, stream);
    return format_launch(record->geometry, stream);
}

cuddev_status cuddev_heap_reset(cuddev_heap *heap, cuddev_stream stream)
{
    struct heap_record record;
    struct device_visit visit;
    cuddev_status status = device_enter_heap(&visit, heap, &record, __func__);
    if (status != CUDDEV_OK)
        return status;
    status = capture_check_queuing(stream, __func__);
    if (status == CUDDEV_OK)
        status = error_check_cuda(queue_reset(&record, stream), __func__, "launching");
    device_leave(&visit);
    return status;
}

static cuddev_status wait_and_free(const struct heap_record *record, const char *call)
{
    if (record->owned_memory != NULL)
        return error_check_cuda(cudaFree(record->owned_memory), call, "waiting for the device");
    const cuddev_status status = device_wait(call);
    if (record->growable == NULL)
        return status;
    supplier_remove(record->growable);
    const CUresult closed = growable_close(record->growable);
    return status != CUDDEV_OK ? status : driver_check(closed, call, "unmapping memory");
}

cuddev_status cuddev_heap_destroy(cuddev_heap *heap)
{
    struct heap_record record;
    struct device_visit visit;
    if (heap == NULL)
        return CUDDEV_OK;
    if (registry_find(heap, &record) && record.is_default)
        return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, __func__,
                            "this is the default heap, which lasts until cudaDeviceReset");
    if (!registry_remove(heap, &record))
        return error_unknown_heap(heap, __func__);
    cuddev_status status = device_enter(&visit, record.device, __func__);
    if (status != CUDDEV_OK)
        return status;

    status = wait_and_free(&record, __func__);
    device_leave(&visit);
    return status;
}
