#include "driver.h"

#include "driver-calls.h"
#include "report.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { FIRST_WITH_RESERVED_SHARED = 90 };

_Atomic(const struct driver *) opened_driver;

static bool find(void *library, const char *name, void **function)
{
    *function = dlsym(library, name);
    if (*function != NULL)
        return true;
    struct error error;
    error_set(&error, ERROR_UNSUPPORTED,
              "the driver has no %s. The way out: install one for CUDA 12 or later.", name);
    report_failure(&error);
    return false;
}

#define AND_FIND(name, parameters) &&find(library, #name, (void **)&driver->name)

/* No pthread_once: its waiters would include a constructor that holds the loader's lock. */
static bool open_driver(void)
{
    if (atomic_load(&opened_driver) != NULL)
        return true;
    void *library = dlopen(DRIVER_SONAME, RTLD_LAZY);
    struct driver *driver = library != NULL ? calloc(1, sizeof *driver) : NULL;
    const bool whole = driver != NULL DRIVER_FUNCTIONS(AND_FIND);
    if (whole)
        *(void **)&driver->cuStreamGetGreenCtx = dlsym(library, "cuStreamGetGreenCtx");
    const struct driver *none = NULL;
    if (!whole || !atomic_compare_exchange_strong(&opened_driver, &none, driver))
        free(driver);
    return whole;
}

bool driver_check(CUresult result, const char *step, struct error *error)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *words = "unknown error";
    CALL(cuGetErrorString, result, &words);
    return error_set(error, ERROR_SYSTEM, "%s failed: %s", step, words);
}

/* One more than the driver's, so that 0 is free. */
static uint64_t id_of(CUcontext context)
{
    unsigned long long id = 0;
    return CALL(cuCtxGetId, context, &id) == CUDA_SUCCESS ? id + 1 : 0;
}

uint64_t driver_context_id(void)
{
    return atomic_load(&opened_driver) != NULL ? id_of(NULL) : 0;
}

/* cuStreamGetId would take one call, but it ends a capture. */
uint64_t driver_context_id_of(cudaStream_t stream)
{
    CUcontext context = NULL;
    if (!open_driver() || CALL(cuStreamGetCtx, stream, &context) != CUDA_SUCCESS)
        return 0;
    return id_of(context);
}

/* NULL if it does not exist. Asking must not make it. */
static CUcontext find_primary(CUdevice device)
{
    CUcontext primary = NULL;
    unsigned flags = 0;
    int active = 0;
    CALL(cuDevicePrimaryCtxGetState, device, &flags, &active);
    if (active != 0 && CALL(cuDevicePrimaryCtxRetain, &primary, device) == CUDA_SUCCESS)
        CALL(cuDevicePrimaryCtxRelease_v2, device);
    return primary;
}

/* Only a stream can be asked, and asking the default one would end a capture. */
static bool is_in_green_context(void)
{
    CUstream stream = NULL;
    void *green = NULL;
    if (atomic_load(&opened_driver)->cuStreamGetGreenCtx == NULL ||
        CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS)
        return false;
    CALL(cuStreamGetGreenCtx, stream, &green);
    CALL(cuStreamDestroy_v2, stream);
    return green != NULL;
}

static CUcontext find_owner(CUdevice device)
{
    CUcontext current = NULL, primary = find_primary(device);
    CALL(cuCtxGetCurrent, &current);
    if (current != primary && primary != NULL && is_in_green_context())
        return primary;
    return current;
}

static unsigned attribute_of(CUdevice device, CUdevice_attribute attribute)
{
    int value = 0;
    CALL(cuDeviceGetAttribute, &value, attribute, device);
    return (unsigned)value;
}

static void find_limits(struct context *context)
{
    size_t stack = 0;
    CALL(cuCtxGetLimit, &stack, CU_LIMIT_STACK_SIZE);
    context->stack_limit = stack;
    context->shared_limit =
        attribute_of(context->device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    /* There an image counts the driver's part of shared memory as the kernel's. */
    if (context->arch.number >= FIRST_WITH_RESERVED_SHARED)
        context->shared_limit +=
            attribute_of(context->device, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
}

static bool ensure_context(const struct cuddev_runtime *runtime)
{
    int device = 0;
    return open_driver() &&
           (driver_context_id() != 0 || (runtime->get_device(&device) == cudaSuccess &&
                                         runtime->set_device(device) == cudaSuccess));
}

/* The runtime replaces the top of the thread's stack of contexts, so that is doubled first. */
bool driver_push_device(const struct cuddev_runtime *runtime, int device)
{
    CUcontext current = NULL;
    if (!ensure_context(runtime) || CALL(cuCtxGetCurrent, &current) != CUDA_SUCCESS ||
        CALL(cuCtxPushCurrent_v2, current) != CUDA_SUCCESS)
        return false;
    if (runtime->set_device(device) == cudaSuccess)
        return true;
    driver_pop();
    return false;
}

bool driver_push_context(const void *context)
{
    return open_driver() && CALL(cuCtxPushCurrent_v2, (CUcontext)context) == CUDA_SUCCESS;
}

const void *driver_other_context_of(cudaStream_t stream)
{
    CUcontext current = NULL, context = NULL;
    if (atomic_load(&opened_driver) == NULL ||
        CALL(cuStreamGetCtx, stream, &context) != CUDA_SUCCESS)
        return NULL;
    CALL(cuCtxGetCurrent, &current);
    return context != current ? context : NULL;
}

bool driver_describe_current(struct context *context)
{
    int device = 0;
    if (CALL(cuCtxGetDevice, &device) != CUDA_SUCCESS)
        return false;
    const unsigned major = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    const unsigned minor = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    CUcontext owner = find_owner(device);
    *context = (struct context){.id = driver_context_id(),
                                .owner_id = id_of(owner),
                                .owner = owner,
                                .device = device,
                                .arch = {.number = major * 10 + minor}};
    find_limits(context);
    return context->id != 0 && context->owner_id != 0;
}

bool driver_enter(const struct cuddev_runtime *runtime, struct context *context)
{
    return ensure_context(runtime) && driver_describe_current(context);
}

/* The handle of any other context dangles once the program has destroyed that. */
bool driver_push(const struct context *context)
{
    CUcontext current = NULL, owner = (CUcontext)context->owner;
    CALL(cuCtxGetCurrent, &current);
    return (owner == current || owner == find_primary(context->device)) &&
           id_of(owner) == context->owner_id && CALL(cuCtxPushCurrent_v2, owner) == CUDA_SUCCESS;
}

void driver_pop(void)
{
    CUcontext popped = NULL;
    CALL(cuCtxPopCurrent_v2, &popped);
}

unsigned driver_toolkit(void)
{
    int version = 0;
    CALL(cuDriverGetVersion, &version);
    return (unsigned)(version / 1000 * 10 + version % 1000 / 10);
}

int driver_relax_capture(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CALL(cuThreadExchangeStreamCaptureMode, &mode);
    return (int)mode;
}

void driver_restore_capture(int mode)
{
    CUstreamCaptureMode before = (CUstreamCaptureMode)mode;
    CALL(cuThreadExchangeStreamCaptureMode, &before);
}

bool driver_copy(void *to, const void *from, size_t bytes, cudaStream_t stream, struct error *error)
{
    return driver_check(CALL(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, bytes, stream),
                        "a copy between links", error);
}

bool driver_copy_now(void *to, const void *from, size_t bytes, struct error *error)
{
    CUstream stream = NULL;
    if (!driver_check(CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING), "making a stream",
                      error))
        return false;
    const bool copied =
        driver_copy(to, from, bytes, stream, error) &&
        driver_check(CALL(cuStreamSynchronize, stream), "a copy between links", error);
    CALL(cuStreamDestroy_v2, stream);
    return copied;
}

/* cuCtxSynchronize would end every capture, in any thread. Freeing waits too, and ends none. */
bool driver_wait(struct error *error)
{
    CUdeviceptr memory = 0;
    return driver_check(CALL(cuMemAlloc_v2, &memory, 1), "waiting for the device", error) &&
           driver_check(CALL(cuMemFree_v2, memory), "waiting for the device", error);
}

bool driver_is_capturing(cudaStream_t stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CALL(cuStreamIsCapturing, stream, &status);
    return status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
}
