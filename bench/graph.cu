// Builds adjacency lists as the first example does, beside the way that needs no heap.
//
// CUDA's malloc takes very long, so it gets only the smallest graph without --with-cuda-malloc.
#include "allocators.cuh"
#include "blocks.cuh"

#ifdef PEER
#include PEER
#endif

namespace
{

struct edge {
    uint32_t from, to;
};

struct link_node {
    link_node *next;
    uint32_t to;
};

struct vertex {
    link_node *incoming;
    uint32_t *neighbours;
    uint32_t degree;
};

// The degree falls with the square root of the rank: a power law with exponent 3.
__global__ void make_edges(edge *edges, uint32_t edge_count, unsigned long long *sums,
                           uint32_t vertex_count)
{
    if (thread_index() >= edge_count)
        return;
    const double share = scramble(thread_index()) / 4294967296.0;
    const edge made = {uint32_t(share * share * vertex_count),
                       scramble(~thread_index()) % vertex_count};
    edges[thread_index()] = made;
    atomicAdd(&sums[made.from], scramble(made.to) + 1ULL);
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the vertices keep the blocks.
template <class Allocator>
__global__ void link_edges(Allocator allocator, const edge *edges, uint32_t edge_count,
                           vertex *vertices)
{
    if (thread_index() >= edge_count)
        return;
    auto *node = static_cast<link_node *>(allocator.allocate(sizeof(link_node)));
    if (node == nullptr)
        return;
    const edge mine = edges[thread_index()];
    auto *head = reinterpret_cast<unsigned long long *>(&vertices[mine.from].incoming);
    const unsigned long long before = atomicExch(head, reinterpret_cast<unsigned long long>(node));
    *node = {reinterpret_cast<link_node *>(before), mine.to}; // NOLINT(performance-no-int-to-ptr)
}

template <class Allocator> __global__ void pack_lists(Allocator allocator, vertex *vertices)
{
    vertex self = vertices[thread_index()];
    for (uint32_t bytes = 0; self.incoming != nullptr;) {
        if (self.degree * sizeof(uint32_t) == bytes) {
            const uint32_t held = bytes;
            bytes = bytes == 0 ? 16 : bytes * 2;
            self.neighbours =
                static_cast<uint32_t *>(grow(allocator, self.neighbours, held, bytes));
            if (self.neighbours == nullptr)
                return;
        }
        link_node *node = self.incoming;
        self.neighbours[self.degree++] = node->to;
        self.incoming = node->next;
        allocator.release(node);
    }
    vertices[thread_index()] = self;
}
// NOLINTEND(clang-analyzer-unix.Malloc)

__global__ void count_degrees(const edge *edges, uint32_t edge_count, vertex *vertices)
{
    if (thread_index() < edge_count)
        atomicAdd(&vertices[edges[thread_index()].from].degree, 1);
}

// The order of the lists does not matter, so an addition for each vertex stands in for a scan.
__global__ void place_lists(vertex *vertices, uint32_t *all, uint32_t *used)
{
    vertex &self = vertices[thread_index()];
    self.neighbours = all + atomicAdd(used, self.degree);
    self.degree = 0;
}

__global__ void fill_lists(const edge *edges, uint32_t edge_count, vertex *vertices)
{
    if (thread_index() >= edge_count)
        return;
    const edge mine = edges[thread_index()];
    vertices[mine.from].neighbours[atomicAdd(&vertices[mine.from].degree, 1)] = mine.to;
}

__global__ void check_lists(const vertex *vertices, const unsigned long long *sums,
                            uint32_t *faults)
{
    const vertex self = vertices[thread_index()];
    unsigned long long sum = 0;
    for (uint32_t index = 0; index < self.degree; index++)
        sum += scramble(self.neighbours[index]) + 1ULL;
    if (sum != sums[thread_index()])
        atomicAdd(faults, 1);
}

template <class Allocator>
__global__ void release_lists(Allocator allocator, const vertex *vertices)
{
    allocator.release(vertices[thread_index()].neighbours);
}

struct graph {
    const uint32_t edge_count, vertex_count;
    device_array<edge> edges{edge_count};
    device_array<unsigned long long> sums{vertex_count};

    template <class First, class Second>
    void measure(const char *name, const vertex *vertices, const First &first,
                 const Second &second) const
    {
        const device_array<uint32_t> faults(1);
        const double one = seconds_on_device(first) * 1000;
        std::printf("| %u | %s | %.2f |", edge_count, name, one);
        std::fflush(stdout);
        const double two = seconds_on_device(second) * 1000;
        check_lists<<<grid_for(vertex_count), block_threads>>>(vertices, sums.get(), faults.get());
        if (faults.read() != 0)
            stop("a list is wrong");
        std::printf(" %.2f | %.2f |\n", two, one + two);
        std::fflush(stdout);
    }

    template <class Allocator> void measure_with() const
    {
        const device_array<vertex> vertices(vertex_count);
        Allocator allocator;
        allocator.create(2 * heap_bytes);
        registers_of(link_edges<Allocator>);
        registers_of(pack_lists<Allocator>);
        measure(
            Allocator::name(), vertices.get(),
            [&] {
                link_edges<<<grid_for(edge_count), block_threads>>>(allocator, edges.get(),
                                                                    edge_count, vertices.get());
            },
            [&] {
                pack_lists<<<grid_for(vertex_count), block_threads>>>(allocator, vertices.get());
            });
        release_lists<<<grid_for(vertex_count), block_threads>>>(allocator, vertices.get());
        allocator.destroy();
    }

    void measure_two_passes() const
    {
        const device_array<vertex> vertices(vertex_count);
        const device_array<uint32_t> all(edge_count), used(1);
        registers_of(count_degrees);
        registers_of(place_lists);
        registers_of(fill_lists);
        measure(
            "Count, then fill", vertices.get(),
            [&] {
                count_degrees<<<grid_for(edge_count), block_threads>>>(edges.get(), edge_count,
                                                                       vertices.get());
                place_lists<<<grid_for(vertex_count), block_threads>>>(vertices.get(), all.get(),
                                                                       used.get());
            },
            [&] {
                fill_lists<<<grid_for(edge_count), block_threads>>>(edges.get(), edge_count,
                                                                    vertices.get());
            });
    }
};

// About 24 edges to each vertex, and 10^8 edges when `halvings` is 0.
void measure_graph(uint32_t halvings, bool with_cuda_malloc)
{
    const graph input{100000000U >> halvings, 1U << 22 >> halvings};
    make_edges<<<grid_for(input.edge_count), block_threads>>>(input.edges.get(), input.edge_count,
                                                              input.sums.get(), input.vertex_count);
    input.measure_with<cuddev_allocator>();
    input.measure_two_passes();
#ifdef PEER
    input.measure_with<peer_allocator>();
#endif
    if (with_cuda_malloc)
        input.measure_with<cuda_allocator>();
}

} // namespace

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && std::string(argv[1]) != "--with-cuda-malloc"))
        stop("the only option is --with-cuda-malloc");
    if (!announce_gpu())
        return 0;
    std::puts(
        "Milliseconds\n\n| Edges | | First pass | Second pass | Both |\n|---|---|---|---|---|");
    cuda_allocator().create(2 * heap_bytes);
    measure_graph(10, true);
    measure_graph(6, argc == 2);
    measure_graph(0, argc == 2);
}
