/* A range of device addresses, behind which memory comes and goes a granule at a time. */
#ifndef CUDDEV_HOST_RESERVATION_H
#define CUDDEV_HOST_RESERVATION_H

#include "driver.h"

#include <stdbool.h>

struct reservation {
    char *first;
    size_t granule_bytes;
    size_t granule_count;
    int device;
    bool *mapped; /* for each granule */
};

/* Says whether the granule that starts at an address should have memory. */
typedef bool granule_test(const void *subject, const char *granule);

/* A power of two. It fails if the device has no virtual memory management. */
cuddev_status reservation_granule_bytes(int device, size_t *bytes, const char *call);

/* The size is a multiple of the granule. Nothing is mapped yet. */
cuddev_status reservation_open(struct reservation *reservation, int device, size_t granule_bytes,
                               size_t bytes, const char *call);

/* Maps the needed granules that are not mapped. After a failure, some of them may be. */
CUresult reservation_map_needed(struct reservation *reservation, granule_test *is_needed,
                                const void *subject);

/* Gives the memory of all the others back. The device has no work that uses it. */
CUresult reservation_unmap_unneeded(struct reservation *reservation, granule_test *is_needed,
                                    const void *subject);

/* Gives back all the memory, and the addresses. */
CUresult reservation_close(struct reservation *reservation);

#endif
