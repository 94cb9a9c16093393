#include "parse.h"

#include <cuddev/charconv.h>
#include <cuddev/stdlib.h>
#include <limits.h>

/* Reads digits from *at on. Returns false if their value passes 64 bits. */
SHARED_INLINE bool take_digits(const char **at, const char *last, uint32_t base, uint64_t *value)
{
    bool fits = true;
    *value = 0;
    for (uint32_t digit; (digit = digit_value(peek(*at, last))) < base; ++*at) {
        /* Below 2^58 no base can overflow, which spares most digits the wide product. */
        if (*value >> 58 != 0 && (product_high(*value, base) != 0 || *value * base + digit < digit))
            fits = false;
        *value = *value * base + digit;
    }
    return fits;
}

/* The text starts at `first`, and its digits at `at`. The value is in two's complement. */
SHARED_INLINE cuddev_from_chars_result read_magnitude(const char *first, const char *at,
                                                      const char *last, int base, bool negative,
                                                      uint64_t limit, uint64_t *value)
{
    cuddev_from_chars_result result = {first, CUDDEV_ERROR_INVALID_ARGUMENT};
    if (!in_range(base, 2, 36))
        return result;
    const char *digits = at;
    uint64_t magnitude;
    const bool fits = take_digits(&at, last, (uint32_t)base, &magnitude) && magnitude <= limit;
    result.status = CUDDEV_ERROR_NO_NUMBER;
    if (at == digits)
        return result;
    magnitude = fits ? magnitude : limit;
    *value = negative ? 0 - magnitude : magnitude;
    result.end = at;
    result.status = fits ? CUDDEV_OK : CUDDEV_ERROR_RANGE;
    return result;
}

SHARED_INLINE cuddev_from_chars_result read_bounded(const char *first, const char *last, int base,
                                                    uint64_t largest, bool is_signed,
                                                    uint64_t *value)
{
    const char *at = first;
    const bool negative = take_sign(&at, last);
    const uint64_t least = is_signed ? largest + 1 : 0;
    return read_magnitude(first, at, last, base, negative, negative ? least : largest, value);
}

CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_i32(const char *first,
                                                                  const char *last, int *value,
                                                                  int base)
{
    uint64_t wide = 0;
    const cuddev_from_chars_result result = read_bounded(first, last, base, INT_MAX, true, &wide);
    if (result.end != first)
        *value = (int)wide;
    return result;
}

CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_u32(const char *first,
                                                                  const char *last, unsigned *value,
                                                                  int base)
{
    uint64_t wide = 0;
    const cuddev_from_chars_result result = read_bounded(first, last, base, UINT_MAX, false, &wide);
    if (result.end != first)
        *value = (unsigned)wide;
    return result;
}

CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_i64(const char *first,
                                                                  const char *last, long *value,
                                                                  int base)
{
    return read_bounded(first, last, base, LONG_MAX, true, (unsigned long *)value);
}

CUDDEV_HOST_DEVICE cuddev_from_chars_result cuddev_from_chars_u64(const char *first,
                                                                  const char *last,
                                                                  unsigned long *value, int base)
{
    return read_bounded(first, last, base, ULONG_MAX, false, value);
}

SHARED __attribute__((noinline)) uint64_t read_c_integer(const char *text, const char *last,
                                                         char **end, int base, bool is_signed)
{
    const char *at = text;
    while (is_space(peek(at, last)))
        at++;
    const bool negative = take_sign(&at, last);
    if ((base == 0 || base == 16) && has_hex_prefix(at, last) &&
        digit_value(peek(at + 2, last)) < 16) {
        at += 2;
        base = 16;
    } else if (base == 0) {
        base = peek(at, last) == '0' ? 8 : 10;
    }
    const uint64_t limit = is_signed ? (uint64_t)LONG_MAX + negative : ULONG_MAX;
    uint64_t value = 0;
    const cuddev_from_chars_result result =
        read_magnitude(text, at, last, base, negative, limit, &value);
    if (end != NULL)
        *end = (char *)result.end;
    /* strtoul negates a value that fits, but not its limit. */
    return result.status == CUDDEV_ERROR_RANGE && !is_signed ? ULONG_MAX : value;
}

CUDDEV_HOST_DEVICE long cuddev_strtol(const char *text, char **end, int base)
{
    return (long)read_c_integer(text, UNBOUNDED, end, base, true);
}

CUDDEV_HOST_DEVICE long long cuddev_strtoll(const char *text, char **end, int base)
{
    return cuddev_strtol(text, end, base);
}

CUDDEV_HOST_DEVICE unsigned long cuddev_strtoul(const char *text, char **end, int base)
{
    return read_c_integer(text, UNBOUNDED, end, base, false);
}

CUDDEV_HOST_DEVICE unsigned long long cuddev_strtoull(const char *text, char **end, int base)
{
    return cuddev_strtoul(text, end, base);
}

CUDDEV_HOST_DEVICE int cuddev_atoi(const char *text)
{
    int value = 0;
    cuddev_from_chars_i32(skip_space(text), UNBOUNDED, &value, 10);
    return value;
}
