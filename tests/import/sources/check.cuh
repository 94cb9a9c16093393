// Runs a kernel on one value. Programs exit with 77 if they started and found no GPU.
#include <cstdio>
#include <cstdlib>

// `launch` is given a pointer that both host and device can use.
template <class Launch> static inline int result_of(int input, Launch launch)
{
    int *value = nullptr;
    if (cudaMallocHost(&value, sizeof *value) != cudaSuccess) {
        std::puts("it started, but there is no GPU");
        std::exit(77);
    }
    *value = input;
    launch(value);
    const cudaError_t launched = cudaGetLastError(), finished = cudaDeviceSynchronize();
    if (launched != cudaSuccess || finished != cudaSuccess) {
        std::puts(cudaGetErrorString(launched != cudaSuccess ? launched : finished));
        std::exit(1);
    }
    return *value;
}

#define EXPECT(actual, expected)                                                                   \
    if (const int seen = (actual); seen != (expected)) {                                           \
        std::printf("line %d: %d, and not %d\n", __LINE__, seen, (expected));                      \
        std::exit(1);                                                                              \
    }
