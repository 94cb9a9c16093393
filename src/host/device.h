/*
 * Runs host calls on a heap's own device, whichever device the caller has made current, and in the
 * relaxed capture mode that capture.h explains. Every host call that uses CUDA begins here.
 */
#ifndef CUDDEV_HOST_DEVICE_H
#define CUDDEV_HOST_DEVICE_H

#include "capture.h"
#include "registry.h"

struct device_visit {
    int device;
    bool pushed_context;
    enum cudaStreamCaptureMode capture_mode;
};

/* After success, end the visit with device_leave. */
cuddev_status device_enter(struct device_visit *visit, int device, const char *call);
cuddev_status device_enter_current(struct device_visit *visit, const char *call);
void device_leave(const struct device_visit *visit);

/* Looks the heap up, and enters its device. */
cuddev_status device_enter_heap(struct device_visit *visit, const cuddev_heap *heap,
                                struct heap_record *record, const char *call);

/* Sets *device to -1 if the byte is not in device or managed memory. It creates no context. */
cuddev_status device_holding(const void *byte, int *device, const char *call);

/* During a visit: waits for the work in all the device's streams, and spoils no capture. */
cuddev_status device_wait(const char *call);

cuddev_status error_unknown_heap(const cuddev_heap *heap, const char *call);

#endif
