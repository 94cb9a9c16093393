/*
 * The memory of a growable heap. Addresses are reserved for its maximum, and in them it is an
 * ordinary heap whose ends move outwards:
 *
 *     unmapped | records | shards | root | pages, with holes | ledger, if checked | unmapped
 */
#ifndef CUDDEV_HOST_GROWABLE_H
#define CUDDEV_HOST_GROWABLE_H

#include "extent.h"
#include "registry.h"
#include "reservation.h"

#include <pthread.h>

struct growable {
    pthread_mutex_t resizing_lock;
    struct reservation reservation;
    struct extent extent; /* its sets are up to date only during a resize */
};

/*
 * Reserves the addresses and maps the first pages, on the record's device, which is current. It
 * fills in the rest of the record. The heap is still to be formatted.
 */
cuddev_status growable_open(struct heap_record *record, size_t bytes, size_t max_bytes,
                            bool checked, const char *call);

/* The device has no work that uses the heap. */
CUresult growable_close(struct growable *growable);

#endif
