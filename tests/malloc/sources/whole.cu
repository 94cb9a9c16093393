// Built without -rdc, so it keeps CUDA's malloc.
#include "check.cuh"

static __global__ void allocate(void **block)
{
    *block = malloc(64);
}

void *cudas_block()
{
    void **block = visible<void *>();
    allocate<<<1, 1>>>(block);
    finish();
    return *block;
}

static __global__ void fill_and_empty(size_t bytes, unsigned *count)
{
    void *list = NULL;
    while (void *block = malloc(bytes)) {
        *static_cast<void **>(block) = list;
        list = block;
        ++*count;
    }
    while (void *block = list) {
        list = *static_cast<void **>(block);
        free(block);
    }
}

// How many such blocks CUDA's heap holds.
unsigned cudas_capacity(size_t bytes)
{
    unsigned *count = visible<unsigned>();
    fill_and_empty<<<1, 1>>>(bytes, count);
    finish();
    return *count;
}
