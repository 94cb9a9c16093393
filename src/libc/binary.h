/* IEEE 754's binary formats. A float of either width travels as its bits in a uint64_t. */
#ifndef CUDDEV_LIBC_BINARY_H
#define CUDDEV_LIBC_BINARY_H

#include "portable.h"

/* Each is the number of its fraction bits. */
enum binary_format { BINARY32 = 23, BINARY64 = 52 };

/* significand * 2^exponent */
struct binary {
    uint64_t significand;
    int32_t exponent;
};

SHARED_INLINE int32_t exponent_bias(enum binary_format format)
{
    return format == BINARY64 ? 1023 : 127;
}

SHARED_INLINE uint64_t sign_bit(enum binary_format format)
{
    return bit(format == BINARY64 ? 63 : 31);
}

SHARED_INLINE uint64_t infinity_bits(enum binary_format format)
{
    return sign_bit(format) - bit(format);
}

/* The bits are of a finite value, without its sign. */
SHARED_INLINE struct binary unpack(enum binary_format format, uint64_t bits)
{
    const int32_t biased = (int32_t)(bits >> format);
    const struct binary value = {(bits & (bit(format) - 1)) | (biased != 0 ? bit(format) : 0),
                                 (biased != 0 ? biased : 1) - exponent_bias(format) -
                                     (int32_t)format};
    return value;
}

SHARED_INLINE uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SHARED_INLINE uint64_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* `to` is a double or a float, as the format says. */
SHARED_INLINE void store_float(enum binary_format format, void *to, uint64_t bits)
{
    const uint32_t narrow = (uint32_t)bits;
    if (format == BINARY64)
        STORE_ALIGNED(to, &bits, sizeof bits);
    else
        STORE_ALIGNED(to, &narrow, sizeof narrow);
}

#endif
