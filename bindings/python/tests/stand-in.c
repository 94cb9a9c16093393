/*
 * Stands in for libcuddev.so and the driver, and writes down what it is asked. It is compiled
 * against the real headers, so the package's prototypes and structs are checked against those.
 */
#include <cuda.h>
#include <cuddev.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The tests read and set these. */
char stand_in_calls[4096];
cuddev_status stand_in_status;
uintptr_t stand_in_captured_stream;
uintptr_t stand_in_address_on_device_1;

static uintptr_t heaps_made;
static int contexts[2];
static int current_device;

static cuddev_status note(const char *format, ...) __attribute__((format(printf, 1, 2)));

static cuddev_status note(const char *format, ...)
{
    const size_t used = strlen(stand_in_calls);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(stand_in_calls + used, sizeof stand_in_calls - used, format, arguments);
    va_end(arguments);
    return stand_in_status;
}

static uintptr_t number(const void *pointer)
{
    return (uintptr_t)pointer;
}

/* A handle is above 32 bits, as real ones are, and its lowest bit is its device. */
#define FIRST_HANDLE ((uintptr_t)1 << 62)

static cuddev_status create(const char *kind, cuddev_heap **heap, void *memory, size_t bytes,
                            unsigned layout)
{
    if (layout != CUDDEV_HEAP_LAYOUT)
        return CUDDEV_ERROR_VERSION;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    *heap = (cuddev_heap *)(FIRST_HANDLE + 2 * ++heaps_made + (uintptr_t)current_device);
    return note("%s %zu %zu %zu\n", kind, number(*heap), number(memory), bytes);
}

cuddev_status cuddev_heap_create_versioned(cuddev_heap **heap, size_t bytes, unsigned layout)
{
    return create("create", heap, NULL, bytes, layout);
}

cuddev_status cuddev_heap_create_in_versioned(cuddev_heap **heap, void *memory, size_t bytes,
                                              unsigned layout)
{
    return create("create_in", heap, memory, bytes, layout);
}

cuddev_status cuddev_heap_create_checked_versioned(cuddev_heap **heap, void *memory, size_t bytes,
                                                   unsigned layout)
{
    return create("create_checked", heap, memory, bytes, layout);
}

cuddev_status cuddev_heap_create_growable_versioned(cuddev_heap **heap, size_t bytes,
                                                    size_t max_bytes, unsigned flags,
                                                    unsigned layout)
{
    (void)note("maximum %zu %s%s\n", max_bytes, flags & CUDDEV_HEAP_CHECKED ? "checked" : "plain",
               flags & CUDDEV_HEAP_ON_DEMAND ? " on-demand" : "");
    return create("create_growable", heap, NULL, bytes, layout);
}

cuddev_status cuddev_heap_grow(cuddev_heap *heap, size_t bytes)
{
    return note("grow %zu %zu\n", number(heap), bytes);
}

cuddev_status cuddev_heap_trim(cuddev_heap *heap, size_t bytes)
{
    return note("trim %zu %zu\n", number(heap), bytes);
}

cuddev_status cuddev_heap_destroy(cuddev_heap *heap)
{
    return note("destroy %zu\n", number(heap));
}

cuddev_status cuddev_heap_reset(cuddev_heap *heap, cuddev_stream stream)
{
    return note("reset %zu %zu\n", number(heap), number(stream));
}

cuddev_status cuddev_heap_get_stats_sized(cuddev_heap *heap, cuddev_heap_stats *stats,
                                          size_t stats_size, cuddev_stream stream)
{
    if (stats_size != sizeof *stats)
        return CUDDEV_ERROR_INVALID_ARGUMENT;
    *stats = (cuddev_heap_stats){.capacity_bytes = 900,
                                 .used_bytes = 48,
                                 .live_blocks = 2,
                                 .largest_free_bytes = 700,
                                 .peak_bytes = 200,
                                 .refused_calls = 3,
                                 .largest_refused_bytes = 800,
                                 .faults = 1,
                                 .obstacle = CUDDEV_OBSTACLE_DEVICE_FULL};
    return note("stats %zu %zu\n", number(heap), number(stream));
}

cuddev_status cuddev_heap_check_sized(cuddev_heap *heap, cuddev_heap_report *report,
                                      size_t report_size, cuddev_stream stream)
{
    if (report_size != sizeof *report)
        return CUDDEV_ERROR_INVALID_ARGUMENT;
    *report = (cuddev_heap_report){
        .leaked_blocks = 1, .leaked_bytes = 24, .leaks = {{.block = heap, .bytes = 24}}};
    return note("check %zu %zu\n", number(heap), number(stream));
}

const char *cuddev_last_error(void)
{
    return "the stand-in refuses";
}

static cuddev_status job(const char *kind, cuddev_heap *heap, cuddev_type type, const void *first,
                         const void *second, size_t capacity, const size_t *device_count,
                         const cuddev_status *result, cuddev_stream stream)
{
    static const char *const types[] = {
        [CUDDEV_I32] = "int32",  [CUDDEV_U32] = "uint32",  [CUDDEV_I64] = "int64",
        [CUDDEV_U64] = "uint64", [CUDDEV_F32] = "float32", [CUDDEV_F64] = "float64"};
    return note("%s %zu %s %zu %zu %zu %zu %zu %zu\n", kind, number(heap), types[type],
                number(first), number(second), capacity, number(device_count), number(result),
                number(stream));
}

cuddev_status cuddev_sort(cuddev_heap *heap, cuddev_type type, void *keys, size_t capacity,
                          const size_t *device_count, cuddev_status *result, cuddev_stream stream)
{
    return job("sort", heap, type, keys, NULL, capacity, device_count, result, stream);
}

cuddev_status cuddev_sort_pairs(cuddev_heap *heap, cuddev_type type, void *keys, void *values,
                                size_t capacity, const size_t *device_count, cuddev_status *result,
                                cuddev_stream stream)
{
    return job("sort_pairs", heap, type, keys, values, capacity, device_count, result, stream);
}

cuddev_status cuddev_scan(cuddev_heap *heap, cuddev_type type, const void *input, void *output,
                          size_t capacity, const size_t *device_count, cuddev_status *result,
                          cuddev_stream stream)
{
    return job("scan", heap, type, input, output, capacity, device_count, result, stream);
}

cuddev_status cuddev_sum(cuddev_heap *heap, cuddev_type type, const void *input, void *sum,
                         size_t capacity, const size_t *device_count, cuddev_status *result,
                         cuddev_stream stream)
{
    return job("sum", heap, type, input, sum, capacity, device_count, result, stream);
}

CUresult cuInit(unsigned Flags)
{
    return Flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_INVALID_DEVICE ? "invalid device ordinal" : NULL;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return ordinal == 0 || ordinal == 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    *pctx = (CUcontext)&contexts[dev];
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    current_device = ctx == (CUcontext)&contexts[1];
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    *pctx = (CUcontext)&contexts[current_device];
    current_device = 0;
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr)
{
    if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL || ptr == 0)
        return CUDA_ERROR_INVALID_VALUE;
    *(int *)data = ptr >= FIRST_HANDLE ? (int)(ptr & 1) : ptr == stand_in_address_on_device_1;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    const int captured = number(hStream) == stand_in_captured_stream;
    *captureStatus = captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    (void)note("wait %zu\n", number(hStream));
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    *mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return CUDA_SUCCESS;
}

/* There is one event, which holds the stream that it was recorded in. */
static uintptr_t recorded_stream;

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    *phEvent = (CUevent)&recorded_stream;
    return Flags == CU_EVENT_DISABLE_TIMING ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    *(uintptr_t *)hEvent = number(hStream);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    (void)note("order %zu %zu\n", *(uintptr_t *)hEvent, number(hStream));
    return Flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    *(uintptr_t *)hEvent = 0;
    return CUDA_SUCCESS;
}

/* There is one graph, which is its user objects. */
static struct user_object {
    CUhostFn destroy;
    void *argument;
    int is_retained;
} user_objects[16];
static size_t user_object_count;

/* CUDA 13's header has only a later form of it. */
CUresult cuStreamGetCaptureInfo_v2(CUstream hStream, CUstreamCaptureStatus *captureStatus_out,
                                   cuuint64_t *id_out, CUgraph *graph_out,
                                   const CUgraphNode **dependencies_out,
                                   size_t *numDependencies_out)
{
    if (id_out != NULL || dependencies_out != NULL || numDependencies_out != NULL)
        return CUDA_ERROR_INVALID_VALUE;
    *graph_out = (CUgraph)user_objects;
    return cuStreamIsCapturing(hStream, captureStatus_out);
}

CUresult cuUserObjectCreate(CUuserObject *object_out, void *ptr, CUhostFn destroy,
                            unsigned initialRefcount, unsigned flags)
{
    if (initialRefcount != 1 || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC ||
        user_object_count == sizeof user_objects / sizeof *user_objects)
        return CUDA_ERROR_INVALID_VALUE;
    user_objects[user_object_count] = (struct user_object){destroy, ptr, 0};
    *object_out = (CUuserObject)&user_objects[user_object_count++];
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags)
{
    if (graph != (CUgraph)user_objects || count != 1 || flags != CU_GRAPH_USER_OBJECT_MOVE)
        return CUDA_ERROR_INVALID_VALUE;
    ((struct user_object *)object)->is_retained = 1;
    return CUDA_SUCCESS;
}

void stand_in_end_graphs(void);

void stand_in_end_graphs(void)
{
    for (size_t index = 0; index < user_object_count; index++)
        if (user_objects[index].is_retained)
            user_objects[index].destroy(user_objects[index].argument);
    user_object_count = 0;
}
