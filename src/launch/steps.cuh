// What the launching kernel and the algorithms share.
#ifndef CUDDEV_LAUNCH_STEPS_CUH
#define CUDDEV_LAUNCH_STEPS_CUH

#include "job.h"

// The tag keeps these names apart from a user's, and lets `cuddev import` tell our modules.
#define PRIVATE __attribute__((abi_tag("cuddev")))

// As in CUB, a call with no `temporary` only sets `temporary_bytes`.
struct workspace {
    void *temporary;
    size_t temporary_bytes;
    void *spare_keys, *spare_values;
    bool ended_in_spare;
};

enum { JOB_THREADS = 256 };

PRIVATE __global__ void run_job(job call);

PRIVATE __device__ cudaError_t sort_keys_32(const job &call, workspace &space);
PRIVATE __device__ cudaError_t sort_keys_64(const job &call, workspace &space);
PRIVATE __device__ cudaError_t sort_pairs_32(const job &call, workspace &space);
PRIVATE __device__ cudaError_t sort_pairs_64(const job &call, workspace &space);
PRIVATE __device__ cudaError_t add_up(const job &call, workspace &space);

// Leaves `table` pointing to zeros in a sort's temporary storage, by the time of the next launch.
PRIVATE __device__ cudaError_t renew_table(void *temporary, void *&table, size_t bytes);

static inline __device__ cuddev_status launch_status(cudaError_t error)
{
    if (error == cudaSuccess)
        return CUDDEV_OK;
    return error == cudaErrorLaunchPendingCountExceeded ? CUDDEV_ERROR_QUEUE_FULL
                                                        : CUDDEV_ERROR_CUDA;
}

#endif
