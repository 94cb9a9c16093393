/* Streams, which do their work at once, and graphs, whose nodes run in the order of adding. */
#include "stand-in.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The headers' names for parameters are not ours to follow. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)

enum { MOST_NODES = 64 };

struct CUgraphNode_st {
    struct launch launch; /* or else a copy */
    const void *host;
    void *to;
    const void *from;
    size_t bytes;
};

struct CUuserObject_st {
    CUhostFn destroy;
    void *argument;
    unsigned references;
};

/* An executable graph is a copy. */
struct CUgraph_st {
    struct CUgraphNode_st nodes[MOST_NODES];
    CUuserObject objects[MOST_NODES];
    int node_count, object_count;
};

struct CUstream_st {
    CUcontext context;
    cudaGraph_t captured;
    unsigned long long capture;
};

static cudaGraph_t captured_by(cudaStream_t stream)
{
    return (uintptr_t)stream > (uintptr_t)cudaStreamPerThread ? stream->captured : NULL;
}

static void run_node(const struct CUgraphNode_st *node)
{
    if (node->launch.kernel != NULL)
        run_launch(node->launch);
    else if (node->to != NULL)
        memmove(node->to, node->from, node->bytes);
}

static cudaGraphNode_t add_node(cudaGraph_t graph, struct CUgraphNode_st node)
{
    if (graph->node_count == MOST_NODES)
        crash("a graph has too many nodes");
    graph->nodes[graph->node_count] = node;
    return &graph->nodes[graph->node_count++];
}

static void queue(cudaStream_t stream, struct CUgraphNode_st node)
{
    if (captured_by(stream) != NULL)
        add_node(stream->captured, node);
    else
        run_node(&node);
}

void queue_launch(cudaStream_t stream, struct launch launch)
{
    queue(stream, (struct CUgraphNode_st){.launch = launch});
}

void queue_copy(cudaStream_t stream, void *to, const void *from, size_t bytes)
{
    queue(stream, (struct CUgraphNode_st){.to = to, .from = from, .bytes = bytes});
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    *stream = allocate(sizeof **stream);
    return cuCtxGetCurrent(&(*stream)->context);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    *context = stream->context;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    const dim3 grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    cuCtxPushCurrent(stream != NULL ? stream->context : context);
    const cudaError_t error = cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
    cuCtxPopCurrent(&context);
    return (CUresult)error;
}

CUresult cuStreamDestroy(CUstream stream)
{
    free(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return CUDA_SUCCESS;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return (cudaError_t)cuStreamCreate(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return (cudaError_t)cuStreamDestroy(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return cudaSuccess;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    *status = captured_by(stream) != NULL ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                          : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

#undef cuStreamGetCaptureInfo_v2
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **last, size_t *count)
{
    *id = stream->capture;
    *graph = stream->captured;
    return cuStreamIsCapturing(stream, status);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    return CUDA_SUCCESS;
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags)
{
    *graph = allocate(sizeof **graph);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    static atomic_ullong captures;
    stream->capture = ++captures;
    return cudaGraphCreate(&stream->captured, 0);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    *graph = stream->captured;
    stream->captured = NULL;
    return cudaSuccess;
}

CUresult cuUserObjectCreate(CUuserObject *object, void *argument, CUhostFn destroy,
                            unsigned references, unsigned flags)
{
    if (is_talkative())
        puts("a user object is made");
    *object = allocate(sizeof **object);
    **object = (struct CUuserObject_st){destroy, argument, references};
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count)
{
    LOCKED;
    object->references -= count;
    if (object->references == 0) {
        object->destroy(object->argument);
        free(object);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags)
{
    LOCKED;
    object->references++;
    graph->objects[graph->object_count++] = object;
    return CUDA_SUCCESS;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *ready, cudaGraph_t graph,
                                 unsigned long long flags)
{
    LOCKED;
    *ready = memcpy(allocate(sizeof *graph), graph, sizeof *graph);
    for (int index = 0; index < graph->object_count; index++)
        graph->objects[index]->references++;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    for (int index = 0; index < graph->object_count; index++)
        cuUserObjectRelease(graph->objects[index], 1);
    free(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready)
{
    return cudaGraphDestroy((cudaGraph_t)ready);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream)
{
    LOCKED;
    const struct CUgraph_st *graph = (cudaGraph_t)ready;
    for (int index = 0; index < graph->node_count; index++)
        run_node(&graph->nodes[index]);
    return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const struct cudaKernelNodeParams *given)
{
    LOCKED;
    const cudaError_t error = check_launch(given->func, given->blockDim, given->sharedMemBytes);
    if (error != cudaSuccess)
        return error;
    node->launch = prepare_launch(code_of(find_registration(given->func)), given->kernelParams);
    node->host = given->func;
    return cudaSuccess;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const struct cudaKernelNodeParams *given)
{
    struct CUgraphNode_st added = {0};
    const cudaError_t error = cudaGraphKernelNodeSetParams(&added, given);
    if (error == cudaSuccess)
        *node = add_node(graph, added);
    return error;
}

#if CUDART_VERSION >= 13010
typedef cudaExecutionContext_t execution_context;
#else
typedef void *execution_context;
#endif

cudaError_t cudaDeviceGetExecutionCtx(execution_context *context, int device)
{
    *context = (execution_context)&context_ids[device];
    return cudaSuccess;
}

cudaError_t cudaExecutionCtxGetDevice(int *device, execution_context context)
{
    *device = (int)((atomic_ullong *)context - context_ids);
    return cudaSuccess;
}

/* As in CUDA 13.1, whatever the headers are. */
cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams *given)
{
    enum { GIVEN_AS_HANDLE = 2 };
    struct {
        struct cudaKernelNodeParams kernel;
        execution_context context;
        int function_type;
    } newer;
    LOCKED;
    memcpy(&newer, given->reserved1, sizeof newer);
    const struct registration *kernel = find_registration(newer.kernel.func);
    if (kernel == NULL || (newer.function_type == GIVEN_AS_HANDLE && newer.kernel.func != kernel))
        return fail(cudaErrorInvalidDeviceFunction);
    const int before = current_device;
    if (newer.context != NULL)
        cudaExecutionCtxGetDevice(&current_device, newer.context);
    printf("the node has image %d on device %d\n", kernel->image->number, current_device);
    const cudaError_t error = cudaGraphKernelNodeSetParams(node, &newer.kernel);
    current_device = before;
    return error;
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *found)
{
    found->func = (void *)node->host;
    return cudaSuccess;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *found)
{
    found->func = (CUfunction)node->launch.kernel;
    return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
