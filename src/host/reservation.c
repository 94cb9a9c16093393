#include "reservation.h"

#include <stdint.h>
#include <stdlib.h>

/* The largest pages of a GPU have this size, so smaller granules would only be slower. */
#define SMALLEST_GRANULE ((size_t)2 << 20)

static CUmemAllocationProp memory_of(int device)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device}};
}

cuddev_status reservation_granule_bytes(int device, size_t *bytes, const char *call)
{
    const CUmemAllocationProp kind = memory_of(device);
    const CUresult result =
        driver()->get_granularity(bytes, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    if (result == CUDA_SUCCESS && *bytes < SMALLEST_GRANULE)
        *bytes = SMALLEST_GRANULE;
    return driver_check(result, call, "asking for virtual memory management");
}

cuddev_status reservation_open(struct reservation *reservation, int device, size_t granule_bytes,
                               size_t bytes, const char *call)
{
    const size_t granule_count = bytes / granule_bytes;
    bool *mapped = calloc(granule_count, sizeof *mapped);
    if (mapped == NULL)
        return error_report(CUDDEV_ERROR_OUT_OF_MEMORY, call, "out of host memory");
    CUdeviceptr first = 0;
    const CUresult result = driver()->reserve_addresses(&first, bytes, granule_bytes, 0, 0);
    if (result != CUDA_SUCCESS) {
        free(mapped);
        return driver_check(result, call, "reserving addresses for the maximum");
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers. */
    char *addresses = (char *)first;
    *reservation = (struct reservation){addresses, granule_bytes, granule_count, device, mapped};
    return CUDDEV_OK;
}

static char *granule_at(const struct reservation *reservation, size_t index)
{
    return reservation->first + index * reservation->granule_bytes;
}

/* Only a whole allocation can be unmapped, so each granule is one. Its mapping keeps it alive. */
static CUresult map_granule(const struct reservation *reservation, size_t index)
{
    const CUmemAllocationProp kind = memory_of(reservation->device);
    CUmemGenericAllocationHandle memory = 0;
    CUresult result = driver()->create_memory(&memory, reservation->granule_bytes, &kind, 0);
    if (result != CUDA_SUCCESS)
        return result;
    result = driver()->map((uintptr_t)granule_at(reservation, index), reservation->granule_bytes, 0,
                           memory, 0);
    (void)driver()->release_memory(memory);
    return result;
}

static CUresult unmap_stretch(const struct reservation *reservation, size_t first, size_t count)
{
    return driver()->unmap((uintptr_t)granule_at(reservation, first),
                           count * reservation->granule_bytes);
}

/* Maps all of it, or none. */
static CUresult map_stretch(const struct reservation *reservation, size_t first, size_t count)
{
    CUresult result = CUDA_SUCCESS;
    size_t done = 0;
    for (; done < count; done++) {
        result = map_granule(reservation, first + done);
        if (result != CUDA_SUCCESS)
            break;
    }
    const CUmemAccessDesc access = {.location = memory_of(reservation->device).location,
                                    .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    if (result == CUDA_SUCCESS)
        result = driver()->set_access((uintptr_t)granule_at(reservation, first),
                                      count * reservation->granule_bytes, &access, 1);
    if (result != CUDA_SUCCESS && done != 0)
        (void)unmap_stretch(reservation, first, done);
    return result;
}

/* Maps, or unmaps, each stretch of granules that calls for that. */
static CUresult change(struct reservation *reservation, bool mapping, granule_test *is_needed,
                       const void *subject)
{
    for (size_t first = 0; first < reservation->granule_count; first++) {
        size_t end = first;
        while (end < reservation->granule_count && reservation->mapped[end] != mapping &&
               is_needed(subject, granule_at(reservation, end)) == mapping)
            end++;
        if (end == first)
            continue;
        const CUresult result = mapping ? map_stretch(reservation, first, end - first)
                                        : unmap_stretch(reservation, first, end - first);
        if (result != CUDA_SUCCESS)
            return result;
        for (; first < end; first++)
            reservation->mapped[first] = mapping;
    }
    return CUDA_SUCCESS;
}

CUresult reservation_map_needed(struct reservation *reservation, granule_test *is_needed,
                                const void *subject)
{
    return change(reservation, true, is_needed, subject);
}

CUresult reservation_unmap_unneeded(struct reservation *reservation, granule_test *is_needed,
                                    const void *subject)
{
    return change(reservation, false, is_needed, subject);
}

static bool is_never_needed(const void *subject, const char *granule)
{
    (void)subject;
    (void)granule;
    return false;
}

CUresult reservation_close(struct reservation *reservation)
{
    CUresult result = reservation_unmap_unneeded(reservation, is_never_needed, NULL);
    if (result == CUDA_SUCCESS)
        result = driver()->free_addresses((uintptr_t)reservation->first,
                                          reservation->granule_count * reservation->granule_bytes);
    free(reservation->mapped);
    return result;
}
