// Heaps that are small, old or crowded, and single threads with much to do.
#ifndef BENCH_CLIFFS_CUH
#define BENCH_CLIFFS_CUH

#include "adapter.cuh"
#include "blocks.cuh"

constexpr size_t kibibyte = 1024;
constexpr size_t gibibyte = 1024 * mebibyte;

struct outcome {
    double seconds;
    uint32_t refusals;

    cell as_cell() const
    {
        const std::string time = figure(seconds * 1000, seconds < 1 ? "%.3g" : "%.0f");
        return {0, refusals == 0 ? time : time + " (" + std::to_string(refusals) + " refused)"};
    }
};

// Threads that each allocate 8 to `most_bytes`, touch the block and free it, round after round.
struct turnover {
    uint32_t threads, most_bytes, rounds;
};

enum { REFUSALS, DAMAGED, COUNTERS };

template <class Allocator>
__global__ void turn_over(Allocator allocator, turnover work, uint32_t *counters)
{
    for (uint32_t round = 0; round < work.rounds && thread_index() < work.threads; round++) {
        const uint32_t owner = thread_index() * work.rounds + round;
        auto *block = static_cast<volatile uint32_t *>(
            allocator.allocate(8 + scramble(owner) % (work.most_bytes - 7)));
        if (block == nullptr) {
            atomicAdd(&counters[REFUSALS], 1);
            continue;
        }
        *block = owner;
        if (*block != owner)
            atomicAdd(&counters[DAMAGED], 1);
        allocator.release(const_cast<uint32_t *>(block));
    }
}

// The median of three runs, or the only one.
template <class Allocator> outcome time_turnover(const Allocator &allocator, turnover work)
{
    const device_array<uint32_t> counters(COUNTERS);
    std::vector<double> seconds(Allocator::warm_rounds == 0 ? 1 : 3);
    registers_of(turn_over<Allocator>);
    for (double &each : seconds)
        each = seconds_on_device([&] {
            turn_over<<<grid_for(work.threads), block_threads>>>(allocator, work, counters.get());
        });
    if (counters.read(DAMAGED) != 0)
        stop("a block changed while it was live");
    return {median(seconds), counters.read(REFUSALS) / uint32_t(seconds.size())};
}

template <class Allocator> cell measure_turnover(size_t bytes, turnover work)
{
    if (bytes < Allocator::least_heap_bytes)
        return not_run();
    Allocator allocator;
    allocator.create(bytes);
    const outcome measured = time_turnover(allocator, work);
    allocator.destroy();
    return measured.as_cell();
}

template <class Allocator>
__global__ void allocate_same(Allocator allocator, void **blocks, uint32_t count, size_t bytes,
                              uint32_t *refusals)
{
    if (thread_index() >= count)
        return;
    blocks[thread_index()] = allocator.allocate(bytes);
    if (blocks[thread_index()] == nullptr)
        atomicAdd(refusals, 1);
}

template <class Allocator>
__global__ void release_share(Allocator allocator, void **blocks, uint32_t count, uint32_t percent)
{
    if (thread_index() >= count || scramble(thread_index()) % 100 >= percent)
        return;
    if (blocks[thread_index()] != nullptr)
        allocator.release(blocks[thread_index()]);
    blocks[thread_index()] = nullptr;
}

// Blocks of one size, which are allocated when it is made and freed when it ends.
template <class Allocator> class holding
{
  public:
    // Some allocators are very slow to refuse, so this one asks in batches, until one is refused.
    holding(const Allocator &allocator, uint32_t count, size_t bytes, uint32_t batch)
        : allocator(allocator), count(count), blocks(count)
    {
        const device_array<uint32_t> refusals(1);
        for (uint32_t first = 0; first + batch <= count && refusals.read() == 0; first += batch)
            allocate_same<<<grid_for(batch), block_threads>>>(allocator, blocks.get() + first,
                                                              batch, bytes, refusals.get());
    }
    holding(const Allocator &allocator, uint32_t count, size_t bytes)
        : allocator(allocator), count(count), blocks(count)
    {
        const device_array<uint32_t> refusals(1);
        registers_of(allocate_same<Allocator>);
        made.seconds = seconds_on_device([&] {
            allocate_same<<<grid_for(count), block_threads>>>(allocator, blocks.get(), count, bytes,
                                                              refusals.get());
        });
        made.refusals = refusals.read();
    }
    holding(const holding &) = delete;
    holding &operator=(const holding &) = delete;
    ~holding()
    {
        release(100);
    }
    void release(uint32_t percent) const
    {
        release_share<<<grid_for(count), block_threads>>>(allocator, blocks.get(), count, percent);
    }
    outcome making() const
    {
        return made;
    }

  private:
    Allocator allocator;
    uint32_t count;
    device_array<void *> blocks;
    outcome made = {};
};

template <class Allocator> void measure_holes(table &results)
{
    const size_t bytes = 32 * gibibyte, page = 64 * kibibyte;
    cell crowd = not_run(), alone = not_run();
    if (free_device_bytes() > bytes + gibibyte) {
        Allocator allocator;
        allocator.create(bytes);
        {
            const holding<Allocator> pages(allocator, uint32_t(bytes / page), page, 512);
            pages.release(50);
            crowd = holding<Allocator>(allocator, 1024, 8 * page).making().as_cell();
            alone = holding<Allocator>(allocator, 1, 4 * mebibyte).making().as_cell();
        }
        allocator.destroy();
    }
    results.add("32 GiB of 64 KiB blocks, half freed: 1,024 threads ask for 512 KiB", crowd);
    results.add("One thread asks for 4 MiB there", alone);
}

template <class Allocator> cell measure_nearly_full()
{
    if (!Allocator::fills)
        return not_run();
    const size_t bytes = 256 * mebibyte, block_bytes = 64;
    const uint32_t count = uint32_t(bytes / block_bytes);
    Allocator allocator;
    allocator.create(bytes);
    outcome measured = {};
    {
        const holding<Allocator> filling(allocator, count, block_bytes, 4096);
        filling.release(5);
        measured = holding<Allocator>(allocator, count / 64, block_bytes).making();
    }
    allocator.destroy();
    return measured.as_cell();
}

constexpr size_t long_block_bytes = 16 * mebibyte;

template <class Allocator> __global__ void allocate_zeroed(Allocator allocator, void **block)
{
    *block = zeroed(allocator, long_block_bytes);
}

template <class Allocator> __global__ void double_block(Allocator allocator, void **block)
{
    if (*block != nullptr)
        *block = grow(allocator, *block, long_block_bytes, 2 * long_block_bytes);
}

template <class Allocator> void measure_long_blocks(table &results)
{
    Allocator allocator;
    allocator.create(gibibyte);
    {
        const device_array<void *> block(1);
        registers_of(allocate_zeroed<Allocator>);
        registers_of(double_block<Allocator>);
        const double zeroing =
            seconds_on_device([&] { allocate_zeroed<<<1, 1>>>(allocator, block.get()); });
        const void *before = block.read();
        const holding<Allocator> neighbour(allocator, 1, long_block_bytes);
        const double moving =
            seconds_on_device([&] { double_block<<<1, 1>>>(allocator, block.get()); });
        const bool moved = block.read() != nullptr && block.read() != before;
        results.add("One thread: a realloc that moves 16 MiB",
                    moved ? outcome{moving, 0}.as_cell() : cell{0, "did not move"});
        results.add("One thread: a calloc of 16 MiB",
                    outcome{zeroing, before == nullptr}.as_cell());
        release_share<<<1, 1>>>(allocator, block.get(), 1, 100);
    }
    allocator.destroy();
}

template <class Allocator> void measure_cliffs(table &results)
{
    results.begin_column(Allocator::name());
    results.add("4,096 threads, 50 rounds of up to 32 KiB, in 256 MiB",
                measure_turnover<Allocator>(256 * mebibyte, {4096, 32 * kibibyte, 50}));
    results.add("256 threads, 50 rounds of up to 2 KiB, in 1 MiB",
                measure_turnover<Allocator>(mebibyte, {256, 2 * kibibyte, 50}));
    measure_long_blocks<Allocator>(results);
    results.add("256 MiB of 64-byte blocks, 5% freed: 65,536 threads ask for one",
                measure_nearly_full<Allocator>());
    measure_holes<Allocator>(results);
}

#endif
