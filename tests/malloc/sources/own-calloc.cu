// It never calls malloc, brings its own calloc, and uses the C library's names on the host.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

__device__ char arena[64];

#ifdef __CUDA_ARCH__
extern "C" __host__ __device__ __noinline__ void *calloc(size_t, size_t) noexcept
{
    return arena;
}
#endif

__global__ void ask(size_t count, bool *is_own)
{
    *is_own = calloc(count, 1) == arena;
}

int main()
{
    free(realloc(calloc(1, 1), 2));
    bool *is_own = NULL;
    if (cudaMallocHost(&is_own, sizeof *is_own) != cudaSuccess) {
        puts("no GPU");
        return 77;
    }
    ask<<<1, 1>>>(8, is_own);
    return cudaDeviceSynchronize() != cudaSuccess || !*is_own;
}
