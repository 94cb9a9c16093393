// A kernel of 1024 threads that calls the heaviest functions of the C library, and the host does
// too.
#include <cstdio>
#include <cuddev.h>

__host__ __device__ static bool works(int thread)
{
    char text[48];
    cuddev_snprintf(text, sizeof text, "%d is %.22e", thread, thread * 1e-300);
    const char *number = cuddev_strstr(text, " is ") + 4;
    char *end = cuddev_to_chars_f64(text, text + sizeof text, cuddev_strtod(number, nullptr)).end;
    double value = 0;
    cuddev_from_chars_f64(text, end, &value);
    int keys[] = {thread, -1, 2000};
    cuddev_qsort_inline(
        keys, 3, sizeof *keys,
        [](const void *left, const void *right, void *) {
            return *static_cast<const int *>(left) - *static_cast<const int *>(right);
        },
        nullptr);
    return value == thread * 1e-300 && keys[1] == thread && cuddev_strtol("0x10", nullptr, 0) == 16;
}

static __managed__ int faults;

static __global__ void __launch_bounds__(1024) on_device()
{
    atomicAdd(&faults, !works(int(threadIdx.x)));
}

int main()
{
    const char letters[] = "abc";
    const auto for_host = [](const void *key, const void *letter, void *) {
        return cuddev_memcmp(key, letter, 1);
    };
    if (cuddev_bsearch_inline("b", letters, 3, 1, for_host, nullptr) != &letters[1])
        return 1;
    if (!works(7) || cuddev_strdup(nullptr, "") != nullptr || *cuddev_last_error() == '\0')
        return 1;
    if (cudaFree(nullptr) != cudaSuccess) {
        std::puts("the host form works, but there is no GPU");
        return 77;
    }
    on_device<<<1, 1024>>>();
    return cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess ||
           faults != 0;
}
