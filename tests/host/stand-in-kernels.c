/* The host library's kernels, run on the host. Their bodies are the real ones. */
#include "stand-in.h"

#include "../../src/heap/demand.h"
#include "../../src/heap/format.h"
#include "../../src/heap/recall.h"
#include "../../src/host/format.h"
#include "../../src/host/job.h"
#include "../heap/warp-model.h"

#include <string.h>

enum { RANKS = 3 };

static cudaError_t launched(cudaStream_t stream)
{
    (void)stream;
    stand_in.kernel_device = stand_in_bind_context();
    if (stand_in.launches_to_failure == 0)
        return cudaSuccess;
    stand_in.launches_to_failure--;
    return stand_in.launches_to_failure == 0 ? cudaErrorLaunchFailure : cudaSuccess;
}

cudaError_t format_launch(struct heap_geometry geometry, cudaStream_t stream)
{
    memset(geometry_bookkeeping(geometry).first, 0, geometry_bookkeeping(geometry).bytes);
    memset(geometry_ledger(geometry).first, 0, geometry_ledger(geometry).bytes);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        format_new_share(geometry, rank, RANKS);
    return launched(stream);
}

cudaError_t format_launch_growable(cuddev_heap *heap, cudaStream_t stream)
{
    for (uint32_t rank = 0; rank < RANKS; rank++)
        format_clear_share(heap, rank, RANKS);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        format_growable_share(heap, rank, RANKS);
    return launched(stream);
}

cudaError_t format_launch_resized(struct heap_geometry geometry, uint32_t present_pages,
                                  cudaStream_t stream)
{
    for (uint32_t rank = 0; rank < RANKS; rank++)
        format_resized_share(geometry.handle, geometry.page_count, present_pages, rank, RANKS);
    return launched(stream);
}

cudaError_t format_load_resized(void)
{
    return launched(NULL);
}

static int recall_reserves(void *heap, uint32_t thread)
{
    (void)thread;
    demand_settle(heap);
    feed_recall_all(heap);
    return 0;
}

cudaError_t job_recall(cuddev_heap *heap)
{
    model_launch(recall_reserves, heap, 1, 1);
    return launched(NULL);
}

cudaError_t job_load_recall(void)
{
    return launched(NULL);
}
