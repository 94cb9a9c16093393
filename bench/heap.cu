// Measures the heap beside its peers. docs/benchmark.md has the method, and adapter.cuh adds peers.
//
//     heap [--chart=FILE.svg] [TABLE...] [ALLOCATOR...]
//
// The tables are regular, irregular, cliffs and sweep.
#include "allocators.cuh"
#include "irregular.cuh"
#include "regular.cuh"
#include "sweep.cuh"

#ifdef PEER
#include PEER
#endif

namespace
{

using words = std::vector<std::string>;

bool is_chosen(const words &chosen, const std::string &name)
{
    return chosen.empty() || std::count(chosen.begin(), chosen.end(), name) != 0;
}

struct run {
    std::string kind;
    words allocators;
    table results;

    template <class Allocator> void measure()
    {
        if (!is_chosen(allocators, Allocator::name()))
            return;
        if (kind == "regular")
            measure_regular<Allocator>(results);
        if constexpr (Allocator::takes_irregular_work) {
            if (kind == "irregular")
                measure_irregular<Allocator>(results);
            else if (kind == "cliffs")
                measure_cliffs<Allocator>(results);
            else if (kind == "sweep")
                measure_sweep<Allocator>(results);
        }
    }

    void measure_all()
    {
        measure<cuddev_allocator>();
        measure<on_demand_allocator>();
        measure<unsized_allocator>();
        measure<checked_allocator>();
        measure<cuda_allocator>();
        measure<bump_allocator>();
#ifdef PEER
        measure<peer_allocator>();
#endif
        const bool has_rates = kind == "regular" || kind == "irregular";
        std::puts(has_rates ? "10^9 calls a second (first round in brackets)\n" : "Milliseconds\n");
        results.print();
    }
};

void draw_chart(const table &results, const std::string &path)
{
    cudaDeviceProp properties;
    must(cudaGetDeviceProperties(&properties, 0));
    std::FILE *chart = std::fopen(path.c_str(), "w");
    if (chart != nullptr)
        results.draw(chart, std::string("Billions of calls a second, on an ") + properties.name);
    if (chart == nullptr || std::fclose(chart) != 0)
        stop("the chart cannot be written");
}

} // namespace

int main(int argc, char **argv)
{
    const std::string chart_option = "--chart=";
    const words all_kinds = {"regular", "irregular", "cliffs", "sweep"};
    words kinds, allocators;
    std::string chart;
    for (const std::string &argument : words(argv + 1, argv + argc)) {
        if (argument.rfind(chart_option, 0) == 0)
            chart = argument.substr(chart_option.size());
        else
            (is_chosen(all_kinds, argument) ? kinds : allocators).push_back(argument);
    }
    if (!announce_gpu())
        return 0;
    for (const std::string &kind : all_kinds) {
        if (!is_chosen(kinds, kind))
            continue;
        run one = {kind, allocators, {}};
        one.measure_all();
        if (kind == "regular" && !chart.empty())
            draw_chart(one.results, chart);
    }
    std::puts("Every block's contents were checked.");
}
