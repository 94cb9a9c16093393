/* The fast parser: decimal text of up to 19 digits, whose result is neither in doubt nor extreme.
 */
#include "nearest.h"
#include "parse.h"

/* It looks no further, so positions fit 32 bits, and digits that wrap are never used. */
enum { LONGEST_TEXT = 40 };

struct scanner {
    const unsigned char *text;
    uint32_t at, length;
    uint32_t digit; /* the character at `at`, less '0' */
};

SHARED_INLINE uint32_t as_digit(char character)
{
    return (uint32_t)(character - '0');
}

SHARED_INLINE void step(struct scanner *scanner)
{
    scanner->at++;
    scanner->digit = (scanner->at < scanner->length ? scanner->text[scanner->at] : 0U) - '0';
}

SHARED_INLINE bool step_over_sign(struct scanner *scanner)
{
    const bool negative = scanner->digit == as_digit('-');
    if (negative || scanner->digit == as_digit('+'))
        step(scanner);
    return negative;
}

SHARED_INLINE uint64_t append_digits(struct scanner *scanner, uint64_t digits)
{
    for (; scanner->digit < 10; step(scanner))
        digits = digits * 10 + scanner->digit;
    return digits;
}

/* Returns false unless it has stored the value. */
SHARED_INLINE bool read_plain(struct scanner *scanner, void *value, enum binary_format format)
{
    step(scanner);
    const bool negative = step_over_sign(scanner);
    const uint32_t start = scanner->at;
    uint64_t digits = append_digits(scanner, 0);
    uint32_t count = scanner->at - start;
    int32_t power = 0;
    if (scanner->digit == as_digit('.')) {
        const uint32_t point = scanner->at;
        step(scanner);
        digits = append_digits(scanner, digits);
        power = (int32_t)(point + 1 - scanner->at);
        count -= (uint32_t)power;
    }
    const uint32_t letter = (scanner->digit + '0') | CASE_BIT;
    if (count - 1 < few_digits(format) && letter != 'e' && letter != 'x') {
        const uint64_t bits =
            (uint32_t)digits != 0 ? round_few_digits(format, (uint32_t)digits, power) : 0;
        store_float(format, value, negative ? sign_bit(format) | bits : bits);
        return true;
    }

    /* Zeros in front do not count. */
    ROLLED
    for (const unsigned char *at = scanner->text + start; count > MOST_DIGITS && *at <= '0'; at++)
        count -= *at == '0';
    if (count - 1 >= MOST_DIGITS)
        return false;

    if (letter == 'e') {
        step(scanner);
        const bool inverse = step_over_sign(scanner);
        const uint32_t exponent_start = scanner->at;
        uint32_t exponent = 0;
        ROLLED
        for (; scanner->digit < 10; step(scanner))
            exponent = exponent * 10 + scanner->digit;
        if (scanner->at - exponent_start - 1 >= 4)
            return false;
        power += inverse ? -(int32_t)exponent : (int32_t)exponent;
    }
    if (letter == 'x' || scanner->at >= LONGEST_TEXT ||
        !in_range(power, LEAST_POWER, GREATEST_FINITE_POWER))
        return false;

    uint64_t bits = 0;
    if (digits != 0) {
        const struct placing place = place_decimal(format, digits, power);
        bits = place.below + place.past_middle;
        if (place.on_middle || bits - 1 >= infinity_bits(format) - 1)
            return false;
    }
    store_float(format, value, negative ? sign_bit(format) | bits : bits);
    return true;
}

SHARED_INLINE cuddev_from_chars_result read_float(const char *first, const char *last, void *value,
                                                  enum binary_format format)
{
    const size_t length =
        (uintptr_t)last > (uintptr_t)first ? (uintptr_t)last - (uintptr_t)first : 0;
    struct scanner scanner = {(const unsigned char *)first, UINT32_MAX,
                              (uint32_t)min_size(length, LONGEST_TEXT), 0};
    if (!read_plain(&scanner, value, format))
        return read_any_float(first, last, value, format);
    const cuddev_from_chars_result result = {first + scanner.at, CUDDEV_OK};
    return result;
}

CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_f64(const char *first,
                                                                  const char *last, double *value)
{
    return read_float(first, last, value, BINARY64);
}

CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_f32(const char *first,
                                                                  const char *last, float *value)
{
    return read_float(first, last, value, BINARY32);
}
