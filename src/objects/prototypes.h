/* A function's prototype, in a cubin's spelling or in that of PTX. Only the widths matter. */
#ifndef CUDDEV_OBJECTS_PROTOTYPES_H
#define CUDDEV_OBJECTS_PROTOTYPES_H

#include <stdbool.h>

/* The result of a function, or a parameter. */
struct value_type {
    bool is_array;
    unsigned long size; /* in bytes; an array of 0 holds variable arguments */
};

struct prototype_reader {
    const char *rest;
    bool is_ptx, has_result;
};

struct prototype_reader prototype_begin(const char *prototype);

/* The result comes first, if there is one. False at the end. */
bool prototype_next(struct prototype_reader *reader, struct value_type *type);

/* False also where that is not sure. Each may be NULL. */
bool prototypes_differ(const char *one, const char *other);

#endif
