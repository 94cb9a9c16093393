// A kernel that needs far more registers than the library's functions are limited to.
#include <cuddev.h>

extern "C" __global__ void hungry(cuddev_heap *heap, const float *in, float **out, int rounds)
{
    enum { COUNT = 96 };
    float values[COUNT];
#pragma unroll
    for (int index = 0; index < COUNT; index++)
        values[index] = in[index];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int index = 0; index < COUNT; index++)
            values[index] *= values[(index + 1) % COUNT];
    *out = static_cast<float *>(cuddev_malloc(heap, sizeof values));
#pragma unroll
    for (int index = 0; index < COUNT; index++)
        (*out)[index] = values[index];
}

int main()
{
    hungry<<<1, 1>>>(nullptr, nullptr, nullptr, 0);
}
