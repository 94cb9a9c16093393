// A plugin that gives its kernel's handle to the driver, and launches in another context's stream.
#include "base.cuh"

#include <cuda.h>

static __global__ void read_counter(int *out)
{
    *out = counter;
}

static cudaKernel_t handle;
static cudaStream_t stream;

STEP(take_handle)
{
    return -int(cudaGetKernel(&handle, (const void *)read_counter));
}

STEP(make_stream)
{
    return -int(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}

// Any context can write the host's memory.
template <class Launch> static int through_host(cudaStream_t queue, Launch launch)
{
    static int result;
    int *out = &result;
    void *arguments[] = {static_cast<void *>(&out)};
#ifndef ON_STAND_IN
    TRY(cudaHostAlloc(&out, sizeof *out, cudaHostAllocPortable));
#endif
    TRY(cudaError_t(launch(arguments)));
    TRY(cudaStreamSynchronize(queue));
    return *out;
}

static int launch_in(cudaStream_t queue)
{
    return through_host(queue, [queue](void **arguments) {
        return cuLaunchKernel(CUfunction(handle), 1, 1, 1, 1, 1, 1, 0, queue, arguments, nullptr);
    });
}

STEP(launch)
{
    return launch_in(nullptr);
}

STEP(launch_in_stream)
{
    return launch_in(stream);
}

#ifndef ON_STAND_IN

static __global__ void read_scale(int *out)
{
    *out = scale;
}

STEP(scale_9_through_module)
{
    cudaFunction_t function = nullptr;
    CUmodule module = nullptr;
    CUdeviceptr address = 0;
    TRY(cudaGetFuncBySymbol(&function, (const void *)read_counter));
    TRY(cudaError_t(cuFuncGetModule(&module, function)));
    TRY(cudaError_t(cuModuleGetGlobal(&address, nullptr, module, "scale")));
    TRY(cudaError_t(cuMemsetD32(address, 9, 1)));
    return RESULT_OF(read_scale) * 10 + value_of(scale);
}

STEP(as_configured)
{
    return through_host(nullptr, [](void **arguments) {
        const CUlaunchConfig launch = {1, 1, 1, 1, 1, 1};
        return cuLaunchKernelEx(&launch, CUfunction(handle), arguments, nullptr);
    });
}

STEP(as_function)
{
    return through_host(nullptr, [](void **arguments) {
        CUfunction function = nullptr;
        cuKernelGetFunction(&function, handle);
        return cuLaunchCooperativeKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments);
    });
}

STEP(as_node)
{
    return through_host(nullptr, [](void **arguments) {
        const CUDA_KERNEL_NODE_PARAMS kernel = {nullptr, 1, 1,         1,       1,     1,
                                                1,       0, arguments, nullptr, handle};
        CUgraph graph = nullptr;
        CUgraphNode node = nullptr;
        CUgraphExec runnable = nullptr;
        cuGraphCreate(&graph, 0);
        cuGraphAddKernelNode(&node, graph, nullptr, 0, &kernel);
        cuGraphInstantiate(&runnable, graph, 0);
        cuGraphExecKernelNodeSetParams(runnable, node, &kernel);
        return cuGraphLaunch(runnable, nullptr);
    });
}

#endif
