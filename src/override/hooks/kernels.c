/*
 * The hooks of the functions that launch a kernel, or hand it to something that will.
 *
 * They are weak, and give way to those of libcuddev-dynamic. Its linker attaches the heap instead.
 */
#include "hooks.h"

#define PREPARED(name, parameters, arguments)                                                      \
    __attribute__((weak)) cudaError_t __wrap_##name parameters;                                    \
    HOOK(name, parameters)                                                                         \
    {                                                                                              \
        cuddev_hook_prepare_heap();                                                                \
        return __real_##name arguments;                                                            \
    }

/* The names that end in _ptsz are for code whose default stream is the thread's own. */
#define IN_BOTH_FORMS(name, parameters, arguments)                                                 \
    PREPARED(name, parameters, arguments)                                                          \
    PREPARED(name##_ptsz, parameters, arguments)

#define LAUNCH(name)                                                                               \
    IN_BOTH_FORMS(name,                                                                            \
                  (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,     \
                   cudaStream_t stream),                                                           \
                  (kernel, grid, block, arguments, shared, stream))

LAUNCH(cudaLaunchKernel)
LAUNCH(cudaLaunchCooperativeKernel)
LAUNCH(__cudaLaunchKernel)
IN_BOTH_FORMS(cudaLaunchKernelExC, (const void *launch, const void *kernel, void **arguments),
              (launch, kernel, arguments))

/* Their results are for the driver's launches, which have no hook. */
PREPARED(cudaGetKernel, (void **handle, const void *kernel), (handle, kernel))
PREPARED(cudaGetFuncBySymbol, (cudaFunction_t * function, const void *kernel), (function, kernel))

PREPARED(cudaGraphAddKernelNode,
         (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
          const void *kernel),
         (node, graph, after, count, kernel))
PREPARED(cudaGraphKernelNodeSetParams, (cudaGraphNode_t node, const void *kernel), (node, kernel))
PREPARED(cudaGraphExecKernelNodeSetParams,
         (cudaGraphExec_t graph, cudaGraphNode_t node, const void *kernel), (graph, node, kernel))
PREPARED(cudaGraphNodeSetParams, (cudaGraphNode_t node, void *any), (node, any))
PREPARED(cudaGraphExecNodeSetParams, (cudaGraphExec_t graph, cudaGraphNode_t node, void *any),
         (graph, node, any))

/* It has five parameters in CUDA 12 and six in CUDA 13, each of one word. */
#define ADD_NODE(name)                                                                             \
    PREPARED(name,                                                                                 \
             (cudaGraphNode_t * node, cudaGraph_t graph, const cudaGraphNode_t *after,             \
              void *fourth, void *fifth, void *sixth),                                             \
             (node, graph, after, fourth, fifth, sixth))

ADD_NODE(cudaGraphAddNode)
ADD_NODE(cudaGraphAddNode_v2)
