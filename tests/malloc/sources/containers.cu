// cuddev/heap.hpp. C++20 makes the standard library's vector constexpr, and
// --expt-relaxed-constexpr lets kernels call it. Its try blocks would become traps, so exceptions
// are turned off.
#include "check.cuh"

#include <cuddev/heap.hpp>
#include <utility>
#include <vector>

struct alignas(128) wide {
    int value;
};

template <class T> using vector = std::vector<T, cuddev::allocator<T>>;

__global__ void use_vectors(cuddev::allocator<int> from, bool *failed)
{
    const int count = 1 + threadIdx.x;
    vector<int> numbers(from);
    vector<wide> wides(from);
    for (int index = 0; index < count; index++) {
        numbers.push_back(index);
        wides.push_back({index});
    }
    const vector<int> copy = numbers;
    const vector<int> moved = std::move(numbers);
    int sum = 0;
    for (int index = 0; index < count; index++)
        sum += copy[index] + moved[index] + wides[index].value;
    if (sum != 3 * count * (count - 1) / 2 || !cuddev_heap_owns(from.get(), copy.data()) ||
        size_t(wides.data()) % alignof(wide) != 0)
        *failed = true;
}

struct first_base {
    long padding[3];
    __device__ virtual ~first_base()
    {
    }
};

struct second_base {
    __device__ virtual ~second_base()
    {
    }
};

struct both : first_base, second_base {
    int *destroyed;
    __device__ explicit both(int *counter) : destroyed(counter)
    {
    }
    __device__ ~both() override
    {
        ++*destroyed;
    }
};

struct huge {
    char bytes[1 << 30];
    __device__ huge()
    {
    }
};

__global__ void use_objects(cuddev_heap *heap, int *destroyed, bool *failed)
{
    second_base *inner = cuddev::create<both>(heap, destroyed);
    cuddev::destroy(heap, inner);
    const wide *aligned = cuddev::create<wide>(heap, wide{5});
    *failed |= aligned->value != 5 || size_t(aligned) % alignof(wide) != 0;
    cuddev::destroy(heap, aligned);
    huge *refused = cuddev::create<huge>(heap);
    *failed |= refused != nullptr;
    cuddev::destroy(heap, refused);
}

__global__ void overfill(cuddev::allocator<int> from, int **items)
{
    *items = from.allocate(size_t(1) << 30);
}

static void destroys_what_it_owns()
{
    cuddev::heap owner(1 << 20), other(1 << 20);
    cuddev_heap *replaced = owner, *kept = other;
    owner = std::move(other);
    EXPECT(owner.get() == kept && other.get() == nullptr);
    EXPECT(cuddev_heap_reset(replaced, NULL) == CUDDEV_ERROR_INVALID_ARGUMENT);
    cuddev::heap(std::move(owner)).reset();
    EXPECT(cuddev_heap_reset(kept, NULL) == CUDDEV_ERROR_INVALID_ARGUMENT);
}

int main()
{
    static_assert(!std::is_copy_constructible_v<cuddev::heap>);
    if (!has_gpu()) {
        puts("no GPU");
        return 77;
    }
    destroys_what_it_owns();

    const cuddev::heap heap = cuddev::heap::checked(256 << 20);
    bool *failed = visible<bool>();
    int *destroyed = visible<int>();
    use_vectors<<<4, 128>>>(heap.get(), failed);
    use_objects<<<1, 1>>>(heap, destroyed, failed);
    finish();
    EXPECT(!*failed && *destroyed == 1);
    EXPECT(heap.check().leaked_blocks == 0 && heap.stats().live_blocks == 0);

    overfill<<<1, 1>>>(heap.get(), visible<int *>());
    EXPECT(cudaDeviceSynchronize() == cudaErrorAssert);
}
