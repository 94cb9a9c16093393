/*
 * Up to 24 characters in registers, the first in the lowest byte. On a GPU each store of a thread
 * is a memory transaction of its own, so text is put together here and then stored by words.
 */
#ifndef CUDDEV_LIBC_SHORT_TEXT_H
#define CUDDEV_LIBC_SHORT_TEXT_H

#include "portable.h"

#define EACH_BYTE ((uint64_t)0x0101010101010101)

struct short_text {
    uint64_t words[3];
};

/* The value is below 10^8. Its digits come as bytes 0 to 9: each step halves every lane at once. */
SHARED_INLINE uint64_t eight_digits(uint32_t value)
{
    uint64_t lanes = value / 10000 | (uint64_t)(value % 10000) << 32;
    const uint64_t hundreds = (lanes * 10486 >> 20) & 0x0000007f0000007f;
    lanes = hundreds | (lanes - hundreds * 100) << 16;
    const uint64_t tens = (lanes * 103 >> 10) & 0x000f000f000f000f;
    return tens | (lanes - tens * 10) << 8;
}

/* Moves every character 0 to 7 places later, and zeros come in. */
/* NOLINTBEGIN(clang-analyzer-core.BitwiseShift): no caller asks for more. */
SHARED_INLINE struct short_text text_delay(struct short_text text, uint32_t places)
{
    const uint32_t bits = 8 * places;
    const struct short_text later = {{text.words[0] << bits,
                                      text.words[1] << bits | text.words[0] >> 1 >> (63 - bits),
                                      text.words[2] << bits | text.words[1] >> 1 >> (63 - bits)}};
    return later;
}
/* NOLINTEND(clang-analyzer-core.BitwiseShift) */

/* Drops the first 1 to 7 characters. */
SHARED_INLINE struct short_text text_advance(struct short_text text, uint32_t places)
{
    const uint32_t bits = 8 * places;
    const struct short_text rest = {{text.words[0] >> bits | text.words[1] << (64 - bits),
                                     text.words[1] >> bits | text.words[2] << (64 - bits),
                                     text.words[2] >> bits}};
    return rest;
}

/* The bytes of one word that lie before a position. */
SHARED_INLINE uint64_t bytes_before(uint32_t position, uint32_t word)
{
    if (position >= 8 * word + 8)
        return UINT64_MAX;
    return position > 8 * word ? bit(8 * (position - 8 * word)) - 1 : 0;
}

SHARED_INLINE struct short_text text_insert(struct short_text text, uint32_t position,
                                            char character)
{
    const struct short_text later = text_delay(text, 1);
    for (uint32_t word = 0; word < 3; word++) {
        const uint64_t before = bytes_before(position, word),
                       through = bytes_before(position + 1, word);
        text.words[word] = (text.words[word] & before) | (later.words[word] & ~through) |
                           ((unsigned char)character * EACH_BYTE & (before ^ through));
    }
    return text;
}

/* Replaces all from a position on with the characters of `tail`. */
SHARED_INLINE struct short_text text_end_with(struct short_text text, uint32_t position,
                                              uint64_t tail)
{
    const uint32_t bits = position % 8 * 8;
    for (uint32_t word = 0; word < 3; word++) {
        text.words[word] &= bytes_before(position, word);
        if (word == position / 8)
            text.words[word] |= tail << bits;
        if (word == position / 8 + 1)
            text.words[word] |= tail >> 1 >> (63 - bits);
    }
    return text;
}

/* Stores 1, 2 or 4 characters, and steps past them. */
SHARED_INLINE void store_piece(char **to, struct short_text *text, uint32_t *length, uint32_t bytes)
{
    const uint16_t two = (uint16_t)text->words[0];
    const uint32_t four = (uint32_t)text->words[0];
    if (bytes == 1)
        **to = (char)two;
    else if (bytes == 2)
        STORE_ALIGNED(*to, &two, 2);
    else
        STORE_ALIGNED(*to, &four, 4);
    *text = text_advance(*text, bytes);
    *to += bytes;
    *length -= bytes;
}

/* It writes exactly `length` bytes: rising pieces up to an aligned word, and falling ones after. */
SHARED_INLINE void text_store(char *to, struct short_text text, uint32_t length)
{
    for (uint32_t bytes = 1; bytes < 8; bytes *= 2)
        if (((uintptr_t)to & bytes) != 0 && length >= bytes)
            store_piece(&to, &text, &length, bytes);
    for (uint32_t word = 0; word < 3; word++) {
        if (length >= 8) {
            STORE_ALIGNED(to, &text.words[0], 8);
            text.words[0] = text.words[1];
            text.words[1] = text.words[2];
            to += 8;
            length -= 8;
        }
    }
    for (uint32_t bytes = 4; bytes != 0; bytes /= 2)
        if (length >= bytes)
            store_piece(&to, &text, &length, bytes);
}

#endif
