// The cases of tests/libc in kernels, in each kind of memory, and what only a GPU can show.
#include "../support/gpu-test.cuh"

#define CALL(name) cuddev_##name
#include "../libc/perform.h"

#include <algorithm>

namespace
{

enum { THREADS = 32, BATCH = 1 << 15, SKEW = 8 };

// OWN_BLOCKS are of the exact size, for compute-sanitizer to guard.
enum place { GLOBAL_MEMORY, SHARED_MEMORY, LOCAL_MEMORY, OWN_BLOCKS };

struct buffers {
    alignas(SKEW) char first[SKEW + SKEW + FIRST_BYTES];
    alignas(SKEW) char second[SKEW + SKEW + SECOND_BYTES];
};

__device__ outcome perform_in(libc_case &call, char *first, char *second)
{
    // The whole word in front keeps a block from being empty.
    first += SKEW + call.first_skew;
    second += SKEW + call.second_skew;
    memcpy(first, call.first, call.first_bytes);
    memcpy(second, call.second, call.second_bytes);
    const outcome result = perform(&call, first, second);
    memcpy(call.first, first, call.first_bytes);
    return result;
}

__global__ void perform_all(libc_case *calls, outcome *outcomes, buffers *global, uint32_t count,
                            place where)
{
    __shared__ buffers shared[THREADS];
    buffers local;
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= count)
        return;
    libc_case &call = calls[index];
    buffers *chosen = where == SHARED_MEMORY  ? &shared[threadIdx.x]
                      : where == LOCAL_MEMORY ? &local
                                              : &global[index];
    char *first = chosen->first, *second = chosen->second;
    if (where == OWN_BLOCKS) {
        first = static_cast<char *>(malloc(SKEW + call.first_skew + call.first_bytes));
        second = static_cast<char *>(malloc(SKEW + call.second_skew + call.second_bytes));
    }
    outcomes[index] = perform_in(call, first, second);
    if (where == OWN_BLOCKS) {
        free(first);
        free(second);
    }
}

void run_cases(uint32_t most, std::initializer_list<place> places)
{
    const device_vector<buffers> global(BATCH);
    const device_vector<outcome> outcomes(BATCH);
    for (const family *each = families; each->name != nullptr; each++) {
        const uint32_t total = std::min(each->cases, most);
        for (uint32_t first = 0; first < total; first += BATCH) {
            std::vector<libc_case> calls(std::min<uint32_t>(BATCH, total - first));
            const uint32_t count = uint32_t(calls.size());
            for (uint32_t index = 0; index < count; index++)
                make_case(each, first + index, &calls[index]);
            for (const place where : places) {
                const device_vector<libc_case> copies(calls);
                perform_all<<<BATCH / THREADS, THREADS>>>(copies.data(), outcomes.data(),
                                                          global.data(), count, where);
                CHECK_KERNELS();
                const std::vector<libc_case> after = copies.read();
                const std::vector<outcome> results = outcomes.read();
                for (uint32_t index = 0; index < count; index++)
                    check_that(agrees_with_glibc(&calls[index], results[index], after[index].first),
                               each->name, __LINE__);
            }
        }
    }
}

void every_case_agrees_with_glibc()
{
    run_cases(UINT32_MAX, {GLOBAL_MEMORY});
}

void shared_and_local_memory_work_too()
{
    run_cases(BATCH, {SHARED_MEMORY, LOCAL_MEMORY});
}

void blocks_of_the_exact_size_are_enough()
{
    run_cases(2048, {OWN_BLOCKS});
}

// Every float32 that is a number, and as many float64 spread over all of them.
__global__ void __launch_bounds__(1024) round_trip()
{
    char text[CUDDEV_F64_CHARS];
    for (uint32_t low = 0; low < 1 << 12; low++) {
        const uint32_t bits = (blockIdx.x * 1024 + threadIdx.x) << 12 | low;
        const uint64_t spread = bits * 0x9e3779b97f4a7c15;
        const float narrow = __uint_as_float(bits);
        const double wide = __longlong_as_double(static_cast<long long>(spread));
        float narrow_again = 0;
        double wide_again = 0;
        const char *end = cuddev_to_chars_f32(text, text + CUDDEV_F32_CHARS, narrow).end;
        DEVICE_CHECK(cuddev_from_chars_f32(text, end, &narrow_again).end == end);
        DEVICE_CHECK(isnan(narrow) ? isnan(narrow_again) : __float_as_uint(narrow_again) == bits);
        end = cuddev_to_chars_f64(text, text + sizeof text, wide).end;
        DEVICE_CHECK(cuddev_from_chars_f64(text, end, &wide_again).end == end);
        DEVICE_CHECK(isnan(wide) ? isnan(wide_again) : wide_again == wide);
    }
}

void every_float_reads_back()
{
    round_trip<<<1024, 1024>>>();
    CHECK_KERNELS();
}

__global__ void copy_again(cuddev_heap *heap, char *from_host)
{
    char *copy = cuddev_strdup(heap, from_host + threadIdx.x);
    DEVICE_CHECK(copy != nullptr && cuddev_strcmp(copy, &"from the host"[threadIdx.x]) == 0);
    DEVICE_CHECK(cuddev_strdup(nullptr, "") == nullptr);
    cuddev_free(heap, copy);
    __syncthreads();
    if (threadIdx.x == 0)
        cuddev_free(heap, from_host);
}

void strdup_works_on_both_sides()
{
    const test_heap heap(CUDDEV_HEAP_MIN_BYTES);
    char *copy = cuddev_strdup(heap.get(), "from the host");
    CHECK(copy != nullptr && heap.stats().live_blocks == 1);
    copy_again<<<1, sizeof "from the host">>>(heap.get(), copy);
    CHECK_KERNELS();
    CHECK(cuddev_strdup(heap.get(), std::string(CUDDEV_HEAP_MIN_BYTES, 'x').c_str()) == nullptr);
    CHECK(cuddev_strstr(cuddev_last_error(), "no room") != nullptr);
    CHECK(heap.stats().live_blocks == 0);
}

} // namespace

int main(int argc, char **argv)
{
    return run_gpu_tests(argc, argv,
                         {
                             GPU_TEST(every_case_agrees_with_glibc),
                             GPU_TEST(shared_and_local_memory_work_too),
                             GPU_TEST(blocks_of_the_exact_size_are_enough),
                             GPU_TEST(every_float_reads_back),
                             GPU_TEST(strdup_works_on_both_sides),
                         });
}
