/* A machine with two GPUs, in place of CUDA, for the logic of the default heaps. */
#ifndef TESTS_MALLOC_MODEL_H
#define TESTS_MALLOC_MODEL_H

#include "../../src/override/host/gpu.h"
#include "../../src/override/host/settings.h"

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
    size_t limit, free_bytes;
};

extern struct model {
    struct model_device devices[DEVICES];
    int current;
    unsigned heaps_made, handles_written;
    struct settings settings;
} model;

/* As cudaDeviceReset. */
void model_reset(int device);

#endif
