/*
 * The exact decimal digits of a binary number, from the first that is not zero, in little memory.
 * The whole part is held in base 10^9. The fraction stays binary, and each multiplication by 10^9
 * lifts nine digits out of it. Only one of the two can be long, so they share an array.
 */
#ifndef CUDDEV_LIBC_EXPANSION_H
#define CUDDEV_LIBC_EXPANSION_H

#include "binary.h"

enum { GROUP_DIGITS = 9, GROUP_BASE = 1000000000, EXPANSION_LIMBS = 36 };

struct expansion {
    uint32_t group;        /* the next digits, padded on the right to nine */
    uint32_t group_digits; /* how many they are */
    /* Each part is the limbs from its first that is not zero to before its end. */
    uint8_t whole_first, whole_end, fraction_first, fraction_end;
    uint32_t point; /* the end that the fraction grows to */
    uint32_t limbs[EXPANSION_LIMBS];
};

/*
 * The value has at most 55 bits, is below 2^1025, and is a multiple of 2^-1075. Returns the power
 * of ten of the first digit, or 0 for zero.
 */
SHARED int32_t expansion_open(struct expansion *digits, struct binary value);

SHARED void expansion_refill(struct expansion *digits);

/* Whether only zeros are left. */
SHARED_INLINE bool expansion_ended(const struct expansion *digits)
{
    return digits->group == 0 && digits->whole_end <= digits->whole_first &&
           digits->fraction_first == digits->fraction_end;
}

SHARED_INLINE uint32_t expansion_next(struct expansion *digits)
{
    if (digits->group_digits == 0)
        expansion_refill(digits);
    const uint32_t digit = digits->group / (GROUP_BASE / 10);
    digits->group = digits->group % (GROUP_BASE / 10) * 10;
    digits->group_digits--;
    return digit;
}

#endif
