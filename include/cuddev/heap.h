/* A general-purpose heap that the host creates and kernels allocate from. */
#ifndef CUDDEV_HEAP_H
#define CUDDEV_HEAP_H

#include "decl.h"
#include "status.h"

CUDDEV_BEGIN_DECLS

/*
 * A handle, never to be dereferenced. Pass it to a kernel as an ordinary argument. It is valid in
 * every executable, shared library and plugin of the process, in kernels on the heap's device.
 */
typedef struct cuddev_heap cuddev_heap;

/* The layout that the device archive of this release works on. */
#define CUDDEV_HEAP_LAYOUT 2

/* The limits of a heap's size, bookkeeping included. */
#define CUDDEV_HEAP_MIN_BYTES ((size_t)1 << 20)
#define CUDDEV_HEAP_MAX_BYTES ((size_t)1 << 40)

/*
 * Device functions. Any thread may call them, divergent or not.
 *
 * A block is ordinary device memory, aligned to 16 bytes. It lives until any thread of any kernel
 * frees it, or the heap is reset or destroyed. NULL always means failure: the heap has no room, the
 * size overflows, or the heap is NULL or of another layout. So a size of 0 gives a smallest block.
 */
CUDDEV_DEVICE void *cuddev_malloc(cuddev_heap *heap, size_t bytes);

/* A zeroed block of count * size bytes. */
CUDDEV_DEVICE void *cuddev_calloc(cuddev_heap *heap, size_t count, size_t size);

/* The alignment is any power of two. The size need not be a multiple of it. */
CUDDEV_DEVICE void *cuddev_aligned_alloc(cuddev_heap *heap, size_t alignment, size_t bytes);

/*
 * Resizes a block, or allocates if it is NULL. On failure the old block stays valid and unchanged.
 * Shrinking never fails. A block that moves is aligned to 16 bytes only.
 */
CUDDEV_DEVICE void *cuddev_realloc(cuddev_heap *heap, void *block, size_t bytes);

/*
 * The block is NULL, or a live block of this heap. A pointer outside the heap is counted in the
 * statistics and left alone. Other misuse may corrupt the heap or trap, but never waits for ever.
 */
CUDDEV_DEVICE void cuddev_free(cuddev_heap *heap, void *block);

/*
 * How many bytes of a live block may be used: at least as many as were asked for, and in checked
 * mode exactly those. It is 0 for NULL, and for a pointer outside the heap.
 */
CUDDEV_DEVICE size_t cuddev_usable_size(cuddev_heap *heap, const void *block);

/* Not 0 if the pointer lies where the heap keeps its blocks, live or not. It may be any pointer. */
CUDDEV_DEVICE int cuddev_heap_owns(cuddev_heap *heap, const void *pointer);

/*
 * Host functions. They are thread-safe, and leave the current device as they found it. An error
 * that is pending in cudaGetLastError is neither taken for theirs nor cleared.
 *
 * Each says below what it does during a stream capture. A call that is refused returns
 * CUDDEV_ERROR_INVALID_ARGUMENT, and leaves the capture valid.
 *
 * A NULL stream is the legacy default stream, however the caller was compiled: the per-thread one
 * is cudaStreamPerThread. CUDA forbids the legacy stream while a blocking stream (one made without
 * cudaStreamNonBlocking, or a per-thread one) is being captured, so a call that uses it then is
 * refused.
 */
#ifndef __CUDACC_RTC__

/* Why a heap on demand did not grow for a call. */
typedef enum cuddev_heap_obstacle {
    CUDDEV_OBSTACLE_NONE = 0,
    CUDDEV_OBSTACLE_MAXIMUM = 1,     /* the block has no room below the heap's maximum */
    CUDDEV_OBSTACLE_DEVICE_FULL = 2, /* the device has too little free memory */
    CUDDEV_OBSTACLE_NO_ANSWER = 3    /* the host could not map memory, or not in time */
} cuddev_heap_obstacle;

/* Later releases may add fields at the end. */
typedef struct cuddev_heap_stats {
    size_t capacity_bytes;     /* the room for blocks: the heap's memory less its bookkeeping */
    size_t used_bytes;         /* in live blocks, each rounded up to its size class */
    size_t live_blocks;        /* allocated and not yet freed */
    size_t largest_free_bytes; /* the longest stretch of pages without a live block */
    /* The rest count from when the heap was made or last reset. */
    size_t peak_bytes;             /* the most that was taken at once: whole pages, with reserves */
    size_t refused_calls;          /* those that returned NULL for want of room */
    size_t largest_refused_bytes;  /* the most that one of those asked for */
    size_t faults;                 /* foreign pointers, double frees and overruns that were seen */
    cuddev_heap_obstacle obstacle; /* the latest, if a heap on demand has refused a call */
} cuddev_heap_stats;

/*
 * The exported forms of the inline functions below, for bindings from other languages. They are
 * told what the caller was compiled with: CUDDEV_HEAP_LAYOUT and sizeof(cuddev_heap_stats).
 */
cuddev_status cuddev_heap_create_versioned(cuddev_heap **heap, size_t bytes, unsigned layout);
cuddev_status cuddev_heap_create_in_versioned(cuddev_heap **heap, void *memory, size_t bytes,
                                              unsigned layout);
cuddev_status cuddev_heap_get_stats_sized(cuddev_heap *heap, cuddev_heap_stats *stats,
                                          size_t stats_size, cuddev_stream stream);

/*
 * Makes a heap from `bytes` of the current device's memory. It is ready for any stream on return.
 * The caller owns *heap, which is NULL on failure.
 *
 * It uses the legacy stream. During the capture of a non-blocking stream it acts at once, and is no
 * part of the graph. The other ways to make a heap do the same.
 */
static inline cuddev_status cuddev_heap_create(cuddev_heap **heap, size_t bytes)
{
    return cuddev_heap_create_versioned(heap, bytes, CUDDEV_HEAP_LAYOUT);
}

/*
 * The same inside device or managed memory of any alignment, on the device that holds it. The
 * caller keeps owning the memory, and leaves it alone until the heap is destroyed. It first waits
 * for that device, so earlier work in any stream may still be using the memory when it is called.
 */
static inline cuddev_status cuddev_heap_create_in(cuddev_heap **heap, void *memory, size_t bytes)
{
    return cuddev_heap_create_in_versioned(heap, memory, bytes, CUDDEV_HEAP_LAYOUT);
}

/*
 * Waits for the heap's device, then ends the heap and all its blocks. NULL does nothing. During any
 * capture it acts at once, and is no part of the graph. No graph that uses the heap may run later.
 */
cuddev_status cuddev_heap_destroy(cuddev_heap *heap);

/*
 * Frees every block when the stream gets there, and returns at once. It can be captured in a graph.
 * No kernel on another stream may use the heap meanwhile.
 */
cuddev_status cuddev_heap_reset(cuddev_heap *heap, cuddev_stream stream);

/*
 * Waits for the stream, so it is refused if that stream is being captured. The figures are exact
 * unless another stream is using the heap.
 */
static inline cuddev_status cuddev_heap_get_stats(cuddev_heap *heap, cuddev_heap_stats *stats,
                                                  cuddev_stream stream)
{
    return cuddev_heap_get_stats_sized(heap, stats, sizeof *stats, stream);
}

/* Growth */

/* A flag: the heap watches for misuse, as one from cuddev_heap_create_checked does. */
#define CUDDEV_HEAP_CHECKED 1U

/*
 * A flag: the heap also grows by itself, while kernels run. A thread of the library's maps the
 * memory. A call that finds no room waits for it, for about three seconds at most.
 */
#define CUDDEV_HEAP_ON_DEMAND 2U

cuddev_status cuddev_heap_create_growable_versioned(cuddev_heap **heap, size_t bytes,
                                                    size_t max_bytes, unsigned flags,
                                                    unsigned layout);

/*
 * As cuddev_heap_create, for a heap whose capacity starts at `bytes` and can grow to `max_bytes`.
 * The maximum takes only addresses. The flags are 0, or any of the two above.
 *
 * Here and below, a size is a capacity: bookkeeping comes on top. It is rounded up to the steps in
 * which the device maps memory, which are 2 MiB. The greatest is one step short of 1 TiB.
 */
static inline cuddev_status cuddev_heap_create_growable(cuddev_heap **heap, size_t bytes,
                                                        size_t max_bytes, unsigned flags)
{
    return cuddev_heap_create_growable_versioned(heap, bytes, max_bytes, flags, CUDDEV_HEAP_LAYOUT);
}

/*
 * Raises a growable heap's capacity to `bytes`, unless it is that large already. The handle and all
 * blocks stay where they are. What is added is one stretch, if the heap's addresses have room for
 * that. Past the maximum or the device's memory, it returns CUDDEV_ERROR_OUT_OF_MEMORY and changes
 * nothing.
 *
 * It waits for the heap's device, and no work that uses the heap may be queued until it returns. It
 * uses the legacy stream, and during a capture does as cuddev_heap_create does.
 */
cuddev_status cuddev_heap_grow(cuddev_heap *heap, size_t bytes);

/*
 * Gives a growable heap's unused memory back to the device: each step that holds no live block,
 * while a capacity of `bytes` and of one step remains. A heap on demand has steps of up to 32 MiB
 * here. It waits as cuddev_heap_grow does.
 */
cuddev_status cuddev_heap_trim(cuddev_heap *heap, size_t bytes);

/* Checked mode */

typedef enum cuddev_heap_fault {
    CUDDEV_FAULT_NONE = 0,
    CUDDEV_FAULT_DOUBLE_FREE = 1,
    CUDDEV_FAULT_FOREIGN_POINTER = 2, /* no block of this heap has ever started there */
    CUDDEV_FAULT_OVERRUN = 3          /* a write past the end of a block */
} cuddev_heap_fault;

#define CUDDEV_LISTED_LEAKS 16

/* Later releases may add fields at the end. */
typedef struct cuddev_heap_report {
    size_t faults;
    cuddev_heap_fault first_fault;
    const void *fault_pointer;
    /* Who freed or resized it, numbered with x fastest. -1 if the block is still live. */
    long long fault_thread_block, fault_thread;
    size_t leaked_blocks; /* all that are live */
    size_t leaked_bytes;  /* as they were asked for */
    struct {
        const void *block;
        size_t bytes;
    } leaks[CUDDEV_LISTED_LEAKS]; /* any of them, by rising address */
} cuddev_heap_report;

cuddev_status cuddev_heap_create_checked_versioned(cuddev_heap **heap, void *memory, size_t bytes,
                                                   unsigned layout);
cuddev_status cuddev_heap_check_sized(cuddev_heap *heap, cuddev_heap_report *report,
                                      size_t report_size, cuddev_stream stream);

/*
 * Makes a heap that watches for misuse: as cuddev_heap_create does if `memory` is NULL, and
 * otherwise as cuddev_heap_create_in. Kernels need no change. A free or realloc of a pointer that
 * is not a live block is recorded, and does nothing else.
 */
static inline cuddev_status cuddev_heap_create_checked(cuddev_heap **heap, void *memory,
                                                       size_t bytes)
{
    return cuddev_heap_create_checked_versioned(heap, memory, bytes, CUDDEV_HEAP_LAYOUT);
}

/*
 * Waits for the stream, examines every live block, and fills in the report, which may be NULL. No
 * other stream may use the heap meanwhile. If there has been a fault since the heap was made or
 * reset, it returns CUDDEV_ERROR_HEAP_FAULT, and cuddev_last_error describes the first. A leak is
 * no fault. The call is refused if the stream is being captured.
 */
static inline cuddev_status cuddev_heap_check(cuddev_heap *heap, cuddev_heap_report *report,
                                              cuddev_stream stream)
{
    return cuddev_heap_check_sized(heap, report, sizeof *report, stream);
}

#endif

CUDDEV_END_DECLS

#endif
