/* An integer's digits. A GPU divides by a variable in software, so the usual bases avoid that. */
#ifndef CUDDEV_LIBC_RADIX_H
#define CUDDEV_LIBC_RADIX_H

#include "portable.h"

SHARED_INLINE uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

/* Zero has one. */
SHARED_INLINE uint32_t count_digits(uint64_t value, uint32_t base)
{
    uint32_t count = 1;
    ROLLED
    for (uint64_t power = 1; product_high(power, base) == 0 && power * base <= value; power *= base)
        count++;
    return count;
}

/* NOLINTBEGIN(clang-analyzer-core.BitwiseShift): the base is not 0. */
SHARED_INLINE uint32_t take_last_digit(uint64_t *value, uint32_t base)
{
    const uint64_t rest = base == 10              ? *value / 10
                          : count_bits(base) == 1 ? *value >> highest_bit(base)
                                                  : *value / base;
    const uint32_t digit = (uint32_t)*value - (uint32_t)rest * base;
    *value = rest;
    return digit;
}
/* NOLINTEND(clang-analyzer-core.BitwiseShift) */

#endif
