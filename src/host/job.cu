// Launches the kernels of the host forms. None of them launches another.
#include "job.h"

#include "../heap/demand.h"
#include "../heap/recall.h"
#include "../launch/kernels.cuh"
#include "launch.cuh"

#include <atomic>

// A GPU runs at most 128 kernels at once, and each holds at most two rooms.
enum : unsigned { ROOMS = 256 };

// Each device has its own. A host form cannot take its room from the heap before it is launched.
static __device__ room rooms[ROOMS];

static std::atomic<unsigned> next_serial;

static bool overlaps_count(const job &call, const void *array, size_t bytes)
{
    const uintptr_t count = reinterpret_cast<uintptr_t>(call.device_count);
    const uintptr_t first = reinterpret_cast<uintptr_t>(array);
    return array != nullptr && first < count + sizeof(size_t) && count < first + bytes;
}

static bool overwrites_count(const job &call)
{
    if (call.device_count == nullptr)
        return false;
    const size_t item_bytes = type_bytes(call.type);
    if (overlaps_count(call, call.result, sizeof *call.result))
        return true;
    if (call.kind == JOB_SUM)
        return overlaps_count(call, call.second, item_bytes);
    if (call.kind == JOB_SCAN)
        return overlaps_count(call, call.second, call.count * item_bytes);
    return overlaps_count(call, call.first, call.count * item_bytes) ||
           overlaps_count(call, call.second, call.count * sizeof(uint32_t));
}

cudaError_t job_launch(struct job call, int device, cudaStream_t stream)
{
    int multiprocessors = 0;
    cudaError_t error =
        cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (error != cudaSuccess)
        return error;
    const unsigned blocks = grid_for(call, unsigned(multiprocessors));
    venue place = {};
    if (blocks > 1) {
        void *address = nullptr;
        error = cudaGetSymbolAddress(&address, rooms);
        if (error != cudaSuccess)
            return error;
        place = {static_cast<room *>(address), ROOMS, next_serial++, false, overwrites_count(call)};
    }
    return launch_kernel(kernel_for(call), blocks, THREADS, stream, call, place);
}

static __global__ void allocate(cuddev_heap *heap, size_t bytes, void **answer)
{
    *answer = cuddev_malloc(heap, bytes);
}

cudaError_t job_allocate(cuddev_heap *heap, size_t bytes, void **answer)
{
    return launch_kernel(allocate, 1, 1, cudaStreamLegacy, heap, bytes, answer);
}

static __global__ void recall_reserves(cuddev_heap *heap)
{
    demand_settle(heap);
    feed_recall_all(heap);
}

cudaError_t job_recall(cuddev_heap *heap)
{
    return launch_kernel(recall_reserves, 1, 1, cudaStreamLegacy, heap);
}

cudaError_t job_load_recall(void)
{
    return load_kernel(recall_reserves);
}
