/* Turns NVRTC's options into those that nvcc would have recorded in a fatbin. */
#ifndef CUDDEV_LINKER_MODULE_OPTIONS_H
#define CUDDEV_LINKER_MODULE_OPTIONS_H

#include "../base/arena.h"

struct recorded_options {
    const char *with_ptx, *with_ir;
};

bool module_options_read(struct arena *arena, int count, const char *const *options,
                         struct recorded_options *recorded, struct error *error);

#endif
