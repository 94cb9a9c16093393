/* libcuddev: the C runtime that CUDA kernels lack. This header includes all the others. */
#ifndef CUDDEV_H
#define CUDDEV_H

#include "cuddev/heap.h"
#include "cuddev/launch.h"
#include "cuddev/status.h"

#endif
