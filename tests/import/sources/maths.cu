// A library with no state: C and C++ names, a method, a constant table, a kernel, and a wrapper.
#include "check.cuh"

__device__ int triple(int value);

extern const __device__ int offsets[4] = {0, 10, 20, 30};

struct ruler {
    __host__ __device__ int measure(int value) const;
    int scale;
};

__host__ __device__ int ruler::measure(int value) const
{
    return scale * value;
}

extern "C" __device__ int shifted(int value)
{
    return triple(value) + offsets[value % 4];
}

static __global__ void shift(int *value)
{
    *value = shifted(*value);
}

#ifdef SPAWNS
__device__ void spawn(int *value)
{
    shift<<<1, 1>>>(value);
}

static __global__ void parent(int *value)
{
    spawn(value);
}
#define shift parent
#endif

#ifndef HOST_BONUS
#define HOST_BONUS 0
#endif

extern "C" int shift_on_gpu(int input)
{
    return result_of(input, [](int *value) { shift<<<1, 1>>>(value); }) + HOST_BONUS;
}
