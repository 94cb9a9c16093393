/*
 * What lets one C source serve host and device. All arithmetic in this folder is on integers, so
 * that no rounding mode or compiler flag can make the two differ.
 */
#ifndef CUDDEV_LIBC_PORTABLE_H
#define CUDDEV_LIBC_PORTABLE_H

#include "../heap/bits.h"

#include <cuddev/decl.h>
#include <stdbool.h>
#include <string.h>

#ifdef __CUDACC__
/* The tag keeps these names apart from a user's, and lets `cuddev import` tell our modules. */
#define SHARED __attribute__((abi_tag("cuddev"))) __host__ __device__
#define SHARED_OUTLINE static __host__ __device__ __noinline__
#else
#define SHARED
#define SHARED_OUTLINE static
#endif

/* Unrolled, a loop over bytes multiplies the code that every program carries, for little speed. */
#ifdef __CUDA_ARCH__
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif

SHARED_INLINE size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

SHARED_INLINE size_t length_within(const char *text, size_t limit)
{
    size_t length = 0;
    while (length < limit && text[length] != '\0')
        length++;
    return length;
}

SHARED_INLINE uint64_t product_high(uint64_t a, uint64_t b)
{
#ifdef __CUDA_ARCH__
    return __umul64hi(a, b);
#else
    return (uint64_t)(__extension__((unsigned __int128)a * b >> 64));
#endif
}

/* Moves the low `bytes` of a word in one access, at an address that is aligned for it. */
#define STORE_ALIGNED(to, word, bytes) memcpy(__builtin_assume_aligned(to, bytes), word, bytes)
#define LOAD_ALIGNED(word, from, bytes) memcpy(word, __builtin_assume_aligned(from, bytes), bytes)

#endif
