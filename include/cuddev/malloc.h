/* The heap that malloc and new use in a binary that is linked with libcuddev-malloc. */
#ifndef CUDDEV_MALLOC_H
#define CUDDEV_MALLOC_H

#include "heap.h"

CUDDEV_BEGIN_DECLS

CUDDEV_DEVICE cuddev_heap *cuddev_private_default_heap(void);

#ifndef __CUDACC_RTC__
/* The exported form of the function below, for bindings. It is told CUDDEV_HEAP_LAYOUT. */
cuddev_heap *cuddev_default_heap_versioned(unsigned layout);
#endif

/*
 * The default heap of the current device: an ordinary handle, and the same in every binary of the
 * process. It lasts until cudaDeviceReset. It cannot be destroyed. It is a heap on demand, unless
 * CUDDEV_MALLOC_SIZE fixes its size.
 *
 * The host makes the heap if need be, also during a stream capture, and cudaLimitMallocHeapSize is
 * fixed from then on. NULL means failure, which cuddev_last_error explains. A kernel can call this
 * only in a binary that is linked with libcuddev-malloc.
 */
static inline CUDDEV_HOST_DEVICE cuddev_heap *cuddev_default_heap(void)
{
#if defined(__CUDA_ARCH__)
    return cuddev_private_default_heap();
#else
    return cuddev_default_heap_versioned(CUDDEV_HEAP_LAYOUT);
#endif
}

CUDDEV_END_DECLS

#endif
