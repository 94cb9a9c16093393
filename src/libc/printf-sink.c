#include "printf.h"
#include "radix.h"

SHARED __attribute__((noinline)) void put_repeated(struct sink *sink, char character, size_t count)
{
    char *buffer = sink->buffer;
    const size_t first = sink->length, end = min_size(first + count, sink->room);
    sink->length += count;
    ROLLED
    for (size_t at = first; at < end; at++)
        buffer[at] = character;
}

SHARED void put_integer(struct sink *sink, uint64_t value, uint32_t count, uint32_t base, char ten)
{
    char *buffer = sink->buffer;
    const size_t room = sink->room, first = sink->length;
    sink->length += count;
    ROLLED
    while (count-- != 0) {
        const char digit = digit_character(take_last_digit(&value, base), ten);
        if (first + count < room)
            buffer[first + count] = digit;
    }
}

SHARED size_t open_field(struct sink *sink, struct conversion conversion, uint32_t prefix,
                         size_t length)
{
    length += (64 - leading_zeros(prefix) + 7) / 8;
    const size_t padding = conversion.width > length ? conversion.width - length : 0;
    if (padding != 0 && (conversion.flags & (LEFT | ZEROS)) == 0)
        put_repeated(sink, ' ', padding);
    ROLLED
    for (; prefix != 0; prefix >>= 8)
        put(sink, (char)prefix);
    if (padding != 0 && (conversion.flags & (LEFT | ZEROS)) == ZEROS)
        put_repeated(sink, '0', padding);
    return (conversion.flags & LEFT) != 0 ? padding : 0;
}
