#include "followers.h"

#include "capture.h"
#include "follower-parts.h"
#include "parents.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Leaves *follower as it is if the node has none. */
static CUresult find_follower(CUgraphNode node, CUdeviceptr word, CUgraphNode *follower)
{
    const struct graph_driver *driver = graph_driver();
    size_t count = 0;
    CUresult result = driver->get_dependents(node, NULL, &count);
    if (result != CUDA_SUCCESS || count == 0)
        return result;
    CUgraphNode *dependents = (CUgraphNode *)calloc(count, sizeof *dependents);
    CUgraphEdgeData *edges = calloc(count, sizeof *edges);
    if (dependents == NULL || edges == NULL)
        result = CUDA_ERROR_OUT_OF_MEMORY;
    else if (driver->get_dependents_and_edges != NULL)
        result = driver->get_dependents_and_edges(node, dependents, edges, &count);
    else
        result = driver->get_dependents(node, dependents, &count);
    for (size_t index = 0; result == CUDA_SUCCESS && index < count; index++) {
        CUDA_MEMSET_NODE_PARAMS setting = {0};
        if (driver->get_memset(dependents[index], &setting) == CUDA_SUCCESS && setting.dst == word)
            *follower = dependents[index];
    }
    free(edges);
    free((void *)dependents);
    return result;
}

static CUresult add_follower(CUgraph graph, CUgraphNode node, CUdeviceptr word, CUgraphNode *added)
{
    const CUDA_MEMSET_NODE_PARAMS setting = {
        .dst = word, .elementSize = 4, .width = 1, .height = 1};
    CUcontext context = NULL;
    (void)graph_driver()->get_context(&context);
    return graph_driver()->add_memset(added, graph, &node, 1, &setting, context);
}

/* The kernel's context is current. *added stays as it is if no follower was added. */
static CUresult follow_kernel(CUgraph graph, CUgraphNode node,
                              const CUDA_KERNEL_NODE_PARAMS *kernel, CUgraphNode *added)
{
    struct follower_parts parts;
    /* The driver and the runtime give each error the same number. */
    CUresult result = (CUresult)follower_parts_find(&parts);
    if (result != CUDA_SUCCESS || !may_be_parent(kernel, parts.empty_kernel))
        return result;
    CUgraphNode follower = NULL;
    result = find_follower(node, (uintptr_t)parts.word, &follower);
    if (result != CUDA_SUCCESS || follower != NULL)
        return result;
    return add_follower(graph, node, (uintptr_t)parts.word, added);
}

static CUresult follow_kernel_node(CUgraph graph, CUgraphNode node, CUgraphNode *added)
{
    const struct graph_driver *driver = graph_driver();
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    CUresult result = driver->get_kernel(node, &kernel);
    if (result != CUDA_SUCCESS)
        return result;
    /* A graph may span devices. */
    const bool is_pushed = kernel.ctx != NULL && driver->push_context(kernel.ctx) == CUDA_SUCCESS;
    const enum cudaStreamCaptureMode capture_mode = capture_relax();
    result = follow_kernel(graph, node, &kernel, added);
    capture_restore(capture_mode);
    if (is_pushed)
        (void)driver->pop_context(&(CUcontext){NULL});
    return result;
}

/* Once the program has destroyed its node, a follower would make an update of the graph fail. */
static void remove_if_orphan(CUgraphNode memset_node)
{
    const struct graph_driver *driver = graph_driver();
    CUDA_MEMSET_NODE_PARAMS setting = {0};
    size_t dependencies = 0;
    if (driver->get_memset(memset_node, &setting) != CUDA_SUCCESS || setting.width != 1 ||
        driver->get_dependencies(memset_node, NULL, &dependencies) != CUDA_SUCCESS ||
        dependencies != 0)
        return;
    struct follower_parts parts;
    const enum cudaStreamCaptureMode capture_mode = capture_relax();
    if (follower_parts_find(&parts) == cudaSuccess && setting.dst == (uintptr_t)parts.word)
        (void)driver->destroy_node(memset_node);
    capture_restore(capture_mode);
}

static CUresult follow_all(CUgraph graph);

/* NOLINTBEGIN(misc-no-recursion): child graphs nest */
static CUresult follow_any_node(CUgraph graph, CUgraphNode node, CUgraphNode *added)
{
    const struct graph_driver *driver = graph_driver();
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUresult result = driver->get_type(node, &type);
    if (result == CUDA_SUCCESS && type == CU_GRAPH_NODE_TYPE_KERNEL)
        return follow_kernel_node(graph, node, added);
    if (result == CUDA_SUCCESS && type == CU_GRAPH_NODE_TYPE_MEMSET)
        remove_if_orphan(node);
    /* CUDA itself refuses dynamic parallelism in the body of a conditional node. */
    if (result != CUDA_SUCCESS || type != CU_GRAPH_NODE_TYPE_GRAPH)
        return result;
    CUgraph child = NULL;
    result = driver->get_child(node, &child);
    return result == CUDA_SUCCESS ? follow_all(child) : result;
}

static CUresult follow_all(CUgraph graph)
{
    size_t count = 0;
    CUresult result = graph_driver()->get_nodes(graph, NULL, &count);
    if (result != CUDA_SUCCESS || count == 0)
        return result;
    CUgraphNode *nodes = (CUgraphNode *)calloc(count, sizeof *nodes);
    if (nodes == NULL)
        return CUDA_ERROR_OUT_OF_MEMORY;
    result = graph_driver()->get_nodes(graph, nodes, &count);
    for (size_t index = 0; result == CUDA_SUCCESS && index < count; index++)
        result = follow_any_node(graph, nodes[index], &(CUgraphNode){NULL});
    free((void *)nodes);
    return result;
}
/* NOLINTEND(misc-no-recursion) */

static CUresult follow_captured(CUstream stream)
{
    const struct graph_driver *driver = graph_driver();
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph graph = NULL;
    const CUgraphNode *last_nodes = NULL;
    size_t count = 0;
    CUresult result = driver->get_capture(stream, &status, NULL, &graph, &last_nodes, &count);
    if (result != CUDA_SUCCESS)
        return result;
    /* A launch leaves its node as the one that the stream's next will depend on. */
    if (count != 1)
        return CUDA_ERROR_ILLEGAL_STATE;
    CUgraphNode node = last_nodes[0];
    CUgraphNode added = NULL;
    result = follow_any_node(graph, node, &added);
    if (result != CUDA_SUCCESS || added == NULL)
        return result;
    /* A node that the stream has held and dropped need not be joined when the capture ends. */
    result = driver->update_capture(stream, &added, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    if (result != CUDA_SUCCESS)
        return result;
    return driver->update_capture(stream, &node, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

static cudaError_t print_failure(CUresult result)
{
    if (result != CUDA_SUCCESS)
        (void)fprintf(
            stderr,
            "libcuddev-launch: error: a graph cannot be made to wait for the kernels that "
            "its kernels launch (%s). Use cuddev_sort and the other host functions there.\n",
            cudaGetErrorString((cudaError_t)result));
    return (cudaError_t)result;
}

static struct cuddev_follower_service service;

static cudaError_t follow_launch(cudaStream_t stream)
{
    if (stream == NULL || stream == cudaStreamLegacy)
        return cudaSuccess;
    const struct graph_driver *driver = graph_driver();
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (driver != NULL)
        service.is_capturing = driver->is_capturing;
    if (driver == NULL || driver->is_capturing(stream, &status) != CUDA_SUCCESS ||
        status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return cudaSuccess;
    const CUresult result = follow_captured(stream);
    /* Asking whether a captured stream is done invalidates its capture. */
    if (result != CUDA_SUCCESS)
        (void)driver->query_stream(stream);
    return print_failure(result);
}

static cudaError_t follow_node(cudaGraph_t graph, cudaGraphNode_t node)
{
    if (graph_driver() == NULL)
        return cudaSuccess;
    return print_failure(follow_any_node(graph, node, &(CUgraphNode){NULL}));
}

/* With no driver or no graph, the runtime's own function has the error to give. */
static cudaError_t follow_graph(cudaGraph_t graph)
{
    if (graph_driver() == NULL || graph == NULL)
        return cudaSuccess;
    return print_failure(follow_all(graph));
}

static struct cuddev_follower_service service = {NULL, follow_launch, follow_node, follow_graph};

const struct cuddev_follower_service *cuddev_hooks_followers(void)
{
    return &service;
}
