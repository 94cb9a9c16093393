/*
 * The hooks of the functions that size CUDA's heap, or end it.
 *
 * CUDA still gets the limit, for files that were built without -rdc. It reserves that memory only
 * when a kernel that calls its own malloc is launched.
 */
#include "hooks.h"

HOOK(cudaDeviceGetLimit, (size_t * value, enum cudaLimit limit))
{
    const cudaError_t error = __real_cudaDeviceGetLimit(value, limit);
    if (error == cudaSuccess && limit == cudaLimitMallocHeapSize &&
        cuddev_override_fixed_size() != 0)
        *value = cuddev_override_fixed_size();
    return error;
}

/* As CUDA does once its heap is in use. The bad call makes that the runtime's last error too. */
static cudaError_t refuse(void)
{
    (void)__real_cudaDeviceGetLimit(NULL, cudaLimitMallocHeapSize);
    return cudaErrorInvalidValue;
}

HOOK(cudaDeviceSetLimit, (enum cudaLimit limit, size_t value))
{
    if (limit != cudaLimitMallocHeapSize)
        return __real_cudaDeviceSetLimit(limit, value);

    /* Asking makes the runtime's context current. */
    size_t before = 0;
    cudaError_t error = __real_cudaDeviceGetLimit(&before, limit);
    if (error != cudaSuccess)
        return error;
    if (value != before && !cuddev_override_can_resize())
        return refuse();
    error = __real_cudaDeviceSetLimit(limit, value);
    if (error == cudaSuccess && value != before)
        cuddev_override_resize();
    return error;
}

HOOK(cudaDeviceReset, (void))
{
    int device = 0;
    if (cudaGetDevice(&device) == cudaSuccess)
        cuddev_override_before_reset(device);
    return __real_cudaDeviceReset();
}
