// Heaps that grow and are trimmed.
#include "../support/growth.cuh"

#include <algorithm>
#include <cstring>
#include <thread>

namespace
{

__global__ void whole_heap(cuddev_heap *heap, size_t capacity, int *line)
{
    *line = check_whole_heap_is_one_block(heap, capacity);
}

void expect_one_free_stretch(const test_heap &heap, size_t capacity)
{
    const cuddev_heap_stats stats = heap.stats();
    CHECK(stats.capacity_bytes == capacity && stats.largest_free_bytes == capacity);
    const device_vector<int> line(1);
    whole_heap<<<1, 1>>>(heap.get(), capacity, line.data());
    report(line.read()[0]);
}

void a_heap_grows_to_its_maximum_and_no_further()
{
    const size_t maxima[] = {step, 10 * mebibyte, 30 * mebibyte, 258 * mebibyte, 3 * gibibyte};
    need_free_memory(4 * gibibyte);
    for (const size_t max_bytes : maxima) {
        const test_heap heap(mebibyte, growth{max_bytes - 1});
        expect_one_free_stretch(heap, step);
        CHECK_OK(cuddev_heap_grow(heap.get(), max_bytes / 2 + 1));
        expect_one_free_stretch(heap, max_bytes / 2 / step * step + step);
        CHECK_OK(cuddev_heap_grow(heap.get(), max_bytes));
        CHECK(failed_with(cuddev_heap_grow(heap.get(), max_bytes + 1), CUDDEV_ERROR_OUT_OF_MEMORY,
                          "maximum"));
        CHECK_OK(cuddev_heap_grow(heap.get(), 0));
        expect_one_free_stretch(heap, max_bytes);
    }
}

void a_refused_block_fits_after_growing_by_its_size()
{
    const test_heap heap(8 * mebibyte, growth{CUDDEV_HEAP_MAX_BYTES});
    CHECK(allocate(heap, 100) != nullptr && allocate(heap, 3 * mebibyte) != nullptr);
    CHECK(allocate(heap, 50 * mebibyte) == nullptr && allocate(heap, 7 * mebibyte) == nullptr);
    const cuddev_heap_stats full = heap.stats();
    CHECK(full.refused_calls == 2 && full.largest_refused_bytes == 50 * mebibyte);

    CHECK_OK(cuddev_heap_grow(heap.get(), full.capacity_bytes + full.largest_refused_bytes));
    char *block = allocate(heap, 50 * mebibyte);
    CHECK(block != nullptr);
    free_one<<<1, 1>>>(heap.get(), block);
    CHECK_OK(cuddev_heap_trim(heap.get(), 0));
    const cuddev_heap_stats trimmed = heap.stats();
    CHECK(trimmed.capacity_bytes <= 8 * mebibyte && trimmed.refused_calls == 2);
    CHECK(trimmed.peak_bytes >= 53 * mebibyte && trimmed.peak_bytes <= 58 * mebibyte);

    CHECK_OK(cuddev_heap_reset(heap.get(), nullptr));
    const cuddev_heap_stats empty = heap.stats();
    CHECK(empty.peak_bytes == 0 && empty.refused_calls == 0 && empty.largest_refused_bytes == 0);
}

void churn_and_resize(size_t max_bytes, size_t used_bytes, unsigned flags, uint32_t size_bits)
{
    const unsigned blocks = 16, threads = 128;
    const test_heap heap(step, growth{max_bytes, flags});
    const device_vector<held_block> held(size_t(blocks) * threads);
    const device_vector<int> line(1);
    size_t trimmed_bytes = 0;
    for (uint32_t round = 0; round < 12; round++) {
        CHECK_OK(cuddev_heap_grow(heap.get(), used_bytes / 12 * (round * 5 % 12 + 1)));
        take_steps<<<blocks, threads>>>(heap.get(), held.data(), size_bits, round, line.data());
        release_all_but<<<blocks, threads>>>(heap.get(), held.data(), 97, line.data());
        const cuddev_heap_stats before = heap.stats();
        CHECK_OK(cuddev_heap_trim(heap.get(), 0));
        const cuddev_heap_stats after = heap.stats();
        CHECK(after.live_blocks == before.live_blocks && after.used_bytes == before.used_bytes);
        trimmed_bytes += before.capacity_bytes - after.capacity_bytes;
    }
    release_all_but<<<blocks, threads>>>(heap.get(), held.data(), 0, line.data());
    report(line.read()[0]);
    CHECK(trimmed_bytes != 0 && heap.stats().faults == 0);
    CHECK_OK(cuddev_heap_trim(heap.get(), 0));
    CHECK(capacity_of(heap) == step);
}

void blocks_survive_growth_and_trimming()
{
    for (const unsigned flags : {0U, CUDDEV_HEAP_CHECKED}) {
        churn_and_resize(24 * mebibyte, 24 * mebibyte, flags, 13);
        churn_and_resize(600 * mebibyte, 600 * mebibyte, flags, 19);
        churn_and_resize(CUDDEV_HEAP_MAX_BYTES, 300 * mebibyte, flags, 18);
    }
}

// Other programs on the GPU would disturb this.
void the_device_gets_its_memory_back()
{
    need_free_memory(3 * gibibyte);
    const size_t slack = 64 * mebibyte, at_start = free_device_bytes();
    {
        const test_heap heap(2 * gibibyte, growth{64 * gibibyte});
        CHECK(free_device_bytes() + 2 * gibibyte <= at_start + slack);
        CHECK(allocate(heap, 16) != nullptr && allocate(heap, 4 * mebibyte) != nullptr);
        CHECK_OK(cuddev_heap_trim(heap.get(), gibibyte + 1));
        CHECK(capacity_of(heap) == gibibyte + step);
        CHECK_OK(cuddev_heap_trim(heap.get(), 0));
        CHECK(capacity_of(heap) == 3 * step);
        CHECK(free_device_bytes() + slack >= at_start);
        CHECK_OK(cuddev_heap_grow(heap.get(), gibibyte));
    }
    CHECK(free_device_bytes() + slack >= at_start);
}

void a_full_device_refuses_growth_and_allows_trimming()
{
    const test_heap heap(64 * mebibyte, growth{gibibyte, CUDDEV_HEAP_CHECKED});
    const test_stream stream, captured;
    CHECK(allocate(heap, 100) != nullptr);
    dawdle<<<1, 1, 0, stream>>>(1);
    const memory_hog most(100 * mebibyte);
    const size_t free_bytes = free_device_bytes();
    CHECK(failed_with(cuddev_heap_grow(heap.get(), gibibyte), CUDDEV_ERROR_OUT_OF_MEMORY,
                      "mapping memory"));
    CHECK(capacity_of(heap) == 64 * mebibyte && free_device_bytes() + step >= free_bytes);
    CHECK_OK(cuddev_heap_grow(heap.get(), 128 * mebibyte));

    const memory_hog rest(0);
    dawdle<<<1, 1, 0, stream>>>(200000000);
    const test_graph graph(captured, [&] { CHECK_OK(cuddev_heap_trim(heap.get(), 0)); });
    CHECK_CUDA(cudaStreamQuery(stream));
    CHECK(capacity_of(heap) == step);
    cuddev_heap_report found = {};
    CHECK_OK(cuddev_heap_check(heap.get(), &found, nullptr));
    CHECK(found.leaked_bytes == 100);
}

void the_host_can_copy_a_block_that_spans_two_growths()
{
    const test_heap heap(4 * mebibyte, growth{gibibyte});
    CHECK_OK(cuddev_heap_grow(heap.get(), 10 * mebibyte));
    const size_t bytes = 9 * mebibyte;
    char *block = allocate(heap, bytes);
    std::vector<char> sent(bytes), received(bytes);
    for (size_t offset = 0; offset < bytes; offset++)
        sent[offset] = char(offset % 251);
    CHECK_CUDA(cudaMemcpy(block, sent.data(), bytes, cudaMemcpyHostToDevice));
    CHECK_CUDA(cudaMemcpy(received.data(), block, bytes, cudaMemcpyDeviceToHost));
    CHECK(received == sent);
    CHECK_CUDA(cudaMemset(block, 7, bytes));
    CHECK_CUDA(cudaMemcpy(received.data(), block, bytes, cudaMemcpyDefault));
    CHECK(received == std::vector<char>(bytes, 7));
}

__global__ void fill(cuddev_heap *heap, size_t bytes)
{
    while (void *block = cuddev_malloc(heap, bytes))
        memset(block, 1, 16);
}

void a_captured_reset_follows_the_size()
{
    // Checked mode adds 16 bytes, and either way a block takes one page.
    const size_t page = 65536, block_bytes = page - 16;
    for (const unsigned flags : {0U, CUDDEV_HEAP_CHECKED}) {
        const test_heap heap(8 * mebibyte, growth{4 * gibibyte, flags});
        const test_stream stream;
        test_graph graph(stream, [&] {
            CHECK_OK(cuddev_heap_reset(heap.get(), stream));
            fill<<<1, 1, 0, stream>>>(heap.get(), block_bytes);
        });
        const auto expect_replay_to_fill = [&](size_t capacity) {
            graph.replay(stream, 2);
            CHECK_KERNELS();
            CHECK(heap.stats().live_blocks == capacity / page && capacity_of(heap) == capacity);
            CHECK_OK(cuddev_heap_reset(heap.get(), nullptr));
        };
        expect_replay_to_fill(8 * mebibyte);
        CHECK_OK(cuddev_heap_grow(heap.get(), 1026 * mebibyte));
        expect_replay_to_fill(1026 * mebibyte);
        CHECK(allocate(heap, 5 * mebibyte) != nullptr);
        CHECK_OK(cuddev_heap_trim(heap.get(), 20 * mebibyte));
        expect_replay_to_fill(20 * mebibyte);
    }
}

__global__ void allocate_mixed(cuddev_heap *heap)
{
    uint64_t random = blockIdx.x * blockDim.x + threadIdx.x;
    cuddev_malloc(heap, next_random(&random) % 2000 + 16);
}

void a_trimmed_heap_refuses_nothing_while_half_empty()
{
    need_free_memory(3 * gibibyte);
    for (const size_t capacity : {16 * mebibyte, 128 * mebibyte}) {
        const test_heap heap(2 * gibibyte, growth{64 * gibibyte});
        CHECK_OK(cuddev_heap_trim(heap.get(), capacity));
        allocate_mixed<<<unsigned(capacity / 2 / 1024 / 256), 256>>>(heap.get());
        const cuddev_heap_stats stats = heap.stats();
        CHECK(stats.refused_calls == 0 && stats.used_bytes > capacity / 2);
    }
}

void checked_mode_remembers_across_growth()
{
    const test_heap heap(200 * mebibyte, growth{gibibyte, CUDDEV_HEAP_CHECKED});
    char *low = allocate(heap, 40);
    char *high = allocate(heap, 3 * mebibyte);
    for (const size_t mebibytes : {202U, 204U, 900U})
        CHECK_OK(cuddev_heap_grow(heap.get(), mebibytes * mebibyte));
    cuddev_heap_report found = {};
    CHECK_OK(cuddev_heap_check(heap.get(), &found, nullptr));
    CHECK(found.leaked_blocks == 2 && found.leaks[0].block == low && found.leaks[1].block == high);

    free_one<<<1, 1>>>(heap.get(), high);
    CHECK_OK(cuddev_heap_trim(heap.get(), 0));
    free_one<<<1, 1>>>(heap.get(), high);
    CHECK(failed_with(cuddev_heap_check(heap.get(), &found, nullptr), CUDDEV_ERROR_HEAP_FAULT,
                      "freed twice"));
    CHECK(found.leaked_blocks == 1 && heap.stats().faults == 1);
}

void resizing_waits_for_streams_and_spares_captures()
{
    const test_stream busy, captured, blocking(cudaStreamDefault);
    const test_heap heap(step, growth{gibibyte});
    const test_graph graph(captured, [&] {
        const test_heap made_meanwhile(step, growth{gibibyte});
        dawdle<<<1, 1, 0, busy>>>(200000000);
        CHECK_OK(cuddev_heap_grow(heap.get(), 32 * mebibyte));
        CHECK_OK(cuddev_heap_trim(heap.get(), 16 * mebibyte));
    });
    CHECK_CUDA(cudaStreamQuery(busy));
    const test_graph other(blocking, [&] {
        CHECK(failed_with(cuddev_heap_grow(heap.get(), 64 * mebibyte),
                          CUDDEV_ERROR_INVALID_ARGUMENT, "legacy default stream"));
    });
    CHECK(graph.nodes() == 0 && other.nodes() == 0);
    expect_one_free_stretch(heap, 16 * mebibyte);
}

void host_threads_can_resize_at_once()
{
    const test_heap heap(step, growth{gibibyte});
    std::vector<std::thread> threads;
    std::vector<int> failures(4);
    threads.reserve(failures.size());
    for (int &failed : failures)
        threads.emplace_back([&] {
            for (size_t round = 1; round <= 10; round++) {
                failed += cuddev_heap_grow(heap.get(), round * 4 * step) != CUDDEV_OK;
                failed += cuddev_heap_trim(heap.get(), round * step) != CUDDEV_OK;
            }
        });
    for (std::thread &thread : threads)
        thread.join();
    CHECK(failures == std::vector<int>(failures.size()));
    expect_one_free_stretch(heap, 10 * step);
}

} // namespace

int main(int argc, char **argv)
{
    return run_gpu_tests(argc, argv,
                         {
                             GPU_TEST(a_heap_grows_to_its_maximum_and_no_further),
                             GPU_TEST(a_refused_block_fits_after_growing_by_its_size),
                             GPU_TEST(blocks_survive_growth_and_trimming),
                             GPU_TEST(the_device_gets_its_memory_back),
                             GPU_TEST(a_full_device_refuses_growth_and_allows_trimming),
                             GPU_TEST(the_host_can_copy_a_block_that_spans_two_growths),
                             GPU_TEST(a_captured_reset_follows_the_size),
                             GPU_TEST(a_trimmed_heap_refuses_nothing_while_half_empty),
                             GPU_TEST(checked_mode_remembers_across_growth),
                             GPU_TEST(resizing_waits_for_streams_and_spares_captures),
                             GPU_TEST(host_threads_can_resize_at_once),
                         });
}
