// The library's kernel makes the first call, and ours the second.
#include <cstdio>

extern "C" __device__ float tally_square(float value);
extern "C" int tally_square_all(float *values, size_t count);

static __global__ void call(float *answer)
{
    *answer = tally_square(0);
}

int main()
{
    float first = 0, *second = nullptr;
    if (cudaMallocManaged(&second, sizeof *second) != cudaSuccess) {
        std::puts("it started, but there is no GPU");
        return 77;
    }
    if (tally_square_all(&first, 1) != 0)
        return 1;
    call<<<1, 1>>>(second);
    return cudaDeviceSynchronize() != cudaSuccess || first != 1 || *second != 2;
}
