#include "device.h"

#include "driver.h"

/* None of these calls creates a context, or makes one current. */
static cuddev_status find_current_device(int *device, const char *call)
{
    error_note_pending();
    const cuddev_status status = error_check_cuda(cudaGetDevice(device), call, "cudaGetDevice");
    return status == CUDDEV_OK ? driver_load(call) : status;
}

cuddev_status device_enter_current(struct device_visit *visit, const char *call)
{
    visit->pushed_context = false;
    const cuddev_status status = find_current_device(&visit->device, call);
    if (status == CUDDEV_OK)
        visit->capture_mode = capture_relax();
    return status;
}

/*
 * cudaSetDevice cannot be undone: going back would create a context on GPU 0 for a thread that had
 * none, and would replace a context of the caller's own making. The runtime follows a pushed one.
 */
static cuddev_status push_primary_context(int device, const char *call)
{
    CUcontext context = NULL;
    cuddev_status status = driver_check(driver()->retain_primary_context(&context, device), call,
                                        "cuDevicePrimaryCtxRetain");
    if (status != CUDDEV_OK)
        return status;
    status = driver_check(driver()->push_context(context), call, "cuCtxPushCurrent");
    if (status != CUDDEV_OK)
        (void)driver()->release_primary_context(device);
    return status;
}

cuddev_status device_enter(struct device_visit *visit, int device, const char *call)
{
    int current_device = 0;
    cuddev_status status = find_current_device(&current_device, call);
    if (status != CUDDEV_OK)
        return status;
    CUcontext context = NULL;
    (void)driver()->get_context(&context);
    visit->device = device;
    visit->pushed_context = context == NULL || current_device != device;
    if (visit->pushed_context)
        status = push_primary_context(device, call);
    /* Any earlier, even this would give the thread a context on GPU 0. */
    if (status == CUDDEV_OK)
        visit->capture_mode = capture_relax();
    return status;
}

void device_leave(const struct device_visit *visit)
{
    capture_restore(visit->capture_mode);
    if (!visit->pushed_context)
        return;
    CUcontext popped = NULL;
    (void)driver()->pop_context(&popped);
    (void)driver()->release_primary_context(visit->device);
}

cuddev_status error_unknown_heap(const cuddev_heap *heap, const char *call)
{
    if (heap == NULL)
        return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call, "heap is NULL");
    return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call,
                        "%p is not a heap, or has been destroyed", (const void *)heap);
}

cuddev_status device_enter_heap(struct device_visit *visit, const cuddev_heap *heap,
                                struct heap_record *record, const char *call)
{
    if (!registry_find(heap, record))
        return error_unknown_heap(heap, call);
    return device_enter(visit, record->device, call);
}

cuddev_status device_holding(const void *byte, int *device, const char *call)
{
    error_note_pending();
    cuddev_status status = driver_load(call);
    if (status != CUDDEV_OK)
        return status;
    unsigned type = 0;
    unsigned managed = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&type, &managed, device};
    const unsigned count = sizeof attributes / sizeof *attributes;
    status = driver_check(driver()->describe_pointer(count, attributes, values, (uintptr_t)byte),
                          call, "cuPointerGetAttributes");
    if (type != CU_MEMORYTYPE_DEVICE && managed == 0)
        *device = -1;
    return status;
}

/*
 * cudaDeviceSynchronize would invalidate every capture on the device, and there is no way to ask
 * whether there is one. cudaFree waits for the device too, and leaves captures alone. So a byte is
 * allocated for the purpose, in the host's memory if the device's is full.
 */
static cudaError_t wait_by_freeing(void)
{
    void *byte = NULL;
    if (cudaMalloc(&byte, 1) == cudaSuccess)
        return cudaFree(byte);
    error_clear_own();
    if (cudaMallocHost(&byte, 1) == cudaSuccess)
        return cudaFreeHost(byte);
    error_clear_own();
    return cudaDeviceSynchronize();
}

cuddev_status device_wait(const char *call)
{
    return error_check_cuda(wait_by_freeing(), call, "waiting for the device");
}
