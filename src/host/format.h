/* Queues the kernels of heap/format.h. The heap's device is current. */
#ifndef CUDDEV_HOST_FORMAT_H
#define CUDDEV_HOST_FORMAT_H

#include "geometry.h"

#include <cuda_runtime_api.h>
#include <cuddev/decl.h>

CUDDEV_BEGIN_DECLS

/* Makes an empty heap with no holes. */
cudaError_t format_launch(struct heap_geometry geometry, cudaStream_t stream);

/* Empties a growable heap. The kernels read its size as they run, so a graph stays right. */
cudaError_t format_launch_growable(cuddev_heap *heap, cudaStream_t stream);

/* Tells the root and the shards that the heap has grown or been trimmed. */
cudaError_t format_launch_resized(struct heap_geometry geometry, uint32_t present_pages,
                                  cudaStream_t stream);

/* Loads that kernel now, which takes device memory. */
cudaError_t format_load_resized(void);

CUDDEV_END_DECLS

#endif
