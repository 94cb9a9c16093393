// Calls beta from a kernel, and both libraries from the host.
#include <cstdio>

extern "C" __device__ float beta_square(float value);
extern "C" int alpha_square_all(float *values, size_t count);
extern "C" int beta_square_all(float *values, size_t count);

#ifndef ENTRY
#define ENTRY main
#endif

static __global__ void square(float *value)
{
    *value = beta_square(*value);
}

int ENTRY()
{
    float *value = nullptr;
    if (cudaMallocManaged(&value, sizeof *value) != cudaSuccess) {
        std::puts("it started, but there is no GPU");
        return 77;
    }
#ifdef ALSO
    int ALSO();
    if (ALSO() != 0)
        return 1;
#endif
    *value = 3;
    square<<<1, 1>>>(value);
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    float copy = *value;
    return alpha_square_all(&copy, 1) != 0 || beta_square_all(&copy, 1) != 0 || copy != 6561;
}
