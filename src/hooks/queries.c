/* For libcuddev-dynamic: the hooks of the functions that ask about a kernel, or set its attributes.
 */
#define HOOKS_NEED_LINKER
#include "hooks.h"

/*
 * From CUDA 13 on, a <<<...>>> launch asks for its kernel's handle once, and keeps it. The real one
 * depends on the device and may change, so it is given the host address to keep instead.
 */
HOOK(__cudaGetKernel, (const void **kernel, const void *host))
{
    if (!cuddev_dynamic_owns_symbol(host))
        return REAL(__cudaGetKernel, (kernel, host));
    *kernel = host;
    return cudaSuccess;
}

#define USE(kind, name, parameters, arguments)                                                     \
    FORWARD(name, parameters, arguments, .use = CUDDEV_USE_##kind, .host = host)

USE(NAME, cudaFuncGetName, (const char **name, const void *host), (name, call.proxy))
USE(NAME, cudaFuncGetParamCount, (const void *host, size_t *count), (call.proxy, count))
USE(NAME, cudaFuncGetParamInfo, (const void *host, size_t index, size_t *offset, size_t *bytes),
    (call.proxy, index, offset, bytes))
USE(SETTING, cudaFuncSetAttribute, (const void *host, enum cudaFuncAttribute attribute, int value),
    (call.proxy, attribute, value))
USE(SETTING, cudaFuncSetSharedMemConfig, (const void *host, int banks), (call.proxy, banks))
FORWARD(cudaFuncSetCacheConfig, (const void *host, enum cudaFuncCache cache), (call.proxy, cache),
        .use = CUDDEV_USE_SETTING, .host = host, .cache_preference = &cache)
USE(OCCUPANCY, cudaOccupancyAvailableDynamicSMemPerBlock,
    (size_t * shared, const void *host, int blocks, int threads),
    (shared, call.proxy, blocks, threads))
USE(OCCUPANCY, cudaOccupancyMaxActiveBlocksPerMultiprocessor,
    (int *blocks, const void *host, int threads, size_t shared),
    (blocks, call.proxy, threads, shared))
USE(OCCUPANCY, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
    (int *blocks, const void *host, int threads, size_t shared, unsigned flags),
    (blocks, call.proxy, threads, shared, flags))
USE(OCCUPANCY, cudaOccupancyMaxActiveClusters,
    (int *clusters, const void *host, const cudaLaunchConfig_t *launch),
    (clusters, call.proxy, launch))
USE(OCCUPANCY, cudaOccupancyMaxPotentialClusterSize,
    (int *blocks, const void *host, const cudaLaunchConfig_t *launch), (blocks, call.proxy, launch))

__attribute__((weak)) cudaError_t __real_cudaGetKernel(void **kernel, const void *host);

static const void *handle_of(const struct cuddev_call *call)
{
    void *handle = NULL;
    if (call->proxy == call->host)
        return call->host;
    return call->proxy != NULL && __real_cudaGetKernel(&handle, call->proxy) == cudaSuccess ? handle
                                                                                            : NULL;
}

/* On that device the kernel may be in another link than its handle. */
FORWARD(cudaKernelSetAttributeForDevice,
        (const void *host, enum cudaFuncAttribute attribute, int value, int device),
        (handle_of(&call), attribute, value, device), .use = CUDDEV_USE_SETTING, .host = host,
        .device = &device)

HOOK(cudaGraphKernelNodeGetParams, (cudaGraphNode_t node, struct cudaKernelNodeParams *kernel))
{
    const cudaError_t error = REAL(cudaGraphKernelNodeGetParams, (node, kernel));
    if (error == cudaSuccess)
        kernel->func = (void *)cuddev_dynamic_original(kernel->func);
    return error;
}

HOOK(cudaGraphNodeGetParams, (cudaGraphNode_t node, struct cudaGraphNodeParams *any))
{
    const cudaError_t error = REAL(cudaGraphNodeGetParams, (node, any));
    if (error == cudaSuccess && any->type == cudaGraphNodeTypeKernel)
        any->kernel.func = (void *)cuddev_dynamic_original(any->kernel.func);
    return error;
}
