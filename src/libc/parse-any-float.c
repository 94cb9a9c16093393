/* The whole grammar of strtod, for texts of any length. */
#include "expansion.h"
#include "nearest.h"
#include "parse.h"

/* The digits of a number, and the value of as many as fit 64 bits. */
struct digits {
    const char *first, *end; /* from the first that is not zero. A point may lie between them. */
    uint64_t head;
    int64_t scale; /* the power of the base that head's last digit stands for */
    bool inexact;  /* a digit after the head is not zero */
};

/* Returns false if there is no digit. */
SHARED_INLINE bool scan_digits(struct digits *digits, const char *at, const char *last,
                               uint32_t base)
{
    const uint64_t full = base == 10 ? 1000000000000000000 : bit(60);
    bool any = false, after_point = false;
    digits->first = at;
    digits->head = 0;
    digits->scale = 0;
    digits->inexact = false;
    for (;; at++) {
        const uint32_t digit = digit_value(peek(at, last));
        if (digit >= base) {
            if (after_point || peek(at, last) != '.')
                break;
            after_point = true;
            continue;
        }
        any = true;
        if (digits->head == 0)
            digits->first = at;
        if (digits->head < full) {
            digits->head = digits->head * base + digit;
            digits->scale -= after_point;
        } else {
            digits->inexact = digits->inexact || digit != 0;
            digits->scale += !after_point;
        }
    }
    digits->end = at;
    return any;
}

/* Settles between two floats by comparing the text with their middle, digit by digit. */
SHARED_OUTLINE uint64_t settle(enum binary_format format, uint64_t below, const char *at,
                               const char *end, int32_t place)
{
    const struct binary low = unpack(format, below);
    const struct binary middle = {2 * low.significand + 1, low.exponent - 1};
    struct expansion digits;
    int32_t order = place - expansion_open(&digits, middle);
    ROLLED
    for (; order == 0 && at != end; at++)
        if (*at != '.')
            order = *at - '0' - (int32_t)expansion_next(&digits);
    if (order == 0)
        return expansion_ended(&digits) ? below + below % 2 : below;
    return below + (order > 0);
}

SHARED_INLINE uint64_t round_decimal(enum binary_format format, const struct digits *digits,
                                     int64_t power)
{
    if (power < LEAST_POWER || power > GREATEST_FINITE_POWER)
        return power < 0 ? 0 : infinity_bits(format);
    const struct placing low = place_decimal(format, digits->head, (int32_t)power);
    const struct placing high =
        place_decimal(format, digits->head + digits->inexact, (int32_t)power);
    if (!low.on_middle && !high.on_middle &&
        low.below + low.past_middle == high.below + high.past_middle)
        return low.below + low.past_middle;
    int32_t place = (int32_t)power;
    ROLLED
    for (uint64_t rest = digits->head; rest >= 10; rest /= 10)
        place++;
    return settle(format, low.below, digits->first, digits->end, place);
}

SHARED_INLINE uint64_t round_hexadecimal(enum binary_format format, const struct digits *digits,
                                         int64_t power)
{
    const int64_t far = 4 * (int64_t)exponent_bias(format);
    const uint32_t zeros = leading_zeros(digits->head);
    const uint64_t high = digits->head << zeros;
    const int64_t clamped = power < -far ? -far : power > far ? far : power;
    const struct placing place =
        place_binary(format, high, digits->inexact ? 0 : high, (int32_t)clamped - (int32_t)zeros);
    return place.below + (place.on_middle ? place.below % 2 : place.past_middle);
}

/* The word is in lower case, with its first letter in the low byte. */
SHARED_INLINE bool take_word(const char **at, const char *last, uint64_t word)
{
    const char *next = *at;
    ROLLED
    for (; word != 0; word >>= 8, next++)
        if ((peek(next, last) | CASE_BIT) != (int)(word & 0xff))
            return false;
    *at = next;
    return true;
}

/* As in glibc, a number in the brackets after nan becomes its payload. */
SHARED_INLINE uint64_t take_payload(const char **at, const char *last)
{
    if (peek(*at, last) != '(')
        return 0;
    const char *close = *at + 1;
    while (digit_value(peek(close, last)) != NOT_A_DIGIT || peek(close, last) == '_')
        close++;
    if (peek(close, last) != ')')
        return 0;
    char *end;
    const uint64_t payload = read_c_integer(*at + 1, close, &end, 0, false);
    *at = close + 1;
    return end == close ? payload : 0;
}

/* Reads inf, infinity or nan. Returns 0 for anything else. */
SHARED_INLINE uint64_t take_name(enum binary_format format, const char **at, const char *last)
{
    if (take_word(at, last, 'i' | 'n' << 8 | 'f' << 16)) {
        take_word(at, last, 'i' | 'n' << 8 | 'i' << 16 | 't' << 24 | (uint64_t)'y' << 32);
        return infinity_bits(format);
    }
    if (!take_word(at, last, 'n' | 'a' << 8 | 'n' << 16))
        return 0;
    const uint64_t quiet = bit(format) / 2;
    return infinity_bits(format) | quiet | (take_payload(at, last) & (quiet - 1));
}

SHARED cuddev_from_chars_result read_any_float(const char *first, const char *last, void *value,
                                               enum binary_format format)
{
    cuddev_from_chars_result result = {first, CUDDEV_OK};
    const uint64_t sign = take_sign(&result.end, last) ? sign_bit(format) : 0;
    uint64_t bits = 0;
    struct digits digits;
    const bool hex =
        has_hex_prefix(result.end, last) && scan_digits(&digits, result.end + 2, last, 16);
    if (hex || scan_digits(&digits, result.end, last, 10)) {
        result.end = digits.end;
        const int64_t exponent = take_exponent(&result.end, last, hex ? 'p' : 'e');
        if (digits.head != 0) {
            bits = hex ? round_hexadecimal(format, &digits, exponent + 4 * digits.scale)
                       : round_decimal(format, &digits, exponent + digits.scale);
            if (bits == 0 || bits == infinity_bits(format))
                result.status = CUDDEV_ERROR_RANGE;
        }
    } else {
        bits = take_name(format, &result.end, last);
        if (bits == 0) {
            const cuddev_from_chars_result none = {first, CUDDEV_ERROR_NO_NUMBER};
            return none;
        }
    }
    store_float(format, value, sign | bits);
    return result;
}
