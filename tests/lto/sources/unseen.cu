// A kernel that inlining takes from few registers to many, launched where the linker cannot see.
#include "kernel.cuh"

__device__ int part(const int *values, int index);

#ifndef CALLER

__device__ int part(const int *values, int index)
{
    return values[index * 33 + threadIdx.x % 2];
}

#else

__device__ int zeros[4096];

static __device__ __forceinline__ int sum_of_parts()
{
    unsigned sum = 0;
    for (int round = 0; round < 3 + zeros[0]; round++) {
#pragma unroll
        for (int index = 0; index < 100; index++)
            sum = sum * 3 + (part(zeros, index) ^ round);
    }
    return sum != 0 ? 7 : 0;
}

extern "C" __global__ void seen(int *out)
{
    *out = sum_of_parts();
}

extern "C" __global__ void held(int *out)
{
    *out = sum_of_parts();
}

extern "C" __global__ void child(int *out)
{
    *out = sum_of_parts();
}

static __global__ void parent(int *out)
{
    *out = 0;
    child<<<1, 1024>>>(out);
}

STEP(child_in_largest_block)
{
    return RESULT_OF(parent);
}

STEP(take_function)
{
    cudaFunction_t function = nullptr;
    return -int(cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(held)));
}

#endif
