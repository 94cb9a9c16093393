#ifndef CUDDEV_HOST_BYTE_RANGE_H
#define CUDDEV_HOST_BYTE_RANGE_H

#include <stddef.h>

struct byte_range {
    char *first;
    size_t bytes;
};

#endif
