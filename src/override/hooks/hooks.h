/*
 * These hooks go into each user's binary, as those of libcuddev-dynamic do. They have the default
 * heap made and attached before a kernel can run, and pass on what the program says of CUDA's heap.
 */
#ifndef CUDDEV_OVERRIDE_HOOKS_H
#define CUDDEV_OVERRIDE_HOOKS_H

#include "../../linker/hooks/wrap.h"
#include "../abi.h"

HIDDEN void cuddev_hook_prepare_heap(void);

#endif
