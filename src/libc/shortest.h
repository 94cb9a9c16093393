/*
 * The shortest decimal that reads back as a float, by Giulietti's Schubfach method. The power of
 * ten is chosen so that the float's rounding interval holds one to ten multiples of it. Then at
 * most one multiple of the next power lies inside, and is the answer; otherwise the nearest
 * multiple is.
 */
#ifndef CUDDEV_LIBC_SHORTEST_H
#define CUDDEV_LIBC_SHORTEST_H

#include "binary.h"
#include "powers.h"

/* digits * 10^power. The digits may end in zeros. */
struct decimal {
    uint64_t digits;
    int32_t power;
};

/* The product's whole part, made odd if it has a fraction, so comparing it with an even number is
 * exact. */
SHARED_INLINE uint64_t scale_to_odd(struct wide power, uint64_t value)
{
    const struct wide product = wide_times(power, value);
    /* A 1 can come only from the power's having been rounded up. */
    return product.high | (product.low > 1);
}

/* The bits are of a positive, finite value. */
SHARED_INLINE struct decimal shortest_decimal(enum binary_format format, uint64_t bits)
{
    const struct binary value = unpack(format, bits);
    /* Below a power of two, floats lie twice as close. */
    const bool narrow_below = value.significand == bit(format) && bits >= 2 * bit(format);
    /* floor(log10) of the interval's width, which is 2^exponent or three quarters of that. */
    const int32_t power = (value.exponent * 315653 - (narrow_below ? 131008 : 0)) >> 20;
    const int32_t shift = value.exponent + binary_exponent_of_ten(-power) + 1;
    struct wide inverse = power_of_ten(-power);
    inverse.low += power > 0 || -power > GREATEST_EXACT_POWER;

    /* In quarters of 10^power. A tie reads back as the even float, so an odd one loses its ends. */
    const uint64_t quarters = 4 * value.significand, odd = value.significand % 2;
    const uint64_t low = scale_to_odd(inverse, (quarters - 2 + narrow_below) << shift) + odd;
    const uint64_t high = scale_to_odd(inverse, (quarters + 2) << shift) - odd;
    const uint64_t exact = scale_to_odd(inverse, quarters << shift);

    const uint64_t units = exact / 4, tens = units / 10 * 10;
    struct decimal shortest = {tens, power};
    if (units >= 10 && low <= 4 * tens)
        return shortest;
    shortest.digits = tens + 10;
    if (units >= 10 && 4 * (tens + 10) <= high)
        return shortest;
    const bool upper_is_nearer = exact % 4 + units % 2 > 2;
    shortest.digits = units + (low > 4 * units || (upper_is_nearer && 4 * (units + 1) <= high));
    return shortest;
}

#endif
