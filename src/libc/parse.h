/* What the parsers share. A float is read as its magnitude's bits, and gets its sign last. */
#ifndef CUDDEV_LIBC_PARSE_H
#define CUDDEV_LIBC_PARSE_H

#include "ascii.h"
#include "binary.h"

#include <cuddev/charconv.h>

/* No text is this long, so no run of zeros can make up for a larger exponent. */
#define EXPONENT_LIMIT ((int64_t)1 << 56)

/* strtol and strtoul, over a text that may have an end. */
SHARED uint64_t read_c_integer(const char *text, const char *last, char **end, int base,
                               bool is_signed);

/* Reads a float in any form, however long. It is what the fast parser leaves alone. */
SHARED cuddev_from_chars_result read_any_float(const char *first, const char *last, void *value,
                                               enum binary_format format);

/* Steps past an exponent that begins with `letter`, if there is a whole one, and returns it. */
SHARED_INLINE int64_t take_exponent(const char **end, const char *last, char letter)
{
    if ((peek(*end, last) | CASE_BIT) != letter)
        return 0;
    const char *at = *end + 1;
    const bool negative = take_sign(&at, last);
    int64_t exponent = 0;
    ROLLED
    for (int character; is_digit(character = peek(at, last)); *end = ++at)
        exponent = exponent < EXPONENT_LIMIT ? exponent * 10 + (character - '0') : exponent;
    return negative ? -exponent : exponent;
}

#endif
