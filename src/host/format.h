#ifndef CUDDEV_HOST_FORMAT_H
#define CUDDEV_HOST_FORMAT_H

#include "geometry.h"

#include <cuda_runtime_api.h>
#include <cuddev/decl.h>

CUDDEV_BEGIN_DECLS

/* Queues the work that makes the heap empty. The heap's device is current. */
cudaError_t format_launch(struct heap_geometry geometry, cudaStream_t stream);

CUDDEV_END_DECLS

#endif
