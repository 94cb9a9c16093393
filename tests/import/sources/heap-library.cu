// A library whose device code uses libcuddev, and with -DUSER a program that uses both.
#include "check.cuh"

#include <cuddev.h>

__device__ int *boxed(cuddev_heap *heap, int value);

#ifdef USER
static __global__ void kernel(cuddev_heap *heap, int *value)
{
    int *box = boxed(heap, *value + 1);
    *value = *box;
    cuddev_free(heap, box);
}

int main()
{
    cuddev_heap *heap = nullptr;
    cuddev_heap_create(&heap, 1 << 20);
    EXPECT(result_of(5, [=](int *value) { kernel<<<1, 1>>>(heap, value); }), 6);
}
#else
__device__ int *boxed(cuddev_heap *heap, int value)
{
    auto *box = static_cast<int *>(cuddev_malloc(heap, sizeof value));
    *box = value;
    return box;
}
#endif
