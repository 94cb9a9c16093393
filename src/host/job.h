#ifndef CUDDEV_HOST_JOB_H
#define CUDDEV_HOST_JOB_H

#include "../launch/job.h"

#include <cuda_runtime_api.h>

CUDDEV_BEGIN_DECLS

/* Queues the job's kernel. The heap's device is current. */
cudaError_t job_launch(struct job call, int device, cudaStream_t stream);

/* Queues a kernel that allocates, and stores the block's address or NULL at `answer`. */
cudaError_t job_allocate(cuddev_heap *heap, size_t bytes, void **answer);

/* Queues a kernel that puts in the pool what feeds hold in reserve, and what the host has sent. */
cudaError_t job_recall(cuddev_heap *heap);

/* Loads that kernel now, which takes device memory. */
cudaError_t job_load_recall(void);

CUDDEV_END_DECLS

#endif
