/*
 * Inline forms of cuddev_qsort_r and cuddev_bsearch, which give the same results. Name the
 * comparator in the call: it is then inlined, and nothing is called through a pointer (but for a
 * function under -G).
 *
 * It is called as compare(left, right, context). In C++ it may also be a lambda or other callable,
 * which must be for the side that sorts: nvcc does not check that here.
 */
#ifndef CUDDEV_QSORT_H
#define CUDDEV_QSORT_H

#include "decl.h"

#ifdef __CUDACC__
#define CUDDEV_PRIVATE_INLINE static __host__ __device__ __forceinline__
#define CUDDEV_PRIVATE_COPY memcpy
#else
#define CUDDEV_PRIVATE_INLINE static inline
#define CUDDEV_PRIVATE_COPY __builtin_memcpy
#endif

/* Without the pragma, nvcc objects to a comparator that is for the host alone. */
#if defined(__NVCC__) && defined(__CUDACC__)
#define CUDDEV_PRIVATE_GENERIC                                                                     \
    _Pragma("nv_exec_check_disable") template <class cuddev_comparator> CUDDEV_PRIVATE_INLINE
#elif defined(__cplusplus)
#define CUDDEV_PRIVATE_GENERIC template <class cuddev_comparator> CUDDEV_PRIVATE_INLINE
#else
#define CUDDEV_PRIVATE_GENERIC CUDDEV_PRIVATE_INLINE
typedef int (*cuddev_comparator)(const void *, const void *, void *);
#endif

#ifdef __CUDA_ARCH__
#define CUDDEV_PRIVATE_ROLLED _Pragma("unroll 1")
#else
#define CUDDEV_PRIVATE_ROLLED
#endif

/* In case the includer has wrapped this header in extern "C". */
#ifdef __cplusplus
extern "C++" {
#endif

/* Not part of the interface, like all names with `private`. */
#define CUDDEV_PRIVATE_SWAP(type)                                                                  \
    CUDDEV_PRIVATE_ROLLED                                                                          \
    for (size_t at = 0; at < size; at += sizeof(type)) {                                           \
        type one, other;                                                                           \
        CUDDEV_PRIVATE_COPY(&one, __builtin_assume_aligned(left + at, sizeof(type)),               \
                            sizeof(type));                                                         \
        CUDDEV_PRIVATE_COPY(&other, __builtin_assume_aligned(right + at, sizeof(type)),            \
                            sizeof(type));                                                         \
        CUDDEV_PRIVATE_COPY(__builtin_assume_aligned(left + at, sizeof(type)), &other,             \
                            sizeof(type));                                                         \
        CUDDEV_PRIVATE_COPY(__builtin_assume_aligned(right + at, sizeof(type)), &one,              \
                            sizeof(type));                                                         \
    }

CUDDEV_PRIVATE_INLINE void cuddev_private_swap(char *base, size_t size, size_t first, size_t second)
{
    char *left = base + first * size, *right = base + second * size;
    if (((size_t)base | size) % sizeof(long long) == 0) {
        CUDDEV_PRIVATE_SWAP(long long)
    } else if (((size_t)base | size) % sizeof(int) == 0) {
        CUDDEV_PRIVATE_SWAP(int)
    } else {
        CUDDEV_PRIVATE_SWAP(char)
    }
}

/* Most elements belong near the leaves, so this sinks all the way, and then climbs back. */
CUDDEV_PRIVATE_GENERIC void cuddev_private_sift(char *base, size_t count, size_t size, size_t root,
                                                cuddev_comparator compare, void *context)
{
    size_t at = root;
    while (at < count / 2) {
        size_t child = 2 * at + 1;
        if (child + 1 < count &&
            compare(base + child * size, base + (child + 1) * size, context) < 0)
            child++;
        cuddev_private_swap(base, size, at, child);
        at = child;
    }
    for (; at != root && compare(base + (at - 1) / 2 * size, base + at * size, context) < 0;
         at = (at - 1) / 2)
        cuddev_private_swap(base, size, at, (at - 1) / 2);
}

/* Insertion for a few elements, and otherwise heapsort. */
CUDDEV_PRIVATE_GENERIC void cuddev_qsort_inline(void *base, size_t count, size_t size,
                                                cuddev_comparator compare, void *context)
{
    char *bytes = (char *)base;
    if (count <= 12) {
        for (size_t next = 1; next < count; next++)
            for (size_t at = next;
                 at != 0 && compare(bytes + (at - 1) * size, bytes + at * size, context) > 0; at--)
                cuddev_private_swap(bytes, size, at - 1, at);
        return;
    }
    for (size_t root = count / 2; count > 1;) {
        if (root != 0)
            root--;
        else
            cuddev_private_swap(bytes, size, 0, --count);
        cuddev_private_sift(bytes, count, size, root, compare, context);
    }
}

CUDDEV_PRIVATE_GENERIC void *cuddev_bsearch_inline(const void *key, const void *base, size_t count,
                                                   size_t size, cuddev_comparator compare,
                                                   void *context)
{
    const char *first = (const char *)base, *found = NULL;
    void *result;
    while (count != 0) {
        const char *middle = first + count / 2 * size;
        const int order = compare(key, middle, context);
        if (order == 0)
            found = middle;
        if (order > 0)
            first = middle + size;
        count = order > 0 ? (count - 1) / 2 : count / 2;
    }
    /* A cast would draw a warning under the includer's -Wcast-qual. */
    CUDDEV_PRIVATE_COPY(&result, &found, sizeof result);
    return result;
}

#ifdef __cplusplus
}
#endif

#undef CUDDEV_PRIVATE_COPY
#undef CUDDEV_PRIVATE_GENERIC
#undef CUDDEV_PRIVATE_INLINE
#undef CUDDEV_PRIVATE_ROLLED
#undef CUDDEV_PRIVATE_SWAP

#endif
