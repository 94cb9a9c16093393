/* Powers of ten, each as its leading 128 bits, cut off and never rounded up. */
#ifndef CUDDEV_LIBC_POWERS_H
#define CUDDEV_LIBC_POWERS_H

#include "portable.h"

#include <stdalign.h>

/* Reading needs 10^-342 to 10^308, and writing 10^-292 to 10^324. */
enum { LEAST_POWER = -342, GREATEST_POWER = 324, GREATEST_EXACT_POWER = 55 };

struct wide {
    alignas(16) uint64_t high;
    uint64_t low;
};

/* Host and device code cannot share a variable, so each has its copy. */
extern const struct wide cuddev_private_host_powers[GREATEST_POWER - LEAST_POWER + 1];
#ifdef __CUDACC__
extern __device__ const struct wide cuddev_private_powers[GREATEST_POWER - LEAST_POWER + 1];
#endif

SHARED_INLINE struct wide power_of_ten(int32_t power)
{
#ifdef __CUDA_ARCH__
    return cuddev_private_powers[power - LEAST_POWER];
#else
    return cuddev_private_host_powers[power - LEAST_POWER];
#endif
}

/* floor(power * log2(10)), for every power in the table. */
SHARED_INLINE int32_t binary_exponent_of_ten(int32_t power)
{
    return (power * 217706) >> 16;
}

/* The leading 128 bits of the product. */
SHARED_INLINE struct wide wide_times(struct wide factor, uint64_t other)
{
    const uint64_t middle = product_high(factor.low, other);
    const uint64_t low = factor.high * other + middle;
    const struct wide product = {product_high(factor.high, other) + (low < middle), low};
    return product;
}

#endif
