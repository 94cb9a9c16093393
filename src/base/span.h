/* A view of bytes from a file that may lie about its sizes. */
#ifndef CUDDEV_BASE_SPAN_H
#define CUDDEV_BASE_SPAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
    const uint8_t *data;
    uint64_t size;
};

/* Every bounds check of every parser is this one. */
static inline bool span_slice(struct span whole, uint64_t offset, uint64_t size, struct span *part)
{
    if (offset > whole.size || size > whole.size - offset)
        return false;
    *part = (struct span){size == 0 ? NULL : whole.data + offset, size};
    return true;
}

/* Empty if the offset is past the end. */
static inline struct span span_from(struct span whole, uint64_t offset)
{
    struct span rest = {0};
    span_slice(whole, offset, whole.size - offset, &rest);
    return rest;
}

/* A little-endian number of up to 8 bytes, or 0 if it is out of bounds. */
static inline uint64_t span_number(struct span whole, uint64_t offset, unsigned bytes)
{
    struct span part;
    uint64_t value = 0;
    if (span_slice(whole, offset, bytes, &part) && part.data != NULL)
        while (bytes-- != 0)
            value = value << 8 | part.data[bytes];
    return value;
}

static inline uint32_t span_u32(struct span whole, uint64_t offset)
{
    return (uint32_t)span_number(whole, offset, 4);
}

static inline bool span_starts_with(struct span whole, const char *text)
{
    struct span part;
    return span_slice(whole, 0, strlen(text), &part) && part.data != NULL &&
           memcmp(part.data, text, part.size) == 0;
}

static inline bool span_equal(struct span one, struct span other)
{
    if (one.size != other.size)
        return false;
    return one.data == NULL || other.data == NULL || memcmp(one.data, other.data, one.size) == 0;
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

/* Quick, eight bytes at a time, and no proof of equality. It is the same in every run. */
static inline uint64_t span_hash(struct span bytes)
{
    /* A long one goes through several chains, which the processor works on at once. */
    enum { CHAINS = 4, STRIDE = CHAINS * sizeof(uint64_t), LONG = 256 };
    uint64_t hash = bytes.size, offset = 0, chains[CHAINS] = {0}, words[CHAINS];
    for (; bytes.size >= LONG && bytes.size - offset >= STRIDE; offset += STRIDE) {
        memcpy(words, bytes.data + offset, sizeof words);
#pragma GCC unroll 4
        for (size_t index = 0; index < CHAINS; index++)
            chains[index] = hash_mix(chains[index], words[index]);
    }
    for (size_t index = 0; offset != 0 && index < CHAINS; index++)
        hash = hash_mix(hash_mix(hash, index), chains[index]);
    for (; offset < bytes.size; offset += sizeof hash) {
        uint64_t word = 0;
        if (bytes.size - offset >= sizeof word)
            memcpy(&word, bytes.data + offset, sizeof word);
        else
            memcpy(&word, bytes.data + offset, bytes.size - offset);
        hash = hash_mix(hash, word);
    }
    return hash;
}

static inline uint64_t string_hash(const char *string)
{
    return span_hash((struct span){(const uint8_t *)string, strlen(string)});
}

/* An editor may have put a byte order mark in front of text. */
static inline struct span span_without_mark(struct span bytes)
{
    return span_starts_with(bytes, "\xef\xbb\xbf") ? span_from(bytes, 3) : bytes;
}

/* What follows the first occurrence of the text. Empty if there is none. */
static inline struct span span_after(struct span whole, const char *text)
{
    const uint8_t *found =
        whole.data == NULL ? NULL : memmem(whole.data, whole.size, text, strlen(text));
    return span_from(whole,
                     found == NULL ? whole.size : (uint64_t)(found - whole.data) + strlen(text));
}

#endif
