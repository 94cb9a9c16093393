/* libcuddev: the C runtime that CUDA kernels lack. This header includes all the C API. */
#ifndef CUDDEV_H
#define CUDDEV_H

#include "cuddev/charconv.h"
#include "cuddev/ctype.h"
#include "cuddev/heap.h"
#include "cuddev/launch.h"
#include "cuddev/malloc.h"
#include "cuddev/status.h"
#include "cuddev/stdio.h"
#include "cuddev/stdlib.h"
#include "cuddev/string.h"

#endif
