#include "job.h"

#include "../launch/steps.cuh"

cudaError_t job_launch(struct job call, cudaStream_t stream)
{
    run_job<<<1, JOB_THREADS, 0, stream>>>(call);
    return cudaGetLastError();
}
