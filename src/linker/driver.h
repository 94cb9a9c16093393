/* The CUDA driver, which is opened at first use so that a process starts without one. */
#ifndef CUDDEV_LINKER_DRIVER_H
#define CUDDEV_LINKER_DRIVER_H

#include "../base/error.h"
#include "../objects/arch.h"
#include "abi.h"

#include <stdint.h>

#define DRIVER_SONAME "libcuda.so.1"

struct context {
    uint64_t id; /* never used again, not even after cudaDeviceReset */
    /* Of the context that holds its variables. A green context shares the primary one's. */
    uint64_t owner_id;
    const void *owner;
    int device;
    struct arch arch;
    uint64_t stack_limit, shared_limit;
};

/* The id of the thread's context, quickly. 0 if it has none, or if the driver is not open yet. */
uint64_t driver_context_id(void);

/* That of the context of a stream that is not a default one. It opens the driver. */
uint64_t driver_context_id_of(cudaStream_t stream);

/* Has the runtime make its context current if need be. False if there is no usable GPU. */
bool driver_enter(const struct cuddev_runtime *runtime, struct context *context);

/* Makes a device's primary context current until driver_pop, and creates it if need be. */
bool driver_push_device(const struct cuddev_runtime *runtime, int device);

/* The same for a context of the driver's. */
bool driver_push_context(const void *context);

/* The context of a stream that is not a default one, or NULL if that is the thread's own. */
const void *driver_other_context_of(cudaStream_t stream);

/* The rest come after driver_enter. */

/* False if the thread has none. */
bool driver_describe_current(struct context *context);

/* Makes a context current until driver_pop, if it is sure to be alive. */
bool driver_push(const struct context *context);
void driver_pop(void);

/* 130 for a driver of CUDA 13.0. */
unsigned driver_toolkit(void);

/* Lets the thread wait and copy while streams are being captured. Give the result to the second. */
int driver_relax_capture(void);
void driver_restore_capture(int mode);

bool driver_copy(void *to, const void *from, size_t bytes, cudaStream_t stream,
                 struct error *error);

/* It is done on return, and waits for no stream of the program's. Either end may be on the host. */
bool driver_copy_now(void *to, const void *from, size_t bytes, struct error *error);

/* Waits for all the work that the context has been given, and disturbs no capture. */
bool driver_wait(struct error *error);

bool driver_is_capturing(cudaStream_t stream);

#endif
