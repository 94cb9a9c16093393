#include "job.h"

#include "../launch/steps.cuh"

cudaError_t job_launch(struct job call, cudaStream_t stream)
{
    run_job<<<1, JOB_THREADS, 0, stream>>>(call);
    return cudaGetLastError();
}

static __global__ void allocate(cuddev_heap *heap, size_t bytes, void **answer)
{
    *answer = cuddev_malloc(heap, bytes);
}

cudaError_t job_allocate(cuddev_heap *heap, size_t bytes, void **answer)
{
    allocate<<<1, 1>>>(heap, bytes, answer);
    return cudaGetLastError();
}
