/* Copies and zeroes blocks. They begin and end on 16 bytes, the widest unit that a thread has. */
#ifndef CUDDEV_HEAP_BYTES_H
#define CUDDEV_HEAP_BYTES_H

#include "simt.h"

#include <stddef.h>

/* It rounds the size up. It goes upwards, so the two may overlap if `to` is the lower. */
DEVICE void copy_block(void *to, const void *from, size_t bytes);

DEVICE void zero_block(void *block, size_t bytes);

#endif
