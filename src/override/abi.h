/*
 * What the hooks in each user's binary call in libcuddev.so. Released binaries carry those hooks,
 * so nothing here may change: add functions, and fields at the end of the struct.
 *
 * Device code finds the default heap in a variable, of which each device link has a copy in each
 * context. A copy is *attached* once the library has written the handle into it, and has noted its
 * address so that it can write another.
 */
#ifndef CUDDEV_OVERRIDE_ABI_H
#define CUDDEV_OVERRIDE_ABI_H

#include <stdbool.h>
#include <stddef.h>

/* A binary may have a CUDA runtime of its own, and only that knows the binary's variable. */
struct cuddev_override_binary {
    size_t size;
    unsigned layout;
    void (*runtime)(void); /* never called: it is the same in binaries that share a runtime */
    const void *symbol;    /* the host's name for the variable, or NULL if it has none */
    /* Starts the runtime, and has it make its context current if asked. False without a GPU. */
    bool (*start)(bool make_context);
    /* The device address of any symbol that the runtime knows, or NULL. */
    void *(*find_variable)(const void *symbol);
};

/* The struct stays valid until it is given to cuddev_override_remove. */
void cuddev_override_add(const struct cuddev_override_binary *binary);

/* Before a launch. It attaches each variable that the caller's runtime could launch code of. */
void cuddev_override_prepare(const struct cuddev_override_binary *caller);

/* For the run-time linker, which finds its variables itself. Any address can be the owner. */
void cuddev_override_attach(const void *owner, void *variable);

/* A binary or another owner is gone, and so are its variables. */
void cuddev_override_remove(const void *owner);

/* Before and after cudaLimitMallocHeapSize is set. The caller's context is current. */
bool cuddev_override_can_resize(void);
void cuddev_override_resize(void);

/* The size that the environment gives in place of that limit, or 0. */
size_t cuddev_override_fixed_size(void);

/* Before cudaDeviceReset, which is the last chance for the report. */
void cuddev_override_before_reset(int device);

#endif
