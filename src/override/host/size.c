#include "size.h"

#include "settings.h"

/*
 * Whatever fits CUDA's heap must fit ours, even if the program then takes the rest of the device.
 * CUDA cuts its heap into pieces of 52 KiB, and the blocks of one piece always fit a page of 64
 * KiB, which is 23% more. A fixed heap below 32 MiB has smaller pages, and may need twice the
 * limit. The 16 MiB cover that, and the pages held in reserve.
 */
static size_t room_for_limit(size_t limit, bool checked)
{
    const size_t ledger = checked ? limit / 32 : 0;
    return limit + limit / 4 + ledger + ((size_t)16 << 20);
}

/*
 * A heap that leaks may take half the device, which leaves the rest to the process and to others.
 * Where no heap can grow, as on a device without virtual memory management, it has a fixed size.
 */
static cuddev_status create_from(size_t bytes, cuddev_heap **heap, const struct heap_annex *annex,
                                 struct heap_size *size)
{
    const size_t half = gpu_get_memory_bytes() / 2;
    *size = (struct heap_size){bytes, bytes > half ? bytes : half};
    if (gpu_create_heap(heap, *size, settings_get()->checked, annex) == CUDDEV_OK)
        return CUDDEV_OK;
    size->max_bytes = 0;
    return gpu_create_heap(heap, *size, settings_get()->checked, annex);
}

cuddev_status size_create_heap(cuddev_heap **heap, const struct heap_annex *annex,
                               struct heap_size *size)
{
    const struct settings *settings = settings_get();
    *size = (struct heap_size){.bytes = settings->heap_bytes};
    if (size->bytes != 0)
        return gpu_create_heap(heap, *size, settings->checked, annex);

    size_t limit = 0;
    cuddev_status status = gpu_get_heap_limit(&limit);
    if (status != CUDDEV_OK)
        return status;
    status = create_from(room_for_limit(limit, settings->checked), heap, annex, size);
    if (status != CUDDEV_ERROR_OUT_OF_MEMORY || limit < CUDDEV_HEAP_MIN_BYTES)
        return status;
    /* CUDA's heap would still have fitted the device. */
    return create_from(limit, heap, annex, size);
}
