#include "expansion.h"

/* Beside a fraction, the whole part is below 2^55 and takes two limbs. */
enum { FRACTION_AT = 2, LONGEST_SHIFT = 29 };

SHARED_INLINE uint8_t first_nonzero(const uint32_t *limbs, uint32_t first, uint32_t end)
{
    ROLLED
    while (first < end && limbs[first] == 0)
        first++;
    return (uint8_t)first;
}

SHARED_INLINE void open_whole(struct expansion *digits, uint64_t whole, uint32_t doublings)
{
    uint32_t *limbs = digits->limbs;
    limbs[0] = (uint32_t)(whole % GROUP_BASE);
    limbs[1] = (uint32_t)(whole / GROUP_BASE);
    uint32_t end = limbs[1] != 0 ? 2 : limbs[0] != 0;
    ROLLED
    while (doublings != 0) {
        const uint32_t shift = min32(doublings, LONGEST_SHIFT);
        uint32_t carry = 0;
        ROLLED
        for (uint32_t index = 0; index < end; index++) {
            const uint64_t sum = ((uint64_t)limbs[index] << shift) + carry;
            carry = (uint32_t)(sum / GROUP_BASE);
            limbs[index] = (uint32_t)sum - carry * GROUP_BASE;
        }
        if (carry != 0)
            limbs[end++] = carry;
        doublings -= shift;
    }
    digits->whole_first = first_nonzero(limbs, 0, end);
    digits->whole_end = (uint8_t)end;
}

/* The fraction is shifted so that its point lies between two limbs. */
SHARED_INLINE void open_fraction(struct expansion *digits, uint64_t fraction, uint32_t bits)
{
    const uint32_t shift = (0 - bits) % 32;
    digits->limbs[FRACTION_AT] = (uint32_t)(fraction << shift);
    digits->limbs[FRACTION_AT + 1] = (uint32_t)(fraction >> (32 - shift));
    digits->limbs[FRACTION_AT + 2] = (uint32_t)(fraction >> 32 >> (32 - shift));
    digits->point = FRACTION_AT + (bits + shift) / 32;
    digits->fraction_end = (uint8_t)min32(FRACTION_AT + 3, digits->point);
    digits->fraction_first = first_nonzero(digits->limbs, FRACTION_AT, digits->fraction_end);
}

SHARED_INLINE uint32_t lift_group(struct expansion *digits)
{
    uint32_t carry = 0, end = digits->fraction_end;
    ROLLED
    for (uint32_t index = digits->fraction_first; index < end; index++) {
        const uint64_t product = (uint64_t)digits->limbs[index] * GROUP_BASE + carry;
        digits->limbs[index] = (uint32_t)product;
        carry = (uint32_t)(product >> 32);
    }
    if (end < digits->point && carry != 0) {
        digits->limbs[end++] = carry;
        digits->fraction_end = (uint8_t)end;
        carry = 0;
    }
    digits->fraction_first = first_nonzero(digits->limbs, digits->fraction_first, end);
    return carry;
}

SHARED void expansion_refill(struct expansion *digits)
{
    digits->group =
        digits->whole_end != 0 ? digits->limbs[--digits->whole_end] : lift_group(digits);
    digits->group_digits = GROUP_DIGITS;
}

SHARED int32_t expansion_open(struct expansion *digits, struct binary value)
{
    const uint32_t fraction_bits = value.exponent < 0 ? (uint32_t)-value.exponent : 0;
    const uint64_t whole = fraction_bits < 64 ? value.significand >> fraction_bits : 0;
    open_fraction(digits, value.significand - (whole << fraction_bits % 64), fraction_bits);
    open_whole(digits, whole, value.exponent > 0 ? (uint32_t)value.exponent : 0);

    int32_t place = digits->whole_end * GROUP_DIGITS - 1;
    expansion_refill(digits);
    if (value.significand == 0)
        return 0;
    ROLLED
    for (; digits->group == 0; place -= GROUP_DIGITS)
        expansion_refill(digits);
    ROLLED
    for (; digits->group < GROUP_BASE / 10; place--) {
        digits->group *= 10;
        digits->group_digits--;
    }
    return place;
}
