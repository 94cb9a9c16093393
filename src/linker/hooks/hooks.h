/*
 * Each runtime function that takes a kernel or a device variable has a hook. It exchanges that
 * argument for its proxy and calls on, so the runtime does its own checks and keeps its own last
 * error. A refused one becomes NULL, which the runtime reports as invalid.
 */
#ifndef CUDDEV_LINKER_HOOKS_H
#define CUDDEV_LINKER_HOOKS_H

#include "../abi.h"
#include "wrap.h"

#define FORWARD(name, parameters, arguments)                                                       \
    HOOK(name, parameters)                                                                         \
    {                                                                                              \
        return __real_##name arguments;                                                            \
    }

HIDDEN extern const struct cuddev_runtime cuddev_hook_runtime;

static inline const void *proxy_for(const void *host, enum cuddev_use use)
{
    return cuddev_dynamic_proxy(&cuddev_hook_runtime, host, use, NULL, NULL);
}

static inline const void *proxy(const void *host)
{
    return proxy_for(host, CUDDEV_USE_NOW);
}

#endif
