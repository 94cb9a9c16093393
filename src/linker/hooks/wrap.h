/*
 * Hooks are linked into each user's binary, where they stay hidden. The host linker's --wrap sends
 * the binary's calls of NAME to __wrap_NAME, and __real_NAME is then the CUDA runtime's own.
 */
#ifndef CUDDEV_LINKER_WRAP_H
#define CUDDEV_LINKER_WRAP_H

#include <cuda_runtime_api.h>

#define HIDDEN __attribute__((visibility("hidden")))

/*
 * HOOK(name, (parameters)) { body }
 * The real one is weak, because no version of the runtime has them all.
 */
#define HOOK(name, parameters)                                                                     \
    __attribute__((weak)) cudaError_t __real_##name parameters;                                    \
    HIDDEN cudaError_t __wrap_##name parameters;                                                   \
    cudaError_t __wrap_##name parameters

#endif
