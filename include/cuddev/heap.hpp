/* The heap for C++11 and later: an owner for the host, and an allocator and objects for kernels. */
#ifndef CUDDEV_HEAP_HPP
#define CUDDEV_HEAP_HPP

#include "heap.h"

#ifndef __CUDACC_RTC__
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <type_traits>
#endif

namespace cuddev
{

#ifndef __CUDACC_RTC__

/* What a failed call of the owner throws. Its text is that of cuddev_last_error. */
class error : public std::runtime_error
{
  public:
    explicit error(cuddev_status failure) : std::runtime_error(cuddev_last_error()), code(failure)
    {
    }
    cuddev_status status() const noexcept
    {
        return code;
    }

  private:
    cuddev_status code;
};

/*
 * Owns a heap, and destroys it at the end of its scope. It can be moved but not copied, and turns
 * into the handle wherever one is wanted, as in a kernel's arguments. Each member does what the C
 * function of its name does. Where exceptions are turned off, a failure prints its text and aborts.
 */
class heap
{
  public:
    heap() noexcept = default;
    explicit heap(size_t bytes)
    {
        require(cuddev_heap_create(&handle, bytes));
    }
    heap(void *memory, size_t bytes)
    {
        require(cuddev_heap_create_in(&handle, memory, bytes));
    }
    static heap checked(size_t bytes)
    {
        cuddev_heap *made = nullptr;
        require(cuddev_heap_create_checked(&made, nullptr, bytes));
        return adopt(made);
    }
    /* Takes over a heap that a C function has made. */
    static heap adopt(cuddev_heap *made) noexcept
    {
        heap owner;
        owner.handle = made;
        return owner;
    }

    heap(heap &&other) noexcept : handle(other.release())
    {
    }
    heap &operator=(heap &&other) noexcept
    {
        cuddev_heap *taken = other.release();
        cuddev_heap_destroy(handle);
        handle = taken;
        return *this;
    }
    ~heap()
    {
        cuddev_heap_destroy(handle);
    }

    cuddev_heap *get() const noexcept
    {
        return handle;
    }
    operator cuddev_heap *() const noexcept
    {
        return handle;
    }
    /* Gives the heap up, for the caller to destroy. */
    cuddev_heap *release() noexcept
    {
        cuddev_heap *released = handle;
        handle = nullptr;
        return released;
    }

    /* Frees every block, and keeps the heap. */
    void reset(cuddev_stream stream = nullptr)
    {
        require(cuddev_heap_reset(handle, stream));
    }
    cuddev_heap_stats stats(cuddev_stream stream = nullptr) const
    {
        cuddev_heap_stats counted;
        require(cuddev_heap_get_stats(handle, &counted, stream));
        return counted;
    }
    /* Throws if there has been a fault. */
    cuddev_heap_report check(cuddev_stream stream = nullptr) const
    {
        cuddev_heap_report report;
        require(cuddev_heap_check(handle, &report, stream));
        return report;
    }

  private:
    static void require(cuddev_status status)
    {
        if (status == CUDDEV_OK)
            return;
#ifdef __cpp_exceptions
        throw error(status);
#else
        std::fprintf(stderr, "%s\n", cuddev_last_error());
        std::abort();
#endif
    }
    cuddev_heap *handle = nullptr;
};

#endif

#ifdef __CUDACC__

namespace detail
{

#ifndef __CUDA_ARCH__
void *only_kernels_can_allocate(const void *, size_t)
    __attribute__((error("only device code can allocate with cuddev::allocator")));
#endif

template <class T> __device__ void *room_for(cuddev_heap *from, size_t count)
{
    if (count > ~size_t(0) / sizeof(T))
        return nullptr;
    if (alignof(T) > 16)
        return cuddev_aligned_alloc(from, alignof(T), count * sizeof(T));
    return cuddev_malloc(from, count * sizeof(T));
}

/*
 * A base may lie inside its object. Device code has no dynamic_cast to find the start with, so this
 * reads the distance from where the C++ ABI keeps it: two words before the virtual functions.
 */
template <class T> __device__ void *start_of(T *object)
{
    char *address = const_cast<char *>(reinterpret_cast<const volatile char *>(object));
    if (!__is_polymorphic(T))
        return address;
    const long *table;
    memcpy(&table, __builtin_assume_aligned(address, sizeof table), sizeof table);
    return address + table[-2];
}

} // namespace detail

/* As `new T(arguments...)`. It returns null, and constructs nothing, if the heap has no room. */
template <class T, class... Arguments>
__device__ T *create(cuddev_heap *from, Arguments &&...arguments)
{
    void *room = detail::room_for<T>(from, 1);
    if (room == nullptr)
        return nullptr;
    return ::new (room) T(static_cast<Arguments &&>(arguments)...);
}

/* As `delete object`: it may be null, or point to a base that has a virtual destructor. */
template <class T> __device__ void destroy(cuddev_heap *from, T *object)
{
    if (object == nullptr)
        return;
    void *block = detail::start_of(object);
    object->~T();
    cuddev_free(from, block);
}

/*
 * A standard allocator, for containers in device code. The host may make and copy one. Containers
 * take no null for an answer, and device code cannot throw, so a full heap fails an assertion,
 * which stops the kernel.
 */
template <class T> class allocator
{
  public:
    using value_type = T;
#ifndef __CUDACC_RTC__
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;
#endif

    __host__ __device__ constexpr allocator(cuddev_heap *from) noexcept : handle(from)
    {
    }
    template <class Other>
    __host__ __device__ constexpr allocator(const allocator<Other> &other) noexcept
        : handle(other.get())
    {
    }
    __host__ __device__ constexpr cuddev_heap *get() const noexcept
    {
        return handle;
    }

    /* Containers' own functions are for both sides, so these two must be declared so too. */
    __host__ __device__ T *allocate(size_t count) const
    {
#ifdef __CUDA_ARCH__
        void *room = detail::room_for<T>(handle, count);
        assert(room != nullptr && "cuddev::allocator: the heap has no room");
        if (room == nullptr)
            __trap();
        return static_cast<T *>(room);
#else
        return static_cast<T *>(detail::only_kernels_can_allocate(nullptr, count));
#endif
    }
    __host__ __device__ void deallocate(T *items, size_t) const noexcept
    {
#ifdef __CUDA_ARCH__
        cuddev_free(handle, items);
#else
        detail::only_kernels_can_allocate(items, 0);
#endif
    }

  private:
    cuddev_heap *handle;
};

template <class T, class Other>
__host__ __device__ constexpr bool operator==(allocator<T> left, allocator<Other> right) noexcept
{
    return left.get() == right.get();
}

template <class T, class Other>
__host__ __device__ constexpr bool operator!=(allocator<T> left, allocator<Other> right) noexcept
{
    return left.get() != right.get();
}

#endif

} // namespace cuddev

#endif
