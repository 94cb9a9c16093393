#ifdef __CUDA_ARCH__
#include "inline.cuh"

#include "../../heap/free.c"
#include "../../heap/malloc.c"
#include "handle.cuh"

extern "C" __device__ void *malloc(size_t bytes) noexcept
{
    return cuddev_malloc(cuddev_override_heap, bytes);
}
#endif
