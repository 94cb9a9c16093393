#include "model.h"

#include "../../src/host/capture.h"

#include <stdlib.h>

struct model model;

static struct cuddev_heap heaps[64];
static size_t heap_count;
static int pushed_from;

void model_reset(int device)
{
    model.devices[device] = (struct model_device){.limit = 8 << 20, .free_bytes = 1 << 30};
}

static size_t *limit_of(enum cudaLimit limit)
{
    struct model_device *device = &model.devices[model.current];
    return limit == cudaLimitMallocHeapSize ? &device->limit : &device->stack_limit;
}

cudaError_t __real_cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    if (value == NULL)
        return cudaErrorInvalidValue;
    *value = *limit_of(limit);
    return cudaSuccess;
}

cudaError_t __real_cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    *limit_of(limit) = value;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = model.current;
    return cudaSuccess;
}

uint64_t context_current_id(void)
{
    return model.devices[model.current].context_id;
}

cuddev_status context_find(struct context *context)
{
    static uint64_t last_id;
    if (context_current_id() == 0)
        model.devices[model.current].context_id = ++last_id;
    *context = (struct context){.id = context_current_id(), .device = model.current};
    return CUDDEV_OK;
}

bool context_push(const struct context *context)
{
    if (model.devices[context->device].has_crashed)
        return false;
    pushed_from = model.current;
    model.current = context->device;
    return true;
}

void context_pop(void)
{
    model.current = pushed_from;
}

enum cudaStreamCaptureMode capture_relax(void)
{
    return cudaStreamCaptureModeGlobal;
}

void capture_restore(enum cudaStreamCaptureMode mode)
{
    (void)mode;
}

uint64_t context_memory_id(const void *address)
{
    const cuddev_heap *heap = address;
    const bool lives = model.devices[heap->device].context_id == heap->context_id;
    return lives && !heap->destroyed ? (uintptr_t)heap : 0;
}

cuddev_status gpu_get_heap_limit(size_t *bytes)
{
    *bytes = model.devices[model.current].limit;
    return CUDDEV_OK;
}

cuddev_status gpu_create_heap(cuddev_heap **heap, size_t bytes, bool checked)
{
    (void)checked;
    struct model_device *device = &model.devices[model.current];
    if (bytes > device->free_bytes)
        return CUDDEV_ERROR_OUT_OF_MEMORY;
    if (heap_count == sizeof heaps / sizeof *heaps)
        abort();
    device->free_bytes -= bytes;
    model.heaps_made++;
    *heap = &heaps[heap_count++];
    **heap =
        (cuddev_heap){.device = model.current, .context_id = device->context_id, .bytes = bytes};
    return CUDDEV_OK;
}

void gpu_destroy_heap(cuddev_heap *heap)
{
    model.devices[heap->device].free_bytes += heap->bytes;
    heap->destroyed = true;
}

cuddev_status gpu_write_handle(void *variable, cuddev_heap *heap)
{
    *(cuddev_heap **)variable = heap;
    model.handles_written++;
    return CUDDEV_OK;
}

cuddev_status gpu_get_final_stats(cuddev_heap *heap, cuddev_heap_stats *stats)
{
    *stats = heap->stats;
    return heap->context_id == context_current_id() ? CUDDEV_OK : CUDDEV_ERROR_CUDA;
}

const struct settings *settings_get(void)
{
    return &model.settings;
}

cuddev_status error_report(cuddev_status status, const char *call, const char *format, ...)
{
    (void)call;
    (void)format;
    return status;
}
