// The allocators that the benchmarks compare.
#ifndef BENCH_ALLOCATORS_CUH
#define BENCH_ALLOCATORS_CUH

#include "adapter.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>

struct cuddev_allocator : allocator_defaults {
    static constexpr bool takes_irregular_work = true;
    static constexpr bool resizes = true;
    cuddev_heap *heap = nullptr;

    static const char *name()
    {
        return "libcuddev";
    }
    void create(size_t bytes)
    {
        must(cuddev_heap_create(&heap, bytes));
    }
    void destroy()
    {
        cuddev_heap_stats stats;
        must(cuddev_heap_get_stats(heap, &stats, nullptr));
        must(cuddev_heap_destroy(heap));
        if (stats.live_blocks != 0)
            stop("libcuddev lost blocks");
    }
    __device__ void *allocate(size_t bytes) const
    {
        return cuddev_malloc(heap, bytes);
    }
    __device__ void release(void *block) const
    {
        cuddev_free(heap, block);
    }
    __device__ void *resize(void *block, size_t bytes) const
    {
        return cuddev_realloc(heap, block, bytes);
    }
    __device__ void *allocate_zeroed(size_t bytes) const
    {
        return cuddev_calloc(heap, 1, bytes);
    }
};

// It starts with the size that the others have, and may take the whole GPU.
struct on_demand_allocator : cuddev_allocator {
    static constexpr bool takes_irregular_work = false;
    static constexpr bool fills = false;

    static const char *name()
    {
        return "on demand";
    }
    void create(size_t bytes)
    {
        size_t free_bytes = 0, total_bytes = 0;
        must(cudaMemGetInfo(&free_bytes, &total_bytes));
        must(cuddev_heap_create_growable(&heap, bytes, total_bytes, CUDDEV_HEAP_ON_DEMAND));
    }
};

// It grows in the first round, and is then not much larger than a round needs.
struct unsized_allocator : on_demand_allocator {
    static const char *name()
    {
        return "from 2 MiB";
    }
    void create(size_t)
    {
        on_demand_allocator::create(2 << 20);
    }
};

struct checked_allocator : cuddev_allocator {
    static constexpr bool takes_irregular_work = false;
    static constexpr bool fills = false;

    static const char *name()
    {
        return "checked mode";
    }
    void create(size_t bytes)
    {
        must(cuddev_heap_create_checked(&heap, nullptr, bytes));
    }
    void after_round()
    {
        must(cuddev_heap_check(heap, nullptr, nullptr));
    }
};

// So slow that it gets one round of fewer threads. Only a new context can resize its heap, so
// `create` must come before a workload's own arrays.
struct cuda_allocator : allocator_defaults {
    static constexpr uint32_t threads = 1U << 17;
    static constexpr int warm_rounds = 0;
    static constexpr bool fills = false;
    static constexpr bool takes_irregular_work = true;

    static const char *name()
    {
        return "CUDA malloc";
    }
    void create(size_t bytes)
    {
        static size_t present_bytes = 0;
        if (bytes == present_bytes)
            return;
        must(cudaDeviceReset());
        must(cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes));
        present_bytes = bytes;
    }
    void destroy()
    {
    }
    __device__ void *allocate(size_t bytes) const
    {
        return malloc(bytes);
    }
    __device__ void release(void *block) const
    {
        free(block);
    }
};

// The least that an allocator can do: one atomic for each warp, on one counter.
struct bump_allocator : allocator_defaults {
    static constexpr bool frees = false;
    char *memory = nullptr;
    unsigned long long *used = nullptr;
    size_t capacity = 0;

    static const char *name()
    {
        return "Bump pointer";
    }
    void create(size_t bytes)
    {
        capacity = bytes;
        must(cudaMalloc(&memory, bytes));
        must(cudaMalloc(&used, sizeof *used));
        after_round();
    }
    void after_round()
    {
        must(cudaMemset(used, 0, sizeof *used));
    }
    void destroy()
    {
        must(cudaFree(memory));
        must(cudaFree(used));
    }
    __device__ void *allocate(size_t bytes) const
    {
        const auto warp = cooperative_groups::coalesced_threads();
        const uint32_t through_me = cooperative_groups::inclusive_scan(warp, uint32_t(bytes));
        unsigned long long start = 0;
        if (warp.thread_rank() == warp.size() - 1)
            start = atomicAdd(used, through_me);
        const size_t end = warp.shfl(start, int(warp.size()) - 1) + through_me;
        return end <= capacity ? memory + end - bytes : nullptr;
    }
    __device__ void release(void *) const
    {
    }
};

#endif
