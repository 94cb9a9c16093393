/* Prints a default heap's peak, refusals, faults and leaks. */
#ifndef CUDDEV_OVERRIDE_REPORT_H
#define CUDDEV_OVERRIDE_REPORT_H

#include "context.h"

/* It waits for the context's work, and leaves the thread's own context as it was. */
void report_heap(const struct context *context, cuddev_heap *heap);

/* In its place, for a heap whose context has ended. */
void report_loss(int device);

#endif
