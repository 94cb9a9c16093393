// Included first, this turns the allocator's sources into inline functions. A malloc that only
// called cuddev_malloc would have to save registers, which costs up to 5% of a busy kernel.
#define CUDDEV_DEVICE static __device__ __forceinline__ __attribute__((unused))
