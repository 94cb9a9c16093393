/*
 * The work that the default heaps give the GPU. None of it uses the legacy stream, so that it can
 * come in the middle of a capture. It acts on the thread's current context.
 */
#ifndef CUDDEV_OVERRIDE_GPU_H
#define CUDDEV_OVERRIDE_GPU_H

#include "context.h"

cuddev_status gpu_get_heap_limit(size_t *bytes);

/* cuddev_heap_destroy refuses such a heap. */
cuddev_status gpu_create_heap(cuddev_heap **heap, size_t bytes, bool checked);
void gpu_destroy_heap(cuddev_heap *heap);

/* It is there on return, for kernels in any stream. */
cuddev_status gpu_write_handle(void *variable, cuddev_heap *heap);

/* Waits for all the context's work first, so it is not for use during a capture. */
cuddev_status gpu_get_final_stats(cuddev_heap *heap, cuddev_heap_stats *stats);

#endif
