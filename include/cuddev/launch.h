/*
 * Sort, scan and sum of device arrays whose length is known only on the device. The work is CUB's,
 * and its scratch memory comes from a heap and goes back when the work ends.
 *
 * Every function returns at once, and says whether the work was queued. `result` may be NULL, or
 * points to memory that the device can write, and then says how the work ended:
 *
 *   CUDDEV_OK                      it is done
 *   CUDDEV_ERROR_OUT_OF_MEMORY     the heap has no room for the scratch; nothing was changed
 *   CUDDEV_ERROR_INVALID_ARGUMENT  *device_count is above the capacity; nothing was changed
 *   CUDDEV_ERROR_QUEUE_FULL        too many launches are pending. A sort then leaves its keys, with
 *                                  their values, in some order; other outputs are undefined
 *
 * Arrays, `sum` and `result` lie in global memory, and are aligned for their type. An array may be
 * NULL if the count (or on the host the capacity) is 0.
 */
#ifndef CUDDEV_LAUNCH_H
#define CUDDEV_LAUNCH_H

#include "heap.h"

CUDDEV_BEGIN_DECLS

/*
 * Floats sort as -NaN < -infinity < ... < zeros < ... < +infinity < +NaN. NaNs are ordered by their
 * bits. The two zeros are equal, so they keep their order. Integer sums wrap.
 */
typedef enum cuddev_type {
    CUDDEV_I32 = 0,
    CUDDEV_U32 = 1,
    CUDDEV_I64 = 2,
    CUDDEV_U64 = 3,
    CUDDEV_F32 = 4,
    CUDDEV_F64 = 5
} cuddev_type;

/*
 * Device functions, in the package libcuddev-launch. Any number of threads may each call them, on
 * any device stream. A kernel cannot wait for the work: launch what follows into the same stream,
 * or into cudaStreamTailLaunch. If the work is not queued, *result is set to the returned status.
 */

/* Sorts in place, ascending. */
CUDDEV_DEVICE cuddev_status cuddev_launch_sort(cuddev_heap *heap, cuddev_type type, void *keys,
                                               size_t count, cuddev_status *result,
                                               cuddev_stream stream);

/* The same, and moves a 32-bit value with each key. It is stable. */
CUDDEV_DEVICE cuddev_status cuddev_launch_sort_pairs(cuddev_heap *heap, cuddev_type type,
                                                     void *keys, void *values, size_t count,
                                                     cuddev_status *result, cuddev_stream stream);

/* output[i] becomes the sum of the input before i. The two may be the same array. */
CUDDEV_DEVICE cuddev_status cuddev_launch_scan(cuddev_heap *heap, cuddev_type type,
                                               const void *input, void *output, size_t count,
                                               cuddev_status *result, cuddev_stream stream);

/* *sum has the type of the input, and is 0 for no input. */
CUDDEV_DEVICE cuddev_status cuddev_launch_sum(cuddev_heap *heap, cuddev_type type,
                                              const void *input, void *sum, size_t count,
                                              cuddev_status *result, cuddev_stream stream);

/*
 * Host functions. They never synchronise: *device_count is read when the stream gets there, and
 * NULL means the capacity. The stream is on the heap's device. If the work is not queued,
 * cuddev_last_error says why, and *result is not written.
 */
#ifndef __CUDACC_RTC__

cuddev_status cuddev_sort(cuddev_heap *heap, cuddev_type type, void *keys, size_t capacity,
                          const size_t *device_count, cuddev_status *result, cuddev_stream stream);

cuddev_status cuddev_sort_pairs(cuddev_heap *heap, cuddev_type type, void *keys, void *values,
                                size_t capacity, const size_t *device_count, cuddev_status *result,
                                cuddev_stream stream);

cuddev_status cuddev_scan(cuddev_heap *heap, cuddev_type type, const void *input, void *output,
                          size_t capacity, const size_t *device_count, cuddev_status *result,
                          cuddev_stream stream);

cuddev_status cuddev_sum(cuddev_heap *heap, cuddev_type type, const void *input, void *sum,
                         size_t capacity, const size_t *device_count, cuddev_status *result,
                         cuddev_stream stream);

#endif

CUDDEV_END_DECLS

#endif
