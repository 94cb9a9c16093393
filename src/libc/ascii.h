/* Characters of the C locale, and reading them from text that ends at `last` or at a NUL. */
#ifndef CUDDEV_LIBC_ASCII_H
#define CUDDEV_LIBC_ASCII_H

#include "portable.h"

/* The `last` of a text that only its NUL ends. */
#define UNBOUNDED ((const char *)UINTPTR_MAX) /* NOLINT(performance-no-int-to-ptr) */

enum { CASE_BIT = 'a' - 'A', NOT_A_DIGIT = 36 };

SHARED_INLINE bool in_range(int character, int low, int high)
{
    return (unsigned)character - (unsigned)low <= (unsigned)(high - low);
}

SHARED_INLINE bool is_digit(int character)
{
    return in_range(character, '0', '9');
}

SHARED_INLINE bool is_letter(int character)
{
    return in_range(character | CASE_BIT, 'a', 'z');
}

SHARED_INLINE bool is_space(int character)
{
    return character == ' ' || in_range(character, '\t', '\r');
}

SHARED_INLINE int to_lower(int character)
{
    return in_range(character, 'A', 'Z') ? character + CASE_BIT : character;
}

SHARED_INLINE uint32_t digit_value(int character)
{
    if (is_digit(character))
        return (uint32_t)(character - '0');
    return (uint32_t)(is_letter(character) ? (character | CASE_BIT) - 'a' + 10 : NOT_A_DIGIT);
}

/* `ten` is 'a' or 'A'. */
SHARED_INLINE char digit_character(uint32_t value, char ten)
{
    return (char)(value < 10 ? '0' + value : (uint32_t)ten + value - 10);
}

/* NUL at the end. Step past a character only once it is known to be something else. */
SHARED_INLINE int peek(const char *at, const char *last)
{
    return (uintptr_t)at < (uintptr_t)last ? (unsigned char)*at : 0;
}

SHARED_INLINE const char *skip_space(const char *text)
{
    while (is_space(*text))
        text++;
    return text;
}

/* Steps past a sign, and returns whether it is a minus. */
SHARED_INLINE bool take_sign(const char **at, const char *last)
{
    const int character = peek(*at, last);
    if (character == '-' || character == '+')
        ++*at;
    return character == '-';
}

SHARED_INLINE bool has_hex_prefix(const char *at, const char *last)
{
    return peek(at, last) == '0' && (peek(at + 1, last) | CASE_BIT) == 'x';
}

#endif
