#include "sum.h"

#include <cuddev.h>

static __device__ double total;

static __global__ void add_numbers(const char *text)
{
    total = 0;
    for (char *end = nullptr;; text = end) {
        total += cuddev_strtod(text, &end);
        if (end == text)
            return;
    }
}

const char *sum_numbers(const char *text, double *sum)
{
    const size_t bytes = cuddev_strlen(text) + 1;
    char *copy = nullptr;
    cudaError_t result = cudaMalloc(&copy, bytes);
    if (result == cudaSuccess)
        result = cudaMemcpy(copy, text, bytes, cudaMemcpyHostToDevice);
    if (result == cudaSuccess) {
        add_numbers<<<1, 1>>>(copy);
        result = cudaGetLastError();
    }
    if (result == cudaSuccess)
        result = cudaMemcpyFromSymbol(sum, total, sizeof total);
    cudaFree(copy);
    return result == cudaSuccess ? nullptr : cudaGetErrorString(result);
}
