/*
 * What the hooks in each user's binary call in libcuddev-dynamic.so. Binaries carry those hooks, so
 * a change here raises the soname.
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
    cudaError_t (*get_handle)(void **kernel, const void *host);
    cudaError_t (*get_function)(cudaFunction_t *function, const void *host);
    cudaError_t (*get_address)(void **address, const void *host);
    cudaError_t (*set_attribute)(const void *host, enum cudaFuncAttribute attribute, int value);
    cudaError_t (*get_device)(int *device);
    cudaError_t (*set_device)(int device);
};

enum cuddev_host_kind { CUDDEV_HOST_KERNEL, CUDDEV_HOST_VARIABLE, CUDDEV_HOST_MANAGED };

/* What a call of the runtime does with its kernel or variable. */
enum cuddev_use {
    CUDDEV_USE_NAME,      /* asks what is the same in every link: its name, size or parameters */
    CUDDEV_USE_LIMITS,    /* asks for its attributes, and so for its largest block */
    CUDDEV_USE_OCCUPANCY, /* asks how many of its blocks run at once */
    CUDDEV_USE_SETTING,   /* sets an attribute */
    CUDDEV_USE_LAUNCH,
    CUDDEV_USE_NODE,     /* puts it into a graph's node */
    CUDDEV_USE_FUNCTION, /* asks for a handle that ends with the context */
    CUDDEV_USE_HANDLE,   /* asks for a handle that belongs to no context */
    CUDDEV_USE_READ,
    CUDDEV_USE_WRITE,
    CUDDEV_USE_ADDRESS /* gives a variable's address to the program, or to a graph's node */
};

/* One call of the runtime. The hook zeroes it, and fills in what it knows of the first part. */
struct cuddev_call {
    enum cuddev_use use;
    const void *host;     /* the kernel or the variable, as the program names it */
    cudaStream_t stream;  /* cudaStreamPerThread where 0 means that */
    bool in_stream;       /* a copy that is queued in the stream, and so may be captured */
    bool is_cooperative;  /* a launch whose blocks must all run at once */
    unsigned threads;     /* in a block */
    cudaGraph_t graph;    /* to which a node is added */
    cudaGraphNode_t node; /* which is changed, in a graph or in an executable one */
    const enum cudaFuncCache *cache_preference; /* that is being set */
    const int *device; /* whose primary context is meant, if the call does not mean the thread's */
    const void *context; /* the same for any of the driver's; a launch means that of its stream */

    /* For the runtime, in place of `host`: NULL if it is refused, and `host` if it is not ours. */
    const void *proxy;
    const void *handle; /* the same for __cudaLaunchKernel */

    /* The virtual architecture of the kernel's own module, or 0. A link has the lowest of all. */
    int ptx_version;

    /* The linker's own. */
    const void *answer;
    size_t turn;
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
 * A hook puts these two around the runtime's function, and nothing else between them:
 *
 *     cuddev_dynamic_begin(caller, &call);
 *     do
 *         error = function(call.proxy);
 *     while (cuddev_dynamic_again(&call, error));
 *
 * The first links if need be. Until the second returns false, no other thread ends the proxy's
 * link. Only a write or a setting is ever repeated: once for each link that must see it.
 */
void cuddev_dynamic_begin(const struct cuddev_runtime *caller, struct cuddev_call *call);
bool cuddev_dynamic_again(struct cuddev_call *call, cudaError_t error);

/* The host's address of the kernel that a proxy stands for. Anything else is returned as it is. */
const void *cuddev_dynamic_original(const void *proxy);

/*
 * For libcuddev-malloc. Before a kernel is first used, `attach` gets the device address of each
 * handle variable in its link. `detach` hears when that owner's variables end. Both stay loaded.
 */
typedef void cuddev_attach_heap(const void *owner, void *variable);
typedef void cuddev_detach_heap(const void *owner);
void cuddev_dynamic_serve_heap(cuddev_attach_heap *attach, cuddev_detach_heap *detach);

#endif
