// The sorts are slow to compile, so they are spread over files that make can build at once.
#include "sort.cuh"

__device__ cudaError_t sort_keys_64(const job &call, workspace &space)
{
    if (call.type == CUDDEV_F64)
        return sort<double, cub::NullType>(call, space);
    return call.type == CUDDEV_I64 ? sort<int64_t, cub::NullType>(call, space)
                                   : sort<uint64_t, cub::NullType>(call, space);
}
