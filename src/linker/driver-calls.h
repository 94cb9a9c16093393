/* The driver's functions, for the files that wrap them. driver.c opens it. */
#ifndef CUDDEV_LINKER_DRIVER_CALLS_H
#define CUDDEV_LINKER_DRIVER_CALLS_H

#include "../base/error.h"

#include <cuda.h>
#include <stdatomic.h>

/* Each has the name that the driver exports, which cuda.h may hide behind another. */
#define DRIVER_FUNCTIONS(FUNCTION)                                                                 \
    FUNCTION(cuDriverGetVersion, (int *))                                                          \
    FUNCTION(cuGetErrorString, (CUresult, const char **))                                          \
    FUNCTION(cuCtxGetCurrent, (CUcontext *))                                                       \
    FUNCTION(cuCtxPushCurrent_v2, (CUcontext))                                                     \
    FUNCTION(cuCtxPopCurrent_v2, (CUcontext *))                                                    \
    FUNCTION(cuCtxGetId, (CUcontext, unsigned long long *))                                        \
    FUNCTION(cuCtxGetDevice, (CUdevice *))                                                         \
    FUNCTION(cuCtxGetLimit, (size_t *, CUlimit))                                                   \
    FUNCTION(cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice))                          \
    FUNCTION(cuDevicePrimaryCtxGetState, (CUdevice, unsigned *, int *))                            \
    FUNCTION(cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice))                                    \
    FUNCTION(cuDevicePrimaryCtxRelease_v2, (CUdevice))                                             \
    FUNCTION(cuLinkCreate_v2, (unsigned, CUjit_option *, void **, CUlinkState *))                  \
    FUNCTION(cuLinkAddData_v2, (CUlinkState, CUjitInputType, const void *, size_t, const char *,   \
                                unsigned, CUjit_option *, void **))                                \
    FUNCTION(cuLinkComplete, (CUlinkState, void **, size_t *))                                     \
    FUNCTION(cuLinkDestroy, (CUlinkState))                                                         \
    FUNCTION(cuMemAlloc_v2, (CUdeviceptr *, size_t))                                               \
    FUNCTION(cuMemFree_v2, (CUdeviceptr))                                                          \
    FUNCTION(cuMemcpyAsync, (CUdeviceptr, CUdeviceptr, size_t, CUstream))                          \
    FUNCTION(cuStreamCreate, (CUstream *, unsigned))                                               \
    FUNCTION(cuStreamSynchronize, (CUstream))                                                      \
    FUNCTION(cuStreamDestroy_v2, (CUstream))                                                       \
    FUNCTION(cuStreamGetCtx, (CUstream, CUcontext *))                                              \
    FUNCTION(cuStreamIsCapturing, (CUstream, CUstreamCaptureStatus *))                             \
    FUNCTION(cuStreamGetCaptureInfo_v2,                                                            \
             (CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, void *, size_t *))       \
    FUNCTION(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *))                           \
    FUNCTION(cuUserObjectCreate, (CUuserObject *, void *, CUhostFn, unsigned, unsigned))           \
    FUNCTION(cuUserObjectRelease, (CUuserObject, unsigned))                                        \
    FUNCTION(cuGraphRetainUserObject, (CUgraph, CUuserObject, unsigned, unsigned))                 \
    FUNCTION(cuGraphKernelNodeGetParams_v2, (CUgraphNode, CUDA_KERNEL_NODE_PARAMS_v2 *))           \
    FUNCTION(cuFuncGetAttribute, (int *, CUfunction_attribute, CUfunction))                        \
    FUNCTION(cuFuncSetCacheConfig, (CUfunction, CUfunc_cache))

struct driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and a list
#define DECLARE_FUNCTION(name, parameters) CUresult(*name) parameters;
    DRIVER_FUNCTIONS(DECLARE_FUNCTION)
    CUresult (*cuStreamGetGreenCtx)(CUstream, void **); /* NULL before CUDA 12.4 */
};

/* NULL until it has been opened. */
extern _Atomic(const struct driver *) opened_driver;

#define CALL(function, ...) (atomic_load(&opened_driver)->function(__VA_ARGS__))

bool driver_check(CUresult result, const char *step, struct error *error);

#endif
