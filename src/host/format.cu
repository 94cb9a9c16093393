#include "format.h"

#include "launch.cuh"

#include <initializer_list>

// A grid that does not depend on the heap's size.
enum : uint32_t { BLOCKS = 256, THREADS = 256, RANKS = BLOCKS * THREADS };

static __device__ uint32_t rank()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __global__ void format_heap(struct heap_geometry geometry)
{
    format_new_share(geometry, rank(), gridDim.x * blockDim.x);
}

cudaError_t format_launch(struct heap_geometry geometry, cudaStream_t stream)
{
    for (const byte_range range : {geometry_bookkeeping(geometry), geometry_ledger(geometry)}) {
        const cudaError_t error =
            range.bytes != 0 ? cudaMemsetAsync(range.first, 0, range.bytes, stream) : cudaSuccess;
        if (error != cudaSuccess)
            return error;
    }
    const uint32_t threads = 32;
    const uint32_t blocks = (chunks_for(geometry.page_count) + threads - 1) / threads;
    return launch_kernel(format_heap, blocks, threads, stream, geometry);
}

static __global__ void clear_growable(cuddev_heap *heap)
{
    format_clear_share(heap, rank(), RANKS);
}

static __global__ void format_growable(cuddev_heap *heap)
{
    format_growable_share(heap, rank(), RANKS);
}

cudaError_t format_launch_growable(cuddev_heap *heap, cudaStream_t stream)
{
    const cudaError_t error = launch_kernel(clear_growable, BLOCKS, THREADS, stream, heap);
    if (error != cudaSuccess)
        return error;
    return launch_kernel(format_growable, BLOCKS, THREADS, stream, heap);
}

static __global__ void format_resized(struct heap_geometry geometry, uint32_t present_pages)
{
    format_resized_share(geometry.handle, geometry.page_count, present_pages, rank(), RANKS);
}

cudaError_t format_launch_resized(struct heap_geometry geometry, uint32_t present_pages,
                                  cudaStream_t stream)
{
    return launch_kernel(format_resized, BLOCKS, THREADS, stream, geometry, present_pages);
}

cudaError_t format_load_resized(void)
{
    return load_kernel(format_resized);
}
