/*
 * The float nearest to digits * 10^power, by Eisel and Lemire's method. The digits are multiplied
 * by the power's leading 128 bits. That falls short of the true product by less than two units of
 * its last bit, so it rounds the same way, unless it lies that close to the middle of two floats.
 */
#ifndef CUDDEV_LIBC_NEAREST_H
#define CUDDEV_LIBC_NEAREST_H

#include "binary.h"
#include "powers.h"

enum { MOST_DIGITS = 19, GREATEST_FINITE_POWER = 308 };

/* A number's place among the floats. */
struct placing {
    uint64_t below;   /* the bits of the float at or below it */
    bool past_middle; /* towards the next float */
    bool on_middle;   /* as far as can be told. It overrules past_middle. */
};

/*
 * Places high * 2^exponent, plus a rest below its last bit. One of high's top two bits is set.
 * `high_edge` is high + 1 if the rest may be a whole unit, and is 0 if it is surely between the
 * two.
 */
SHARED_INLINE struct placing place_binary(enum binary_format format, uint64_t high,
                                          uint64_t high_edge, int32_t exponent)
{
    const int32_t top = 62 + (int32_t)(high >> 63);
    const int32_t biased = exponent + top + exponent_bias(format);
    const int32_t dropped = top - (int32_t)format + (biased < 1 ? 1 - biased : 0);
    struct placing place = {0, false, false};
    if (biased > 2 * exponent_bias(format)) {
        place.below = infinity_bits(format);
    } else if (dropped <= 64) {
        const uint64_t kept = high >> (dropped - 1);
        /* The significand's leading bit adds the last 1 to the exponent field. */
        place.below = ((uint64_t)(biased < 1 ? 0 : biased - 1) << format) + kept / 2;
        place.past_middle = kept % 2 != 0;
        place.on_middle = high_edge << (64 - dropped) == bit(63);
    }
    return place;
}

/* The digits are not zero, and the power is in the table. */
SHARED_INLINE struct placing place_decimal(enum binary_format format, uint64_t digits,
                                           int32_t power)
{
    const uint32_t zeros = leading_zeros(digits);
    const struct wide product = wide_times(power_of_ten(power), digits << zeros);
    const bool near_edge = product.low + 2 <= 2;
    return place_binary(format, product.high, near_edge ? product.high + (product.low >> 63) : 0,
                        binary_exponent_of_ten(power) + 1 - (int32_t)zeros);
}

/* So few digits fit the format whole. */
SHARED_INLINE uint32_t few_digits(enum binary_format format)
{
    return format == BINARY64 ? 9 : 7;
}

/*
 * The same for a few digits, not zero, and a power from -9 to 0. Such a number is normal, and is at
 * least 5^-9 of half a step away from any middle, so 96 bits of the power settle it with no check.
 */
SHARED_INLINE uint64_t round_few_digits(enum binary_format format, uint32_t digits, int32_t power)
{
    const uint32_t zeros = leading_zeros((uint64_t)digits << 32 | 1);
    const uint64_t shifted = (uint32_t)(digits << zeros);
    const struct wide ten = power_of_ten(power);
    const uint64_t lower = shifted * (uint32_t)ten.high + (shifted * (ten.low >> 32) >> 32);
    const uint64_t high = shifted * (ten.high >> 32) + (lower >> 32);
    const uint32_t top = (uint32_t)(high >> 63);
    const int32_t biased =
        binary_exponent_of_ten(power) + exponent_bias(format) + 31 + (int32_t)(top - zeros);
    return ((uint64_t)(biased - 1) << format) + ((high >> (61 + top - format)) + 1) / 2;
}

#endif
