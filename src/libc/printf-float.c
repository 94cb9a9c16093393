/* %f, %e, %g and %a. Decimal digits are made twice: once to see how they round, and once to keep.
 */
#include "expansion.h"
#include "printf.h"
#include "radix.h"

enum { DEFAULT_PRECISION = 6, HEX_DIGITS = BINARY64 / 4 };

/* A rounded number: `count` digits of an expansion, and then zeros. */
struct rounded {
    struct expansion digits;
    int32_t place; /* the power of ten of the first */
    int32_t count;
    bool raises_last;
};

/* Rounds to `wanted` digits, which are counted from the point if the number is `fixed`. */
SHARED_INLINE void round_to(struct rounded *number, struct binary value, int64_t wanted, bool fixed)
{
    struct expansion *digits = &number->digits;
    int32_t place = expansion_open(digits, value);
    wanted += fixed ? place + 1 : 0;
    int32_t taken = 0, to_last_nonzero = 0, to_last_below_nine = 0;
    uint32_t digit = 0;
    ROLLED
    while (taken < wanted && !expansion_ended(digits)) {
        digit = expansion_next(digits);
        taken++;
        to_last_nonzero = digit != 0 ? taken : to_last_nonzero;
        to_last_below_nine = digit != 9 ? taken : to_last_below_nine;
    }
    const uint32_t next = wanted >= 0 ? expansion_next(digits) : 0;
    number->raises_last = next > 5 || (next == 5 && (digit % 2 != 0 || !expansion_ended(digits)));
    number->count = number->raises_last ? to_last_below_nine : to_last_nonzero;
    if (number->raises_last && number->count == 0) {
        /* All nines become a zero in front of them, raised. */
        value.significand = 0;
        number->count = 1;
        place++;
    }
    number->place = number->count != 0 ? place : 0;
    expansion_open(digits, value);
}

SHARED_OUTLINE void put_digits(struct sink *sink, struct rounded *number, uint32_t count)
{
    ROLLED
    for (; count != 0 && number->count != 0; count--) {
        const bool raised = --number->count == 0 && number->raises_last;
        put(sink, (char)('0' + expansion_next(&number->digits) + raised));
    }
    if (count != 0)
        put_repeated(sink, '0', count);
}

SHARED_INLINE uint32_t exponent_digits(int32_t exponent, uint32_t least)
{
    const uint32_t count = count_digits(magnitude_of(exponent), 10);
    return count > least ? count : least;
}

SHARED_INLINE void put_exponent(struct sink *sink, char letter, int32_t exponent, uint32_t digits)
{
    put(sink, letter);
    put(sink, exponent < 0 ? '-' : '+');
    put_integer(sink, magnitude_of(exponent), digits, 10, 'a');
}

/* These return the padding that is still owed. */
SHARED_INLINE size_t put_decimal(struct sink *sink, struct conversion conversion, uint32_t sign,
                                 struct binary value)
{
    const int style = conversion.letter | CASE_BIT;
    const bool alternate = (conversion.flags & ALTERNATE) != 0;
    int64_t precision = conversion.precision >= 0 ? conversion.precision : DEFAULT_PRECISION;
    precision -= style == 'g' && precision != 0;
    struct rounded number;
    round_to(&number, value, precision + (style != 'f'), style == 'f');

    const int32_t place = number.place;
    const bool fixed = style == 'f' || (style == 'g' && place >= -4 && place <= precision);
    if (style == 'g') {
        precision = (alternate ? precision : number.count - 1) - (fixed ? place : 0);
        precision = precision > 0 ? precision : 0;
    }
    const uint32_t decimals = (uint32_t)precision,
                   whole = fixed && place > 0 ? (uint32_t)place + 1 : 1;
    const uint32_t exponent = fixed ? 0 : exponent_digits(place, 2);
    const bool point = decimals != 0 || alternate;
    const size_t owed = open_field(sink, conversion, sign,
                                   (size_t)whole + point + decimals + (fixed ? 0 : 2 + exponent));

    const bool below_one = fixed && place < 0;
    if (below_one)
        put(sink, '0');
    else
        put_digits(sink, &number, whole);
    if (point)
        put(sink, '.');
    const uint32_t zeros = below_one ? min32((uint32_t)(-place - 1), decimals) : 0;
    if (zeros != 0)
        put_repeated(sink, '0', zeros);
    put_digits(sink, &number, decimals - zeros);
    if (!fixed)
        put_exponent(sink, cased(conversion, 'e'), place, exponent);
    return owed;
}

SHARED_INLINE size_t put_hexadecimal(struct sink *sink, struct conversion conversion, uint32_t sign,
                                     struct binary value)
{
    const int32_t power = value.significand != 0 ? value.exponent + BINARY64 : 0;
    const uint32_t needed = HEX_DIGITS - lowest_bit(value.significand | bit(BINARY64)) / 4;
    const uint32_t decimals = conversion.precision >= 0 ? (uint32_t)conversion.precision : needed;
    const uint32_t kept = min32(decimals, HEX_DIGITS), dropped = 4 * (HEX_DIGITS - kept);
    uint64_t digits = value.significand;
    if (dropped != 0)
        digits = (digits + bit(dropped - 1) - 1 + (digits >> dropped & 1)) >> dropped;

    const uint32_t exponent = exponent_digits(power, 1);
    const bool point = decimals != 0 || (conversion.flags & ALTERNATE) != 0;
    const size_t owed = open_field(sink, conversion, with_hex_prefix(conversion, sign),
                                   (size_t)3 + point + decimals + exponent);
    put(sink, (char)('0' + (digits >> 4 * kept)));
    if (point)
        put(sink, '.');
    put_integer(sink, digits, kept, 16, cased(conversion, 'a'));
    put_repeated(sink, '0', decimals - kept);
    put_exponent(sink, cased(conversion, 'p'), power, exponent);
    return owed;
}

SHARED_INLINE size_t put_name(struct sink *sink, struct conversion conversion, uint32_t sign,
                              bool infinite)
{
    conversion.flags &= (uint8_t)~ZEROS;
    const size_t owed = open_field(sink, conversion, sign, 3);
    ROLLED
    for (const char *letter = infinite ? "inf" : "nan"; *letter != '\0'; letter++)
        put(sink, cased(conversion, *letter));
    return owed;
}

SHARED size_t put_float(struct sink *sink, struct conversion conversion, uint64_t bits)
{
    const uint32_t sign = sign_prefix(conversion, bits >= sign_bit(BINARY64));
    bits &= ~sign_bit(BINARY64);
    if (bits >= infinity_bits(BINARY64))
        return put_name(sink, conversion, sign, bits == infinity_bits(BINARY64));
    if ((conversion.letter | CASE_BIT) == 'a')
        return put_hexadecimal(sink, conversion, sign, unpack(BINARY64, bits));
    return put_decimal(sink, conversion, sign, unpack(BINARY64, bits));
}
