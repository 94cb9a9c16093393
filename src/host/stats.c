/* Fetches a heap's bookkeeping from the device for the census. */
#include "census.h"
#include "device.h"

#include <stdlib.h>
#include <string.h>

static cuddev_status take_census(struct heap_geometry geometry, cudaStream_t stream,
                                 cuddev_heap_stats *stats, const char *call)
{
    cuddev_heap *heap = geometry.handle;
    const uint32_t pages = geometry.page_count;
    const uint32_t shards = heap_shard_count(heap);
    const struct heap_census copy = {.states = malloc(pages * sizeof *copy.states),
                                     .shards = malloc(shards * sizeof *copy.shards)};
    struct heap_root root;
    cuddev_status status;
    if (copy.states == NULL || copy.shards == NULL) {
        status = error_report(CUDDEV_ERROR_OUT_OF_MEMORY, call, "out of host memory");
        goto done;
    }

    cudaError_t result = cudaMemcpy2DAsync(copy.states, sizeof *copy.states,
                                           page_state(heap, pages - 1), sizeof(struct page_record),
                                           sizeof *copy.states, pages, cudaMemcpyDefault, stream);
    if (result == cudaSuccess)
        result = cudaMemcpyAsync(copy.shards, heap_shard_at(heap, shards - 1),
                                 shards * sizeof *copy.shards, cudaMemcpyDefault, stream);
    if (result == cudaSuccess)
        result = cudaMemcpyAsync(&root, heap_root_of(heap), sizeof root, cudaMemcpyDefault, stream);
    if (result == cudaSuccess)
        result = cudaStreamSynchronize(stream);
    status = error_check_cuda(result, call, "reading the heap");
    if (status == CUDDEV_OK) {
        *stats = census_count(geometry, copy);
        census_add_history(stats, heap, &root, stats->capacity_bytes);
    }
done:
    free(copy.states);
    free(copy.shards);
    return status;
}

cuddev_status cuddev_heap_get_stats_sized(cuddev_heap *heap, cuddev_heap_stats *stats,
                                          size_t stats_size, cuddev_stream stream)
{
    const char *call = "cuddev_heap_get_stats";
    if (stats == NULL)
        return error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call, "stats is NULL");

    struct heap_record record;
    struct device_visit visit;
    cuddev_status status = error_check_size(stats_size, sizeof *stats, call);
    if (status == CUDDEV_OK)
        status = device_enter_heap(&visit, heap, &record, call);
    if (status != CUDDEV_OK)
        return status;
    cuddev_heap_stats counted = {0};
    status = capture_check_waiting(stream, call);
    if (status == CUDDEV_OK)
        status = take_census(record.geometry, stream, &counted, call);
    device_leave(&visit);
    if (status == CUDDEV_OK)
        memcpy(stats, &counted, stats_size);
    return status;
}
