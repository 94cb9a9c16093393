/* Fetches a heap's bookkeeping from the device for the census. */
#include "census.h"
#include "device.h"
#include "members.h"

#include <stdlib.h>
#include <string.h>

static cudaError_t fetch(struct heap_geometry geometry, struct heap_census copy,
                         struct heap_root *root, cudaStream_t stream)
{
    cuddev_heap *heap = geometry.handle;
    const uint32_t pages = geometry.page_count;
    const uint32_t shards = heap_shard_count(heap);
    cudaError_t result = cudaMemcpy2DAsync(copy.states, sizeof *copy.states,
                                           page_state(heap, pages - 1), sizeof(struct page_record),
                                           sizeof *copy.states, pages, cudaMemcpyDefault, stream);
    if (result == cudaSuccess)
        result = cudaMemcpyAsync(copy.shards, heap_shard_at(heap, shards - 1),
                                 shards * sizeof *copy.shards, cudaMemcpyDefault, stream);
    if (result == cudaSuccess)
        result = cudaMemcpyAsync(root, heap_root_of(heap), sizeof *root, cudaMemcpyDefault, stream);
    if (result == cudaSuccess && copy.absent != NULL)
        result = members_fetch(geometry, ABSENT_SET, copy.absent, stream);
    if (result == cudaSuccess)
        result = cudaStreamSynchronize(stream);
    return result;
}

/* Kernels may have grown a heap on demand since the host last looked. */
static cudaError_t update_size(struct heap_record *record, cudaStream_t stream)
{
    struct heap_root root;
    cudaError_t result = cudaMemcpyAsync(&root, heap_root_of(record->geometry.handle), sizeof root,
                                         cudaMemcpyDefault, stream);
    if (result == cudaSuccess)
        result = cudaStreamSynchronize(stream);
    if (result == cudaSuccess) {
        record->geometry.page_count = min32(root.page_count, record->geometry.most_pages);
        record->greatest_capacity = max32(record->greatest_capacity, root.present_pages);
    }
    return result;
}

static cuddev_status take_census(const struct heap_record *record, cudaStream_t stream,
                                 cuddev_heap_stats *stats, const char *call)
{
    const struct heap_geometry geometry = record->geometry;
    cuddev_heap *heap = geometry.handle;
    const size_t word_count = (size_t)geometry.page_count + chunks_for(geometry.page_count);
    struct heap_census copy = {.states = malloc(word_count * sizeof *copy.states),
                               .shards = malloc(heap_shard_count(heap) * sizeof *copy.shards)};
    struct heap_root root;
    cuddev_status status;
    if (copy.states == NULL || copy.shards == NULL) {
        status = error_report(CUDDEV_ERROR_OUT_OF_MEMORY, call, "out of host memory");
        goto done;
    }
    if (record->growable != NULL)
        copy.absent = copy.states + geometry.page_count;

    status = error_check_cuda(fetch(geometry, copy, &root, stream), call, "reading the heap");
    if (status == CUDDEV_OK) {
        *stats = census_count(geometry, copy);
        census_add_history(stats, heap, &root,
                           (size_t)record->greatest_capacity * heap_page_bytes(heap));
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
    if (status == CUDDEV_OK && record.geometry.mailbox != NULL)
        status = error_check_cuda(update_size(&record, stream), call, "reading the heap");
    if (status == CUDDEV_OK)
        status = take_census(&record, stream, &counted, call);
    device_leave(&visit);
    if (status == CUDDEV_OK)
        memcpy(stats, &counted, stats_size);
    return status;
}
