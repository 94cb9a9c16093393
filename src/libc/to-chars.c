#include "ascii.h"
#include "radix.h"
#include "short-text.h"
#include "shortest.h"

#include <cuddev/charconv.h>

#define TEN_TO_THE_16 ((uint64_t)10000000000000000)
enum { TEN_TO_THE_8 = 100000000 };

/* A number as d.ddd * 10^place, its digits as bytes 0 to 9. */
struct figures {
    struct short_text digits;
    uint32_t count; /* less the zeros at the end */
    int32_t place;
};

SHARED_INLINE struct figures figures_of(enum binary_format format, uint64_t bits)
{
    struct figures figures = {{{0, 0, 0}}, 1, 0};
    if (bits == 0)
        return figures;
    const struct decimal decimal = shortest_decimal(format, bits);
    uint64_t digits = format == BINARY64 ? decimal.digits : decimal.digits * TEN_TO_THE_8;
    figures.place = decimal.power + (format == BINARY64 ? 16 : 8);
    ROLLED
    for (; digits < TEN_TO_THE_16; digits *= 10)
        figures.place--;

    const uint32_t leading = (uint32_t)(digits / TEN_TO_THE_8);
    const uint64_t middle = eight_digits(leading % TEN_TO_THE_8);
    const uint64_t end =
        format == BINARY64 ? eight_digits((uint32_t)digits - leading * TEN_TO_THE_8) : 0;
    figures.count = end != 0 ? 17 - leading_zeros(end) / 8 : 9 - leading_zeros(middle) / 8;
    const struct short_text text = {
        {leading / TEN_TO_THE_8 | middle << 8, middle >> 56 | end << 8, end >> 56}};
    figures.digits = text;
    return figures;
}

SHARED_INLINE uint64_t exponent_text(int32_t place)
{
    const uint32_t size = (uint32_t)(place < 0 ? -place : place);
    const uint64_t two = (size / 10 % 10 | size % 10 << 8) + ('0' | '0' << 8);
    const uint64_t digits = size < 100 ? two : two << 8 | ('0' + size / 100);
    return digits << 16 | (uint64_t)(place < 0 ? '-' : '+') << 8 | 'e';
}

/* Returns the length. The minus is written as a zero in front, for the caller to replace. */
SHARED_INLINE uint32_t lay_out(struct short_text *text, struct figures figures, uint32_t sign)
{
    const uint32_t count = figures.count;
    const uint32_t size = (uint32_t)(figures.place < 0 ? -figures.place : figures.place);
    const uint32_t mantissa = count + (count > 1), scientific = mantissa + (size < 100 ? 4 : 5);
    const uint32_t fixed = figures.place < 0  ? size + count + 1
                           : count > size + 1 ? count + 1
                                              : size + 1;
    const bool is_fixed = fixed <= scientific;

    *text = text_delay(figures.digits, sign + (is_fixed && figures.place < 0 ? size : 0));
    for (uint32_t word = 0; word < 3; word++)
        text->words[word] |= '0' * EACH_BYTE;
    /* After a whole number, the point lies past the length. */
    *text = text_insert(*text, sign + 1 + (is_fixed && figures.place > 0 ? size : 0), '.');
    if (!is_fixed)
        *text = text_end_with(*text, sign + mantissa, exponent_text(figures.place));
    return sign + (is_fixed ? fixed : scientific);
}

SHARED_INLINE bool has_room(const char *first, const char *last, uint32_t length)
{
    return (uintptr_t)first + length <= (uintptr_t)last;
}

SHARED_INLINE cuddev_to_chars_result write_float(char *first, char *last, uint64_t bits,
                                                 enum binary_format format)
{
    const uint32_t sign = (bits & sign_bit(format)) != 0;
    bits &= ~sign_bit(format);
    struct short_text text = {{0, 0, 0}};
    uint32_t length = sign + 3;
    if (bits < infinity_bits(format))
        length = lay_out(&text, figures_of(format, bits), sign);
    else
        text.words[0] = (uint64_t)(bits == infinity_bits(format) ? 'i' | 'n' << 8 | 'f' << 16
                                                                 : 'n' | 'a' << 8 | 'n' << 16)
                        << 8 * sign;
    if (sign != 0)
        text.words[0] = (text.words[0] & ~(uint64_t)0xff) | '-';

    cuddev_to_chars_result result = {first, CUDDEV_ERROR_NO_ROOM};
    if (has_room(first, last, length)) {
        text_store(first, text, length);
        result.end += length;
        result.status = CUDDEV_OK;
    }
    return result;
}

CUDDEV_HOST_DEVICE cuddev_to_chars_result cuddev_to_chars_f64(char *first, char *last, double value)
{
    return write_float(first, last, bits_of_double(value), BINARY64);
}

CUDDEV_HOST_DEVICE cuddev_to_chars_result cuddev_to_chars_f32(char *first, char *last, float value)
{
    return write_float(first, last, bits_of_float(value), BINARY32);
}

SHARED_INLINE cuddev_to_chars_result write_integer(char *first, char *last, uint64_t magnitude,
                                                   bool negative, int base)
{
    cuddev_to_chars_result result = {first, CUDDEV_ERROR_INVALID_ARGUMENT};
    if (!in_range(base, 2, 36))
        return result;
    const uint32_t length = negative + count_digits(magnitude, (uint32_t)base);
    result.status = CUDDEV_ERROR_NO_ROOM;
    if (!has_room(first, last, length))
        return result;
    if (negative)
        *first = '-';
    ROLLED
    for (char *at = first + length; at != first + negative;)
        *--at = digit_character(take_last_digit(&magnitude, (uint32_t)base), 'a');
    result.end += length;
    result.status = CUDDEV_OK;
    return result;
}

CUDDEV_HOST_DEVICE cuddev_to_chars_result cuddev_to_chars_i64(char *first, char *last, long value,
                                                              int base)
{
    return write_integer(first, last, magnitude_of(value), value < 0, base);
}

CUDDEV_HOST_DEVICE cuddev_to_chars_result cuddev_to_chars_u64(char *first, char *last,
                                                              unsigned long value, int base)
{
    return write_integer(first, last, value, false, base);
}
