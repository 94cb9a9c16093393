// Measures the heap beside its peers. docs/benchmark.md has the method, and adapter.cuh adds peers.
//
//     heap [--chart=FILE.svg] [ALLOCATOR...]
#include "allocators.cuh"
#include "irregular.cuh"
#include "regular.cuh"

#ifdef PEER
#include PEER
#endif

namespace
{

struct run {
    std::vector<std::string> chosen;
    bool irregular;
    table results;

    template <class Allocator> void measure()
    {
        if (!chosen.empty() && std::count(chosen.begin(), chosen.end(), Allocator::name()) == 0)
            return;
        if (!irregular)
            measure_regular<Allocator>(results);
        else if constexpr (Allocator::takes_irregular_work)
            measure_irregular<Allocator>(results);
    }

    void measure_all()
    {
        measure<cuddev_allocator>();
        measure<checked_allocator>();
        measure<cuda_allocator>();
        measure<bump_allocator>();
#ifdef PEER
        measure<peer_allocator>();
#endif
        results.print();
    }
};

} // namespace

int main(int argc, char **argv)
{
    const std::string option = "--chart=";
    std::vector<std::string> chosen(argv + 1, argv + argc);
    const bool draws = argc > 1 && chosen.front().rfind(option, 0) == 0;
    chosen.erase(chosen.begin(), chosen.begin() + draws);
    if (!announce_gpu())
        return 0;
    std::puts("10^9 calls a second (first round in brackets)\n");
    run regular = {chosen, false, {}};
    regular.measure_all();
    if (draws) {
        cudaDeviceProp properties;
        must(cudaGetDeviceProperties(&properties, 0));
        std::FILE *chart = std::fopen(argv[1] + option.size(), "w");
        if (chart != nullptr)
            regular.results.draw(chart, std::string("Billions of calls a second, on an ") +
                                            properties.name);
        if (chart == nullptr || std::fclose(chart) != 0)
            stop("the chart cannot be written");
    }
    run{chosen, true, {}}.measure_all();
    std::puts("Every block's contents were checked.");
}
