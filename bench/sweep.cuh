// Turnover at many heap sizes, numbers of threads and block sizes, in new heaps and in worn ones.
#ifndef BENCH_SWEEP_CUH
#define BENCH_SWEEP_CUH

#include "cliffs.cuh"

inline std::string size_label(size_t bytes)
{
    if (bytes >= mebibyte)
        return std::to_string(bytes / mebibyte) + " MiB";
    return bytes >= kibibyte ? std::to_string(bytes / kibibyte) + " KiB" : std::to_string(bytes);
}

// It leaves out work whose largest blocks could take more than `room` at once.
template <class Allocator>
void sweep_heap(table &results, const Allocator *allocator, const std::string &label, size_t room)
{
    const uint32_t rounds = 8;
    for (const uint32_t threads : {1U, 32U, 1024U, 16384U}) {
        for (const size_t most :
             {size_t(64), 2 * kibibyte, 32 * kibibyte, mebibyte, 16 * mebibyte}) {
            if (threads * most > room)
                continue;
            const turnover work = {threads, uint32_t(most), rounds};
            results.add(label + ", " + std::to_string(threads) + " x up to " + size_label(most),
                        allocator != nullptr ? time_turnover(*allocator, work).as_cell()
                                             : not_run());
        }
    }
}

// A worn heap was filled to three quarters with 4,096 blocks, of which half were freed at random.
template <class Allocator> void measure_sweep(table &results)
{
    const uint32_t wearing_blocks = 4096;
    results.begin_column(Allocator::name());
    for (const size_t bytes :
         {mebibyte, 8 * mebibyte, 32 * mebibyte, 256 * mebibyte, 4 * gibibyte}) {
        const std::string fresh = size_label(bytes), worn = fresh + " worn";
        if (bytes < Allocator::least_heap_bytes) {
            sweep_heap<Allocator>(results, nullptr, fresh, bytes / 2);
            sweep_heap<Allocator>(results, nullptr, worn, bytes / 8);
            continue;
        }
        Allocator allocator;
        allocator.create(bytes);
        sweep_heap(results, &allocator, fresh, bytes / 2);
        {
            const holding<Allocator> wear(allocator, wearing_blocks,
                                          bytes / 4 * 3 / wearing_blocks);
            wear.release(50);
            sweep_heap(results, &allocator, worn, bytes / 8);
        }
        allocator.destroy();
    }
}

#endif
