/* The device form of cuddev_strdup. The host's is in src/host, as it has to launch a kernel. */
#include <cuddev/string.h>

/* nvcc writes a host form too. Under its own name that would hide the host library's. */
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
extern "C" CUDDEV_HOST_DEVICE char *cuddev_strdup(cuddev_heap *heap,
                                                  const char *text) __asm__("cuddev_strdup_unused");
#endif

CUDDEV_HOST_DEVICE char *cuddev_strdup(cuddev_heap *heap, const char *text)
{
#ifdef __CUDA_ARCH__
    const size_t bytes = cuddev_strlen(text) + 1;
    void *copy = cuddev_malloc(heap, bytes);
    return copy != NULL ? (char *)cuddev_memmove(copy, text, bytes) : NULL;
#else
    (void)heap;
    (void)text;
    return NULL;
#endif
}
