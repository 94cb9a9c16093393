// Measures the heap beside CUDA's malloc and a bump pointer. docs/benchmark.md has the method.
#include "allocators.cuh"

#include <string>

namespace
{

constexpr uint32_t block_threads = 256;
constexpr uint32_t mixed = 0;
constexpr uint32_t churn_rounds = 16;
constexpr size_t heap_bytes = size_t(8) << 30;

__device__ uint32_t thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ uint32_t size_for(uint32_t size, uint32_t index)
{
    return size != mixed ? size : (scramble(index) % 256 + 1) * 16;
}

template <class Allocator>
__global__ void allocate_each(Allocator allocator, void **blocks, uint32_t size)
{
    blocks[thread_index()] = allocator.allocate(size_for(size, thread_index()));
}

template <class Allocator> __global__ void release_each(Allocator allocator, void **blocks)
{
    allocator.release(blocks[thread_index()]);
}

// Blocks that overlap cannot all keep their stamps.
__device__ void stamp(void *block, uint32_t bytes, uint32_t owner)
{
    for (uint32_t part = 0; block != nullptr && part < bytes / 16; part++)
        static_cast<ulonglong2 *>(block)[part] = {uint64_t(owner) << 32 | part, ~uint64_t(owner)};
}

__device__ bool is_stamped(const void *block, uint32_t bytes, uint32_t owner)
{
    bool intact = block != nullptr;
    for (uint32_t part = 0; intact && part < bytes / 16; part++) {
        const volatile ulonglong2 &seen = static_cast<const volatile ulonglong2 *>(block)[part];
        intact = (seen.x == (uint64_t(owner) << 32 | part)) & (seen.y == ~uint64_t(owner));
    }
    return intact;
}

__global__ void stamp_each(void **blocks, uint32_t size, uint32_t count)
{
    if (thread_index() < count)
        stamp(blocks[thread_index()], size_for(size, thread_index()), thread_index());
}

__global__ void check_each(void **blocks, uint32_t size, uint32_t count, uint32_t *faults)
{
    if (thread_index() < count &&
        !is_stamped(blocks[thread_index()], size_for(size, thread_index()), thread_index()))
        atomicAdd(faults, 1);
}

// The timed rounds stamp 16 bytes of each block, and one more round stamps all of it.
template <class Allocator> __global__ void churn(Allocator allocator, bool whole, uint32_t *faults)
{
    for (uint32_t round = 0; round < churn_rounds; round++) {
        const uint32_t owner = thread_index() * churn_rounds + round;
        const uint32_t bytes = (scramble(owner) % 16 + 1) * 16;
        void *block = allocator.allocate(bytes);
        stamp(block, whole ? bytes : 16, owner);
        if (!is_stamped(block, whole ? bytes : 16, owner))
            atomicAdd(faults, 1);
        allocator.release(block);
    }
}

template <class Allocator> __global__ void fill(Allocator allocator, void **blocks, uint32_t *count)
{
    while (void *block = allocator.allocate(64))
        blocks[atomicAdd(count, 1)] = block;
}

uint32_t grid_for(uint32_t threads)
{
    return (threads + block_threads - 1) / block_threads;
}

void check_blocks(void **blocks, uint32_t size, uint32_t count)
{
    const device_array<uint32_t> faults(1);
    stamp_each<<<grid_for(count), block_threads>>>(blocks, size, count);
    check_each<<<grid_for(count), block_threads>>>(blocks, size, count, faults.get());
    if (faults.read() != 0)
        stop("a block was NULL, or overlapped another");
}

std::string figure(double value, const char *format = "%.3g")
{
    char text[32];
    std::snprintf(text, sizeof text, format, value);
    return text;
}

// The median of the warm rounds, then the first round in brackets.
std::string rates(const std::vector<double> &seconds, double calls)
{
    std::string first = figure(calls / seconds.front() / 1e9);
    if (seconds.size() == 1)
        return first;
    return figure(calls / median({seconds.begin() + 1, seconds.end()}) / 1e9) + " (" + first + ")";
}

// Asking for a kernel's attributes also loads it, which keeps that out of the first round.
template <class Kernel> int registers_of(Kernel kernel)
{
    cudaFuncAttributes attributes;
    must(cudaFuncGetAttributes(&attributes, kernel));
    return attributes.numRegs;
}

template <class Allocator> std::pair<std::string, std::string> measure_size(uint32_t size)
{
    const uint32_t grid = grid_for(Allocator::threads);
    const device_array<void *> blocks(Allocator::threads);
    std::vector<double> allocating, releasing;
    Allocator allocator;
    allocator.create(heap_bytes);
    registers_of(allocate_each<Allocator>);
    registers_of(release_each<Allocator>);
    for (int round = 0; round <= Allocator::warm_rounds; round++) {
        allocating.push_back(seconds_on_device(
            [&] { allocate_each<<<grid, block_threads>>>(allocator, blocks.get(), size); }));
        check_blocks(blocks.get(), size, Allocator::threads);
        releasing.push_back(seconds_on_device(
            [&] { release_each<<<grid, block_threads>>>(allocator, blocks.get()); }));
        allocator.after_round();
    }
    allocator.destroy();
    return {rates(allocating, Allocator::threads),
            Allocator::frees ? rates(releasing, Allocator::threads) : "no free"};
}

template <class Allocator> std::string measure_churn()
{
    const uint32_t grid = grid_for(Allocator::threads);
    const device_array<uint32_t> faults(1);
    std::vector<double> seconds;
    Allocator allocator;
    allocator.create(heap_bytes);
    registers_of(churn<Allocator>);
    for (int round = 0; round <= Allocator::warm_rounds; round++) {
        seconds.push_back(seconds_on_device(
            [&] { churn<<<grid, block_threads>>>(allocator, false, faults.get()); }));
        allocator.after_round();
    }
    churn<<<grid, block_threads>>>(allocator, true, faults.get());
    if (faults.read() != 0)
        stop("a block was NULL, or changed while it was live");
    allocator.destroy();
    return rates(seconds, double(Allocator::threads) * churn_rounds);
}

template <class Allocator> std::string measure_fill(size_t bytes)
{
    if (!Allocator::fills)
        return "not run";
    const device_array<void *> blocks(bytes / 64);
    const device_array<uint32_t> count(1);
    Allocator allocator;
    allocator.create(bytes);
    fill<<<grid_for(Allocator::threads), block_threads>>>(allocator, blocks.get(), count.get());
    const uint32_t filled = count.read();
    check_blocks(blocks.get(), 64, filled);
    release_each<<<grid_for(filled), block_threads>>>(allocator, blocks.get());
    allocator.destroy();
    return figure(100.0 * filled * 64 / double(bytes), "%.2f%%");
}

using table = std::vector<std::vector<std::string>>;

template <class Allocator> void add_column(table &rows)
{
    size_t next = 0;
    const auto add = [&](const std::string &label, const std::string &cell) {
        if (next == rows.size())
            rows.push_back({label});
        rows[next++].push_back(cell);
    };
    add("", Allocator::name());
    std::vector<std::pair<std::string, std::string>> frees;
    for (const uint32_t size : {16U, 64U, 512U, 4096U, mixed}) {
        const std::string label = size == mixed ? "mixed" : std::to_string(size);
        const auto measured = measure_size<Allocator>(size);
        add("malloc " + label, measured.first);
        frees.emplace_back("free " + label, measured.second);
    }
    for (const auto &row : frees)
        add(row.first, row.second);
    add("churn", measure_churn<Allocator>());
    add("fill, 256 MiB", measure_fill<Allocator>(size_t(256) << 20));
    add("fill, 2 GiB", measure_fill<Allocator>(size_t(2) << 30));
    add("registers", std::to_string(registers_of(allocate_each<Allocator>)));
}

} // namespace

int main()
{
    if (!announce_gpu())
        return 0;
    table rows;
    add_column<cuddev_allocator>(rows);
    add_column<cuda_allocator>(rows);
    add_column<bump_allocator>(rows);

    std::puts("10^9 calls a second (first round on a fresh heap in brackets)\n");
    rows.insert(rows.begin() + 1, std::vector<std::string>(rows[0].size(), std::string(13, '-')));
    for (const auto &row : rows) {
        for (const std::string &cell : row)
            std::printf("| %-13s ", cell.c_str());
        std::puts("|");
    }
    std::puts("\nEvery block's contents were checked.");
    return 0;
}
