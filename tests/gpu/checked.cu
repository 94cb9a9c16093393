// Checked mode on a GPU, and what the host is told.
#include "../support/gpu-test.cuh"
#include "../support/heap-checks.h"

namespace
{

constexpr size_t heap_bytes = size_t(128) << 20;

cuddev_heap_report report_of(const test_heap &heap, cuddev_status expected)
{
    cuddev_heap_report report = {};
    CHECK_KERNELS();
    CHECK(cuddev_heap_check(heap.get(), &report, nullptr) == expected);
    return report;
}

__global__ void misuse(cuddev_heap *heap, cuddev_heap_fault fault, uint32_t way, size_t bytes,
                       void **pointer)
{
    if (blockIdx.x == 1 && blockIdx.y == 1 && threadIdx.x == 37)
        commit_fault(heap, fault, way, bytes, pointer);
}

void each_fault_is_named_with_its_thread()
{
    const char *const words[] = {"", "freed twice; thread 37 of block 4", "not a block",
                                 "past its end"};
    const test_heap heap(heap_bytes, checked_mode());
    const device_vector<void *> pointer(1);
    for (const cuddev_heap_fault fault :
         {CUDDEV_FAULT_DOUBLE_FREE, CUDDEV_FAULT_FOREIGN_POINTER, CUDDEV_FAULT_OVERRUN}) {
        for (const size_t bytes : {0, 1, 16, 100, 4096, 65536, 3000001}) {
            for (uint32_t way = 0; way < WAYS_TO_FAULT; way++) {
                misuse<<<dim3(3, 2), 64>>>(heap.get(), fault, way, bytes, pointer.data());
                const cuddev_heap_report report = report_of(heap, CUDDEV_ERROR_HEAP_FAULT);
                CHECK(failed_with(cuddev_heap_check(heap.get(), nullptr, nullptr),
                                  CUDDEV_ERROR_HEAP_FAULT, words[fault]));
                CHECK(report.faults == 1 && report.first_fault == fault &&
                      report.fault_pointer == pointer.read()[0]);
                CHECK(report.fault_thread_block == 4 && report.fault_thread == 37 &&
                      report.leaked_blocks == 0);
                CHECK_OK(cuddev_heap_reset(heap.get(), nullptr));
            }
        }
    }
    CHECK(report_of(heap, CUDDEV_OK).first_fault == CUDDEV_FAULT_NONE);
}

__global__ void leak(cuddev_heap *heap, char **blocks)
{
    blocks[threadIdx.x] = static_cast<char *>(cuddev_malloc(heap, size_t(threadIdx.x) * 1001));
}

void leaks_are_listed_and_their_ends_checked()
{
    const test_heap heap(heap_bytes, checked_mode());
    const device_vector<char *> blocks(100);
    leak<<<1, 100>>>(heap.get(), blocks.data());
    cuddev_heap_report report = report_of(heap, CUDDEV_OK);
    CHECK(report.leaked_blocks == 100 && report.leaked_bytes == size_t(4950) * 1001);
    for (int index = 0; index < CUDDEV_LISTED_LEAKS; index++) {
        CHECK(blocks.read().at(report.leaks[index].bytes / 1001) == report.leaks[index].block);
        CHECK(index == 0 || report.leaks[index - 1].block < report.leaks[index].block);
    }
    CHECK_CUDA(cudaMemset(blocks.read()[2], 0, 2003));
    report = report_of(heap, CUDDEV_ERROR_HEAP_FAULT);
    CHECK(report.faults == 1 && report.first_fault == CUDDEV_FAULT_OVERRUN);
    CHECK(report.fault_pointer == blocks.read()[2] && report.fault_thread == -1);
}

__global__ void all_free_one(cuddev_heap *heap, char **blocks)
{
    cuddev_free(heap, blocks[0]);
}

void of_many_frees_at_once_one_counts()
{
    const test_heap heap(heap_bytes, checked_mode());
    const device_vector<char *> blocks(1);
    leak<<<1, 1>>>(heap.get(), blocks.data());
    all_free_one<<<100, 100>>>(heap.get(), blocks.data());
    const cuddev_heap_report report = report_of(heap, CUDDEV_ERROR_HEAP_FAULT);
    CHECK(report.faults == 9999 && report.first_fault == CUDDEV_FAULT_DOUBLE_FREE);
    CHECK(heap.stats().largest_free_bytes == heap.stats().capacity_bytes);
}

__global__ void behave(cuddev_heap *heap)
{
    uint64_t random = blockIdx.x * blockDim.x + threadIdx.x;
    held_block held = {};
    for (int step = 0; step < 40; step++)
        DEVICE_CHECK(random_step(heap, &held, &random, 17, true) == 0);
    DEVICE_CHECK(release_held(heap, &held) == 0);
    if (random % 1024 == 0)
        DEVICE_CHECK(check_impossible_requests(heap) == 0);
}

void sound_use_is_no_fault()
{
    const test_heap heap(heap_bytes, checked_mode());
    behave<<<64, 256>>>(heap.get());
    CHECK(report_of(heap, CUDDEV_OK).leaked_blocks == 0);
    CHECK(heap.stats().live_blocks == 0);
}

void only_a_checked_heap_can_be_checked()
{
    const device_vector<char> memory(CUDDEV_HEAP_MIN_BYTES + 1);
    const test_heap plain(heap_bytes);
    CHECK(failed_with(cuddev_heap_check(plain.get(), nullptr, nullptr),
                      CUDDEV_ERROR_INVALID_ARGUMENT, "not made by"));
    cuddev_heap *inside = nullptr;
    CHECK_OK(cuddev_heap_create_checked(&inside, memory.data() + 1, CUDDEV_HEAP_MIN_BYTES));
    behave<<<1, 64>>>(inside);
    CHECK_KERNELS();
    CHECK_OK(cuddev_heap_check(inside, nullptr, nullptr));
    CHECK_OK(cuddev_heap_destroy(inside));
}

} // namespace

int main(int argc, char **argv)
{
    return run_gpu_tests(argc, argv,
                         {
                             GPU_TEST(each_fault_is_named_with_its_thread),
                             GPU_TEST(leaks_are_listed_and_their_ends_checked),
                             GPU_TEST(of_many_frees_at_once_one_counts),
                             GPU_TEST(sound_use_is_no_fault),
                             GPU_TEST(only_a_checked_heap_can_be_checked),
                         });
}
