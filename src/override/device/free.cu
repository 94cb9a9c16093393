// It has a file of its own for its lower limit of registers, like cuddev_free.
//
// The driver offers CUDA's free under this one name, which the definition hides. So a block of
// CUDA's heap is counted and left alone, like any other pointer outside ours.
#ifdef __CUDA_ARCH__
#include "inline.cuh"

#include "../../heap/free.c"
#include "handle.cuh"

extern "C" __device__ void free(void *block) noexcept
{
    cuddev_free(cuddev_override_heap, block);
}
#endif
