/* Introduces a binary to libcuddev.so, for as long as it is loaded. */
#include "../../linker/abi.h"
#include "hooks.h"

#include <cuddev/heap.h>

/*
 * These two are hidden where they are defined, so no other binary supplies them. They must not be
 * hidden here: gold gives a hidden symbol that is absent the binary's own address, and not NULL.
 */

/* NULL in a binary that has no device link. */
__attribute__((weak)) const void *cuddev_override_symbol(void);

/* NULL unless this very binary is linked with libcuddev-dynamic. */
__attribute__((weak)) extern const struct cuddev_runtime cuddev_hook_runtime;
#pragma weak cuddev_dynamic_serve_heap

static bool start(bool make_context)
{
    int device = 0;
    if (cudaGetDevice(&device) != cudaSuccess)
        return false;
    return !make_context || cudaSetDevice(device) == cudaSuccess;
}

static void *find_variable(const void *symbol)
{
    void *address = NULL;
    const cudaError_t pending = cudaPeekAtLastError();
    if (cudaGetSymbolAddress(&address, symbol) == cudaSuccess)
        return address;
    /* The kernel may be another binary's, and sound. If it is not, its launch will say so. */
    if (pending == cudaSuccess)
        (void)cudaGetLastError();
    return NULL;
}

static struct cuddev_override_binary binary = {
    .size = sizeof binary,
    .layout = CUDDEV_HEAP_LAYOUT,
    .runtime = (void (*)(void))cudaGetSymbolAddress,
    .start = start,
    .find_variable = find_variable,
};

void cuddev_hook_prepare_heap(void)
{
    cuddev_override_prepare(&binary);
}

/* The priority puts these around the binary's static objects, which may launch kernels. */
__attribute__((constructor(101))) static void arrive(void)
{
    if (&cuddev_hook_runtime != NULL)
        cuddev_dynamic_serve_heap(cuddev_override_attach, cuddev_override_remove);
    else if (cuddev_override_symbol != NULL)
        binary.symbol = cuddev_override_symbol();
    cuddev_override_add(&binary);
}

__attribute__((destructor(101))) static void leave(void)
{
    cuddev_override_remove(&binary);
}
