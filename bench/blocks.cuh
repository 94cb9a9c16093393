// What the heap's workloads share: sizes, stamps, and timed rounds of allocating and freeing.
#ifndef BENCH_BLOCKS_CUH
#define BENCH_BLOCKS_CUH

#include "table.cuh"
#include "timing.cuh"

constexpr uint32_t block_threads = 256;
constexpr size_t mebibyte = size_t(1) << 20;
constexpr size_t heap_bytes = 8192 * mebibyte;

// In place of a size: multiples of 16 up to 4096, or another class for each lane of a warp.
enum : uint32_t { MIXED, BY_LANE };

struct workload {
    uint32_t size;
    uint32_t calls;
    bool one_in_a_warp;
    bool shuffled; // the frees, whose number is then a power of two
};

inline __device__ uint32_t thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

inline uint32_t grid_for(uint32_t threads)
{
    return (threads + block_threads - 1) / block_threads;
}

inline __device__ uint32_t size_for(uint32_t size, uint32_t index)
{
    if (size == BY_LANE)
        return index % 32 < 4 ? (index % 32 + 1) * 16 : (index % 4 + 5) << (index % 32 / 4 + 3);
    return size != MIXED ? size : (scramble(index) % 256 + 1) * 16;
}

// The number of this thread's call, which is past the last if it makes none.
inline __device__ uint32_t call_index(workload work)
{
    if (!work.one_in_a_warp)
        return thread_index();
    return thread_index() % 32 == 0 ? thread_index() / 32 : work.calls;
}

template <class Allocator>
__global__ void allocate_each(Allocator allocator, void **blocks, workload work)
{
    const uint32_t index = call_index(work);
    if (index < work.calls)
        blocks[index] = allocator.allocate(size_for(work.size, index));
}

template <class Allocator>
__global__ void release_each(Allocator allocator, void **blocks, workload work)
{
    const uint32_t index = call_index(work);
    if (index < work.calls)
        allocator.release(blocks[index]);
}

// Each step is one to one, so this is a permutation.
static __global__ void shuffle(void **to, void *const *from, uint32_t count)
{
    const uint32_t mixed = thread_index() * 0x9e3779b1U % count;
    if (thread_index() < count)
        to[(mixed ^ mixed >> 7) * 0x85ebca6bU % count] = from[thread_index()];
}

// Blocks that overlap cannot all keep their stamps. Large ones get one in each 4 KiB.
inline __device__ uint32_t stamp_stride(uint32_t bytes)
{
    return bytes >= 65536 ? 256 : 1;
}

inline __device__ void stamp(void *block, uint32_t bytes, uint32_t owner)
{
    for (uint32_t part = 0; block != nullptr && part < bytes / 16; part += stamp_stride(bytes))
        static_cast<ulonglong2 *>(block)[part] = {uint64_t(owner) << 32 | part, ~uint64_t(owner)};
}

inline __device__ bool is_stamped(const void *block, uint32_t bytes, uint32_t owner)
{
    bool intact = block != nullptr;
    for (uint32_t part = 0; intact && part < bytes / 16; part += stamp_stride(bytes)) {
        const volatile ulonglong2 &seen = static_cast<const volatile ulonglong2 *>(block)[part];
        intact = (seen.x == (uint64_t(owner) << 32 | part)) & (seen.y == ~uint64_t(owner));
    }
    return intact;
}

static __global__ void stamp_each(void **blocks, uint32_t size, uint32_t count)
{
    if (thread_index() < count)
        stamp(blocks[thread_index()], size_for(size, thread_index()), thread_index());
}

static __global__ void check_each(void **blocks, uint32_t size, uint32_t count, uint32_t *faults)
{
    if (thread_index() < count &&
        !is_stamped(blocks[thread_index()], size_for(size, thread_index()), thread_index()))
        atomicAdd(faults, 1);
}

inline void check_blocks(void **blocks, uint32_t size, uint32_t count)
{
    const device_array<uint32_t> faults(1);
    stamp_each<<<grid_for(count), block_threads>>>(blocks, size, count);
    check_each<<<grid_for(count), block_threads>>>(blocks, size, count, faults.get());
    if (faults.read() != 0)
        stop("a block was NULL, or overlapped another");
}

// Asking for a kernel's attributes also loads it, which keeps that out of the first round.
template <class Kernel> int registers_of(Kernel kernel)
{
    cudaFuncAttributes attributes;
    must(cudaFuncGetAttributes(&attributes, kernel));
    return attributes.numRegs;
}

// The median of the warm rounds, and the first round.
inline cell rates(const std::vector<double> &seconds, double calls)
{
    const double first = calls / seconds.front() / 1e9;
    if (seconds.size() == 1)
        return {first, figure(first)};
    const double warm = calls / median({seconds.begin() + 1, seconds.end()}) / 1e9;
    return {warm, figure(warm) + " (" + figure(first) + ")"};
}

struct both_ways {
    cell allocating, releasing;
};

template <class Allocator> both_ways measure_rounds(workload work)
{
    const uint32_t grid = grid_for(work.calls * (work.one_in_a_warp ? 32 : 1));
    Allocator allocator;
    allocator.create(heap_bytes);
    const device_array<void *> blocks(work.calls), shuffled(work.calls);
    std::vector<double> allocating, releasing;
    registers_of(allocate_each<Allocator>);
    registers_of(release_each<Allocator>);
    for (int round = 0; round <= Allocator::warm_rounds; round++) {
        allocating.push_back(seconds_on_device(
            [&] { allocate_each<<<grid, block_threads>>>(allocator, blocks.get(), work); }));
        check_blocks(blocks.get(), work.size, work.calls);
        if (work.shuffled)
            shuffle<<<grid_for(work.calls), block_threads>>>(shuffled.get(), blocks.get(),
                                                             work.calls);
        void **order = work.shuffled ? shuffled.get() : blocks.get();
        releasing.push_back(seconds_on_device(
            [&] { release_each<<<grid, block_threads>>>(allocator, order, work); }));
        allocator.after_round();
    }
    allocator.destroy();
    return {rates(allocating, work.calls),
            Allocator::frees ? rates(releasing, work.calls) : cell{0, "no free"}};
}

// Each thread allocates until it is refused.
template <class Allocator>
__global__ void fill(Allocator allocator, void **blocks, uint32_t size, uint32_t *count,
                     unsigned long long *asked)
{
    unsigned long long mine = 0;
    for (uint32_t number = scramble(thread_index());; number++) {
        void *block = allocator.allocate(size_for(size, number));
        if (block == nullptr)
            break;
        blocks[atomicAdd(count, 1)] = block;
        mine += size_for(size, number);
    }
    atomicAdd(asked, mine);
}

// A heap that has been filled, and is emptied at the end.
template <class Allocator> struct full_heap {
    Allocator allocator;
    device_array<void *> blocks;
    uint32_t count;
    double share;

    full_heap(size_t bytes, uint32_t size) : blocks(bytes / 64)
    {
        const device_array<uint32_t> counter(1);
        const device_array<unsigned long long> asked(1);
        allocator.create(bytes);
        fill<<<grid_for(Allocator::threads), block_threads>>>(allocator, blocks.get(), size,
                                                              counter.get(), asked.get());
        count = counter.read();
        share = double(asked.read()) / double(bytes);
        check_blocks(blocks.get(), size == MIXED ? 16 : size, count);
    }
    full_heap(const full_heap &) = delete;
    full_heap &operator=(const full_heap &) = delete;
    ~full_heap()
    {
        release_each<<<grid_for(count), block_threads>>>(allocator, blocks.get(),
                                                         {0, count, false, false});
        allocator.destroy();
    }
};

#endif
