// The heap on a GPU: the device API under contention, and the host calls that need a device.
#include "../support/gpu-test.cuh"
#include "../support/heap-checks.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace
{

constexpr size_t mebibyte = size_t(1) << 20;
constexpr uint32_t block_threads = 256;

__device__ uint32_t thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Lines of heap-checks.h are reported negated.
__device__ void report(int line)
{
    if (line != 0)
        atomicExch(&failed_line, -line);
}

__global__ void edge_cases(cuddev_heap *heap, size_t capacity)
{
    report(check_edge_cases(heap, capacity));
}

__global__ void whole_heap(cuddev_heap *heap, size_t capacity)
{
    report(check_whole_heap_is_one_block(heap, capacity));
}

void expect_empty(const test_heap &heap)
{
    CHECK_KERNELS();
    const cuddev_heap_stats stats = heap.stats();
    CHECK(stats.live_blocks == 0 && stats.used_bytes == 0);
    CHECK(stats.largest_free_bytes == stats.capacity_bytes);
    whole_heap<<<1, 1>>>(heap.get(), stats.capacity_bytes);
    CHECK_KERNELS();
}

struct workload {
    uint32_t threads;
    uint32_t size_bits;
    bool may_fail;
};

// Each launch hands every block to another thread. Neighbouring lanes alternate between two heaps.
__global__ void random_steps(cuddev_heap *even, cuddev_heap *odd, held_block *held, workload load,
                             uint32_t launch)
{
    const uint32_t slot = (thread_index() + launch * 7919) % load.threads;
    uint64_t random = uint64_t(launch) << 32 | slot;
    for (uint32_t steps = next_random(&random) % 12; steps != 0; steps--)
        report(random_step(slot % 2 == 0 ? even : odd, &held[slot], &random, load.size_bits,
                           load.may_fail));
}

__global__ void release_all(cuddev_heap *even, cuddev_heap *odd, held_block *held)
{
    report(release_held(thread_index() % 2 == 0 ? even : odd, &held[thread_index()]));
}

void stress(const test_heap &even, const test_heap &odd, workload load)
{
    const uint32_t grid = load.threads / block_threads;
    const device_vector<held_block> held(load.threads);
    for (uint32_t launch = 0; launch < 4; launch++)
        random_steps<<<grid, block_threads>>>(even.get(), odd.get(), held.data(), load, launch);
    CHECK_KERNELS();

    const std::vector<held_block> blocks = held.read();
    const size_t live = size_t(std::count_if(blocks.begin(), blocks.end(),
                                             [](const held_block &each) { return each.block; }));
    CHECK(live != 0);
    CHECK(even.stats().live_blocks + (&even == &odd ? 0 : odd.stats().live_blocks) == live);
    release_all<<<grid, block_threads>>>(even.get(), odd.get(), held.data());
    expect_empty(even);
    expect_empty(odd);
}

void stress(size_t heap_bytes, workload load)
{
    need_free_memory(heap_bytes + 64 * mebibyte);
    const test_heap heap(heap_bytes);
    stress(heap, heap, load);
}

void edge_cases_hold_at_every_heap_size()
{
    for (const size_t bytes : {mebibyte, 5 * mebibyte + 12345, 64 * mebibyte, 700 * mebibyte}) {
        const test_heap heap(bytes);
        CHECK(heap.stats().capacity_bytes > bytes / 100 * (bytes < 8 * mebibyte ? 96 : 99));
        edge_cases<<<1, 1>>>(heap.get(), heap.stats().capacity_bytes);
        expect_empty(heap);
    }
}

void small_blocks_survive_divergent_threads()
{
    stress(512 * mebibyte, {1U << 18, 11, false});
}

void large_blocks_survive_divergent_threads()
{
    stress(4096 * mebibyte, {1U << 12, 22, false});
}

void a_full_heap_refuses_and_recovers()
{
    stress(mebibyte, {1U << 16, 14, true});
    stress(160 * mebibyte, {1U << 16, 18, true});
}

void one_warp_can_use_two_heaps()
{
    const test_heap small(16 * mebibyte), large(256 * mebibyte);
    stress(small, large, {1U << 14, 10, false});
}

void a_heap_can_pass_64_gibibytes()
{
    stress(size_t(66) << 30, {1U << 13, 25, false});
}

// Each thread allocates until it is refused, and chains its blocks through their first bytes.
__global__ void fill(cuddev_heap *heap, size_t bytes, void **chains)
{
    while (void *block = cuddev_malloc(heap, bytes)) {
        *static_cast<void **>(block) = chains[thread_index()];
        chains[thread_index()] = block;
    }
}

__global__ void thin_out(cuddev_heap *heap, void **chains, uint32_t percent_kept)
{
    uint64_t random = thread_index();
    for (void **link = &chains[thread_index()]; *link != nullptr;) {
        void **block = static_cast<void **>(*link);
        if (next_random(&random) % 100 < percent_kept) {
            link = block;
        } else {
            *link = *block;
            cuddev_free(heap, block);
        }
    }
}

void memory_moves_between_size_classes()
{
    const uint32_t grid = 512;
    const test_heap heap(256 * mebibyte);
    const device_vector<void *> chains(size_t(grid) * block_threads);
    for (const size_t bytes : {64, 4096, 16, 65536, 48, 1 << 18, 1280, 1 << 20, 1 << 22}) {
        fill<<<grid, block_threads>>>(heap.get(), bytes, chains.data());
        CHECK_KERNELS();
        const cuddev_heap_stats full = heap.stats();
        CHECK(full.used_bytes == full.live_blocks * bytes);
        CHECK(full.used_bytes > full.capacity_bytes / 100 * 98);
        thin_out<<<grid, block_threads>>>(heap.get(), chains.data(), 0);
    }
    expect_empty(heap);
}

void scattered_free_slots_are_reused()
{
    const uint32_t grid = 512;
    const test_heap heap(256 * mebibyte);
    const device_vector<void *> chains(size_t(grid) * block_threads);
    fill<<<grid, block_threads>>>(heap.get(), 64, chains.data());
    const size_t full = heap.stats().live_blocks;
    for (const uint32_t percent_kept : {1, 50, 99}) {
        thin_out<<<grid, block_threads>>>(heap.get(), chains.data(), percent_kept);
        CHECK(heap.stats().live_blocks < full / 1000 * (percent_kept * 10 + 5));
        fill<<<grid, block_threads>>>(heap.get(), 64, chains.data());
        CHECK(heap.stats().live_blocks >= full - full / 10000);
    }
    thin_out<<<grid, block_threads>>>(heap.get(), chains.data(), 0);
    expect_empty(heap);
}

// The sizes are `least` times 1 to `kinds`, and the lanes of a warp may ask together or alone.
struct burst {
    size_t least;
    uint32_t kinds, spacing;

    __host__ __device__ size_t bytes_for(uint32_t index) const
    {
        return least * (index * 0x9e3779b1U / 65536 % kinds + 1);
    }
};

__global__ void allocate_burst(cuddev_heap *heap, held_block *held, uint32_t count, burst kind)
{
    const uint32_t index = thread_index() / kind.spacing;
    if (thread_index() % kind.spacing != 0 || index >= count)
        return;
    held_block &mine = held[index];
    mine.bytes = kind.bytes_for(index);
    mine.owner = index;
    mine.block = cuddev_malloc(heap, mine.bytes);
    DEVICE_CHECK(mine.block != nullptr);
    if (mine.block != nullptr)
        stamp(mine.block, mine.bytes, mine.owner);
}

__global__ void release_shuffled(cuddev_heap *heap, held_block *held, uint32_t count)
{
    const uint64_t large_prime = 2147483647;
    if (thread_index() < count)
        report(release_held(heap, &held[thread_index() * large_prime % count]));
}

// Each burst asks for 40% of the heap, which rounding to classes makes at most half.
void a_heap_under_half_full_never_refuses()
{
    const size_t page = 65536;
    const burst bursts[] = {{16, 1, 1},    {4096, 1, 1},  {16, 256, 1},      {64, 1, 32},
                            {page, 1, 1},  {48, 1, 1},    {page, 16, 1},     {512, 1, 1},
                            {16, 256, 32}, {page, 40, 1}, {11 * page, 1, 1}, {64 * page, 1, 1}};
    for (const size_t bytes : {32 * mebibyte, 200 * mebibyte, 1024 * mebibyte}) {
        const test_heap heap(bytes);
        const device_vector<held_block> held(bytes / 40 + 1);
        for (const burst kind : bursts) {
            uint32_t count = 0;
            for (size_t asked = 0; (asked += kind.bytes_for(count)) <= bytes / 10 * 4;)
                count++;
            allocate_burst<<<count * kind.spacing / block_threads + 1, block_threads>>>(
                heap.get(), held.data(), count, kind);
            CHECK_KERNELS();
            CHECK(heap.stats().live_blocks == count);
            release_shuffled<<<count / block_threads + 1, block_threads>>>(heap.get(), held.data(),
                                                                           count);
        }
        expect_empty(heap);
    }
}

__global__ void release_most(cuddev_heap *heap, held_block *held, uint32_t kept_one_in)
{
    if (thread_index() % kept_one_in != 0)
        report(release_held(heap, &held[thread_index()]));
}

void short_runs_leave_the_top_of_the_heap_whole()
{
    const size_t page = 65536, pages = 16384;
    const uint32_t pinning = 3072;
    const device_vector<held_block> held(pages);
    for (const size_t length : {1, 2, 4}) {
        const test_heap heap(pages * page);
        allocate_burst<<<pinning / block_threads, block_threads>>>(heap.get(), held.data(), pinning,
                                                                   {page, 1, 1});
        release_most<<<pinning / block_threads, block_threads>>>(heap.get(), held.data(), 64);
        const uint32_t count = uint32_t(pages / 10 * 4 / length);
        allocate_burst<<<count / block_threads + 1, block_threads>>>(heap.get(), held.data(), count,
                                                                     {length * page, 1, 1});
        CHECK_KERNELS();
        CHECK(heap.stats().largest_free_bytes > pages / 10 * 4 * page);
    }
}

__global__ void allocate_stamped(cuddev_heap *heap, void **blocks, size_t bytes)
{
    void *block = blocks[thread_index()] = cuddev_malloc(heap, bytes);
    DEVICE_CHECK(block != nullptr);
    if (block != nullptr)
        stamp(block, bytes, 0);
}

void the_host_can_copy_a_block()
{
    const test_heap heap(mebibyte);
    const device_vector<void *> blocks(1);
    allocate_stamped<<<1, 1>>>(heap.get(), blocks.data(), 100);
    unsigned char copy[100];
    CHECK_CUDA(cudaMemcpy(copy, blocks.read()[0], sizeof copy, cudaMemcpyDeviceToHost));
    for (size_t offset = 0; offset < sizeof copy; offset++)
        CHECK(copy[offset] == offset / 4);
    CHECK(heap.stats().used_bytes == 112);
}

void reset_is_ordered_on_its_stream_and_can_be_captured()
{
    const test_heap heap(8 * mebibyte);
    const device_vector<void *> blocks(1024);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK_OK(cuddev_heap_reset(heap.get(), stream));
    allocate_stamped<<<4, block_threads, 0, stream>>>(heap.get(), blocks.data(), 5000);
    CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
    CHECK_CUDA(cudaGraphInstantiate(&runnable, graph, 0));
    for (int round = 0; round < 3; round++)
        CHECK_CUDA(cudaGraphLaunch(runnable, stream));

    cuddev_heap_stats stats;
    CHECK_OK(cuddev_heap_get_stats(heap.get(), &stats, stream));
    CHECK(stats.live_blocks == 1024);
    CHECK_OK(cuddev_heap_reset(heap.get(), stream));
    expect_empty(heap);
    CHECK_CUDA(cudaGraphExecDestroy(runnable));
    CHECK_CUDA(cudaGraphDestroy(graph));
    CHECK_CUDA(cudaStreamDestroy(stream));
}

void a_heap_stays_inside_the_callers_memory()
{
    const size_t margin = 4099, bytes = 3 * mebibyte + 7;
    const device_vector<unsigned char> memory(std::vector<unsigned char>(bytes + 2 * margin, 0xa5));
    {
        const test_heap heap(memory.data() + margin, bytes);
        stress(heap, heap, {1U << 13, 15, true});
    }
    const std::vector<unsigned char> after = memory.read();
    CHECK(size_t(std::count(after.begin(), after.begin() + margin, 0xa5)) == margin);
    CHECK(size_t(std::count(after.end() - margin, after.end(), 0xa5)) == margin);
}

void a_heap_can_lie_in_managed_memory()
{
    void *memory = nullptr;
    CHECK_CUDA(cudaMallocManaged(&memory, 8 * mebibyte));
    const std::unique_ptr<void, cudaError_t (*)(void *)> owner(memory, cudaFree);
    const test_heap heap(memory, 8 * mebibyte);
    stress(heap, heap, {1U << 10, 10, false});
}

void a_heap_keeps_its_device()
{
    int devices = 0, current = -1;
    CHECK_CUDA(cudaGetDeviceCount(&devices));
    if (devices < 2)
        throw skipped{"it needs two GPUs"};
    CHECK_CUDA(cudaSetDevice(1));
    const test_heap heap(16 * mebibyte);
    stress(heap, heap, {1U << 12, 10, false});
    CHECK_CUDA(cudaSetDevice(0));
    CHECK_OK(cuddev_heap_reset(heap.get(), nullptr));
    CHECK(heap.stats().live_blocks == 0);
    CHECK_CUDA(cudaGetDevice(&current));
    CHECK(current == 0);
}

__global__ void fill_mixed(cuddev_heap *heap, unsigned long long *asked)
{
    uint64_t random = thread_index();
    for (size_t bytes;
         cuddev_malloc(heap, bytes = (next_random(&random) % 256 + 1) * size_t(16)) != nullptr;)
        atomicAdd(asked, bytes);
}

void mixed_sizes_fill_the_heap()
{
    const test_heap heap(1024 * mebibyte);
    const device_vector<unsigned long long> asked(1);
    fill_mixed<<<1024, block_threads>>>(heap.get(), asked.data());
    CHECK_KERNELS();
    CHECK(asked.read()[0] > 1024 * mebibyte / 100 * 85);
}

// Four streams work at once, and each round hands their blocks to the next. SOAK_OPERATIONS sets
// the length.
__global__ void soak_steps(cuddev_heap *heap, held_block *held, workload load, uint32_t steps,
                           uint32_t round)
{
    const uint32_t slot = (thread_index() + round * 7919) % load.threads;
    uint64_t random = (uint64_t(round) << 8 | load.size_bits) << 24 | slot;
    held_block mine = held[slot];
    for (uint32_t step = 0; step < steps; step++)
        report(random_step(heap, &mine, &random, load.size_bits, load.may_fail));
    held[slot] = mine;
}

void a_soak_loses_nothing()
{
    const char *setting = std::getenv("SOAK_OPERATIONS");
    const double wanted = setting != nullptr ? std::strtod(setting, nullptr) : 1e8;
    const workload loads[] = {
        {1U << 17, 6, false}, {1U << 16, 9, false}, {1U << 13, 14, false}, {1U << 9, 22, false}};
    const uint32_t steps[] = {400, 150, 30, 4}, streams = 4, most_threads = loads[0].threads;
    need_free_memory(4200 * mebibyte);
    const test_heap heap(4096 * mebibyte);
    const device_vector<held_block> held(size_t(streams) * most_threads);
    cudaStream_t queues[streams];
    for (cudaStream_t &queue : queues)
        CHECK_CUDA(cudaStreamCreate(&queue));
    uint64_t done = 0;
    for (uint32_t round = 0; double(done) < wanted; round++) {
        for (uint32_t kind = 0; kind < streams; kind++) {
            soak_steps<<<loads[kind].threads / block_threads, block_threads, 0,
                         queues[(kind + round) % streams]>>>(
                heap.get(), held.data() + size_t(kind) * most_threads, loads[kind], steps[kind],
                round);
            done += uint64_t(loads[kind].threads) * steps[kind];
        }
        CHECK_KERNELS();
    }
    std::printf("# %.4g operations\n", double(done));
    release_all<<<streams * most_threads / block_threads, block_threads>>>(heap.get(), heap.get(),
                                                                           held.data());
    expect_empty(heap);
    for (cudaStream_t queue : queues)
        CHECK_CUDA(cudaStreamDestroy(queue));
}

void host_failures_are_named_and_harmless()
{
    const cuddev_status invalid = CUDDEV_ERROR_INVALID_ARGUMENT;
    cuddev_heap *heap = nullptr;
    std::vector<char> host(mebibyte);
    const device_vector<char> memory(mebibyte);
    CHECK(failed_with(cuddev_heap_create(&heap, CUDDEV_HEAP_MAX_BYTES), CUDDEV_ERROR_OUT_OF_MEMORY,
                      "cudaMalloc"));
    CHECK(failed_with(cuddev_heap_create_in(&heap, host.data(), mebibyte), invalid, "not device"));
    CHECK(failed_with(cuddev_heap_create_in(&heap, memory.data(), CUDDEV_HEAP_MAX_BYTES), invalid,
                      "fewer than"));
    CHECK(heap == nullptr);
    CHECK_CUDA(cudaGetLastError());
    CHECK_OK(cuddev_heap_create(&heap, mebibyte));
    CHECK_OK(cuddev_heap_destroy(heap));
    CHECK(failed_with(cuddev_heap_destroy(heap), invalid, "destroyed"));
}

} // namespace

int main(int argc, char **argv)
{
    return run_gpu_tests(argc, argv,
                         {
                             GPU_TEST(edge_cases_hold_at_every_heap_size),
                             GPU_TEST(small_blocks_survive_divergent_threads),
                             GPU_TEST(large_blocks_survive_divergent_threads),
                             GPU_TEST(a_full_heap_refuses_and_recovers),
                             GPU_TEST(one_warp_can_use_two_heaps),
                             GPU_TEST(a_heap_can_pass_64_gibibytes),
                             GPU_TEST(memory_moves_between_size_classes),
                             GPU_TEST(scattered_free_slots_are_reused),
                             GPU_TEST(a_heap_under_half_full_never_refuses),
                             GPU_TEST(short_runs_leave_the_top_of_the_heap_whole),
                             GPU_TEST(mixed_sizes_fill_the_heap),
                             GPU_TEST(a_soak_loses_nothing),
                             GPU_TEST(the_host_can_copy_a_block),
                             GPU_TEST(reset_is_ordered_on_its_stream_and_can_be_captured),
                             GPU_TEST(a_heap_stays_inside_the_callers_memory),
                             GPU_TEST(a_heap_can_lie_in_managed_memory),
                             GPU_TEST(a_heap_keeps_its_device),
                             GPU_TEST(host_failures_are_named_and_harmless),
                         });
}
