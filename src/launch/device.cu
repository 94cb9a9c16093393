// The device form. All that it adds to the caller's kernel is a check and one launch.
#include "steps.cuh"

// A child kernel cannot reach its parent's shared or local memory.
static __device__ bool is_reachable(const void *pointer)
{
    return pointer == nullptr || __isGlobal(pointer) != 0;
}

static __device__ cuddev_status queue(const job &call, cudaStream_t stream)
{
    cuddev_status status = CUDDEV_ERROR_INVALID_ARGUMENT;
    if (job_check(&call) == FAULT_NONE && is_reachable(call.first) && is_reachable(call.second) &&
        is_reachable(call.result)) {
        run_job<<<1, JOB_THREADS, 0, stream>>>(call);
        status = launch_status(cudaGetLastError());
    }
    if (status != CUDDEV_OK && call.result != nullptr &&
        reinterpret_cast<uintptr_t>(call.result) % sizeof status == 0)
        *call.result = status;
    return status;
}

__device__ cuddev_status cuddev_launch_sort(cuddev_heap *heap, cuddev_type type, void *keys,
                                            size_t count, cuddev_status *result,
                                            cuddev_stream stream)
{
    return queue({JOB_SORT, type, heap, keys, nullptr, count, nullptr, result}, stream);
}

__device__ cuddev_status cuddev_launch_sort_pairs(cuddev_heap *heap, cuddev_type type, void *keys,
                                                  void *values, size_t count, cuddev_status *result,
                                                  cuddev_stream stream)
{
    return queue({JOB_SORT_PAIRS, type, heap, keys, values, count, nullptr, result}, stream);
}

__device__ cuddev_status cuddev_launch_scan(cuddev_heap *heap, cuddev_type type, const void *input,
                                            void *output, size_t count, cuddev_status *result,
                                            cuddev_stream stream)
{
    return queue({JOB_SCAN, type, heap, const_cast<void *>(input), output, count, nullptr, result},
                 stream);
}

__device__ cuddev_status cuddev_launch_sum(cuddev_heap *heap, cuddev_type type, const void *input,
                                           void *sum, size_t count, cuddev_status *result,
                                           cuddev_stream stream)
{
    return queue({JOB_SUM, type, heap, const_cast<void *>(input), sum, count, nullptr, result},
                 stream);
}
