// Calls the library's device code from a kernel of its own, and its host code too.
#include "check.cuh"

#ifndef ENTRY
#define ENTRY main
#else
extern "C" int ENTRY();
#endif

struct ruler {
    __host__ __device__ int measure(int value) const;
    int scale;
};
extern "C" __device__ int shifted(int value);
extern "C" int shift_on_gpu(int input);
__device__ void spawn(int *value);

static __global__ void kernel(int *value)
{
    *value = ruler{2}.measure(shifted(*value));
#ifdef SPAWNS
    spawn(value);
#endif
}

int ENTRY()
{
#ifdef SPAWNS
    EXPECT(result_of(5, [](int *value) { kernel<<<1, 1>>>(value); }), 170);
#else
    EXPECT(result_of(5, [](int *value) { kernel<<<1, 1>>>(value); }), 50);
#endif
    EXPECT(ruler{2}.measure(4), 8);
    EXPECT(shift_on_gpu(6), 38);
    return 0;
}
