// A program that takes the address of a heavy function, and sorts with a light one.
#include <cuddev.h>

#ifndef SORT
#define SORT cuddev_qsort_r
#endif

static __device__ int heavy(const void *left, const void *right, void *)
{
    int held[120], sum = 0;
#pragma unroll
    for (int index = 0; index < 120; index++)
        held[index] = static_cast<const volatile int *>(left)[index];
#pragma unroll
    for (int index = 119; index >= 0; index--)
        sum = (sum ^ *static_cast<const volatile int *>(right)) * held[index];
    return sum;
}

__device__ int (*kept)(const void *, const void *, void *) = heavy;

__device__ int light(const void *left, const void *right, void *)
{
    return *static_cast<const int *>(left) - *static_cast<const int *>(right);
}

__global__ void sort(int *keys, size_t count)
{
    SORT(keys, count, sizeof *keys, light, nullptr);
}

int main()
{
    return 0;
}
