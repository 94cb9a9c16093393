// Keeps the Collatz sequence of each of a million numbers, whose lengths nobody knows in advance.
// The heap starts far too small. Whenever it refuses, the host grows it and runs the kernel again.
//
//     nvcc 13-grow-and-retry.cu $(pkg-config --cflags --libs libcuddev) -o grow-and-retry
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuddev.h>

constexpr unsigned numbers = 1 << 20, threads = 256;
constexpr size_t mebibyte = 1 << 20, first_bytes = 16 * mebibyte, max_bytes = 4096 * mebibyte;

__device__ uint64_t *sequences[numbers];
__device__ unsigned wrong_sequences;

__device__ uint64_t next(uint64_t value)
{
    return value % 2 == 0 ? value / 2 : 3 * value + 1;
}

// Blocks stay where they are when the heap grows, so a second run does only what is still missing.
__global__ void write_sequences(cuddev_heap *heap)
{
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (sequences[index] != nullptr)
        return;
    size_t length = 1;
    for (uint64_t value = index + 1; value != 1; value = next(value))
        length++;
    auto *sequence = static_cast<uint64_t *>(cuddev_malloc(heap, length * sizeof(uint64_t)));
    if (sequence == nullptr)
        return;
    sequence[0] = index + 1;
    for (size_t step = 1; step < length; step++)
        sequence[step] = next(sequence[step - 1]);
    sequences[index] = sequence;
}

__global__ void check_and_free(cuddev_heap *heap)
{
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    const uint64_t *item = sequences[index];
    uint64_t value = index + 1;
    for (; item != nullptr && *item == value && value != 1; item++)
        value = next(value);
    if (item == nullptr || *item != 1)
        atomicAdd(&wrong_sequences, 1);
    cuddev_free(heap, sequences[index]);
}

static void check(cuddev_status status)
{
    if (status == CUDDEV_OK)
        return;
    std::fprintf(stderr, "%s\n", cuddev_last_error());
    std::exit(EXIT_FAILURE);
}

// This waits for the kernels in the default stream.
static cuddev_heap_stats stats_of(cuddev_heap *heap)
{
    cuddev_heap_stats stats;
    check(cuddev_heap_get_stats(heap, &stats, nullptr));
    return stats;
}

static void write_all_sequences(cuddev_heap *heap)
{
    // The count of refused calls goes on until the heap is reset.
    for (size_t refused_before = 0;;) {
        write_sequences<<<numbers / threads, threads>>>(heap);
        const cuddev_heap_stats stats = stats_of(heap);
        const size_t refused = stats.refused_calls - refused_before;
        std::printf("%5zu MiB: %zu calls were refused\n", stats.capacity_bytes / mebibyte, refused);
        if (refused == 0)
            return;
        refused_before = stats.refused_calls;
        const size_t more = std::max(stats.capacity_bytes, stats.largest_refused_bytes);
        check(cuddev_heap_grow(heap, stats.capacity_bytes + more));
    }
}

int main()
{
    cuddev_heap *heap;
    const cuddev_status status = cuddev_heap_create_growable(&heap, first_bytes, max_bytes, 0);
    if (status == CUDDEV_ERROR_NO_DRIVER || status == CUDDEV_ERROR_NO_DEVICE) {
        std::printf("No kernel ran: %s\n", cuddev_last_error());
        return EXIT_SUCCESS;
    }
    check(status);
    write_all_sequences(heap);

    check_and_free<<<numbers / threads, threads>>>(heap);
    unsigned wrong = numbers;
    cudaMemcpyFromSymbol(&wrong, wrong_sequences, sizeof wrong);
    std::printf("%u of %u sequences are right.\n", numbers - wrong, numbers);

    check(cuddev_heap_trim(heap, first_bytes));
    const cuddev_heap_stats stats = stats_of(heap);
    std::printf("The peak was %zu MiB, and after trimming the heap has %zu MiB.\n",
                stats.peak_bytes / mebibyte, stats.capacity_bytes / mebibyte);
    check(cuddev_heap_destroy(heap));
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
