/*
 * The run-time linker's state for one CUDA context, which usually means one GPU.
 *
 * src/resolve decides what is linked and what may run. This folder does it. A link's image is
 * registered with the CUDA runtime as if it were a binary of its own. The runtime knows a symbol by
 * a host address, and is given that of a *proxy*.
 *
 * Each file uses only those above it:
 *
 *     answers.c     what a symbol stood for last time, and who is using that now
 *     images.c      the images that the runtime has, and the addresses in them
 *     constants.c   keeps the copies of constants right
 *     kernels.c     gets an instance ready, with the attributes that the program has set
 *     pins.c        the graphs and handles that hold kernels
 *     managed.c, default-heap.c
 *     load.c        fits a new link into the context, and releases an old one
 *     optimise.c    inlines between the modules of a plan that have IR
 *     stored.c      finds links that are installed or cached
 *     obtain.c      gets a plan's image, from there or from a linker
 *     expected.c    reads the plugins that the program has declared
 *     contexts.c    keeps each context's state in step with the binaries
 *     compose.c     makes the answer for a use that src/resolve has admitted
 *     serve.c       answers one use of one symbol
 *     use.c         the entry points
 *     modules.c     those for code from memory, which module-code.c makes look like a file's
 *
 * The linker's lock, in lock.h, guards all of this.
 */
#ifndef CUDDEV_LINKER_STATE_H
#define CUDDEV_LINKER_STATE_H

#include "../objects/write.h"
#include "../resolve/links.h"
#include "driver.h"
#include "loader.h"

struct proxy {
    const char *name;
    void *managed_address;
    void *handle; /* the runtime's, from CUDA 13 on */
    size_t row;   /* of a target, in the address table */
};

/* Contexts share one that has no lenders, so that a handle means the same in each. */
struct registered_image {
    struct cuddev_runtime runtime;
    void **handle;
    struct span fatbin;
    struct proxy *proxies; /* one for each instance, and then one for the address table */
    size_t instance_count, row_count;
    bool has_lenders;
    unsigned users;
    struct arena arena;
};

struct instance_state {
    void *address;           /* of a variable or a target, once it is known */
    cudaFunction_t function; /* of a kernel, once it is ready */
};

struct loaded_link {
    struct link *link;
    struct registered_image *image;
    struct instance_state *states;
    bool knows_heap; /* the default heap is attached, if it has a variable for that */
    bool holds_heap;
    struct loaded_link *next;
};

struct context_state {
    struct context context;
    struct process process;
    struct snapshot snapshot;
    struct loaded_link *links;
    struct pin *pins;
    struct list expected; /* of struct expected_file */
    size_t expectations_read;

    bool constants_written; /* since the linker last waited for the device */
    unsigned gatherings;
    bool has_garbage; /* a link may no longer be needed */
    bool needs_step;  /* a plugin that others use has been closed */
    bool has_ended;
    bool broken; /* memory ran out half way through a step */
    struct context_state *next;
    struct arena arena;
};

#endif
