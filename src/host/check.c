/* Fetches a checked heap's report, and puts its first fault into words. */
#include "audit.h"
#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cudaError_t fetch_report(cuddev_heap *heap, cuddev_heap_report *report, cudaStream_t stream)
{
    void *on_device = NULL;
    cudaError_t error = cudaMalloc(&on_device, sizeof *report);
    if (error == cudaSuccess)
        error = audit_launch(heap, on_device, stream);
    if (error == cudaSuccess)
        error = cudaMemcpyAsync(report, on_device, sizeof *report, cudaMemcpyDeviceToHost, stream);
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(stream);
    cudaFree(on_device);
    return error;
}

/* A leak begins with its address. */
static int compare_leaks(const void *left, const void *right)
{
    const uintptr_t one = (uintptr_t) * (const void *const *)left,
                    other = (uintptr_t) * (const void *const *)right;
    return (one > other) - (one < other);
}

static cuddev_status describe_fault(const cuddev_heap_report *report, const char *call)
{
    static const char *const faults[] = {
        [CUDDEV_FAULT_DOUBLE_FREE] = "was freed twice",
        [CUDDEV_FAULT_FOREIGN_POINTER] = "is not a block of this heap",
        [CUDDEV_FAULT_OVERRUN] = "was written past its end",
    };
    char finder[96] = "it is still live";
    if (report->fault_thread >= 0)
        snprintf(finder, sizeof finder, "thread %lld of block %lld freed or resized it",
                 report->fault_thread, report->fault_thread_block);
    const bool known = report->first_fault >= CUDDEV_FAULT_DOUBLE_FREE &&
                       report->first_fault <= CUDDEV_FAULT_OVERRUN;
    return error_report(CUDDEV_ERROR_HEAP_FAULT, call, "%p %s; %s (fault 1 of %zu)",
                        report->fault_pointer,
                        known ? faults[report->first_fault] : "is in overwritten bookkeeping",
                        finder, report->faults);
}

cuddev_status cuddev_heap_check_sized(cuddev_heap *heap, cuddev_heap_report *report,
                                      size_t report_size, cuddev_stream stream)
{
    const char *call = "cuddev_heap_check";
    cuddev_heap_report found = {0};
    struct heap_record record;
    struct device_visit visit;
    cuddev_status status = error_check_size(report_size, sizeof found, call);
    if (status == CUDDEV_OK)
        status = device_enter_heap(&visit, heap, &record, call);
    if (status != CUDDEV_OK)
        return status;
    if (!heap_is_checked(heap))
        status = error_report(CUDDEV_ERROR_INVALID_ARGUMENT, call,
                              "the heap was not made by cuddev_heap_create_checked, or with "
                              "CUDDEV_HEAP_CHECKED");
    if (status == CUDDEV_OK)
        status = capture_check_waiting(stream, call);
    if (status == CUDDEV_OK)
        status = error_check_cuda(fetch_report(heap, &found, stream), call, "examining the heap");
    device_leave(&visit);
    if (status != CUDDEV_OK)
        return status;
    qsort(found.leaks,
          found.leaked_blocks < CUDDEV_LISTED_LEAKS ? found.leaked_blocks : CUDDEV_LISTED_LEAKS,
          sizeof *found.leaks, compare_leaks);
    if (report != NULL)
        memcpy(report, &found, report_size);
    return found.faults != 0 ? describe_fault(&found, call) : CUDDEV_OK;
}
