/* Reads the format, and does the conversions that are not of floats. */
#include "printf.h"

#include "binary.h"
#include "radix.h"

#include <cuddev/stdio.h>
#include <limits.h>

/* An argument's width. Every type that l, ll, j, z and t name has 64 bits on Linux. */
enum length { CHAR = 8, SHORT = 16, PLAIN = 32, LONG = 64, OTHER_LONG = 128 };

SHARED_INLINE uint8_t take_flags(const char **at)
{
    uint8_t flags = 0;
    for (;; ++*at) {
        const char next = **at;
        const uint8_t flag = next == '-'   ? LEFT
                             : next == '+' ? PLUS
                             : next == ' ' ? SPACE
                             : next == '#' ? ALTERNATE
                             : next == '0' ? ZEROS
                                           : 0;
        /* POSIX's flag for grouping thousands does nothing in the C locale. */
        if (flag == 0 && next != '\'')
            return flags;
        flags |= flag;
    }
}

/* Anything above INT_MAX comes back as some such value. */
SHARED_INLINE int64_t take_number(const char **at)
{
    int64_t number = 0;
    ROLLED
    for (; is_digit(**at); ++*at)
        number = number <= INT_MAX ? number * 10 + (**at - '0') : number;
    return number;
}

SHARED_INLINE enum length take_length(const char **at)
{
    const char letter = **at;
    if (letter != 'h' && letter != 'l' && letter != 'j' && letter != 'z' && letter != 't')
        return PLAIN;
    const bool doubled = (letter == 'h' || letter == 'l') && (*at)[1] == letter;
    *at += doubled ? 2 : 1;
    if (letter == 'h')
        return doubled ? CHAR : SHORT;
    return letter == 'l' && !doubled ? LONG : OTHER_LONG;
}

/* These return the padding that is still owed. */
SHARED_INLINE size_t put_text(struct sink *sink, struct conversion conversion, const char *text,
                              size_t length)
{
    conversion.flags &= LEFT;
    const size_t owed = open_field(sink, conversion, 0, length);
    ROLLED
    for (size_t at = 0; at < length; at++)
        put(sink, text[at]);
    return owed;
}

SHARED_INLINE size_t put_number(struct sink *sink, struct conversion conversion, uint64_t value,
                                uint32_t prefix)
{
    const bool alternate = (conversion.flags & ALTERNATE) != 0;
    const bool hex = (conversion.letter | CASE_BIT) == 'x' || conversion.letter == 'p';
    const uint32_t base = hex ? 16 : conversion.letter == 'o' ? 8 : 10;
    const uint32_t digits = value != 0 ? count_digits(value, base) : 0;
    const uint32_t least = conversion.precision >= 0 ? (uint32_t)conversion.precision : 1;
    const uint32_t zeros = least > digits ? least - digits : alternate && base == 8;
    if (conversion.letter == 'p' || (hex && alternate && value != 0))
        prefix = with_hex_prefix(conversion, prefix);
    if (conversion.precision >= 0)
        conversion.flags &= (uint8_t)~ZEROS;

    const size_t owed = open_field(sink, conversion, prefix, (size_t)zeros + digits);
    if (zeros != 0)
        put_repeated(sink, '0', zeros);
    put_integer(sink, value, digits, base, cased(conversion, 'a'));
    return owed;
}

enum kind { REFUSED, SIGNED, UNSIGNED, FLOAT, CHARACTER, STRING, POINTER };

SHARED_INLINE enum kind kind_of(char letter, enum length length)
{
    if (letter == 'd' || letter == 'i')
        return SIGNED;
    if (letter == 'u' || letter == 'o' || (letter | CASE_BIT) == 'x')
        return UNSIGNED;
    if ((letter | CASE_BIT) == 'a' || in_range(letter | CASE_BIT, 'e', 'g'))
        return length == PLAIN || length == LONG ? FLOAT : REFUSED;
    if (length != PLAIN)
        return REFUSED;
    return letter == 'c' ? CHARACTER : letter == 's' ? STRING : letter == 'p' ? POINTER : REFUSED;
}

SHARED_INLINE size_t put_whole(struct sink *sink, struct conversion conversion, enum kind kind,
                               enum length length, uint64_t value)
{
    const uint32_t unused = length < LONG ? 64 - (uint32_t)length : 0;
    const int64_t extended = (int64_t)(value << unused) >> unused;
    const bool negative = kind == SIGNED && extended < 0;
    return put_number(sink, conversion,
                      negative ? magnitude_of(extended) : value << unused >> unused,
                      kind != UNSIGNED ? sign_prefix(conversion, negative) : 0);
}

/* The argument is in `value`, or for a string in `text`. NULL is spelt as glibc spells it. */
SHARED_OUTLINE size_t put_argument(struct sink *sink, struct conversion conversion, enum kind kind,
                                   enum length length, uint64_t value, const char *text)
{
    const char character = (char)value;
    size_t limit = conversion.precision >= 0 ? (size_t)conversion.precision : SIZE_MAX;
    if (kind == POINTER && value == 0) {
        text = "(nil)";
        limit = SIZE_MAX;
    } else if (kind == STRING && text == NULL) {
        text = limit >= 6 ? "(null)" : "";
    } else if (kind == CHARACTER) {
        text = &character;
    } else if (kind != STRING) {
        return put_whole(sink, conversion, kind, kind == POINTER ? LONG : length, value);
    }
    return put_text(sink, conversion, text, kind == CHARACTER ? 1 : length_within(text, limit));
}

/* Reads what follows a %, with any * arguments. Returns false if a number is too large. */
SHARED_INLINE bool take_options(const char **at, struct conversion *conversion, va_list *arguments)
{
    conversion->flags = take_flags(at);
    int64_t width = **at == '*' ? (++*at, va_arg(*arguments, int)) : take_number(at);
    int64_t precision = NO_PRECISION;
    if (**at == '.')
        precision = *++*at == '*' ? (++*at, va_arg(*arguments, int)) : take_number(at);
    if (width < 0) {
        conversion->flags |= LEFT;
        width = -width;
    }
    conversion->width = (uint32_t)width;
    conversion->precision = (int32_t)precision;
    return width <= INT_MAX && precision <= INT_MAX;
}

SHARED_INLINE bool convert(struct sink *sink, const char **at, va_list *arguments)
{
    struct conversion conversion;
    if (!take_options(at, &conversion, arguments))
        return false;
    const enum length length = take_length(at);
    conversion.letter = **at;
    const enum kind kind = kind_of(conversion.letter, length);
    if (kind == REFUSED)
        return false;

    uint64_t value = 0;
    const char *text = NULL;
    if (kind == FLOAT)
        value = bits_of_double(va_arg(*arguments, double));
    else if (kind == STRING)
        text = va_arg(*arguments, const char *);
    else if (kind == POINTER)
        value = (uintptr_t)va_arg(*arguments, void *);
    else
        value = length < LONG ? va_arg(*arguments, unsigned) : va_arg(*arguments, unsigned long);
    const size_t owed = kind == FLOAT ? put_float(sink, conversion, value)
                                      : put_argument(sink, conversion, kind, length, value, text);
    if (owed != 0)
        put_repeated(sink, ' ', owed);
    return true;
}

SHARED_OUTLINE int print(char *buffer, size_t size, const char *format, va_list *arguments)
{
    struct sink sink = {buffer, size != 0 ? size - 1 : 0, 0};
    bool good = true;
    ROLLED
    for (const char *at = format; good && *at != '\0'; at++) {
        /* NOLINTNEXTLINE(bugprone-inc-dec-in-conditions) */
        if (*at != '%' || *++at == '%')
            put(&sink, *at);
        else
            good = convert(&sink, &at, arguments);
    }
    if (size != 0)
        buffer[min_size(sink.length, sink.room)] = '\0';
    return good && sink.length <= INT_MAX ? (int)sink.length : -1;
}

CUDDEV_HOST_DEVICE int cuddev_vsnprintf(char *buffer, size_t size, const char *format,
                                        va_list arguments)
{
    /* A va_list parameter may be an array that has decayed, whose address has another type. */
    va_list copy;
    va_copy(copy, arguments);
    const int length = print(buffer, size, format, &copy);
    va_end(copy);
    return length;
}

CUDDEV_HOST_DEVICE int cuddev_snprintf(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = print(buffer, size, format, &arguments);
    va_end(arguments);
    return length;
}

#ifdef __CUDACC__
/* NVRTC's va_list is the address of the next argument. nvcc keeps that at the start of its own. */
extern "C" __device__ int cuddev_vsnprintf_nvrtc(char *buffer, size_t size, const char *format,
                                                 void *next)
{
    va_list arguments;
    memcpy(&arguments, &next, sizeof next);
    return print(buffer, size, format, &arguments);
}
#endif
