/* The right answers: glibc's, and where it has no such function, one built plainly from those it
 * has. */
#include "case.h"

#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t plain_strlcpy(char *to, const char *from, size_t size)
{
    return (size_t)snprintf(to, size, "%s", from);
}

static size_t plain_strlcat(char *to, const char *from, size_t size)
{
    const size_t kept = strnlen(to, size);
    return kept + plain_strlcpy(to + kept, from, size - kept);
}

static int saturating_atoi(const char *text)
{
    const long value = strtol(text, NULL, 10);
    return value > INT_MAX ? INT_MAX : value < INT_MIN ? INT_MIN : (int)value;
}

static void *first_equal(const void *key, const void *base, size_t count, size_t size,
                         int (*compare)(const void *, const void *))
{
    for (const char *at = base; count-- != 0; at += size)
        if (compare(key, at) == 0)
            return (void *)at;
    return NULL;
}

/* Makes a string of the range, which is empty if strto* would skip white space. */
static void terminate(char text[FIRST_BYTES + 1], const char *first, const char *last)
{
    memcpy(text, first, (size_t)(last - first));
    text[last - first] = '\0';
    if (isspace((unsigned char)text[0]))
        text[0] = '\0';
    errno = 0;
}

static cuddev_from_chars_result verdict(const char *first, ptrdiff_t length, bool out_of_range)
{
    const cuddev_status status = out_of_range ? CUDDEV_ERROR_RANGE : CUDDEV_OK;
    return (cuddev_from_chars_result){first + length,
                                      length == 0 ? CUDDEV_ERROR_NO_NUMBER : status};
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
#define FLOAT_READER(name, type, reader)                                                           \
    static cuddev_from_chars_result name(const char *first, const char *last, type *value)         \
    {                                                                                              \
        char text[FIRST_BYTES + 1], *end;                                                          \
        terminate(text, first, last);                                                              \
        const type read = reader(text, &end);                                                      \
        *value = end != text ? read : *value;                                                      \
        return verdict(first, end - text, errno == ERANGE && (read == 0 || isinf(read)));          \
    }

#define INTEGER_READER(name, type, least, greatest)                                                \
    static cuddev_from_chars_result name(const char *first, const char *last, type *value,         \
                                         int base)                                                 \
    {                                                                                              \
        char text[FIRST_BYTES + 1], *end;                                                          \
        if (base < 2 || base > 36)                                                                 \
            return (cuddev_from_chars_result){first, CUDDEV_ERROR_INVALID_ARGUMENT};               \
        terminate(text, first, last);                                                              \
        const long double read = read_integer(text, &end, base);                                   \
        if (end != text)                                                                           \
            *value = read < (least) ? (least) : read > (greatest) ? (greatest) : (type)read;       \
        return verdict(first, end - text, errno == ERANGE || read < (least) || read > (greatest)); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* A long double holds 64 bits and a sign. */
static long double read_integer(char *text, char **end, int base)
{
    if (base == 16)
        text[strcspn(text, "xX")] = '\0';
    const bool negative = text[0] == '-';
    if (negative)
        text[0] = '+';
    const long double magnitude = strtoul(text, end, base);
    return negative ? -magnitude : magnitude;
}

FLOAT_READER(from_chars_f64, double, strtod)
FLOAT_READER(from_chars_f32, float, strtof)
INTEGER_READER(from_chars_i32, int, INT_MIN, INT_MAX)
INTEGER_READER(from_chars_u32, unsigned, 0, UINT_MAX)
INTEGER_READER(from_chars_i64, long, LONG_MIN, LONG_MAX)
INTEGER_READER(from_chars_u64, unsigned long, 0, ULONG_MAX)

static cuddev_to_chars_result deliver(char *first, char *last, bool negative, const char *text)
{
    if (strlen(text) + negative > (size_t)(last - first))
        return (cuddev_to_chars_result){first, CUDDEV_ERROR_NO_ROOM};
    return (cuddev_to_chars_result){mempcpy(mempcpy(first, "-", negative), text, strlen(text)),
                                    CUDDEV_OK};
}

static bool reads_back(const char *text, double value, bool narrow)
{
    return (narrow ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

/* The nearest text with this many decimals, or at a power of two the one above it, if it reads
 * back. */
static bool try_decimals(char text[32], int decimals, double value, bool narrow)
{
    char tried[32];
    snprintf(tried, sizeof tried, "%.*e", decimals, value);
    if (!reads_back(tried, value, narrow)) {
        fesetround(FE_UPWARD);
        snprintf(tried, sizeof tried, "%.*e", decimals, value);
        fesetround(FE_TONEAREST);
    }
    return reads_back(tried, value, narrow) && memcpy(text, tried, sizeof tried) != NULL;
}

static cuddev_to_chars_result write_shortest(char *first, char *last, bool negative, double value,
                                             bool narrow)
{
    if (!isfinite(value))
        return deliver(first, last, negative, isinf(value) ? "inf" : "nan");
    char scientific[32] = "", fixed[400];
    int decimals = narrow ? 9 : 17;
    while (decimals != 0 && try_decimals(scientific, decimals - 1, value, narrow))
        decimals--;
    const int place = (int)strtol(strchr(scientific, 'e') + 1, NULL, 10);
    size_t length = 0;
    for (int at = place > 0 ? place : 0; at >= 0 || at >= place - decimals; at--) {
        const int index = place - at;
        if (at == -1)
            fixed[length++] = '.';
        fixed[length++] =
            (char)(index < 0 || index > decimals ? '0' : scientific[index + (index != 0)]);
    }
    fixed[length] = '\0';
    return deliver(first, last, negative, length <= strlen(scientific) ? fixed : scientific);
}

static cuddev_to_chars_result to_chars_f64(char *first, char *last, double value)
{
    return write_shortest(first, last, signbit(value), fabs(value), false);
}

static cuddev_to_chars_result to_chars_f32(char *first, char *last, float value)
{
    return write_shortest(first, last, signbit(value), fabsf(value), true);
}

static cuddev_to_chars_result write_integer(char *first, char *last, bool negative,
                                            unsigned long magnitude, int base)
{
    if (base < 2 || base > 36)
        return (cuddev_to_chars_result){first, CUDDEV_ERROR_INVALID_ARGUMENT};
    char text[65] = "", *at = &text[64];
    do
        *--at = "0123456789abcdefghijklmnopqrstuvwxyz"[magnitude % (unsigned)base];
    while ((magnitude /= (unsigned)base) != 0);
    return deliver(first, last, negative, at);
}

static cuddev_to_chars_result to_chars_i64(char *first, char *last, long value, int base)
{
    return write_integer(first, last, value < 0,
                         value < 0 ? 0 - (unsigned long)value : (unsigned long)value, base);
}

static cuddev_to_chars_result to_chars_u64(char *first, char *last, unsigned long value, int base)
{
    return write_integer(first, last, false, value, base);
}

#undef bsearch
#define atoi saturating_atoi
#define bsearch first_equal
#define qsort_inline qsort_r
#define strlcat plain_strlcat
#define strlcpy plain_strlcpy
#define CALL(name) (name)
#include "perform.h"

static void show_bytes(const char *name, const char *bytes, uint32_t count)
{
    printf("# %s: ", name);
    for (uint32_t at = 0; at < count; at++)
        printf(isprint((unsigned char)bytes[at]) ? "%c" : "\\x%02x", (unsigned char)bytes[at]);
    putchar('\n');
}

static void show_outcome(const char *name, struct outcome outcome, const char *first,
                         uint32_t count)
{
    printf("# %s: value %#lx, position %ld, status %ld\n", name, outcome.value, outcome.position,
           outcome.status);
    show_bytes("  leaving", first, count);
}

bool agrees_with_glibc(const struct libc_case *call, struct outcome outcome, const char *first)
{
    char expected[FIRST_BYTES];
    memcpy(expected, call->first, call->first_bytes);
    const struct outcome right = perform(call, expected, call->second);
    if (memcmp(&right, &outcome, sizeof right) == 0 &&
        memcmp(expected, first, call->first_bytes) == 0)
        return true;
    printf("# function %d, numbers %d and %d, bits %#lx\n", (int)call->function, call->numbers[0],
           call->numbers[1], call->bits);
    show_bytes("first", call->first, call->first_bytes);
    show_bytes("second", call->second, call->second_bytes);
    show_outcome("expected", right, expected, call->first_bytes);
    show_outcome("found", outcome, first, call->first_bytes);
    fflush(stdout);
    return false;
}
