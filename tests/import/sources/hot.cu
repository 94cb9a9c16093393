// Code for another compilation: kernels of each kind of signature, a function and a variable.
#include "hot.cuh"

__device__ int bias = 1000;

extern "C" __global__ void plain(int *value, float weight, int offset)
{
    *value = int(float(*value) * weight) + offset + bias;
}

__global__ void mangled(int *value, double weight, char offset)
{
    *value = int(*value * weight) + offset;
}

__global__ void by_value(int *value, pair both)
{
    *value = int(float(*value) * both.weight) + both.offset;
}

__device__ int hot_function(int value)
{
    return 7 * value;
}
