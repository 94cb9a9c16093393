/* What the parts of snprintf share: a conversion's options, and the buffer that is being filled. */
#ifndef CUDDEV_LIBC_PRINTF_H
#define CUDDEV_LIBC_PRINTF_H

#include "ascii.h"

enum flag { LEFT = 1, PLUS = 2, SPACE = 4, ALTERNATE = 8, ZEROS = 16 };
enum { NO_PRECISION = -1 };

struct conversion {
    uint32_t width;
    int32_t precision;
    uint8_t flags;
    char letter;
};

struct sink {
    char *buffer;
    size_t room;   /* less the NUL */
    size_t length; /* of the whole text, whether it fits or not */
};

SHARED_INLINE void put(struct sink *sink, char character)
{
    const size_t at = sink->length++;
    if (at < sink->room)
        sink->buffer[at] = character;
}

/* Its time is bounded by the room, however large the count. */
SHARED void put_repeated(struct sink *sink, char character, size_t count);

/* Puts digits, with zeros in front to make `count`. `ten` is 'a' or 'A'. */
SHARED void put_integer(struct sink *sink, uint64_t value, uint32_t count, uint32_t base, char ten);

/*
 * Puts all that precedes a body of `length` characters: padding, and a prefix whose first character
 * is in the low byte. Returns how many spaces must follow the body.
 */
SHARED size_t open_field(struct sink *sink, struct conversion conversion, uint32_t prefix,
                         size_t length);

/* Puts a double, and returns the spaces that must follow it. */
SHARED size_t put_float(struct sink *sink, struct conversion conversion, uint64_t bits);

/* A letter in the conversion's own case. */
SHARED_INLINE char cased(struct conversion conversion, char lower)
{
    return (char)(lower & (conversion.letter | ~CASE_BIT));
}

SHARED_INLINE uint32_t sign_prefix(struct conversion conversion, bool negative)
{
    if (negative)
        return '-';
    return (conversion.flags & PLUS) != 0 ? '+' : (conversion.flags & SPACE) != 0 ? ' ' : 0;
}

/* Adds 0x to a prefix that is empty or a sign. */
SHARED_INLINE uint32_t with_hex_prefix(struct conversion conversion, uint32_t sign)
{
    const uint32_t hex = '0' | (uint32_t)cased(conversion, 'x') << 8;
    return sign != 0 ? sign | hex << 8 : hex;
}

#endif
