// Includes CUB under a namespace of its own, so that its kernels never merge with a user's.
#ifndef CUDDEV_LAUNCH_CUB_CUH
#define CUDDEV_LAUNCH_CUB_CUH

#include "steps.cuh"

#define THRUST_CUB_WRAPPED_NAMESPACE cuddev_private
#define CCCL_DISABLE_NVTX
#define NVTX_DISABLE

// CUB's dispatch code calls this where its temporary storage is in scope.
#ifdef __CUDA_ARCH__
#define cudaMemsetAsync(memory, value, bytes, stream) clear_async(d_temp_storage, memory, bytes)
#endif

#include <cub/device/device_radix_sort.cuh>
#undef cudaMemsetAsync
// Only the sort needs that.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

namespace cub = cuddev_private::cub;

#endif
