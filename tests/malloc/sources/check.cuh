// What the test programs of libcuddev-malloc share.
#include <cuddev/malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define SUCCEEDS(call) expect_success(call, #call, __FILE__, __LINE__)

static inline void expect(bool holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
    exit(1);
}

static inline void expect_success(cudaError_t error, const char *text, const char *file, int line)
{
    if (error != cudaSuccess)
        fprintf(stderr, "%s\n", cudaGetErrorName(error));
    expect(error == cudaSuccess, text, file, line);
}

static inline bool has_gpu()
{
    int devices = 0;
    return cudaGetDeviceCount(&devices) == cudaSuccess;
}

// Memory that kernels write and the host reads. It goes with its context.
template <class T> T *visible(size_t count = 1)
{
    void *memory = NULL;
    SUCCEEDS(cudaMallocHost(&memory, count * sizeof(T)));
    return static_cast<T *>(memset(memory, 0, count * sizeof(T)));
}

static inline void finish()
{
    SUCCEEDS(cudaGetLastError());
    SUCCEEDS(cudaDeviceSynchronize());
}

static inline cuddev_heap_stats default_stats()
{
    cuddev_heap_stats stats;
    finish();
    EXPECT(cuddev_heap_get_stats(cuddev_default_heap(), &stats, NULL) == CUDDEV_OK);
    return stats;
}
