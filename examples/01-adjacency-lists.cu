// Builds a graph's adjacency lists in one pass over its edges, with no degree known in advance.
// Then it packs each list into an array of its own, and checks the arrays against the CPU.
//
//     nvcc 01-adjacency-lists.cu $(pkg-config --cflags --libs libcuddev) -o adjacency-lists
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cuddev.h>
#include <random>
#include <vector>

struct edge {
    unsigned from, to;
};

struct link_node {
    link_node *next;
    unsigned to;
};

struct vertex {
    link_node *incoming; // while the edges arrive
    unsigned *neighbours;
    unsigned degree;
};

__device__ bool out_of_memory;

// A thread for each edge allocates a node, and pushes it onto its vertex's list.
__global__ void link_edges(cuddev_heap *heap, const edge *edges, unsigned count, vertex *vertices)
{
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count)
        return;
    auto *node = static_cast<link_node *>(cuddev_malloc(heap, sizeof(link_node)));
    if (node == nullptr) {
        out_of_memory = true;
        return;
    }
    auto *head = reinterpret_cast<unsigned long long *>(&vertices[edges[index].from].incoming);
    node->to = edges[index].to;
    const unsigned long long before = atomicExch(head, reinterpret_cast<unsigned long long>(node));
    node->next = reinterpret_cast<link_node *>(before); // NOLINT(performance-no-int-to-ptr)
}

// A thread for each vertex grows an array, and frees nodes that another kernel allocated.
__global__ void pack_lists(cuddev_heap *heap, vertex *vertices, unsigned count)
{
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count)
        return;
    vertex &self = vertices[index];
    for (unsigned capacity = 0; self.incoming != nullptr;) {
        if (self.degree == capacity) {
            capacity = capacity == 0 ? 4 : capacity * 2;
            void *grown = cuddev_realloc(heap, self.neighbours, capacity * sizeof(unsigned));
            if (grown == nullptr) {
                out_of_memory = true;
                return;
            }
            self.neighbours = static_cast<unsigned *>(grown);
        }
        link_node *node = self.incoming;
        self.neighbours[self.degree++] = node->to;
        self.incoming = node->next;
        cuddev_free(heap, node);
    }
}

static void require(bool holds, const char *message)
{
    if (!holds) {
        std::fprintf(stderr, "adjacency-lists: %s\n", message);
        std::exit(1);
    }
}

static void require(cudaError_t result)
{
    require(result == cudaSuccess, cudaGetErrorString(result));
}

// Blocks are ordinary device memory, so cudaMemcpy can read them.
static bool matches(const vertex &built, std::vector<unsigned> expected)
{
    std::vector<unsigned> found(built.degree);
    require(cudaMemcpy(found.data(), built.neighbours, found.size() * sizeof(unsigned),
                       cudaMemcpyDeviceToHost));
    std::sort(found.begin(), found.end());
    std::sort(expected.begin(), expected.end());
    return found == expected;
}

int main()
{
    const unsigned vertex_count = 50000, edge_count = 2000000, threads = 256;

    cuddev_heap *heap = nullptr;
    const cuddev_status status = cuddev_heap_create(&heap, 256 << 20);
    if (status == CUDDEV_ERROR_NO_DRIVER || status == CUDDEV_ERROR_NO_DEVICE) {
        std::printf("No kernel ran, because there is no usable GPU.\n%s\n", cuddev_last_error());
        return 0;
    }
    require(status == CUDDEV_OK, cuddev_last_error());

    // A few vertices get most of the edges, as in real graphs.
    std::mt19937 random;
    std::vector<edge> edges(edge_count);
    std::vector<std::vector<unsigned>> expected(vertex_count);
    for (edge &each : edges) {
        const double share = std::generate_canonical<double, 32>(random);
        each = {unsigned(share * share * share * vertex_count), unsigned(random() % vertex_count)};
        expected[each.from].push_back(each.to);
    }

    edge *device_edges = nullptr;
    vertex *device_vertices = nullptr;
    std::vector<vertex> vertices(vertex_count);
    require(cudaMalloc(&device_edges, edge_count * sizeof(edge)));
    require(cudaMalloc(&device_vertices, vertex_count * sizeof(vertex)));
    require(cudaMemcpy(device_edges, edges.data(), edge_count * sizeof(edge), cudaMemcpyDefault));
    require(cudaMemset(device_vertices, 0, vertex_count * sizeof(vertex)));

    link_edges<<<edge_count / threads + 1, threads>>>(heap, device_edges, edge_count,
                                                      device_vertices);
    pack_lists<<<vertex_count / threads + 1, threads>>>(heap, device_vertices, vertex_count);
    require(cudaGetLastError());

    bool failed = false;
    require(cudaMemcpyFromSymbol(&failed, out_of_memory, sizeof failed));
    require(!failed, "the heap is too small");
    require(cudaMemcpy(vertices.data(), device_vertices, vertex_count * sizeof(vertex),
                       cudaMemcpyDefault));
    unsigned longest = 0;
    for (unsigned index = 0; index < vertex_count; index++) {
        require(matches(vertices[index], expected[index]), "a list differs from the CPU's");
        longest = std::max(longest, vertices[index].degree);
    }

    cuddev_heap_stats stats;
    require(cuddev_heap_get_stats(heap, &stats, nullptr) == CUDDEV_OK, cuddev_last_error());
    std::printf("Built %u adjacency lists from %u edges on the GPU. The longest has %u entries.\n",
                vertex_count, edge_count, longest);
    std::printf("The heap holds %zu blocks in %.1f MiB. Every list matches the CPU's.\n",
                stats.live_blocks, double(stats.used_bytes) / (1 << 20));

    require(cudaFree(device_edges));
    require(cudaFree(device_vertices));
    require(cuddev_heap_destroy(heap) == CUDDEV_OK, cuddev_last_error());
    return 0;
}
