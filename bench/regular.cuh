// The workloads that allocators are usually compared on.
#ifndef BENCH_REGULAR_CUH
#define BENCH_REGULAR_CUH

#include "blocks.cuh"

constexpr uint32_t churn_rounds = 16;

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

template <class Allocator> cell measure_churn()
{
    const uint32_t grid = grid_for(Allocator::threads);
    Allocator allocator;
    allocator.create(heap_bytes);
    const device_array<uint32_t> faults(1);
    std::vector<double> seconds;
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

template <class Allocator> cell measure_fill(size_t bytes, uint32_t size)
{
    if (!Allocator::fills)
        return not_run();
    return {0, figure(100 * full_heap<Allocator>(bytes, size).share, "%.2f%%")};
}

template <class Allocator> void measure_regular(table &results)
{
    std::vector<std::pair<std::string, cell>> frees;
    results.begin_column(Allocator::name());
    for (const uint32_t size : {16U, 64U, 512U, 4096U, uint32_t(MIXED)}) {
        const std::string label = size == MIXED ? "mixed" : std::to_string(size);
        const both_ways measured =
            measure_rounds<Allocator>({size, Allocator::threads, false, false});
        results.add("malloc " + label, measured.allocating);
        frees.emplace_back("free " + label, measured.releasing);
    }
    for (const auto &row : frees)
        results.add(row.first, row.second);
    results.add("churn", measure_churn<Allocator>());
    results.add("fill 64, 256 MiB", measure_fill<Allocator>(256 * mebibyte, 64));
    results.add("fill 64, 2 GiB", measure_fill<Allocator>(2048 * mebibyte, 64));
    results.add("fill mixed, 2 GiB", measure_fill<Allocator>(2048 * mebibyte, MIXED));
    results.add("registers", {0, std::to_string(registers_of(allocate_each<Allocator>))});
}

#endif
