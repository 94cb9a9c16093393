/*
 * What the hooks in each user's binary call in libcuddev-dynamic.so. Released binaries carry those
 * hooks, so nothing here may change: add functions, and fields at the end of the table.
 */
#ifndef CUDDEV_LINKER_ABI_H
#define CUDDEV_LINKER_ABI_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

/*
 * The CUDA runtime that a binary is linked with. The linker has none of its own, so it works with
 * any version. Each binary has one table, whose address also says who is calling.
 */
struct cuddev_runtime {
    size_t size;
    const void *binary; /* where it is loaded */
    void **(*register_binary)(void *wrapper);
    void (*finish_binary)(void **handle);
    void (*unregister_binary)(void **handle);
    void (*register_kernel)(void **handle, const void *host, const char *unused, const char *name,
                            int thread_limit, void *tid, void *bid, void *block, void *grid,
                            int *warp_size);
    void (*register_variable)(void **handle, void *host, const char *unused, const char *name,
                              int external, size_t bytes, int constant, int global);
    void (*register_managed)(void **handle, void *host, const char *unused, const char *name,
                             int external, size_t bytes, int constant, int global);
    /* Gives the address of a variable that the image leaves undefined. */
    void (*register_address)(void **handle, const char *name, void *address, size_t bytes);
    char (*init_managed)(void **handle);
    cudaError_t (*get_kernel)(void **kernel, const void *host); /* NULL before CUDA 13 */
    cudaError_t (*get_function)(cudaFunction_t *function, const void *host);
    cudaError_t (*get_address)(void **address, const void *host);
    cudaError_t (*get_device)(int *device);
    cudaError_t (*set_device)(int device);
};

enum cuddev_host_kind { CUDDEV_HOST_KERNEL, CUDDEV_HOST_VARIABLE, CUDDEV_HOST_MANAGED };

enum cuddev_use {
    CUDDEV_USE_NOW,    /* a query, a setting, or a copy */
    CUDDEV_USE_LAUNCH, /* a launch into the stream */
    CUDDEV_USE_LATER   /* a graph node or a handle, whose launches the linker will not see */
};

/* What nvcc puts in front of each module's fatbin. */
struct cuddev_wrapper {
    int magic, version;
    const void *fatbin, *unused;
};

struct cuddev_module {
    const struct cuddev_wrapper *wrapper;
    const char *id;
};

/* `modules` are all the binary's relocatable ones, ended by one of zeros. Its symbols follow. */
void **cuddev_dynamic_add_binary(const struct cuddev_runtime *runtime,
                                 const struct cuddev_module *modules);
void cuddev_dynamic_remove_binary(void **handle);

/* False for a handle of the CUDA runtime's own. */
bool cuddev_dynamic_owns_handle(void **handle);
void cuddev_dynamic_add_symbol(void **handle, enum cuddev_host_kind kind, void *host,
                               const char *name, size_t bytes);

/* Points the host's managed variables at their memory. */
void cuddev_dynamic_init_managed(void **handle);

/* Whether the address is that of a kernel or variable which is linked at run time. */
bool cuddev_dynamic_owns_symbol(const void *host);

/*
 * Links if need be, and returns what to give the CUDA runtime in place of `host`: its proxy, NULL
 * if it is refused, or `host` itself if it is not ours. `kernel` may be NULL. If it is not, and the
 * runtime has handles for kernels, it receives the proxy's.
 */
const void *cuddev_dynamic_proxy(const struct cuddev_runtime *caller, const void *host,
                                 enum cuddev_use use, cudaStream_t stream, void **kernel);

/* The reverse, for a kernel. Anything else is returned as it is. */
const void *cuddev_dynamic_original(const void *proxy);

/*
 * For libcuddev-malloc. Before a kernel is first used, `attach` gets the device address of each
 * handle variable in its link. `detach` hears when that owner's variables end. Both stay loaded.
 */
typedef void cuddev_attach_heap(const void *owner, void *variable);
typedef void cuddev_detach_heap(const void *owner);
void cuddev_dynamic_serve_heap(cuddev_attach_heap *attach, cuddev_detach_heap *detach);

#endif
