#include "growable.h"

#include "format.h"
#include "job.h"

#include <stdlib.h>

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static void forget(struct growable *growable)
{
    pthread_mutex_destroy(&growable->resizing_lock);
    free(growable->extent.free);
    free(growable);
}

/* It has no addresses and no pages yet. NULL if out of memory. */
static struct growable *allocate(const struct growth_plan *plan, size_t granule_bytes)
{
    const size_t chunks = chunks_for(plan->most_pages);
    struct growable *growable = calloc(1, sizeof *growable);
    uint64_t *words = calloc(2 * chunks, sizeof *words);
    if (growable == NULL || words == NULL) {
        free(growable);
        free(words);
        return NULL;
    }
    pthread_mutex_init(&growable->resizing_lock, NULL);
    growable->extent = (struct extent){.most_pages = plan->most_pages,
                                       .granule_bytes = granule_bytes,
                                       .free = words,
                                       .absent = words + chunks};
    return growable;
}

/* A heap is resized when memory is short, and then there may be no room for them. */
static cudaError_t load_kernels(void)
{
    const cudaError_t result = format_load_resized();
    return result == cudaSuccess ? job_load_recall() : result;
}

cuddev_status growable_open(struct heap_record *record, size_t bytes, size_t max_bytes,
                            bool checked, const char *call)
{
    cuddev_status status = error_check_cuda(load_kernels(), call, "loading kernels");
    size_t granule_bytes = 0;
    if (status == CUDDEV_OK)
        status = reservation_granule_bytes(record->device, &granule_bytes, call);
    if (status != CUDDEV_OK)
        return status;
    const struct growth_plan plan = geometry_plan_growth(
        round_up(bytes, granule_bytes), round_up(max_bytes, granule_bytes), granule_bytes, checked);
    const size_t below_base = round_up(plan.bytes_below_base, granule_bytes);
    const size_t above_base = round_up(plan.bytes_above_base, granule_bytes);

    struct growable *growable = allocate(&plan, granule_bytes);
    if (growable == NULL)
        return error_report(CUDDEV_ERROR_OUT_OF_MEMORY, call, "out of host memory");
    status = reservation_open(&growable->reservation, record->device, granule_bytes,
                              below_base + above_base, call);
    if (status != CUDDEV_OK) {
        forget(growable);
        return status;
    }
    growable->extent.geometry.handle = heap_handle(growable->reservation.first + below_base,
                                                   plan.page_shift, plan.shard_shift, checked);
    extent_grow(&growable->extent, plan.first_pages);
    const CUresult mapped =
        reservation_map_needed(&growable->reservation, extent_needs, &growable->extent);
    if (mapped != CUDA_SUCCESS) {
        (void)growable_close(growable);
        return driver_check(mapped, call, "mapping memory");
    }
    record->growable = growable;
    record->geometry = growable->extent.geometry;
    return CUDDEV_OK;
}

CUresult growable_close(struct growable *growable)
{
    const CUresult result = reservation_close(&growable->reservation);
    forget(growable);
    return result;
}
