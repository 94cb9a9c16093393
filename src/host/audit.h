#ifndef CUDDEV_HOST_AUDIT_H
#define CUDDEV_HOST_AUDIT_H

#include "geometry.h"

#include <cuda_runtime_api.h>
#include <cuddev/heap.h>

CUDDEV_BEGIN_DECLS

/* Queues the kernels that fill in a report in device memory. Its leaks come in any order. */
cudaError_t audit_launch(cuddev_heap *heap, cuddev_heap_report *report, cudaStream_t stream);

CUDDEV_END_DECLS

#endif
