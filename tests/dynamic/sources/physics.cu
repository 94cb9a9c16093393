// libphysics, or with -DSOLVER libsolver. tests/dynamic/sources/modules.c calls the host functions.
#include "physics.cuh"

static int result_of(void (*kernel)(int *, int), int value)
{
    int *out = nullptr, result = 0;
    void *arguments[] = {&out, &value};
    cudaMalloc(&out, sizeof *out);
    const bool ran = cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr) == cudaSuccess &&
                     cudaMemcpy(&result, out, sizeof result, cudaMemcpyDefault) == cudaSuccess;
    cudaFree(out);
    return ran ? result : -1;
}

#ifdef SOLVER

extern "C" __device__ int twice_rhs(int value)
{
    return rhs(rhs(value));
}

__global__ void solver_kernel(int *out, int value)
{
    *out = twice_rhs(value);
}

extern "C" int solve(int value)
{
    return result_of(solver_kernel, value);
}

#else

__device__ int calls;
__constant__ int scale = 2;
__device__ int (*operation)(int);

extern "C" __device__ int scaled(int value)
{
    return value * scale;
}

extern "C" __device__ int counted(int value)
{
    return value + ++calls;
}

__constant__ int table[4] = {10, 20, 30, 40};
__device__ const int *kept;

extern "C" __device__ __noinline__ const int *place_in_table(int index)
{
    return kept = &table[index];
}

// 0 unless the pointer that was kept is the one that this link makes.
__global__ void kept_kernel(int *out, int index)
{
    const int *before = kept;
    *out = before == place_in_table(index) ? *before : 0;
}

extern "C" int read_kept(int index)
{
    return result_of(kept_kernel, index);
}

extern "C" int set_last_in_table(int value)
{
    return cudaMemcpyToSymbol(table, &value, sizeof value, 3 * sizeof value) == cudaSuccess ? 0
                                                                                            : -1;
}

extern "C" __device__ void count(int times, double each)
{
    calls += int(times * each);
}

__global__ void physics_kernel(int *out, int value)
{
    *out = scaled(counted(value));
}

__global__ void operate_kernel(int *out, int value)
{
    *out = operation(value);
}

extern "C" int physics(int value)
{
    return result_of(physics_kernel, value);
}

extern "C" int operate(int value)
{
    return result_of(operate_kernel, value);
}

extern "C" int set_scale(int value)
{
    return cudaMemcpyToSymbol(scale, &value, sizeof value) == cudaSuccess ? 0 : -1;
}

// As NVSHMEM fills in its state.
extern "C" int poke_scale(int value)
{
    void *address = nullptr;
    const bool is_set = cudaGetSymbolAddress(&address, scale) == cudaSuccess &&
                        cudaMemcpy(address, &value, sizeof value, cudaMemcpyDefault) == cudaSuccess;
    return is_set ? 0 : -1;
}

#endif
