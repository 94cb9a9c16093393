// One leg of a relay: a kernel that takes over the blocks that the leg before it left behind.
// Every binary that includes this gets a kernel of its own, which calls every heap function.
#include <cstdio>
#include <cuddev.h>
#include <initializer_list>

#ifndef KERNEL_BOUNDS
#define KERNEL_BOUNDS
#endif

enum { RELAY_THREADS = 1024, RELAY_SKIPPED = 77 };

struct relay {
    cuddev_heap *heap;
    unsigned **blocks;
    unsigned *faults;
    unsigned legs;
};

static __global__ void KERNEL_BOUNDS relay_kernel(relay state)
{
    unsigned *&block = state.blocks[threadIdx.x];
    const unsigned words = threadIdx.x + state.legs + 1;
    auto *zeroed = static_cast<unsigned *>(cuddev_calloc(state.heap, words, sizeof(unsigned)));
    void *aligned = cuddev_aligned_alloc(state.heap, 256, words);
    void *plain = cuddev_malloc(state.heap, size_t(words) * 40);
    block = static_cast<unsigned *>(cuddev_realloc(state.heap, block, words * sizeof(unsigned)));

    bool good = block && plain && zeroed && zeroed[words - 1] == 0 && aligned &&
                reinterpret_cast<size_t>(aligned) % 256 == 0;
    for (unsigned leg = 0; good && leg < state.legs; leg++)
        good = block[leg] == threadIdx.x + leg;
    if (good)
        block[state.legs] = threadIdx.x + state.legs;
    else
        atomicAdd(state.faults, 1);
    cuddev_free(state.heap, zeroed);
    cuddev_free(state.heap, aligned);
    cuddev_free(state.heap, plain);
}

// Returns an exit status.
static inline int relay_run_leg(relay *state)
{
    relay_kernel<<<1, RELAY_THREADS>>>(*state);
    state->legs++;
    cudaError_t result = cudaGetLastError();
    if (result == cudaSuccess)
        result = cudaDeviceSynchronize();
    if (result == cudaSuccess)
        return 0;
    std::puts(cudaGetErrorString(result));
    return 1;
}

typedef int relay_leg(relay *state);

static inline int relay_run(std::initializer_list<relay_leg *> legs)
{
    relay state = {};
    const cuddev_status status = cuddev_heap_create(&state.heap, 128 << 20);
    if (status != CUDDEV_OK) {
        const bool no_gpu = status == CUDDEV_ERROR_NO_DRIVER || status == CUDDEV_ERROR_NO_DEVICE;
        std::puts(no_gpu ? "it started, but there is no GPU" : cuddev_last_error());
        return no_gpu ? RELAY_SKIPPED : 1;
    }
    if (cudaMalloc(&state.blocks, RELAY_THREADS * sizeof *state.blocks) != cudaSuccess ||
        cudaMemset(state.blocks, 0, RELAY_THREADS * sizeof *state.blocks) != cudaSuccess ||
        cudaMallocHost(&state.faults, sizeof *state.faults) != cudaSuccess)
        return 1;
    *state.faults = 0;
    for (relay_leg *leg : legs)
        if (const int failed = leg(&state))
            return failed;

    cuddev_heap_stats stats = {};
    cuddev_heap_get_stats(state.heap, &stats, nullptr);
    std::printf("%u faults, %zu live blocks\n", *state.faults, stats.live_blocks);
    return *state.faults != 0 || stats.live_blocks != RELAY_THREADS ||
           cuddev_heap_destroy(state.heap) != CUDDEV_OK;
}
