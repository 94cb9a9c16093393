/* A machine with two GPUs, in place of CUDA, for the logic of the default heaps. */
#ifndef TESTS_MALLOC_MODEL_H
#define TESTS_MALLOC_MODEL_H

#include "../../src/override/host/gpu.h"
#include "../../src/override/host/settings.h"

#include <cuda_runtime_api.h>

enum { DEVICES = 2 };

struct cuddev_heap {
    int device;
    uint64_t context_id;
    size_t bytes;
    bool destroyed;
    cuddev_heap_stats stats;
};

struct model_device {
    uint64_t context_id; /* 0 until it has a context */
    size_t limit, stack_limit, free_bytes;
    bool has_crashed;
};

extern struct model {
    struct model_device devices[DEVICES];
    int current;
    unsigned heaps_made, handles_written;
    struct settings settings;
} model;

/* As cudaDeviceReset. */
void model_reset(int device);

/* What a program's call reaches under the linker's --wrap, and what that calls in turn. */
cudaError_t __wrap_cudaDeviceGetLimit(size_t *value, enum cudaLimit limit);
cudaError_t __wrap_cudaDeviceSetLimit(enum cudaLimit limit, size_t value);
cudaError_t __real_cudaDeviceGetLimit(size_t *value, enum cudaLimit limit);
cudaError_t __real_cudaDeviceSetLimit(enum cudaLimit limit, size_t value);

#endif
