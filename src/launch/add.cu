// Scans and sums.
#include "cub.cuh"

template <class T> static __device__ cudaError_t add_up_as(const job &call, workspace &space)
{
    const T *input = static_cast<const T *>(call.first);
    T *output = static_cast<T *>(call.second);
    if (call.kind == JOB_SUM)
        return cub::DeviceReduce::Sum(space.temporary, space.temporary_bytes, input, output,
                                      call.count);
#if CUB_VERSION >= 200800
    return cub::DeviceScan::ExclusiveSum(space.temporary, space.temporary_bytes, input, output,
                                         call.count);
#else
    // The public call of older versions takes the count as an int.
    using start = cub::detail::InputValue<T>;
    return cub::DispatchScan<const T *, T *, cub::Sum, start, size_t>::Dispatch(
        space.temporary, space.temporary_bytes, input, output, cub::Sum(), start(T(0)), call.count,
        nullptr);
#endif
}

// Unsigned sums have the bits of signed ones, and wrap by definition.
__device__ cudaError_t add_up(const job &call, workspace &space)
{
    if (call.type == CUDDEV_F32)
        return add_up_as<float>(call, space);
    if (call.type == CUDDEV_F64)
        return add_up_as<double>(call, space);
    return type_bytes(call.type) == 4 ? add_up_as<uint32_t>(call, space)
                                      : add_up_as<uint64_t>(call, space);
}
