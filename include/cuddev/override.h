/* Not for sources to include. The flags of libcuddev-malloc put it in front of each of them. */
#ifndef CUDDEV_OVERRIDE_H
#define CUDDEV_OVERRIDE_H

/* A program that was built without -rdc could launch kernels from any static constructor. */
#include "register-early.h"

#if defined(__NVCC__) && defined(__CUDACC__)
/* Only against a system header does nvcc let a program's own calloc go without noexcept. */
#pragma GCC system_header
#include <cuda_runtime.h>
#include <stdlib.h>

/* The C library has declared these for the host alone, and nvcc remarks on the change. */
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20040
extern "C" {
__host__ __device__ void *calloc(size_t, size_t) __THROW;
__host__ __device__ void *realloc(void *, size_t) __THROW;
__host__ __device__ void *aligned_alloc(size_t, size_t) __THROW;
}
#pragma nv_diagnostic pop
#endif

#endif
