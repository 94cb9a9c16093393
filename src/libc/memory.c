/* Moving and comparing bytes: by words, where both sides can be aligned at once. */
#include "portable.h"

#include <cuddev/string.h>

enum { WORD = sizeof(uint64_t) };

SHARED_INLINE bool word_fits(const char *one, const char *other, size_t bytes)
{
    return bytes >= WORD && ((uintptr_t)one | (uintptr_t)other) % WORD == 0;
}

SHARED_INLINE uint64_t word_at(const char *from)
{
    uint64_t word;
    LOAD_ALIGNED(&word, from, WORD);
    return word;
}

SHARED_INLINE void move_word(char *to, const char *from)
{
    const uint64_t word = word_at(from);
    STORE_ALIGNED(to, &word, WORD);
}

CUDDEV_HOST_DEVICE void *cuddev_memmove(void *to, const void *from, size_t bytes)
{
    char *target = (char *)to;
    const char *source = (const char *)from;
    if ((uintptr_t)to - (uintptr_t)from >= bytes) {
        for (size_t at = 0; at < bytes;) {
            if (word_fits(target + at, source + at, bytes - at)) {
                move_word(target + at, source + at);
                at += WORD;
            } else {
                target[at] = source[at];
                at++;
            }
        }
        return to;
    }
    while (bytes != 0) {
        if (word_fits(target + bytes, source + bytes, bytes)) {
            bytes -= WORD;
            move_word(target + bytes, source + bytes);
        } else {
            bytes--;
            target[bytes] = source[bytes];
        }
    }
    return to;
}

CUDDEV_HOST_DEVICE int cuddev_memcmp(const void *left, const void *right, size_t bytes)
{
    const char *one = (const char *)left, *other = (const char *)right;
    for (size_t at = 0; at < bytes;) {
        if (word_fits(one + at, other + at, bytes - at) && word_at(one + at) == word_at(other + at))
            at += WORD;
        else if (one[at] == other[at])
            at++;
        else
            return (unsigned char)one[at] - (unsigned char)other[at];
    }
    return 0;
}
