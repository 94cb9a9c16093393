// The sorts are slow to compile, so they are spread over files that make can build at once.
#include "sort.cuh"

__device__ cudaError_t sort_pairs_32(const job &call, workspace &space)
{
    if (call.type == CUDDEV_F32)
        return sort<float, uint32_t>(call, space);
    return call.type == CUDDEV_I32 ? sort<int32_t, uint32_t>(call, space)
                                   : sort<uint32_t, uint32_t>(call, space);
}
