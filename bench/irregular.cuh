// Workloads that are less kind than the usual ones, to show any cliff.
#ifndef BENCH_IRREGULAR_CUH
#define BENCH_IRREGULAR_CUH

#include "adapter.cuh"
#include "blocks.cuh"

constexpr uint32_t doublings = 9;

template <class Allocator> __global__ void grow_vectors(Allocator allocator, uint32_t *faults)
{
    void *block = nullptr;
    for (uint32_t held = 0, bytes = 16; bytes < 16 << doublings; held = bytes, bytes *= 2) {
        block = grow(allocator, block, held, bytes);
        if (held == 0)
            stamp(block, 16, thread_index());
    }
    if (!is_stamped(block, 16, thread_index()))
        atomicAdd(faults, 1);
    allocator.release(block);
}

template <class Allocator> cell measure_vectors()
{
    const uint32_t threads = Allocator::threads / 8;
    Allocator allocator;
    allocator.create(heap_bytes);
    const device_array<uint32_t> faults(1);
    std::vector<double> seconds(Allocator::warm_rounds + 1);
    registers_of(grow_vectors<Allocator>);
    for (double &each : seconds)
        each = seconds_on_device(
            [&] { grow_vectors<<<grid_for(threads), block_threads>>>(allocator, faults.get()); });
    if (faults.read() != 0)
        stop("a vector could not grow, or lost its contents");
    allocator.destroy();
    return rates(seconds, double(threads) * doublings);
}

template <class Allocator>
__global__ void release_at_random(Allocator allocator, void **blocks, uint32_t count,
                                  uint32_t percent)
{
    if (thread_index() < count && scramble(thread_index()) % 100 < percent) {
        allocator.release(blocks[thread_index()]);
        blocks[thread_index()] = nullptr;
    }
}

// Times half as many threads as usual in a heap whose only room is scattered, or that has none.
template <class Allocator> cell measure_crowded(uint32_t percent_freed, uint32_t size)
{
    if (!Allocator::fills)
        return not_run();
    const workload work = {size, Allocator::threads / 2, false, false};
    const device_array<void *> blocks(work.calls);
    const full_heap<Allocator> heap(2048 * mebibyte, 64);
    release_at_random<<<grid_for(heap.count), block_threads>>>(heap.allocator, heap.blocks.get(),
                                                               heap.count, percent_freed);
    std::vector<double> seconds(Allocator::warm_rounds + 1);
    for (double &each : seconds) {
        each = seconds_on_device([&] {
            allocate_each<<<grid_for(work.calls), block_threads>>>(heap.allocator, blocks.get(),
                                                                   work);
        });
        if (percent_freed != 0)
            check_blocks(blocks.get(), size, work.calls);
        release_each<<<grid_for(work.calls), block_threads>>>(heap.allocator, blocks.get(), work);
    }
    return percent_freed != 0 ? rates(seconds, work.calls)
                              : cell{0, figure(median(seconds) * 1000) + " ms"};
}

template <class Allocator> void measure_irregular(table &results)
{
    const uint32_t threads = Allocator::threads;
    const auto add = [&](const std::string &label, workload work) {
        const both_ways measured = measure_rounds<Allocator>(work);
        if (!work.shuffled)
            results.add(label + ": malloc", measured.allocating);
        results.add(label + ": free", measured.releasing);
    };
    results.begin_column(Allocator::name());
    add("Shuffled, 64", {64, threads, false, true});
    add("Shuffled, mixed", {MIXED, threads, false, true});
    add("One thread of each warp, 64", {64, threads, true, false});
    add("Another size in each lane", {BY_LANE, threads, false, false});
    add("10 times the threads, 64", {64, 10 * threads, false, false});
    results.add("Vectors that grow: realloc", measure_vectors<Allocator>());
    results.add("95% full, 64: malloc", measure_crowded<Allocator>(5, 64));
    results.add("99% freed at random, 64: malloc", measure_crowded<Allocator>(99, 64));
    results.add("Full, 64: all are refused in", measure_crowded<Allocator>(0, 64));
    results.add("Full, mixed: all are refused in", measure_crowded<Allocator>(0, MIXED));
    // They take half the heap, or less for an allocator that gets fewer threads.
    for (const uint32_t kibibytes : {64, 1024, 4096, 32768, 262144})
        add(kibibytes < 1024 ? "64 KiB" : std::to_string(kibibytes / 1024) + " MiB",
            {kibibytes * 1024, 4 * threads / kibibytes, false, false});
}

#endif
