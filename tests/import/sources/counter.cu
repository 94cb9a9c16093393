// A library with every kind of device state.
#include "check.cuh"

__device__ int hits;
__constant__ int step = 1;
#ifdef MANAGED
__managed__ int last;
#else
__device__ int last;
#endif
static __device__ int calls;

__device__ int bump()
{
    last = hits += step;
    return hits * 100 + ++calls;
}

static __global__ void bump_kernel(int *value)
{
    *value = bump();
}

extern "C" int bump_in_library()
{
    return result_of(0, [](int *value) { bump_kernel<<<1, 1>>>(value); });
}

extern "C" int set_step(int value)
{
    return cudaMemcpyToSymbol(step, &value, sizeof value);
}

extern "C" int hits_in_library()
{
    int value = -1;
    cudaMemcpyFromSymbol(&value, hits, sizeof value);
#ifdef MANAGED
    return value == last ? value : -1;
#else
    return value;
#endif
}
