// Includes CUB under a namespace of its own, so that its kernels never merge with a user's.
#ifndef CUDDEV_LAUNCH_CUB_CUH
#define CUDDEV_LAUNCH_CUB_CUH

#include "steps.cuh"

#define THRUST_CUB_WRAPPED_NAMESPACE cuddev_private
#define CCCL_DISABLE_NVTX
#define NVTX_DISABLE

template <class T> __device__ cudaError_t renew_table_of(void *temporary, T *&table, size_t bytes)
{
    void *renewed = table;
    const cudaError_t error = renew_table(temporary, renewed, bytes);
    table = static_cast<T *>(renewed);
    return error;
}

// CUB's dispatch code calls this where its temporary storage is in scope, with the very variable
// that it then hands to its kernels.
#ifdef __CUDA_ARCH__
#define cudaMemsetAsync(table, value, bytes, stream) renew_table_of(d_temp_storage, table, bytes)
#endif

#include <cub/device/device_radix_sort.cuh>
#undef cudaMemsetAsync
// Only the sort needs that.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

namespace cub = cuddev_private::cub;

#endif
