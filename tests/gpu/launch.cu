// Sort, scan and sum in both forms, against the CPU.
#include "../support/gpu-test.cuh"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>

namespace
{

constexpr size_t mebibyte = size_t(1) << 20;
constexpr auto unset = CUDDEV_ERROR_VERSION;

enum operation { SORT, SORT_PAIRS, SCAN, SUM };
enum form { FROM_HOST, IN_BLOCK_STREAM, IN_TAIL, FIRE_AND_FORGET, IN_OWN_STREAM, FORM_COUNT };

struct request {
    operation what;
    cuddev_heap *heap;
    cuddev_type type;
    void *first, *second;
    size_t count;
};

__device__ cuddev_status launch(const request &r, cuddev_status *result, cudaStream_t stream)
{
    if (r.what == SORT)
        return cuddev_launch_sort(r.heap, r.type, r.first, r.count, result, stream);
    if (r.what == SORT_PAIRS)
        return cuddev_launch_sort_pairs(r.heap, r.type, r.first, r.second, r.count, result, stream);
    return r.what == SCAN
               ? cuddev_launch_scan(r.heap, r.type, r.first, r.second, r.count, result, stream)
               : cuddev_launch_sum(r.heap, r.type, r.first, r.second, r.count, result, stream);
}

__global__ void __launch_bounds__(1024) caller(request r, form how, cuddev_status *result)
{
    cudaStream_t stream = how == IN_TAIL           ? cudaStreamTailLaunch
                          : how == FIRE_AND_FORGET ? cudaStreamFireAndForget
                                                   : nullptr;
    if (how == IN_OWN_STREAM)
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    launch(r, result, stream);
    if (how == IN_OWN_STREAM)
        cudaStreamDestroy(stream);
}

cuddev_status queue(const request &r, size_t capacity, const size_t *count, cuddev_status *result)
{
    if (r.what == SORT)
        return cuddev_sort(r.heap, r.type, r.first, capacity, count, result, nullptr);
    if (r.what == SORT_PAIRS)
        return cuddev_sort_pairs(r.heap, r.type, r.first, r.second, capacity, count, result,
                                 nullptr);
    return (r.what == SCAN ? cuddev_scan : cuddev_sum)(r.heap, r.type, r.first, r.second, capacity,
                                                       count, result, nullptr);
}

// How the work ended, or why it was not queued.
cuddev_status perform(const request &r, form how)
{
    const device_vector<cuddev_status> result(std::vector<cuddev_status>{unset});
    const device_vector<size_t> count(std::vector<size_t>{r.count});
    if (how != FROM_HOST)
        caller<<<1, 1>>>(r, how, result.data());
    else if (const cuddev_status refused = queue(r, r.count + 1, count.data(), result.data()))
        return refused;
    CHECK_KERNELS();
    return result.read()[0];
}

template <class T> bool sorts_before(T a, T b)
{
    if constexpr (std::is_floating_point_v<T>) {
        const auto side = [](T x) { return !std::isnan(x) ? 0 : std::signbit(x) ? -1 : 1; };
        if (side(a) != 0 || side(b) != 0)
            return side(a) < side(b);
    }
    return a < b;
}

template <class T> uint64_t bits_of(T value)
{
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
}

// Each array has one more element, which must stay as it is.
template <class T> std::vector<T> make_keys(size_t count)
{
    using limits = std::numeric_limits<T>;
    const T special[] = {limits::lowest(),          limits::max(),        limits::infinity(),
                         T(0) - limits::infinity(), limits::quiet_NaN(),  T(0),
                         T(T(0) * T(-1)),           limits::denorm_min(), T(-limits::quiet_NaN())};
    std::mt19937_64 random(count);
    std::vector<T> keys(count + 1);
    for (T &key : keys)
        key = random() % 4 == 0 ? special[random() % 9] : T(int64_t(random()) >> random() % 64);
    return keys;
}

template <class T>
void check_sort(const test_heap &heap, cuddev_type type, size_t count, operation what, form how)
{
    const std::vector<T> keys = make_keys<T>(count);
    std::vector<uint32_t> order(count + 1);
    std::iota(order.begin(), order.end(), 0);
    const device_vector<T> device_keys(keys);
    const device_vector<uint32_t> values(order);
    CHECK(perform({what, heap.get(), type, device_keys.data(), values.data(), count}, how) ==
          CUDDEV_OK);

    std::stable_sort(order.begin(), order.end() - 1,
                     [&](uint32_t a, uint32_t b) { return sorts_before(keys[a], keys[b]); });
    const std::vector<T> sorted = device_keys.read();
    for (size_t index = 0; index <= count; index++)
        CHECK(bits_of(sorted[index]) == bits_of(keys[order[index]]));
    CHECK(what == SORT || values.read() == order);
}

// Small whole numbers keep float sums exact in any order. Integers are large, and wrap.
template <class T, class Sum>
void check_sums(const test_heap &heap, cuddev_type type, size_t count, form how)
{
    std::mt19937_64 random(count);
    std::vector<T> input(count + 1), expected(count + 1);
    Sum total = 0;
    for (size_t index = 0; index <= count; index++) {
        input[index] = std::is_floating_point_v<T> ? T(int(random() % 9) - 4) : T(random());
        expected[index] = index < count ? T(total) : input[index];
        total += index < count ? Sum(input[index]) : 0;
    }
    const device_vector<T> data(input), sum(std::vector<T>{T(99)});
    CHECK(perform({SUM, heap.get(), type, data.data(), sum.data(), count}, how) == CUDDEV_OK);
    CHECK(sum.read()[0] == T(total));
    CHECK(perform({SCAN, heap.get(), type, data.data(), data.data(), count}, how) == CUDDEV_OK);
    CHECK(data.read() == expected);
}

template <class T, class Sum> void check_type(const test_heap &heap, cuddev_type type)
{
    unsigned turn = type;
    for (const size_t count : {0, 1, 2, 1000, 6000, 70001}) {
        for (const form how : {FROM_HOST, form(1 + turn++ % (FORM_COUNT - 1))}) {
            check_sort<T>(heap, type, count, SORT, how);
            check_sort<T>(heap, type, count, SORT_PAIRS, how);
            check_sums<T, Sum>(heap, type, count, how);
        }
    }
}

void every_type_matches_the_cpu()
{
    const test_heap heap(64 * mebibyte);
    check_type<int32_t, uint32_t>(heap, CUDDEV_I32);
    check_type<uint32_t, uint32_t>(heap, CUDDEV_U32);
    check_type<int64_t, uint64_t>(heap, CUDDEV_I64);
    check_type<uint64_t, uint64_t>(heap, CUDDEV_U64);
    check_type<float, float>(heap, CUDDEV_F32);
    check_type<double, double>(heap, CUDDEV_F64);
    CHECK(heap.stats().live_blocks == 0);
}

__global__ void each_sorts_its_own(cuddev_heap *heap, uint32_t *keys, size_t length,
                                   cuddev_status *results)
{
    const size_t thread = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    cuddev_launch_sort(heap, CUDDEV_U32, keys + thread * length, length, &results[thread],
                       cudaStreamFireAndForget);
}

// Returns how many were refused.
size_t sort_segments(unsigned threads, size_t length)
{
    const test_heap heap(2048 * mebibyte);
    std::vector<uint32_t> keys = make_keys<uint32_t>(threads * length);
    const device_vector<uint32_t> device_keys(keys);
    const device_vector<cuddev_status> results(std::vector<cuddev_status>(threads, unset));
    each_sorts_its_own<<<threads / 32, 32>>>(heap.get(), device_keys.data(), length,
                                             results.data());
    CHECK_KERNELS();

    std::vector<uint32_t> after = device_keys.read();
    const std::vector<cuddev_status> ended = results.read();
    for (size_t thread = 0; thread < threads; thread++) {
        uint32_t *expected = &keys[thread * length], *found = &after[thread * length];
        CHECK(ended[thread] == CUDDEV_OK || ended[thread] == CUDDEV_ERROR_QUEUE_FULL);
        std::sort(expected, expected + length);
        if (ended[thread] != CUDDEV_OK)
            std::sort(found, found + length);
    }
    CHECK(after == keys);
    CHECK(heap.stats().live_blocks == 0);
    return size_t(std::count(ended.begin(), ended.end(), CUDDEV_ERROR_QUEUE_FULL));
}

void many_threads_launch_at_once()
{
    CHECK(sort_segments(256, 500) == 0);
    CHECK(sort_segments(64, 20000) == 0);
}

void a_full_queue_is_reported_and_loses_nothing()
{
    CHECK(sort_segments(1U << 14, 50) != 0);
    CHECK(sort_segments(1U << 10, 20000) != 0);
}

void scratch_goes_back()
{
    const test_heap heap(mebibyte);
    const device_vector<uint32_t> keys(make_keys<uint32_t>(3000)), second(3000);
    const device_vector<cuddev_status> results(std::vector<cuddev_status>(10000, unset));
    for (size_t call = 0; call < 10000; call++) {
        const request r = {operation(call % 4), heap.get(),    CUDDEV_U32,
                           keys.data(),         second.data(), 3000};
        if (call / 4 % 2 == 0)
            CHECK_OK(queue(r, r.count, nullptr, results.data() + call));
        else
            caller<<<1, 1>>>(r, IN_BLOCK_STREAM, results.data() + call);
    }
    CHECK_KERNELS();
    CHECK(results.read() == std::vector<cuddev_status>(10000, CUDDEV_OK));
    CHECK(heap.stats().live_blocks == 0);
}

__global__ void sort_shared_memory(cuddev_heap *heap)
{
    __shared__ uint32_t keys[8];
    DEVICE_CHECK(cuddev_launch_sort(heap, CUDDEV_U32, keys, 8, nullptr, nullptr) ==
                 CUDDEV_ERROR_INVALID_ARGUMENT);
}

void failures_give_a_status_and_change_nothing()
{
    const cuddev_status invalid = CUDDEV_ERROR_INVALID_ARGUMENT;
    const test_heap heap(mebibyte);
    const std::vector<uint32_t> keys = make_keys<uint32_t>(mebibyte);
    const device_vector<uint32_t> data(keys);
    char *bytes = reinterpret_cast<char *>(data.data());
    for (const form how : {FROM_HOST, IN_BLOCK_STREAM}) {
        CHECK(perform({SORT, heap.get(), CUDDEV_U32, bytes, nullptr, mebibyte}, how) ==
              CUDDEV_ERROR_OUT_OF_MEMORY);
        CHECK(perform({SORT, heap.get(), cuddev_type(6), bytes, nullptr, 9}, how) == invalid);
        CHECK(perform({SORT, nullptr, CUDDEV_U32, bytes, nullptr, 9}, how) == invalid);
        CHECK(perform({SORT, heap.get(), CUDDEV_U32, nullptr, nullptr, 9}, how) == invalid);
        CHECK(perform({SORT, heap.get(), CUDDEV_U64, bytes + 4, nullptr, 9}, how) == invalid);
        CHECK(perform({SORT, heap.get(), CUDDEV_U64, bytes, nullptr, SIZE_MAX / 4}, how) ==
              invalid);
        for (const operation what : {SORT_PAIRS, SCAN, SUM})
            CHECK(perform({what, heap.get(), CUDDEV_U32, bytes, nullptr, 9}, how) == invalid);
    }
    sort_shared_memory<<<1, 1>>>(heap.get());
    const device_vector<size_t> count(std::vector<size_t>{10});
    const device_vector<cuddev_status> result(1);
    CHECK_OK(cuddev_sort(heap.get(), CUDDEV_U32, bytes, 9, count.data(), result.data(), nullptr));
    CHECK_KERNELS();
    CHECK(result.read()[0] == invalid);
    CHECK(data.read() == keys);
}

// The keys are a permutation of 0 to count - 1, turned round.
__global__ void visit_huge(uint32_t *keys, size_t count, int step)
{
    for (size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x; index < count;
         index += size_t(gridDim.x) * blockDim.x) {
        if (step == 0)
            keys[index] = uint32_t(count - 1 - index);
        else
            DEVICE_CHECK(keys[index] == uint32_t(step == 1 ? index : index * (index - 1) / 2));
    }
}

void counts_can_pass_two_to_the_31()
{
    const size_t count = (size_t(1) << 31) + 12345;
    need_free_memory(count * 10);
    const test_heap heap(count * 5);
    const device_vector<uint32_t> keys(count + 1), sum(1);
    visit_huge<<<4096, 256>>>(keys.data(), count, 0);
    CHECK(perform({SORT, heap.get(), CUDDEV_U32, keys.data(), nullptr, count}, IN_BLOCK_STREAM) ==
          CUDDEV_OK);
    visit_huge<<<4096, 256>>>(keys.data(), count, 1);
    CHECK(perform({SUM, heap.get(), CUDDEV_U32, keys.data(), sum.data(), count}, FROM_HOST) ==
          CUDDEV_OK);
    CHECK(sum.read()[0] == uint32_t(count * (count - 1) / 2));
    CHECK(perform({SCAN, heap.get(), CUDDEV_U32, keys.data(), keys.data(), count}, FROM_HOST) ==
          CUDDEV_OK);
    visit_huge<<<4096, 256>>>(keys.data(), count, 2);
    CHECK_KERNELS();
}

} // namespace

int main(int argc, char **argv)
{
    return run_gpu_tests(argc, argv,
                         {
                             GPU_TEST(every_type_matches_the_cpu),
                             GPU_TEST(many_threads_launch_at_once),
                             GPU_TEST(a_full_queue_is_reported_and_loses_nothing),
                             GPU_TEST(scratch_goes_back),
                             GPU_TEST(failures_give_a_status_and_change_nothing),
                             GPU_TEST(counts_can_pass_two_to_the_31),
                         });
}
